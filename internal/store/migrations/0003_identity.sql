-- +goose Up

-- GitLab accounts and whose they are in Mattermost; user_id is empty for nobody's.
-- settings stands for the operator's rules under which that was found.
CREATE TABLE accounts (
    gitlab_id  BIGINT PRIMARY KEY,
    username   TEXT NOT NULL,
    bot        BOOLEAN NOT NULL,
    active     BOOLEAN NOT NULL,
    user_id    TEXT NOT NULL,
    settings   TEXT NOT NULL,
    checked_at BIGINT NOT NULL
);
CREATE INDEX accounts_by_user ON accounts (user_id);

-- Who has said that they are away.
CREATE TABLE absences (
    user_id TEXT PRIMARY KEY,
    back_at BIGINT NOT NULL
);
