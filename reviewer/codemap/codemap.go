// Package codemap lets a review see the repository around a change.
//
//	mapper := codemap.Mapper{DB: db, Redact: redactor.Text, Embedder: embedder, Sandbox: box}
//	m, err := mapper.Build(ctx, codemap.Source{Project: path, Repo: repo, Revision: head}, changedPaths)
//	defer m.Close()
//
//	structures := m.Structures(ctx, base, diffs)         // changed symbols with their users; String is for a prompt
//	cohorts := codemap.Cohorts(changedPaths, structures) // with nil structures, by folder
//	hits := m.Search(ctx, "where sessions expire", 5)    // by meaning, or by keywords
//	tools := m.Tools(onRead)                             // for an agent, beside agent.ReadTools
//	notes := m.Notes()                                   // for the receipt: ask last
//
//	survey := mapper.Survey(ctx, codemap.Source{Project: path, Repo: repo, Revision: target}, model)
//
// Only Build can fail, and only if git does or ctx ends. Whatever else goes wrong makes
// the map shallower and leaves a note. Source text comes out redacted, but is foreign,
// as are paths, names and notes: fence it in a prompt, and make it inert in a post.
//
// What is known of a file is cached under its blob id, and a vector under the hash of its
// text, so a push costs only what it changed. Without a server, give Mapper an SQLite
// file in the cache folder.
package codemap

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"pitcrew/internal/git"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/store"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap/syntax"
)

const (
	defaultCacheBytes = 2 << 30
	defaultServerTime = 30 * time.Second
	defaultPatience   = 5 * time.Second
	maxNote           = 400
)

// A Repository holds revisions. A *git.Repo is one.
type Repository interface {
	Files(ctx context.Context, revision string) ([]git.File, error)
	ReadBlobs(ctx context.Context, ids []string, visit func(id string, content []byte) error) error
	Checkout(ctx context.Context, revision, folder string) error
}

// An Embedder turns texts into vectors of length 1. An *llm.Embedder is one.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Model() string
}

// A Source is a revision of a project. Nothing cached for one Project is seen by another.
type Source struct {
	Project  string
	Repo     Repository
	Revision string
}

// A Mapper makes maps, any number at once. Only Redact is required.
type Mapper struct {
	Redact func(string) string
	// DB keeps the caches. Without it every map starts afresh, and search goes by keywords.
	DB *store.DB
	// CacheBytes bounds the caches of all projects together; 0 means 2 GiB.
	CacheBytes int64
	// Glance, if set, limits a map to the changed files and this many bytes of those nearest to them.
	Glance int64

	// Embedder is nil where there is no embeddings model.
	Embedder Embedder
	// Patience is how long after Build a search waits for missing vectors; 0 means 5 seconds.
	Patience time.Duration

	// Sandbox runs the language servers that are installed. Without it none runs.
	Sandbox *sandbox.Sandbox
	// ServerTime is how long they may take for one change; 0 means 30 seconds.
	ServerTime time.Duration
}

// A Map is what is known of one revision. It is safe for concurrent use.
type Map struct {
	mapper Mapper
	source Source

	files       []*file // in the order of their paths
	byPath      map[string]*file
	definitions func() map[string][]definition // by name
	meaning     *meaning                       // nil without embeddings

	mu    sync.Mutex
	notes []string
}

// Build maps a revision. The changed paths and their neighbours come first wherever there
// is not room or time for all. Chunks are embedded in the background, until ctx ends or the map is closed.
func (mapper Mapper) Build(ctx context.Context, source Source, changed []string) (*Map, error) {
	m := &Map{mapper: mapper, source: source, byPath: map[string]*file{}}
	m.definitions = sync.OnceValue(func() map[string][]definition { return definitionsIn(m.files) })
	entries, err := source.Repo.Files(ctx, source.Revision)
	if err != nil {
		return nil, err
	}
	nearestFirst := m.choose(entries, changed)
	if err := m.index(ctx, nearestFirst); err != nil {
		mapper.trim() // it has stored what it had got to
		return nil, err
	}
	m.noteDepth(nearestFirst)
	if mapper.Embedder != nil && mapper.DB != nil {
		m.meaning = m.startEmbedding(ctx, nearestFirst)
	}
	return m, nil
}

// Close stops the embedding, which the next map takes up again, and trims the caches.
func (m *Map) Close() {
	if m.meaning != nil {
		m.meaning.stop()
		<-m.meaning.done
	}
	m.mapper.trim()
}

func (mapper Mapper) cacheBytes() int64 { return cmp.Or(mapper.CacheBytes, defaultCacheBytes) }

func (mapper Mapper) trim() {
	if mapper.DB != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		_ = mapper.DB.TrimCaches(ctx, mapper.cacheBytes()) // the next map tries again
	}
}

// Notes say, a sentence each, where the map has been shallower than it could be.
func (m *Map) Notes() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.notes)
}

func (m *Map) note(format string, args ...any) {
	note := m.mapper.sentence(format, args...)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.notes, note) {
		m.notes = append(m.notes, note)
	}
}

func (mapper Mapper) sentence(format string, args ...any) string {
	return wording.Clip(mapper.Redact(fmt.Sprintf(format, args...)), maxNote)
}

func (m *Map) noteDepth(files []*file) {
	if !syntax.Available {
		m.note("This build of Pitcrew has no tree-sitter (cgo was off), so the code map cuts files by lines.")
	}
	var broken []string
	for _, f := range files {
		if len(f.Problems) > 0 {
			broken = append(broken, f.path)
		}
	}
	if len(broken) > 0 {
		m.note("The code map may miss symbols in files that do not fully parse: %s.", wording.Some(broken, 3))
	}
}
