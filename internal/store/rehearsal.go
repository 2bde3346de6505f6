package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sys/unix"
)

// rehearsed are the rows that decide how a server starts and whom it knows, with the
// format that first had them.
var rehearsed = []struct {
	since                 int64
	table, columns, which string
}{
	{1, "named_values", "name, value", ""},
	{1, "account_links", "user_id, gitlab_id", ""},
	{1, "documents", "collection, key, version, body", "LIMIT 1"},
	{3, "accounts", "gitlab_id, username, bot, active, user_id, settings, checked_at", "WHERE user_id = ''"},
}

// A Condition is what was found at a database's address.
type Condition struct {
	// Engine is "PostgreSQL" and its version, or "SQLite" and the file.
	Engine string
	// Format is 0 where no Pitcrew has run yet. Known is the format of this one.
	Format, Known int64
}

// Rehearse makes db, a throw-away SQLite database, stand in for the one at address, so
// that a start can be tried on it. It fails where a server could not work with that
// database, which it only reads, and neither makes nor migrates.
func (db *DB) Rehearse(ctx context.Context, address string) (found Condition, err error) {
	const format = `SELECT max(version_id) FROM goose_db_version`
	if err := db.GetContext(ctx, &found.Known, format); err != nil {
		return found, err
	}
	look := lookAtSQLite
	switch scheme, _, isURL := strings.Cut(address, "://"); {
	case scheme == "postgres" || scheme == "postgresql":
		look, db.file = lookAtPostgres, "" // so that it is Shared too
	case isURL || strings.Contains(address, "="):
		return found, errors.New("it must start with postgres://, or be the path of an SQLite file")
	}
	original, used, err := look(ctx, address, &found.Engine)
	if original != nil {
		defer original.Close()
	}
	if err != nil || !used {
		return found, err
	}
	if err := original.GetContext(ctx, &found.Format, format); err != nil {
		return found, err
	}
	for _, rows := range rehearsed {
		if rows.since <= found.Format {
			err = errors.Join(err, db.copyRows(ctx, original, rows.table, rows.columns, rows.which))
		}
	}
	return found, err
}

func lookAtSQLite(ctx context.Context, file string, engine *string) (original *sqlx.DB, used bool, err error) {
	if file, err = filepath.Abs(file); err != nil {
		return nil, false, err
	}
	*engine = "SQLite in " + file
	// The journal and the lock are made beside the file.
	if err := unix.Access(filepath.Dir(file), unix.W_OK); err != nil {
		return nil, false, fmt.Errorf("write to %s: %w", filepath.Dir(file), err)
	}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	if err := unix.Access(file, unix.R_OK|unix.W_OK); err != nil {
		return nil, false, fmt.Errorf("write to %s: %w", file, err)
	}
	// Opened read-only, it would leave its journal behind.
	original, err = sqlx.Open("sqlite", "file:"+url.PathEscape(file)+"?mode=rw&_pragma=busy_timeout(10000)&_pragma=query_only(1)")
	if err == nil {
		err = original.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'goose_db_version')`)
	}
	return original, used, err
}

func lookAtPostgres(ctx context.Context, address string, engine *string) (original *sqlx.DB, used bool, err error) {
	settings, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, false, err
	}
	maps.DeleteFunc(settings.RuntimeParams, func(name, _ string) bool { return strings.HasPrefix(name, "pool_") }) // the pool's own
	original = sqlx.NewDb(stdlib.OpenDB(*settings), "pgx")
	var readOnly, mayCreate bool
	err = original.QueryRowContext(ctx, `
		SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1), current_setting('transaction_read_only')::boolean,
			coalesce(has_schema_privilege(current_schema(), 'CREATE'), false), to_regclass('goose_db_version') IS NOT NULL`,
	).Scan(engine, &readOnly, &mayCreate, &used)
	switch {
	case err != nil:
	case readOnly:
		err = errors.New("it is read-only, as a standby is")
	case !mayCreate:
		err = errors.New("the role may not create tables: make it the owner of the database")
	}
	return original, used, err
}

func (db *DB) copyRows(ctx context.Context, from *sqlx.DB, table, columns, which string) error {
	rows, err := from.QueryxContext(ctx, fmt.Sprintf("SELECT %s FROM %s %s", columns, table, which))
	if err != nil {
		return err
	}
	defer rows.Close()
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", table, columns, strings.Repeat(", ?", strings.Count(columns, ",")))
	return db.InTx(ctx, func(tx *sqlx.Tx) error {
		for rows.Next() {
			values, err := rows.SliceScan()
			if err == nil {
				_, err = tx.ExecContext(ctx, insert, values...)
			}
			if err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
