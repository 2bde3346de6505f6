package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// An Effect creates something in another service, where it must exist only once.
type Effect struct {
	// Key names the fact, such as "the answer to this link in this post".
	Key string
	// Create makes the thing, marked so that Find knows it, and returns its id.
	Create func() (string, error)
	// Find returns the id of what an attempt begun at since has left, or "".
	Find func(since time.Time) (string, error)
}

// Once brings an effect about unless that was done before, and returns its remote id.
func (db *DB) Once(ctx context.Context, effect Effect) (string, error) {
	var intent struct {
		RemoteID  string `db:"remote_id"`
		Attempts  int    `db:"attempts"`
		CreatedAt int64  `db:"created_at"`
	}
	err := db.GetContext(ctx, &intent, `
		INSERT INTO effects (key, created_at) VALUES ($1, $2)
		ON CONFLICT (key) DO UPDATE SET attempts = effects.attempts + 1
		RETURNING remote_id, attempts, created_at`, effect.Key, time.Now().UnixMilli())
	if err != nil || intent.RemoteID != "" {
		return intent.RemoteID, err
	}
	var id string
	if intent.Attempts > 1 {
		if id, err = effect.Find(time.UnixMilli(intent.CreatedAt)); err != nil {
			return "", err
		}
	}
	if id == "" {
		if id, err = effect.Create(); err != nil {
			return "", err
		}
	}
	_, err = db.ExecContext(ctx, `UPDATE effects SET remote_id = $1 WHERE key = $2`, id, effect.Key)
	return id, err
}

// RemoteID returns what the effect under key has created, or "".
func (db *DB) RemoteID(ctx context.Context, key string) (string, error) {
	var id string
	err := db.GetContext(ctx, &id, `SELECT remote_id FROM effects WHERE key = $1`, key)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return id, err
}
