-- +goose Up

-- Keys of the events whose jobs are in the queue, or have been.
CREATE TABLE events (
    key        TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL
);
CREATE INDEX events_by_age ON events (created_at);

-- What was, or is about to be, created in GitLab or Mattermost.
CREATE TABLE effects (
    key        TEXT PRIMARY KEY,
    remote_id  TEXT NOT NULL DEFAULT '',
    attempts   INTEGER NOT NULL DEFAULT 1,
    created_at BIGINT NOT NULL
);
CREATE INDEX effects_by_age ON effects (created_at);

CREATE TABLE named_values (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

-- What each person has asked for lately, for the cap.
CREATE TABLE requests (
    key        TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX requests_by_user ON requests (user_id, created_at);

-- Accounts that their owner has linked, and the codes for doing so.
CREATE TABLE account_links (
    user_id   TEXT PRIMARY KEY,
    gitlab_id BIGINT NOT NULL UNIQUE
);
CREATE TABLE link_codes (
    user_id    TEXT NOT NULL,
    username   TEXT NOT NULL,
    code       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, username)
);

-- Channels that a Maintainer has bound to a project.
CREATE TABLE watches (
    project_id BIGINT NOT NULL,
    channel_id TEXT NOT NULL,
    path       TEXT NOT NULL,
    branches   TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    polled_at  BIGINT NOT NULL,
    hooked_at  BIGINT NOT NULL DEFAULT 0,
    -- Set where nobody had to confirm, since the project was public.
    while_public BOOLEAN NOT NULL DEFAULT FALSE,
    PRIMARY KEY (project_id, channel_id)
);

-- How far each enrolled group or project has been swept.
CREATE TABLE sweeps (
    path        TEXT PRIMARY KEY,
    enrolled_at BIGINT NOT NULL,
    swept_at    BIGINT NOT NULL,
    listed_at   BIGINT NOT NULL
);

-- The state of reviews, unless it is in MongoDB.
CREATE TABLE documents (
    collection TEXT NOT NULL,
    key        TEXT NOT NULL,
    version    TEXT NOT NULL,
    body       TEXT NOT NULL,
    PRIMARY KEY (collection, key)
);

-- Every prompt and what came back.
CREATE TABLE exchanges (
    id                TEXT PRIMARY KEY,
    run_id            TEXT NOT NULL,
    feature           TEXT NOT NULL,
    step              TEXT NOT NULL,
    project           TEXT NOT NULL,
    post_id           TEXT NOT NULL,
    prompt_version    TEXT NOT NULL,
    model             TEXT NOT NULL,
    prompt            TEXT NOT NULL,
    answer            TEXT NOT NULL,
    error             TEXT NOT NULL,
    prompt_tokens     INTEGER NOT NULL,
    cached_tokens     INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost              DOUBLE PRECISION NOT NULL,
    took_ms           BIGINT NOT NULL,
    created_at        BIGINT NOT NULL
);
CREATE INDEX exchanges_by_run ON exchanges (run_id);
CREATE INDEX exchanges_by_age ON exchanges (created_at);
