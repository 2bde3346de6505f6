-- +goose Up

-- One row for each merge request whose review is, or was, followed. It serves the
-- figures, and tells what must be read again; the state itself is a document.
CREATE TABLE followed (
    project_id      BIGINT NOT NULL,
    iid             BIGINT NOT NULL,
    project         TEXT NOT NULL,
    state           TEXT NOT NULL,
    draft           BOOLEAN NOT NULL,
    backlog         BOOLEAN NOT NULL,
    sha             TEXT NOT NULL,
    pipeline_id     BIGINT NOT NULL,
    pipeline_status TEXT NOT NULL,
    -- -1 where thumbs do not count.
    thumbs          BIGINT NOT NULL,
    -- What a list showed of it when it was read; empty if it may have changed unseen.
    listing         TEXT NOT NULL,
    read_at         BIGINT NOT NULL,
    ready_at        BIGINT NOT NULL,
    first_review_at BIGINT NOT NULL,
    ended_at        BIGINT NOT NULL,
    PRIMARY KEY (project_id, iid)
);
CREATE INDEX followed_by_state ON followed (state, project_id);
CREATE INDEX followed_by_end ON followed (ended_at);
CREATE INDEX followed_by_project ON followed (project, ended_at);

-- The documents' turns, by person.
CREATE TABLE turns (
    project_id BIGINT NOT NULL,
    iid        BIGINT NOT NULL,
    gitlab_id  BIGINT NOT NULL,
    reviewing  BOOLEAN NOT NULL,
    PRIMARY KEY (project_id, iid, gitlab_id)
);
CREATE INDEX turns_by_person ON turns (gitlab_id);

-- How far each project's pipelines have been looked through.
CREATE TABLE pipeline_polls (
    project_id BIGINT PRIMARY KEY,
    polled_at  BIGINT NOT NULL
);

-- Each person's days, by their own date. With no pings, nothing was sent.
CREATE TABLE digests (
    user_id    TEXT NOT NULL,
    day        TEXT NOT NULL,
    slot_at    BIGINT NOT NULL,
    pings      INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (user_id, day)
);
CREATE INDEX digests_by_age ON digests (created_at);

-- Each mention of a merge request in a digest.
CREATE TABLE pings (
    project_id BIGINT NOT NULL,
    iid        BIGINT NOT NULL,
    user_id    TEXT NOT NULL,
    day        TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project_id, iid, user_id, day)
);
CREATE INDEX pings_by_age ON pings (created_at);

-- schedule is a cron expression, or only its minute and hour, or empty.
CREATE TABLE reminder_choices (
    user_id    TEXT PRIMARY KEY,
    schedule   TEXT NOT NULL DEFAULT '',
    turned_off BOOLEAN NOT NULL DEFAULT FALSE
);

-- Project 0 stands for all merge requests.
CREATE TABLE snoozes (
    user_id    TEXT NOT NULL,
    project_id BIGINT NOT NULL,
    iid        BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    PRIMARY KEY (user_id, project_id, iid)
);
