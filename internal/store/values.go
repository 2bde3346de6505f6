package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
)

// Value returns what is stored under name, after storing initial if nothing is.
func (db *DB) Value(ctx context.Context, name, initial string) (string, error) {
	var value string
	err := db.GetContext(ctx, &value, `
		INSERT INTO named_values (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = named_values.value RETURNING value`, name, initial)
	return value, err
}

// SetValue stores value under name.
func (db *DB) SetValue(ctx context.Context, name, value string) error {
	_, err := db.ExecContext(ctx, `
		INSERT INTO named_values (name, value) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value)
	return err
}

// Changed reports whether a statement has changed any row. It takes what an Exec returns.
func Changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Text makes foreign text storable: PostgreSQL refuses NUL and broken UTF-8.
func Text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\ufffd")
}

// JSON keeps a Go value in a text column.
type JSON[T any] struct{ V T }

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.V)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j *JSON[T]) Scan(column any) error {
	text, ok := column.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T, not text", column)
	}
	return json.Unmarshal([]byte(text), &j.V)
}
