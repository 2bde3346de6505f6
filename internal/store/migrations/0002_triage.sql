-- +goose Up

-- Explanations. exchange_id names the exchange that worded one, if a model did.
CREATE TABLE answers (
    id            TEXT PRIMARY KEY,
    project_id    BIGINT NOT NULL,
    job_id        BIGINT NOT NULL,
    fingerprint   TEXT NOT NULL,
    -- These five repeat the body, for the charts.
    project       TEXT NOT NULL,
    job           TEXT NOT NULL,
    owner         TEXT NOT NULL,
    category      TEXT NOT NULL,
    flaky         BOOLEAN NOT NULL DEFAULT FALSE,
    exchange_id   TEXT NOT NULL DEFAULT '',
    created_at    BIGINT NOT NULL,
    later_attempt TEXT NOT NULL DEFAULT '{}',
    body          TEXT NOT NULL -- last, since SQLite reads through it to reach what follows
);
CREATE INDEX answers_by_failure ON answers (project_id, fingerprint);
CREATE INDEX answers_by_job ON answers (job_id);
CREATE INDEX answers_by_age ON answers (created_at);
CREATE INDEX answers_by_project ON answers (project, created_at);

-- The posts that show an answer, or follow it up (then with their own exchange).
CREATE TABLE answer_posts (
    post_id     TEXT PRIMARY KEY,
    key         TEXT NOT NULL,
    answer_id   TEXT NOT NULL REFERENCES answers (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    channel_id  TEXT NOT NULL,
    root_id     TEXT NOT NULL,
    exchange_id TEXT NOT NULL DEFAULT '',
    created_at  BIGINT NOT NULL
);
CREATE INDEX answer_posts_by_answer ON answer_posts (answer_id);
CREATE INDEX answer_posts_by_thread ON answer_posts (root_id);

-- Thumbs, with the exchange that the post showed when each was given.
CREATE TABLE thumbs (
    post_id     TEXT NOT NULL,
    user_id     TEXT NOT NULL,
    thumb       INTEGER NOT NULL,
    project     TEXT NOT NULL,
    exchange_id TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (post_id, user_id, thumb)
);
CREATE INDEX thumbs_by_exchange ON thumbs (exchange_id);
CREATE INDEX thumbs_by_age ON thumbs (created_at);
CREATE INDEX thumbs_by_project ON thumbs (project, created_at);

CREATE TABLE infrastructure_failures (
    job_id      BIGINT PRIMARY KEY,
    project_id  BIGINT NOT NULL,
    signature   TEXT NOT NULL,
    runner      TEXT NOT NULL,
    finished_at BIGINT NOT NULL,
    incident_id TEXT NOT NULL DEFAULT ''
);
CREATE INDEX infrastructure_failures_by_cause ON infrastructure_failures (signature, finished_at);
CREATE INDEX infrastructure_failures_by_incident ON infrastructure_failures (incident_id);

CREATE TABLE incidents (
    id         TEXT PRIMARY KEY,
    signature  TEXT NOT NULL,
    category   TEXT NOT NULL,
    post_id    TEXT NOT NULL DEFAULT '',
    opened_at  BIGINT NOT NULL,
    cleared_at BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX incidents_open ON incidents (signature) WHERE cleared_at = 0;
