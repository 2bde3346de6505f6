-- +goose Up

-- The tokens charged to each project's budget. A day is a date in UTC, such as 2030-01-31.
CREATE TABLE spending (
    project TEXT NOT NULL,
    day     TEXT NOT NULL,
    tokens  BIGINT NOT NULL,
    PRIMARY KEY (project, day)
);
