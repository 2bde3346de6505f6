-- +goose Up

-- One row for each finished review. The reports themselves are documents.
CREATE TABLE reviews (
    id         TEXT PRIMARY KEY, -- the run_id of its exchanges
    project    TEXT NOT NULL,
    iid        BIGINT NOT NULL,
    head       TEXT NOT NULL,
    depth      TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    complete   BOOLEAN NOT NULL,
    findings   INTEGER NOT NULL, -- open ones
    tokens     INTEGER NOT NULL,
    cost       DOUBLE PRECISION NOT NULL,
    took_ms    BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX reviews_by_age ON reviews (created_at);
CREATE INDEX reviews_by_project ON reviews (project, created_at);

-- Each finding that a review has left open, with the review that first did.
CREATE TABLE review_findings (
    project    TEXT NOT NULL,
    iid        BIGINT NOT NULL,
    id         TEXT NOT NULL,
    review_id  TEXT NOT NULL,
    found_by   TEXT NOT NULL,
    priority   TEXT NOT NULL,
    place      TEXT NOT NULL,
    title      TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project, iid, id)
);
CREATE INDEX review_findings_by_age ON review_findings (created_at, found_by);
CREATE INDEX review_findings_by_project ON review_findings (project, created_at);

-- Who has broken the glass for a commit, or had its held review published.
CREATE TABLE review_actions (
    project    TEXT NOT NULL,
    iid        BIGINT NOT NULL,
    head       TEXT NOT NULL,
    action     TEXT NOT NULL,
    username   TEXT NOT NULL,
    reason     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project, iid, head, action)
);
CREATE INDEX review_actions_by_age ON review_actions (created_at);

-- Findings that people have closed without changing the code.
CREATE TABLE review_hints (
    project_id BIGINT NOT NULL,
    iid        BIGINT NOT NULL,
    finding_id TEXT NOT NULL,
    hint       TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (project_id, iid, finding_id)
);

-- The job that is writing to a merge request.
CREATE TABLE review_locks (
    subject    TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Open merge requests with threads of the bot's, which are polled.
CREATE TABLE review_threads (
    project_id   BIGINT NOT NULL,
    iid          BIGINT NOT NULL,
    project      TEXT NOT NULL,
    resolved     TEXT NOT NULL, -- the ids of those that were so at synced_at
    synced_at    BIGINT NOT NULL,
    max_pause_ms BIGINT NOT NULL,
    due_at       BIGINT NOT NULL,
    PRIMARY KEY (project_id, iid)
);
