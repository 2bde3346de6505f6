package store_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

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
