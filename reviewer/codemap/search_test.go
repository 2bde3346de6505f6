package codemap

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pitcrew/internal/llm"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
)

// embedder is the real client, with no redaction of its own.
func embedder(address, model string) *llm.Embedder {
	plan := llm.Plan{Models: map[string]llm.Model{"e": {Options: llm.Options{URL: address, Model: model}}}}
	return llm.NewRouter(plan, http.DefaultClient, func(s string) string { return s }).Embedder("e", 0, 0)
}

func simulated(t *testing.T, mapper Mapper) (Mapper, *modelsim.Server) {
	server := modelsim.Start(modelsim.Options{})
	t.Cleanup(server.Close)
	mapper.Embedder, mapper.Patience = embedder(server.URL, "small"), time.Hour
	return mapper, server
}

func python(name, comment string) string {
	return fmt.Sprintf("def %s():\n    # %s\n%s\n", name, comment, strings.Repeat("    work(on, one, thing)\n", 12))
}

var library = files{
	"cache.py":                python("evictOldestEntries", "keeps memory bounded") + python("warm_up", "loads yesterday's keys"),
	"web/http.py":             python("parseHTTPHeaders", "reads a request"),
	"billing/invoices.py":     python("send", "posts it"),
	"docs/running.md":         "Rotate the certificates each spring.\n",
	"node_modules/a/evict.py": python("evict", "evict the oldest entry"),
	"poetry.lock":             "evict the oldest entry\n",
	"blob.bin":                "evict the oldest entry\x00",
	"bundle.js":               strings.Repeat("evict(oldest, entry);", 500),
}

func TestKeywords(t *testing.T) {
	t.Parallel()
	m := newProject(t, library).build(plain())
	for query, want := range map[string][]string{
		"evicting the oldest entry": {"cache.py", "docs/running.md"},
		"parse header":              {"web/http.py"},
		"PARSEHTTPHEADERS":          {"web/http.py"},
		"invoice":                   {"billing/invoices.py"},
		"certificate rotated":       {"docs/running.md"},
		"zebra":                     nil,
		"":                          nil,
	} {
		var got []string
		for _, hit := range m.Search(t.Context(), query, 5) {
			got = append(got, hit.Path)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}

func TestKeywordsFindTheBestAmongMany(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range 300 {
		many[fmt.Sprintf("%03d.txt", i)] = "needle " + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz"[:i*7%26], ""), " ")
	}
	m := newProject(t, many).build(plain())
	if few, all := m.byKeywords("needle", 3), m.byKeywords("needle", 300); len(all) != 300 || !slices.Equal(few, all[:3]) {
		t.Errorf("%v are not the first of %d", few, len(all))
	}
}

// counting tells how many blobs were read.
type counting struct {
	Repository
	blobs *atomic.Int64
}

func (c counting) ReadBlobs(ctx context.Context, ids []string, visit func(string, []byte) error) error {
	c.blobs.Add(int64(len(ids)))
	return c.Repository.ReadBlobs(ctx, ids, visit)
}

func TestAPushCostsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	storetest.Each(t, func(t *testing.T, address string) {
		mapper, server := simulated(t, plain())
		mapper.DB = storetest.Open(t, address)
		p := newProject(t, library)
		cost := func(project string) (read int64, embedded []string) {
			repo, before := counting{p.repo, new(atomic.Int64)}, len(server.Embedded())
			m := must(mapper.Build(t.Context(), Source{project, repo, p.head}, nil))
			defer m.Close()
			m.Wait(t.Context())
			read, embedded = repo.blobs.Load(), slices.Concat(server.Embedded()[before:]...)
			if near := m.byMeaning(t.Context(), "keeps memory bounded", 5); len(near) != 5 || near[0].Title != "evictOldestEntries" || len(m.Notes()) > 0 {
				t.Errorf("nearest: %v, notes: %q", near, m.Notes())
			}
			return read, embedded
		}
		if _, embedded := cost("shop/api"); len(embedded) != 5 {
			t.Errorf("at first: %q", embedded)
		}
		p.push(files{"cache.py": strings.Replace(library["cache.py"], "yesterday", "today", 1), "web/http.py": "", "web/moved.py": library["web/http.py"]})
		if read, embedded := cost("shop/api"); read != 2 || len(embedded) != 1 || !strings.Contains(embedded[0], "today") {
			t.Errorf("after a push, %d blobs were read, and embedded were %q", read, embedded)
		}
		if _, embedded := cost("other/project"); len(embedded) != 5 {
			t.Errorf("another project: %q", embedded)
		}
		mapper.Embedder = embedder(server.URL, "large")
		if _, embedded := cost("shop/api"); len(embedded) != 5 {
			t.Errorf("another model: %q", embedded)
		}
	})
}

func TestSecretsGoNowhere(t *testing.T) {
	t.Parallel()
	token, key := "glpat-"+rand.Text()[:20], ""
	for range 100 { // longer than a chunk, so that its middle has neither end
		key += rand.Text() + rand.Text() + "\n"
	}
	mapper, server := simulated(t, cached(t))
	m := newProject(t, files{
		"settings.py": "def connect():\n    return login(token=\"" + token + "\")\n",
		"Deploy.KEY":  "deploy opensesame\n",
		"deploy.txt":  "deploy with\n-----BEGIN RSA " + "PRIVATE KEY-----\n" + key + "-----END RSA " + "PRIVATE KEY-----\nafterwards restart\n",
	}).build(mapper)
	seen := fmt.Sprint(m.Search(t.Context(), "connect deploy restart "+token, 10), server.Embedded(), use(t, m, "find_usages", `{"name":"login"}`))
	var stored []string
	check(mapper.DB.SelectContext(t.Context(), &stored, "SELECT body FROM code_cache"))
	for _, secret := range append(strings.Fields(key), token[6:], "opensesame") {
		if strings.Contains(seen+strings.Join(stored, ""), secret) {
			t.Fatalf("%s has leaked", secret)
		}
	}
	if !strings.Contains(seen, "login(token=") || !strings.Contains(seen, "afterwards restart") {
		t.Errorf("the code around them is missing: %s", seen)
	}
}

// scripted embeds as the simulator does, after asking its script.
type scripted func(ctx context.Context, texts []string) error

func (scripted) Model() string { return "scripted" }

func (s scripted) Embed(ctx context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		vectors = append(vectors, modelsim.Vector(text))
	}
	return vectors, s(ctx, texts)
}

func TestSearchGoesOnWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	p := newProject(t, library)
	for note, change := range map[string]func(*Mapper){
		"Not all code could be embedded": func(m *Mapper) {
			server := modelsim.Start(modelsim.Options{Key: rand.Text()})
			t.Cleanup(server.Close)
			m.Embedder = embedder(server.URL, "small")
		},
		"still being embedded": func(m *Mapper) {
			m.Patience, m.Embedder = time.Millisecond, scripted(func(ctx context.Context, _ []string) error { <-ctx.Done(); return ctx.Err() })
		},
		"went by keywords: gone away": func(m *Mapper) {
			m.Embedder = scripted(func(_ context.Context, texts []string) error {
				if len(texts) == 1 {
					return errors.New("gone away")
				}
				return nil
			})
		},
		"half of the cache":   func(m *Mapper) { m.CacheBytes, m.Embedder = 1000, instant{} },
		"cache does not work": func(m *Mapper) { m.DB.Close(); m.Embedder = instant{} },
	} {
		mapper := cached(t)
		mapper.Patience = time.Hour
		change(&mapper)
		m := p.build(mapper)
		if hits := m.Search(t.Context(), "parse header", 1); len(hits) != 1 || hits[0].Path != "web/http.py" {
			t.Errorf("%s: %v", note, hits)
		}
		wantNote(t, m.Notes(), note)
	}
}

func TestAFirstEmbeddingStartsAtTheChangeAndIsResumed(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range 3 * embedBatch {
		many[fmt.Sprintf("a/%d.txt", i)] = fmt.Sprint("page ", i)
	}
	p, mapper := newProject(t, many, files{"z/changed.txt": "the change"}), cached(t)
	var embedded []string
	stuck := make(chan struct{})
	mapper.Embedder = scripted(func(ctx context.Context, texts []string) error {
		if len(embedded) == embedBatch && stuck != nil {
			close(stuck)
			<-ctx.Done()
			return ctx.Err()
		}
		embedded = append(embedded, texts...)
		return nil
	})
	m := p.build(mapper)
	<-stuck
	m.Close()
	stuck = nil
	p.build(mapper).Wait(t.Context())
	if len(embedded) != len(many)+1 || !strings.Contains(embedded[0], "the change") {
		t.Errorf("%d texts were embedded, from %q", len(embedded), embedded[0])
	}
}

func TestCloseKeepsTheCacheWithinItsLimit(t *testing.T) {
	t.Parallel()
	mapper := cached(t)
	mapper.CacheBytes = 500
	m := newProject(t, library).build(mapper)
	before := cacheSize(t, mapper)
	if m.Close(); before <= 500 || cacheSize(t, mapper) > 500 {
		t.Errorf("the cache went from %d to %d bytes", before, cacheSize(t, mapper))
	}
}

// broken is a repository that fails after it has handed over its files.
type broken struct{ Repository }

func (b broken) ReadBlobs(ctx context.Context, ids []string, visit func(string, []byte) error) error {
	return cmp.Or(b.Repository.ReadBlobs(ctx, ids, visit), errors.New("git has died"))
}

func TestAMapThatFailsKeepsTheCacheWithinItsLimitToo(t *testing.T) {
	t.Parallel()
	p, mapper := newProject(t, library), cached(t)
	mapper.CacheBytes = 500
	if _, err := mapper.Build(t.Context(), Source{"shop/api", broken{p.repo}, p.head}, nil); err == nil || cacheSize(t, mapper) > 500 {
		t.Errorf("%v, with %d bytes in the cache", err, cacheSize(t, mapper))
	}
}

func TestAMapFromTheCacheIsTheSame(t *testing.T) {
	t.Parallel()
	p, mapper := newProject(t, library, files{"broken.go": "package a\n\nfunc (", "binary.dat": "\x00"}), cached(t)
	fresh := p.build(mapper)
	again := must(mapper.Build(t.Context(), Source{"shop/api", broken{p.repo}, p.head}, nil)) // so it may read no file
	for i, f := range fresh.files {
		if got, want := fmt.Sprintf("%+v", again.files[i].entry), fmt.Sprintf("%+v", f.entry); got != want {
			t.Errorf("%s: got %s, want %s", f.path, got, want)
		}
	}
}
