-- +goose Up

-- What Maintainers have added to a project's roster from chat, or struck from it.
CREATE TABLE roster_changes (
    project_id BIGINT NOT NULL,
    user_id    TEXT NOT NULL,
    added      BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, user_id)
);

-- root_id is empty until a summons that starts its own thread has been posted.
CREATE TABLE summonses (
    id         TEXT PRIMARY KEY,
    project_id BIGINT NOT NULL,
    sha        TEXT NOT NULL,
    channel_id TEXT NOT NULL,
    root_id    TEXT NOT NULL,
    body       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    taken_at   BIGINT NOT NULL DEFAULT 0,
    nudged     BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX summonses_by_project ON summonses (project_id, created_at);
CREATE INDEX summonses_by_thread ON summonses (root_id);
CREATE INDEX summonses_waiting ON summonses (created_at) WHERE taken_at = 0 AND NOT nudged;

-- Each person's last word on a summons.
CREATE TABLE summons_marks (
    summons_id TEXT NOT NULL REFERENCES summonses (id) ON DELETE CASCADE,
    user_id    TEXT NOT NULL,
    username   TEXT NOT NULL,
    mark       TEXT NOT NULL,
    marked_at  BIGINT NOT NULL,
    PRIMARY KEY (summons_id, user_id)
);

-- Projects that want testers summoned after deployments or releases.
CREATE TABLE summons_polls (
    project_id BIGINT PRIMARY KEY,
    polled_at  BIGINT NOT NULL
);
