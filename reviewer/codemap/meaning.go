package codemap

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"pitcrew/internal/store"
)

const (
	// embedBatch is how many chunks are embedded and stored at a time, and readBatch how many files are read for them.
	embedBatch = 32
	readBatch  = 64
	queryTime  = 10 * time.Second
	// vectorOverhead is roughly what a stored vector takes beside its numbers.
	vectorOverhead = 200
)

var errNoRoom = errors.New("more would take over half of the cache, whose limit is too low for this repository")

// meaning is the part of a map that an embeddings model gives.
type meaning struct {
	spots   map[string]spot // by hash; of equal chunks, the one nearest to the change
	vectors atomic.Pointer[store.Vectors]
	// A search waits for done until patience ends. After one has failed, none tries again.
	patience time.Time
	done     chan struct{}
	stop     context.CancelFunc
	down     atomic.Bool
}

func (m *Map) startEmbedding(ctx context.Context, files []*file) *meaning {
	ctx, stop := context.WithCancel(ctx)
	e := &meaning{spots: map[string]spot{}, patience: time.Now().Add(cmp.Or(m.mapper.Patience, defaultPatience)), done: make(chan struct{}), stop: stop}
	for _, f := range slices.Backward(files) {
		for i := range f.Chunks {
			e.spots[f.Chunks[i].Hash] = spot{f, &f.Chunks[i]}
		}
	}
	go func() {
		defer close(e.done)
		if err := m.embed(ctx, e, files); err != nil && ctx.Err() == nil {
			m.note("Not all code could be embedded, so search relies on keywords for the rest: %v.", err)
		}
	}()
	return e
}

// Wait returns when no more will be embedded, or ctx ends. A review need not wait; a job
// that prepares the map for later reviews does.
func (m *Map) Wait(ctx context.Context) {
	if m.meaning != nil {
		select {
		case <-m.meaning.done:
		case <-ctx.Done():
		}
	}
}

func (m *Map) embed(ctx context.Context, e *meaning, files []*file) error {
	vectors, err := m.mapper.DB.Vectors(ctx, m.source.Project, m.mapper.Embedder.Model(), slices.Sorted(maps.Keys(e.spots)))
	if err != nil {
		return err
	}
	e.vectors.Store(vectors)
	lacking := func(f *file) (spots []spot) {
		for i := range f.Chunks {
			if s := (spot{f, &f.Chunks[i]}); e.spots[s.Hash] == s && !vectors.Has(s.Hash) {
				spots = append(spots, s)
			}
		}
		return spots
	}
	unfinished := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return len(lacking(f)) == 0 })
	for group := range slices.Chunk(unfinished, readBatch) {
		texts, err := m.redacted(ctx, group)
		if err != nil {
			return err
		}
		var spots []spot
		for _, f := range group {
			spots = append(spots, lacking(f)...)
		}
		for batch := range slices.Chunk(spots, embedBatch) {
			passages := make([]string, len(batch))
			for i, s := range batch {
				passages[i] = s.passage(texts[s.file])
			}
			if err := m.embedBatch(ctx, vectors, batch, passages); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *Map) embedBatch(ctx context.Context, vectors *store.Vectors, batch []spot, passages []string) error {
	made, err := m.mapper.Embedder.Embed(ctx, passages)
	if err != nil {
		return err
	}
	// Past the limit, each review would pay for vectors that the one before has pushed out.
	if int64((vectors.Len()+len(batch))*(4*len(made[0])+vectorOverhead)) > m.mapper.cacheBytes()/2 {
		return errNoRoom
	}
	byHash := map[string][]float32{}
	for i, s := range batch {
		byHash[s.Hash] = made[i]
	}
	return vectors.Put(ctx, byHash)
}

func (m *Map) byMeaning(ctx context.Context, query string, n int) (spots []spot) {
	e := m.meaning
	if e == nil || e.down.Load() {
		return nil
	}
	patient, cancel := context.WithDeadline(ctx, e.patience)
	defer cancel()
	m.Wait(patient)
	select {
	case <-e.done:
	default:
		m.note("The repository was still being embedded, so search relied on keywords for the rest. The next review goes on with it.")
	}
	vectors := e.vectors.Load()
	if vectors == nil || vectors.Len() == 0 {
		return nil
	}

	limited, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	var hashes []string
	made, err := m.mapper.Embedder.Embed(limited, []string{query})
	if err == nil {
		hashes, err = vectors.Nearest(limited, made[0], n)
	}
	if err != nil && ctx.Err() == nil && !e.down.Swap(true) {
		m.note("Search by meaning has failed, so it went by keywords: %v.", err)
	}
	// The nearest of a few vectors may be far off: a ranking counts only as deep as the share that it covers.
	for _, hash := range hashes[:min(len(hashes), n*vectors.Len()/len(e.spots))] {
		spots = append(spots, e.spots[hash])
	}
	return spots
}
