// Package storetest gives tests empty, real databases.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"pitcrew/internal/sim/need"
	"pitcrew/internal/store"
)

// Each runs test with the address of a new database of each kind.
func Each(t *testing.T, test func(t *testing.T, address string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the address of a database that is removed after the test.
func SQLite(t testing.TB) string {
	return filepath.Join(t.TempDir(), "pitcrew.db")
}

// Postgres returns the address of a database that is dropped after the test.
func Postgres(t testing.TB) string {
	t.Helper()
	server, err := url.Parse(need.Server(t, "PITCREW_TEST_POSTGRES_URL"))
	if err != nil {
		t.Fatal(err)
	}
	admin, err := sql.Open("pgx", server.String())
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.ExecContext(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer admin.Close()
		if _, err := admin.Exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil { //nolint:noctx // the test's context has ended
			t.Error(err)
		}
	})
	server.Path = name
	return server.String()
}

// Open opens the database at address until the test ends.
func Open(t testing.TB, address string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Mongo returns the address of a database that no other test uses.
func Mongo(t testing.TB) string {
	t.Helper()
	server, err := url.Parse(need.Server(t, "PITCREW_TEST_MONGO_URL"))
	if err != nil {
		t.Fatal(err)
	}
	server.Path = "test_" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		client, err := mongo.Connect(options.Client().ApplyURI(server.String()))
		if err == nil {
			err = errors.Join(client.Database(server.Path).Drop(ctx), client.Disconnect(ctx))
		}
		if err != nil {
			t.Error(err)
		}
	})
	return server.String()
}
