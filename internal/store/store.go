// Package store opens Pitcrew's database, SQLite or PostgreSQL, and keeps its
// schema current. Features write their own queries, once, in the SQL that both
// understand: $1 placeholders, times as Unix milliseconds, documents as JSON text.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is an open database. Inside a transaction use only the transaction: SQLite
// has a single connection, so a call on the DB would wait for ever.
type DB struct {
	*sqlx.DB
	// River is the queue's driver for this database.
	River riverdriver.Driver[*sql.Tx]

	file    string        // of an SQLite database
	mongo   *mongo.Client // or nil
	closers []func() error
}

// Open connects to a postgres:// URL, or opens the SQLite file at any other
// address, and migrates it.
func Open(ctx context.Context, address string) (*DB, error) {
	open := openSQLite
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		open = openPostgres
	case isURL || strings.Contains(address, "="):
		return nil, errors.New("database.url must start with postgres://, or be the path of an SQLite file")
	}
	db, err := open(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("open the database (database.url): %w", err)
	}
	return db, nil
}

// OpenExisting is Open for commands that would be misled by a new, empty SQLite file.
func OpenExisting(ctx context.Context, address string) (*DB, error) {
	if _, err := os.Stat(address); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(address, ":=") {
		return nil, fmt.Errorf("%s does not exist; run this in the server's folder, or with the server's database.url", address)
	}
	return Open(ctx, address)
}

// Close ends all connections.
func (db *DB) Close() error {
	err := db.DB.Close()
	for _, end := range db.closers {
		err = errors.Join(err, end())
	}
	return err
}

// Ping reports whether the database, and MongoDB if it is in use, can be read.
func (db *DB) Ping(ctx context.Context) error {
	_, err := db.ExecContext(ctx, `SELECT 1 FROM named_values LIMIT 1`)
	if err == nil && db.mongo != nil {
		return db.mongo.Ping(ctx, nil)
	}
	return err
}

// InTx runs do in a transaction, which is committed if do succeeds.
func (db *DB) InTx(ctx context.Context, do func(*sqlx.Tx) error) error {
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after the commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (db *DB) migrate(ctx context.Context, dialect goose.Dialect) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	ours, err := goose.NewProvider(dialect, db.DB.DB, files)
	if err != nil {
		return err
	}
	stored, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("it has format %d, and this Pitcrew knows only %d; upgrade Pitcrew", stored, known)
	}
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	rivers, err := rivermigrate.New(db.River, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if applied, err := rivers.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil || len(applied.Versions) == 0 {
		return err
	}
	// With this, the queue finds a project's waiting jobs at the same cost in any backlog.
	_, err = db.ExecContext(ctx, `
		CREATE INDEX IF NOT EXISTS river_job_by_project
		ON river_job (state, queue, (metadata ->> 'project'), priority, (metadata ->> 'twin')) WHERE state = 'available'`)
	return err
}
