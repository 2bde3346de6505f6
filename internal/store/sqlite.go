package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
)

func openSQLite(ctx context.Context, file string) (*DB, error) {
	// SQLite would make the file readable by everyone, and it holds private logs.
	created, err := os.OpenFile(file, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	created.Close()

	connector, err := sqlite.NewConnector("file:" + url.PathEscape(file) +
		"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=foreign_keys(1)")
	if err != nil {
		return nil, err
	}
	pool := sqlx.NewDb(sql.OpenDB(keepingConnector{connector}), "sqlite")
	pool.SetMaxOpenConns(1)
	db := &DB{DB: pool, River: riversqlite.New(pool.DB), file: file}
	if err := db.migrate(ctx, goose.DialectSQLite3); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// TakeOver makes this process the only server of an SQLite file, and frees the
// jobs that a killed one held. On PostgreSQL those may belong to a live replica,
// so they are left until their lease runs out.
func (db *DB) TakeOver(ctx context.Context) error {
	if db.Shared() {
		return nil
	}
	lock := flock.New(db.file + ".lock")
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return err
	case !locked:
		return fmt.Errorf("another Pitcrew serves from %s; stop it, or give database.url a PostgreSQL URL to run several", db.file)
	}
	db.closers = append(db.closers, lock.Close)
	_, err := db.ExecContext(ctx, `DELETE FROM river_leader`)
	return errors.Join(err, db.freeJobs(ctx, "TRUE"))
}
