package store_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
)

func TestAnEffectHappensOnceWhereverItIsCutOff(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		db := storetest.Open(t, address)
		for _, fate := range []string{"works", "is refused", "is made, but the answer is lost"} {
			var made []string
			first := true
			effect := store.Effect{
				Key: fate,
				Create: func() (string, error) {
					defer func() { first = false }()
					if !first || fate != "is refused" {
						made = append(made, "id")
					}
					if first && fate != "works" {
						return "", errors.New("no answer")
					}
					return "id", nil
				},
				Find: func(time.Time) (string, error) { return strings.Join(made, ""), nil },
			}
			if _, err := db.Once(t.Context(), effect); (err == nil) != (fate == "works") {
				t.Errorf("%s: the first attempt ended with %v", fate, err)
			}
			for range 2 {
				if id, err := db.Once(t.Context(), effect); id != "id" || err != nil || len(made) != 1 {
					t.Errorf("%s: got %q, %v, and made %d", fate, id, err, len(made))
				}
			}
		}
	})
}

func TestDataOfANewerVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		if _, err := storetest.Open(t, address).ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "upgrade Pitcrew") {
			t.Errorf("got %v", err)
		}
	})
}

func TestReplicasMayStartTogether(t *testing.T) {
	t.Parallel()
	address := storetest.Postgres(t)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			db, err := store.Open(t.Context(), address)
			if err != nil {
				t.Error(err)
				return
			}
			db.Close()
		})
	}
	group.Wait()
}

func TestAnSQLiteFileIsPrivateAndMayHaveAnyName(t *testing.T) {
	t.Parallel()
	file := t.TempDir() + "/база #1?.db"
	storetest.Open(t, file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestOtherAddressesAreRefused(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"mysql://db/pitcrew", "host=db user=bot"} {
		if _, err := store.Open(t.Context(), address); err == nil || !strings.Contains(err.Error(), "must start with postgres://") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAQueryMayRunWhileItsTwinIsBeingRead(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), storetest.Open(t, storetest.SQLite(t))
	const query = `SELECT $1 UNION ALL SELECT $1 + 1`
	var got []int
	err := db.InTx(ctx, func(tx *sqlx.Tx) error {
		for range 2 {
			rows, err := tx.QueryContext(ctx, query, 1)
			if err != nil {
				return err
			}
			for rows.Next() {
				var outer, inner int
				err = errors.Join(err, tx.GetContext(ctx, &inner, query, 10), rows.Scan(&outer))
				got = append(got, outer, inner)
				for other := range 300 { // more than are kept
					err = errors.Join(err, tx.GetContext(ctx, &inner, fmt.Sprint("SELECT ", other)))
				}
			}
			if err := errors.Join(err, rows.Err()); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || !slices.Equal(got, []int{1, 10, 2, 10, 1, 10, 2, 10}) {
		t.Errorf("got %v, %v", got, err)
	}
}
