package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Vectors are one project's embeddings by one model, seen through a set of keys: those
// of a revision's chunks. All have length 1. They are safe for concurrent use.
type Vectors struct {
	cache Cache
	// Indexed says that pgvector's HNSW does the searching. Otherwise each vector is compared.
	Indexed bool

	mu   sync.RWMutex
	held map[string]bool
	// list is in the order in which the bodies lie in memory, since a search mostly waits for that.
	list []keyed
}

type keyed struct {
	key  string
	body []byte // empty if Indexed
}

// Vectors opens those that are stored under keys, and no others are ever found.
func (db *DB) Vectors(ctx context.Context, project, model string, keys []string) (*Vectors, error) {
	v := &Vectors{cache: db.Cache(project, "vector "+model), Indexed: db.hasPgvector(ctx), held: make(map[string]bool, len(keys))}
	if v.Indexed {
		v.cache.kind = "pgvector " + model
	}
	return v, v.cache.Get(ctx, keys, v.hold)
}

func (v *Vectors) hold(key string, body []byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.held[key] {
		v.held[key], v.list = true, append(v.list, keyed{key, body})
	}
}

// Has reports whether there is a vector under key.
func (v *Vectors) Has(key string) bool {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.held[key]
}

// Len returns how many vectors there are.
func (v *Vectors) Len() int {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return len(v.held)
}

// Put stores vectors under new keys.
func (v *Vectors) Put(ctx context.Context, vectors map[string][]float32) (err error) {
	bodies := map[string][]byte{}
	for key, vector := range vectors {
		if bodies[key] = nil; !v.Indexed {
			bodies[key] = pack(vector)
		}
	}
	if v.Indexed {
		err = v.index(ctx, vectors)
	} else {
		err = v.cache.Put(ctx, bodies)
	}
	if err != nil {
		return err
	}
	for key, body := range bodies {
		v.hold(key, body)
	}
	return nil
}

// pack keeps 16 bits of each number, as pgvector's halfvec does.
func pack(vector []float32) []byte {
	body := make([]byte, 0, 2*len(vector))
	for _, x := range vector {
		body = binary.LittleEndian.AppendUint16(body, uint16(int16(max(-1, min(x, 1))*math.MaxInt16)))
	}
	return body
}

// Nearest returns the keys of the n vectors that are most like query, the best first.
func (v *Vectors) Nearest(ctx context.Context, query []float32, n int) ([]string, error) {
	if v.Indexed {
		return v.neighbours(ctx, query, n)
	}
	type match struct {
		key      string
		likeness float32
	}
	order := func(a, b match) int { return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.key, b.key)) }
	var best []match
	v.mu.RLock()
	defer v.mu.RUnlock()
	for _, vector := range v.list {
		if len(vector.body) != 2*len(query) {
			return nil, errSize(len(vector.body)/2, len(query))
		}
		m := match{vector.key, dot(query, vector.body)}
		if at, _ := slices.BinarySearchFunc(best, m, order); at < n {
			best = slices.Insert(best[:min(len(best), n-1)], at, m)
		}
	}
	keys := make([]string, len(best))
	for i, m := range best {
		keys[i] = m.key
	}
	return keys, nil
}

func dot(query []float32, packed []byte) (sum float32) {
	// Four at a time, so that the processor need not wait for each addition.
	for ; len(query) >= 4 && len(packed) >= 8; query, packed = query[4:], packed[8:] {
		four := binary.LittleEndian.Uint64(packed)
		sum += (query[0]*float32(int16(four)) + query[1]*float32(int16(four>>16))) +
			(query[2]*float32(int16(four>>32)) + query[3]*float32(int16(four>>48)))
	}
	for i, x := range query {
		sum += x * float32(int16(binary.LittleEndian.Uint16(packed[2*i:])))
	}
	return sum
}

func errSize(stored, asked int) error {
	return fmt.Errorf("the model now gives vectors of %d numbers, and gave %d before; serve a different model under a different name", asked, stored)
}
