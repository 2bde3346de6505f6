package codemap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sync/errgroup"

	"pitcrew/internal/git"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap/syntax"
)

const (
	maxFileSize = 1 << 20
	maxMapSize  = 200 << 20
	maxMapFiles = 50_000
	// minifiedWidth is an average length of line that nobody types.
	minifiedWidth = 500
	// format goes up whenever the same file would give a different entry.
	format = "3"
	// storeBatch is how many new entries are stored at a time, so that a map that is cut short is not lost.
	storeBatch = 500
)

type file struct {
	path, folder, blob string
	size               int64
	language           *syntax.Language
	entry
}

func newFile(f git.File) *file {
	return &file{path: f.Path, folder: path.Dir(f.Path), blob: f.Blob, size: f.Size, language: syntax.For(f.Path)}
}

func (f *file) key() string { return f.blob + f.language.Grammar }

// An entry is what the cache keeps of a file: names, line numbers and hashes, but no text.
type entry struct {
	Symbols  []syntax.Symbol
	Chunks   []chunk
	Problems []syntax.Problem
}

func (e entry) outline() syntax.Outline { return syntax.Outline{Symbols: e.Symbols} }

type chunk struct {
	syntax.Span
	Title string // the symbols in it
	Hash  string // of what is embedded
	Terms terms
}

// passage is what stands for a chunk before an embeddings model. It leaves the path
// out, so that a file keeps its vectors when it moves.
func (c chunk) passage(lines syntax.Lines) string { return c.Title + "\n" + c.text(lines) }

// text cuts short a chunk that is one enormous line.
func (c chunk) text(lines syntax.Lines) string {
	text := lines.Text(c.Span)
	return strings.ToValidUTF8(text[:min(len(text), syntax.MaxChunk)], "")
}

// choose picks the files to map, and returns them with those nearest to the change first.
func (m *Map) choose(entries []git.File, changed []string) []*file {
	nearness := map[string]int{}
	for _, name := range changed {
		nearness[name], nearness[path.Dir(name)] = 2, 1
	}
	var files []*file
	var tooLarge []string
	for _, e := range entries {
		switch {
		case !ours(e) || paths().Unmapped.match(strings.ToLower(e.Path)):
		case e.Size <= maxFileSize:
			files = append(files, newFile(e))
		case nearness[e.Path] > 0 && syntax.For(e.Path).Name != "":
			tooLarge = append(tooLarge, e.Path)
		}
	}
	if len(tooLarge) > 0 {
		m.note("The code map leaves out files over %d MiB: %s.", maxFileSize>>20, wording.Some(tooLarge, 3))
	}
	rank := func(f *file) int {
		isCode := min(len(f.language.Name), 1)
		return 2*max(nearness[f.path], nearness[f.folder]) + isCode
	}
	slices.SortStableFunc(files, func(a, b *file) int { return rank(b) - rank(a) })
	var size, beside int64
	for i, f := range files {
		if nearness[f.path] < 2 {
			beside += f.size
		}
		if m.mapper.Glance > 0 && beside > m.mapper.Glance {
			m.note("This review needed only a glance at the code, so its map holds %d of %d files, those near the change first.", i, len(files))
			files = files[:i]
			break
		}
		if size += f.size; size > maxMapSize || i == maxMapFiles {
			m.note("The code map holds %d of %d files, those near the change first; its limits are %d files and %d MiB.", i, len(files), maxMapFiles, maxMapSize>>20)
			files = files[:i]
			break
		}
		m.byPath[f.path] = f
	}
	m.files = slices.SortedFunc(slices.Values(files), func(a, b *file) int { return cmp.Compare(a.path, b.path) })
	return files
}

