package store

import (
	"context"
	"fmt"
)

// deleteBatch is few enough rows that nobody waits long for a lock, or for SQLite's one connection.
const deleteBatch = 500

// DeleteInBatches deletes the rows of a table that meet a condition, and returns how many.
// What it has deleted before an error stays deleted.
func (db *DB) DeleteInBatches(ctx context.Context, table, where string, args ...any) (deleted int64, err error) {
	form := `DELETE FROM %s WHERE rowid IN (SELECT rowid FROM %[1]s WHERE %s LIMIT %d)`
	if db.Shared() {
		form = `DELETE FROM %s WHERE ctid = ANY (ARRAY (SELECT ctid FROM %[1]s WHERE %s LIMIT %d))`
	}
	for {
		result, err := db.ExecContext(ctx, fmt.Sprintf(form, table, where, deleteBatch), args...)
		if err != nil {
			return deleted, err
		}
		rows, err := result.RowsAffected()
		if deleted += rows; err != nil || rows < deleteBatch {
			return deleted, err
		}
	}
}
