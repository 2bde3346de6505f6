package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	maxConnections = 16
	migrationLock  = 0x70697463726577 // "pitcrew"
)

func openPostgres(ctx context.Context, address string) (*DB, error) {
	listener, err := pgxpool.New(ctx, address)
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDB(*listener.Config().ConnConfig)
	pool.SetMaxOpenConns(maxConnections)
	pool.SetMaxIdleConns(maxConnections)
	db := &DB{DB: sqlx.NewDb(pool, "pgx"), River: riverdatabasesql.NewWithPgxListener(pool, listener)}
	db.closers = append(db.closers, func() error { listener.Close(); return nil })

	// Replicas that start together take turns. The transaction only holds the lock.
	err = db.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(migrationLock)); err != nil {
			return err
		}
		return db.migrate(ctx, goose.DialectPostgres)
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}
