-- +goose Up

-- One row for each press of "Try fix with AI". outcome is empty while the fix is under way, and
-- then fixed, draft, failed or cancelled. method is recipe or model. finished_at is set once its post is final.
CREATE TABLE fixes (
    id            TEXT PRIMARY KEY,
    project_id    BIGINT NOT NULL,
    project       TEXT NOT NULL,
    sha           TEXT NOT NULL,
    job           TEXT NOT NULL,
    category      TEXT NOT NULL,
    root_id       TEXT NOT NULL,
    state         TEXT NOT NULL,
    outcome       TEXT NOT NULL DEFAULT '',
    method        TEXT NOT NULL DEFAULT '',
    round         INTEGER NOT NULL,
    merge_request BIGINT NOT NULL DEFAULT 0,
    body          TEXT NOT NULL,
    version       BIGINT NOT NULL DEFAULT 0,
    cancelled     BOOLEAN NOT NULL DEFAULT FALSE,
    progress      TEXT NOT NULL DEFAULT '',
    shown         TEXT NOT NULL DEFAULT '',
    created_at    BIGINT NOT NULL,
    finished_at   BIGINT NOT NULL DEFAULT 0
);
-- A failure has one fix, unless that came to nothing.
CREATE UNIQUE INDEX fixes_of_failure ON fixes (project_id, sha, job) WHERE outcome NOT IN ('failed', 'cancelled');
CREATE INDEX fixes_under_way ON fixes (root_id) WHERE finished_at = 0;
CREATE INDEX fixes_by_age ON fixes (created_at);
CREATE INDEX fixes_by_end ON fixes (finished_at);
