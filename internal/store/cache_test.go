package store_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/need"
	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCacheDropsWhatWasUsedLeastRecently(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		db, ctx := storetest.Open(t, address), t.Context()
		cache, body := db.Cache("shop/api", "outline"), strings.Repeat("\x00\xff", 5000)
		held := func(c store.Cache, keys ...string) (found []string) {
			succeed(t, c.Get(ctx, keys, func(key string, got []byte) {
				if found = append(found, key); string(got) != body {
					t.Errorf("%s has changed", key)
				}
			}))
			return slices.Sorted(slices.Values(found))
		}
		for age, key := range []string{"a", "b", "c"} {
			succeed(t, cache.Put(ctx, map[string][]byte{key: []byte(body)}))
			_, err := db.ExecContext(ctx, `UPDATE code_cache SET used_at = $1 WHERE key = $2`, age, key)
			succeed(t, err)
		}
		if len(held(db.Cache("other/project", "outline"), "a"))+len(held(db.Cache("shop/api", "survey"), "a")) > 0 {
			t.Error("caches are not apart")
		}
		held(cache, "a")
		succeed(t, db.TrimCaches(ctx, 8<<30))
		succeed(t, db.TrimCaches(ctx, 25_000))
		if got := held(cache, "a", "b", "c"); !slices.Equal(got, []string{"a", "c"}) {
			t.Errorf("kept: %q", got)
		}
	})
}

// circle returns vectors by key, each further from the first than the one before.
func circle(prefix string, n, size int, step float64) (keys []string, vectors map[string][]float32) {
	vectors = map[string][]float32{}
	for i := range n {
		vector := make([]float32, size)
		vector[0], vector[size-1] = float32(math.Cos(float64(i)*step)), float32(math.Sin(float64(i)*step))
		keys = append(keys, fmt.Sprint(prefix, i))
		vectors[keys[i]] = vector
	}
	return keys, vectors
}

func TestNearestVectors(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		db, ctx := storetest.Open(t, address), t.Context()
		open := func(project, model string, keys []string) *store.Vectors {
			v, err := db.Vectors(ctx, project, model, keys)
			succeed(t, err)
			return v
		}
		for _, size := range []int{7, 2560, 4096} { // past pgvector's limits for an index on vector, and on halfvec
			model := fmt.Sprint("model", size)
			keys, ours := circle("ours", 10, size, 0.2)
			crowdKeys, crowd := circle("crowd", 30, size, 0.001)
			succeed(t, open("shop/api", model, nil).Put(ctx, ours))
			succeed(t, open("shop/api", model, nil).Put(ctx, crowd)) // of another revision
			succeed(t, open("other/project", model, nil).Put(ctx, map[string][]float32{keys[9]: ours[keys[0]]}))

			got, err := open("shop/api", model, keys[1:]).Nearest(ctx, ours[keys[0]], 3)
			if err != nil || !slices.Equal(got, keys[1:4]) {
				t.Errorf("size %d: %q, %v", size, got, err)
			}
			if open("other/project", model, crowdKeys).Len()+open("shop/api", "another model", keys).Len() > 0 {
				t.Error("projects or models are not apart")
			}
			if _, err := open("shop/api", model, keys).Nearest(ctx, []float32{1, 0}, 3); err == nil {
				t.Error("vectors of different sizes were compared")
			}
		}
	})
}

func TestPgvectorSearchesByHNSWAndIsTrimmed(t *testing.T) {
	t.Parallel()
	db, ctx := storetest.Open(t, storetest.Postgres(t)), t.Context()
	db.SetMaxOpenConns(1) // so that the settings and statistics below are those of the searching session
	v, err := db.Vectors(ctx, "shop/api", "small", nil)
	if succeed(t, err); !v.Indexed {
		need.Missing(t, "PostgreSQL lacks pgvector")
	}
	random, vectors := rand.New(rand.NewPCG(1, 2)), map[string][]float32{}
	for i := range 300 {
		vector := make([]float32, 64)
		for j := range vector {
			vector[j] = float32(2*random.IntN(2)-1) / 8
		}
		vectors[fmt.Sprint(i)] = vector
	}
	succeed(t, v.Put(ctx, vectors))
	_, err = db.ExecContext(ctx, `SET enable_sort = off`) // for so few rows the planner would rather sort
	succeed(t, err)
	if got, err := v.Nearest(ctx, vectors["123"], 5); err != nil || len(got) != 5 || got[0] != "123" {
		t.Errorf("%q, %v", got, err)
	}
	_, err = db.ExecContext(ctx, `SELECT pg_stat_force_next_flush()`)
	succeed(t, err)
	var scans, left int
	succeed(t, db.GetContext(ctx, &scans, `SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'code_vectors_hnsw_64'`))
	succeed(t, db.TrimCaches(ctx, 0))
	succeed(t, db.GetContext(ctx, &left, `SELECT COUNT(*) FROM code_vectors`))
	if scans == 0 || left > 0 {
		t.Errorf("the index was scanned %d times, and %d vectors outlive the cache", scans, left)
	}
}

func TestAMoveLeavesTheCachesBehind(t *testing.T) {
	t.Parallel()
	from, to := storetest.Open(t, storetest.SQLite(t)), storetest.Open(t, storetest.Postgres(t))
	succeed(t, from.Cache("shop/api", "outline").Put(t.Context(), map[string][]byte{"a": []byte("1")}))
	_, err := to.CopyFrom(t.Context(), from)
	succeed(t, err)
	succeed(t, to.Cache("shop/api", "outline").Get(t.Context(), []string{"a"}, func(string, []byte) { t.Error("it was copied") }))
}
