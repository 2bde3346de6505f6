-- +goose Up

-- What the code map has worked out, under a hash of what it was made from. All of it
-- can be made again. Where PostgreSQL has pgvector, code_vectors is added at run time.
CREATE TABLE code_cache (
    project TEXT NOT NULL,
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    size    BIGINT NOT NULL,
    used_at BIGINT NOT NULL,
    body    BYTEA NOT NULL,
    PRIMARY KEY (project, kind, key)
);
CREATE INDEX code_cache_by_age ON code_cache (used_at, size);
