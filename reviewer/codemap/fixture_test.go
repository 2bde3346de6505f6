package codemap

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/internal/git"
	"pitcrew/internal/sim/need"
	"pitcrew/internal/store/storetest"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/redact"
	"pitcrew/reviewer/codemap/syntax"
)

// files are contents by path. An empty one is deleted.
type files map[string]string

// A project is a real repository whose two latest states are base and head.
type project struct {
	t          testing.TB
	repo       *git.Local
	base, head string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

func newProject(t testing.TB, states ...files) *project {
	t.Helper()
	dir := t.TempDir()
	must(exec.CommandContext(t.Context(), need.Program(t, "git"), "init", "--quiet", "--template=", dir).Output())
	p := &project{t: t, repo: must(git.OpenLocal(t.Context(), dir))}
	t.Cleanup(func() { p.repo.Close() })
	p.head = must(p.repo.EmptyTree(t.Context()))
	for _, state := range states {
		p.push(state)
	}
	return p
}

func (p *project) push(changes files) {
	for name, content := range changes {
		name = filepath.Join(p.repo.Root, name)
		if content == "" {
			check(os.Remove(name))
			continue
		}
		check(os.MkdirAll(filepath.Dir(name), 0o755))
		check(os.WriteFile(name, []byte(content), 0o644))
	}
	p.base, p.head = p.head, must(p.repo.WorkTree(p.t.Context()))
}

func (p *project) source() Source { return Source{"shop/api", p.repo, p.head} }

func (p *project) diff() []diff.File {
	return must(diff.Parse(must(p.repo.Diff(p.t.Context(), p.base, p.head))))
}

func (p *project) changed() (paths []string) {
	for _, change := range must(p.repo.Changes(p.t.Context(), p.base, p.head)) {
		paths = append(paths, change.NewPath)
	}
	return paths
}

func (p *project) build(mapper Mapper) *Map {
	m := must(mapper.Build(p.t.Context(), p.source(), p.changed()))
	p.t.Cleanup(m.Close)
	return m
}

func (p *project) structures(mapper Mapper) (text string, notes []string) {
	m := p.build(mapper)
	for _, s := range m.Structures(p.t.Context(), p.base, p.diff()) {
		text += s.String()
	}
	return text, m.Notes()
}

func plain() Mapper { return Mapper{Redact: redact.New(redact.Options{}).Text} }

func cached(t testing.TB) Mapper {
	mapper := plain()
	mapper.DB = storetest.Open(t, storetest.SQLite(t))
	return mapper
}

func cacheSize(t testing.TB, mapper Mapper) (bytes int64) {
	check(mapper.DB.GetContext(t.Context(), &bytes, "SELECT COALESCE(SUM(size), 0) FROM code_cache"))
	return bytes
}

func needTreeSitter(t testing.TB) {
	if !syntax.Available {
		t.Skip("cgo is off")
	}
}

func wantNote(t *testing.T, notes []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(notes, "\n"), part) {
			t.Errorf("no note says %q: %q", part, notes)
		}
	}
}
