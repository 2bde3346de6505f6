package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
)

type tally struct {
	Name  string
	Votes int
}

func TestDocuments(t *testing.T) {
	t.Parallel()
	for name, addresses := range map[string]func(*testing.T) (sql, mongo string){
		"sqlite":   func(t *testing.T) (string, string) { return storetest.SQLite(t), "" },
		"postgres": func(t *testing.T) (string, string) { return storetest.Postgres(t), "" },
		"mongodb":  func(t *testing.T) (string, string) { return storetest.SQLite(t), storetest.Mongo(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sql, mongo := addresses(t)
			docs, err := storetest.Open(t, sql).Documents(t.Context(), mongo)
			if err != nil {
				t.Fatal(err)
			}
			for name, test := range conformance {
				t.Run(name, func(t *testing.T) {
					test(t, store.Collection[tally]{In: docs, Name: strings.ReplaceAll(name, " ", "_")})
				})
			}
		})
	}
}

func set(t *testing.T, c store.Collection[tally], key string, value tally) {
	t.Helper()
	if _, err := c.Update(t.Context(), key, func(stored *tally) error { *stored = value; return nil }); err != nil {
		t.Fatal(err)
	}
}

var conformance = map[string]func(*testing.T, store.Collection[tally]){
	"any text comes back": func(t *testing.T, c store.Collection[tally]) {
		want := tally{Name: "$set.\x00 ' \" привет 🙂"}
		set(t, c, "$a.b/ü", want)
		for key, want := range map[string]tally{"$a.b/ü": want, "$A.B/Ü": {}} {
			if got, err := c.Get(t.Context(), key); got != want || err != nil {
				t.Errorf("%s: got %+v, %v", key, got, err)
			}
		}
	},
	"a stale writer is refused": func(t *testing.T, c store.Collection[tally]) {
		ctx := t.Context()
		set(t, c, "key", tally{Votes: 1})
		stale, _ := c.In.Get(ctx, c.Name, "key")
		if _, err := c.Update(ctx, "key", func(*tally) error { return store.Remove }); err != nil {
			t.Fatal(err)
		}
		gone := c.In.Put(ctx, c.Name, stale, stale.Version)
		set(t, c, "key", tally{Votes: 2})
		for i, err := range []error{gone, c.In.Put(ctx, c.Name, stale, stale.Version), c.In.Put(ctx, c.Name, stale, ""), c.In.Delete(ctx, c.Name, "key", stale.Version)} {
			if !errors.Is(err, store.ErrConflict) {
				t.Errorf("write %d: got %v", i, err)
			}
		}
		if got, _ := c.Get(ctx, "key"); got.Votes != 2 {
			t.Errorf("got %+v", got)
		}
	},
	"concurrent writers lose nothing": func(t *testing.T, c store.Collection[tally]) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				for range 10 {
					if _, err := c.Update(t.Context(), "key", func(stored *tally) error { stored.Votes++; return nil }); err != nil {
						t.Error(err)
					}
				}
			})
		}
		group.Wait()
		if got, _ := c.Get(t.Context(), "key"); got.Votes != 80 {
			t.Errorf("got %+v", got)
		}
	},
	"what is refused or unchanged is not written": func(t *testing.T, c store.Collection[tally]) {
		for _, outcome := range []error{store.Unchanged, store.Remove, errors.New("no"), nil} {
			_, err := c.Update(t.Context(), "key", func(stored *tally) error {
				stored.Name = strings.Repeat("x", store.MaxDocument)
				return outcome
			})
			doc, _ := c.In.Get(t.Context(), c.Name, "key")
			if quiet := errors.Is(outcome, store.Unchanged) || errors.Is(outcome, store.Remove); (err == nil) != quiet || doc.Version != "" {
				t.Errorf("%v: got %v and version %q", outcome, err, doc.Version)
			}
		}
	},
	"a scan sees each once": func(t *testing.T, c store.Collection[tally]) {
		const count = 600
		for i := range count {
			set(t, c, fmt.Sprint([]string{"a/", "A-", "é"}[i%3], i), tally{Votes: i})
		}
		seen := map[int]int{}
		for value, err := range c.All(t.Context()) {
			if _, nested := c.Get(t.Context(), "other"); err != nil || nested != nil {
				t.Fatal(err, nested)
			}
			if seen[value.Votes]++; seen[value.Votes] > 1 {
				t.Errorf("%d came twice", value.Votes)
			}
		}
		if len(seen) != count {
			t.Errorf("saw %d", len(seen))
		}
	},
}

func TestAChangeOfBackEndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	mongo := storetest.Mongo(t)
	refused := func(db *store.DB, address string) {
		t.Helper()
		if _, err := db.Documents(t.Context(), address); err == nil || !strings.Contains(err.Error(), "`pitcrew move") {
			t.Errorf("got %v", err)
		}
	}
	inSQL, inMongo := storetest.Open(t, storetest.SQLite(t)), storetest.Open(t, storetest.SQLite(t))
	for db, address := range map[*store.DB]string{inSQL: "", inMongo: mongo} {
		docs, err := db.Documents(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		set(t, store.Collection[tally]{In: docs, Name: "tallies"}, "key", tally{Votes: 1})
	}
	refused(inSQL, mongo)
	refused(inMongo, "")
}
