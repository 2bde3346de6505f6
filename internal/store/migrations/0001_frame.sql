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
    PRIMARY KEY (project_id, channel_id)
);
