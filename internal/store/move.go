package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// Quiet fails unless no server is using the database, and keeps any from starting on an SQLite file.
func (db *DB) Quiet(ctx context.Context) error {
	if !db.Shared() {
		return db.TakeOver(ctx)
	}
	var serving bool
	if err := db.GetContext(ctx, &serving, `SELECT EXISTS (SELECT 1 FROM river_leader WHERE expires_at > now())`); err != nil || !serving {
		return err
	}
	return errors.New("a Pitcrew server is using the database; stop all of them first")
}

// CopyFrom fills a new PostgreSQL database with all that an SQLite one holds, unfinished
// jobs included and caches left out, or with nothing if it fails. It returns the number of rows.
func (db *DB) CopyFrom(ctx context.Context, source *DB) (rows int, err error) {
	if !db.Shared() || source.Shared() {
		return 0, errors.New("--from takes an SQLite file, and database.url must be the PostgreSQL URL to move it to")
	}
	// In the order of their creation, tables come after those that they refer to.
	var tables []string
	if err := source.SelectContext(ctx, &tables, `
		SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%'
			AND name <> 'code_cache'
		ORDER BY rowid`); err != nil {
		return 0, err
	}
	err = db.InTx(ctx, func(tx *sqlx.Tx) error {
		for _, table := range tables {
			copied, err := copyTable(ctx, source, tx, table)
			if err != nil {
				return fmt.Errorf("table %s: %w", table, err)
			}
			rows += copied
		}
		return db.copyJobs(ctx, source, tx.Tx)
	})
	return rows, err
}

// rowsAtOnce stays within PostgreSQL's 65,535 parameters.
const rowsAtOnce = 200

func copyTable(ctx context.Context, source *DB, tx *sqlx.Tx, table string) (copied int, err error) {
	var used bool
	if err := tx.GetContext(ctx, &used, `SELECT EXISTS (SELECT 1 FROM `+table+`)`); err != nil {
		return 0, err
	} else if used {
		return 0, errors.New("it has rows already; move to a database that no server has used")
	}
	rows, err := source.QueryxContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return 0, err
	}
	var batch []any
	for rows.Next() {
		values, err := rows.SliceScan()
		if err != nil {
			return 0, err
		}
		for i, value := range values {
			if number, ok := value.(int64); ok && columns[i].DatabaseTypeName() == "BOOLEAN" {
				value = number != 0
			}
			batch = append(batch, value)
		}
		if copied++; copied%rowsAtOnce == 0 {
			if err := insertRows(ctx, tx, table, columns, batch); err != nil {
				return 0, err
			}
			batch = nil
		}
	}
	return copied, errors.Join(rows.Err(), insertRows(ctx, tx, table, columns, batch))
}

func insertRows(ctx context.Context, tx *sqlx.Tx, table string, columns []*sql.ColumnType, values []any) error {
	if len(values) == 0 {
		return nil
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name()
	}
	row := "(" + strings.Repeat(",?", len(columns))[1:] + ")"
	rows := strings.Join(slices.Repeat([]string{row}, len(values)/len(columns)), ",")
	_, err := tx.ExecContext(ctx, tx.Rebind("INSERT INTO "+table+" ("+strings.Join(names, ",")+") VALUES "+rows), values...)
	return err
}

// copyJobs goes through River, whose tables differ between the two databases.
func (db *DB) copyJobs(ctx context.Context, source *DB, tx *sql.Tx) error {
	reader, err := river.NewClient(source.River, &river.Config{})
	if err != nil {
		return err
	}
	unfinished := river.NewJobListParams().First(rowsAtOnce).States(
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	for {
		page, err := reader.JobList(ctx, unfinished)
		if err != nil || len(page.Jobs) == 0 {
			return err
		}
		for _, job := range page.Jobs {
			if _, err := db.River.UnwrapExecutor(tx).JobInsertFull(ctx, &riverdriver.JobInsertFullParams{
				Kind: job.Kind, EncodedArgs: job.EncodedArgs, Metadata: job.Metadata, Queue: job.Queue, Priority: job.Priority,
				State: job.State, ScheduledAt: &job.ScheduledAt, Attempt: job.Attempt, MaxAttempts: job.MaxAttempts,
			}); err != nil {
				return err
			}
		}
		unfinished = unfinished.After(page.LastCursor)
	}
}