// index gives each file its entry, from the cache or by reading it.
func (m *Map) index(ctx context.Context, files []*file) error {
	missing := map[string][]*file{} // copies of a file share a key
	for _, f := range files {
		missing[f.key()] = append(missing[f.key()], f)
	}
	save := func(map[string][]byte) {}
	if m.mapper.DB != nil {
		cache := m.mapper.DB.Cache(m.source.Project, "outline "+format+"-"+syntax.Version())
		failed := func(err error) {
			if err != nil {
				m.note("The code map's cache does not work, which costs time: %v.", err)
			}
		}
		save = func(bodies map[string][]byte) { failed(cache.Put(ctx, bodies)) }
		failed(cache.Get(ctx, slices.Sorted(maps.Keys(missing)), func(key string, body []byte) {
			var e entry
			if msgpack.Unmarshal(body, &e) == nil { // or else it is made again
				for _, f := range missing[key] {
					f.entry = e
				}
				delete(missing, key)
			}
		}))
	}

	var mu sync.Mutex
	fresh := map[string][]byte{}
	unread := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return missing[f.key()] == nil || missing[f.key()][0] != f })
	err := m.read(ctx, unread, func(f *file, source string) {
		e := m.mapper.study(ctx, f.language, source)
		for _, twin := range missing[f.key()] {
			twin.entry = e
		}
		var body bytes.Buffer
		encoder := msgpack.NewEncoder(&body) // gob would describe the types anew for each file
		encoder.UseArrayEncodedStructs(true)
		if encoder.Encode(e) != nil || ctx.Err() != nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if fresh[f.key()] = body.Bytes(); len(fresh) == storeBatch {
			save(fresh)
			clear(fresh)
		}
	})
	save(fresh)
	return cmp.Or(err, ctx.Err())
}

// read hands files' contents to visit, on all cores.
func (m *Map) read(ctx context.Context, files []*file, visit func(f *file, source string)) error {
	if len(files) == 0 {
		return nil
	}
	blobs := make([]string, len(files))
	for i, f := range files {
		blobs[i] = f.blob
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1) // one may be waiting for the database
	defer workers.Wait()                        //nolint:errcheck // they cannot fail
	return m.source.Repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		f := files[0]
		files = files[1:]
		workers.Go(func() error { visit(f, string(content)); return nil })
		return nil
	})
}

// redacted returns the lines of files as they may be shown. Each file is redacted whole,
// since a piece of a secret may not look like one.
func (m *Map) redacted(ctx context.Context, files []*file) (map[*file]syntax.Lines, error) {
	var mu sync.Mutex
	texts := map[*file]syntax.Lines{}
	err := m.read(ctx, files, func(f *file, source string) {
		lines := syntax.Split(m.mapper.Redact(source))
		mu.Lock()
		defer mu.Unlock()
		texts[f] = lines
	})
	return texts, err
}

// study parses a file as it is, and takes all else from its redacted text, which has the same lines.
func (mapper Mapper) study(ctx context.Context, language *syntax.Language, source string) entry {
	if strings.Contains(source, "\x00") || len(source) > minifiedWidth*max(strings.Count(source, "\n"), 8) {
		return entry{}
	}
	outline, lines := language.Outline(ctx, source), syntax.Split(mapper.Redact(source))
	e := entry{Problems: outline.Problems, Chunks: make([]chunk, len(outline.Chunks))}
	e.Symbols = slices.DeleteFunc(outline.Symbols, func(s syntax.Symbol) bool { return !strings.Contains(lines.Line(s.Line), s.Name) })
	var open []syntax.Symbol // those that reach into the chunk
	ahead := e.Symbols
	for i, span := range outline.Chunks {
		for ; len(ahead) > 0 && ahead[0].First <= span.Last; ahead = ahead[1:] {
			open = append(open, ahead[0])
		}
		open = slices.DeleteFunc(open, func(s syntax.Symbol) bool { return s.Last < span.First })
		c := chunk{Span: span, Title: title(open)}
		hash := sha256.Sum256([]byte(c.passage(lines)))
		c.Hash, c.Terms = hex.EncodeToString(hash[:12]), termsOf(c.Title, c.Title, lines.Text(span))
		e.Chunks[i] = c
	}
	return e
}

func title(symbols []syntax.Symbol) string {
	var names []string
	for i, s := range symbols {
		if i+1 == len(symbols) || symbols[i+1].Parent != s.Name { // or else the next one names it
			names = append(names, s.FullName())
		}
	}
	return wording.Some(names, 3)
}
