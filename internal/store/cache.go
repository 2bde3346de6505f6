package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/telemetry"
)

const (
	// cacheBatch is how many keys one statement names, so that others get their turn at SQLite's one connection.
	cacheBatch = 250
	// An entry's time of use is renewed only this often: reading should seldom write.
	cacheRenewal = 24 * time.Hour
	rowOverhead  = 200
)

// A Cache holds one kind of thing that can be made again, for one project.
type Cache struct {
	db            *DB
	project, kind string
}

// Cache returns a project's entries of a kind. [DB.TrimCaches] bounds all caches together.
func (db *DB) Cache(project, kind string) Cache { return Cache{db, project, kind} }

// Get hands visit the entries that exist under keys. Visit may keep the body.
func (c Cache) Get(ctx context.Context, keys []string, visit func(key string, body []byte)) error {
	now := time.Now()
	for batch := range slices.Chunk(keys, cacheBatch) {
		var rows []struct {
			Key    string
			Body   []byte
			UsedAt int64 `db:"used_at"`
		}
		query, args, err := sqlx.In(`SELECT key, body, used_at FROM code_cache WHERE project = ? AND kind = ? AND key IN (?)`, c.project, c.kind, batch)
		if err == nil {
			err = c.db.SelectContext(ctx, &rows, c.db.Rebind(query), args...)
		}
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(c.kind, " ") // a version or a model follows
		telemetry.CacheBatch(ctx, name, len(rows), len(batch)-len(rows))
		var stale []string
		for _, row := range rows {
			visit(row.Key, row.Body)
			if now.Sub(time.UnixMilli(row.UsedAt)) > cacheRenewal {
				stale = append(stale, row.Key)
			}
		}
		if err := c.renew(ctx, stale, now); err != nil {
			return err
		}
	}
	return nil
}

func (c Cache) renew(ctx context.Context, keys []string, now time.Time) error {
	if len(keys) == 0 {
		return nil
	}
	query, args, err := sqlx.In(`UPDATE code_cache SET used_at = ? WHERE project = ? AND kind = ? AND key IN (?)`, now.UnixMilli(), c.project, c.kind, keys)
	if err == nil {
		_, err = c.db.ExecContext(ctx, c.db.Rebind(query), args...)
	}
	return err
}

// Put stores entries by key, in the place of any that were there.
func (c Cache) Put(ctx context.Context, entries map[string][]byte) error {
	// In one order, so that replicas which store the same entries cannot deadlock.
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(entries)), cacheBatch) {
		err := c.db.InTx(ctx, func(tx *sqlx.Tx) error {
			for _, key := range keys {
				if err := c.put(ctx, tx, key, entries[key], len(entries[key])); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c Cache) put(ctx context.Context, tx *sqlx.Tx, key string, body []byte, size int) error {
	if body == nil {
		body = []byte{} // and not NULL
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO code_cache (project, kind, key, size, used_at, body) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (project, kind, key) DO UPDATE SET size = excluded.size, used_at = excluded.used_at, body = excluded.body`,
		c.project, c.kind, key, size+rowOverhead, time.Now().UnixMilli(), body)
	return err
}

// TrimCaches drops the entries and vectors that were used least recently, until the rest fit in maxBytes.
func (db *DB) TrimCaches(ctx context.Context, maxBytes int64) error {
	var over bool
	if err := db.GetContext(ctx, &over, `SELECT COALESCE(SUM(size), 0) > CAST($1 AS BIGINT) FROM code_cache`, maxBytes); err != nil || !over {
		return err
	}
	_, err := db.ExecContext(ctx, `
		DELETE FROM code_cache WHERE used_at <= (
			SELECT MAX(used_at) FROM (SELECT used_at, SUM(size) OVER (ORDER BY used_at DESC) AS newer FROM code_cache) AS ages
			WHERE newer > CAST($1 AS BIGINT))`, maxBytes)
	return err
}
