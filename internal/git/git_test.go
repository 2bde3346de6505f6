package git_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/git"
	"pitcrew/internal/sim/need"
)

// source is a checkout made with the real git, as a user would.
type source struct {
	t   *testing.T
	dir string
}

func newSource(t *testing.T, initOptions ...string) source {
	need.Program(t, "git")
	s := source{t, t.TempDir()}
	s.git(append([]string{"init", "--quiet", "--template=", "--initial-branch=main"}, initOptions...)...)
	return s
}

func (s source) git(args ...string) string { return s.feed("", args...) }

func (s source) feed(input string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "git", append([]string{"-c", "user.name=dev", "-c", "user.email=dev@example.test"}, args...)...)
	cmd.Dir, cmd.Stdin = s.dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("git %q: %v: %s", args, err, &complaint)
	}
	return strings.TrimSpace(string(out))
}

func (s source) commit(content files) string {
	s.t.Helper()
	write(s.t, s.dir, content)
	s.git("add", "--all")
	s.git("commit", "--quiet", "--allow-empty", "--message=Change")
	return s.git("rev-parse", "HEAD")
}

func (s source) open() *git.Local {
	s.t.Helper()
	local := must(git.OpenLocal(s.t.Context(), s.dir))
	s.t.Cleanup(func() { check(local.Close()) })
	return local
}

// files are a folder's content. "-> x" is a link to x, "#!" starts an executable, and gone removes a path.
type files map[string]string

const gone = "\x00gone"

func write(t *testing.T, dir string, content files) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file, body := filepath.Join(dir, name), content[name]
		check(os.MkdirAll(filepath.Dir(file), 0o755))
		check(os.RemoveAll(file))
		switch target, isLink := strings.CutPrefix(body, "-> "); {
		case isLink:
			check(os.Symlink(target, file))
		case strings.HasPrefix(body, "#!"):
			check(os.WriteFile(file, []byte(body), 0o755))
		case body != gone:
			check(os.WriteFile(file, []byte(body), 0o644))
		}
	}
}

// read is the reverse of write. It passes over .git, and marks a file whose mode does not suit its content.
func read(dir string) files {
	content := files{}
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch file := filepath.Join(dir, name); {
		case err != nil:
			return err
		case name == ".git":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			content[name] = "-> " + must(os.Readlink(file))
		case !entry.IsDir():
			content[name] = string(must(os.ReadFile(file)))
			if executable := must(entry.Info()).Mode()&0o100 != 0; executable != strings.HasPrefix(content[name], "#!") {
				content[name] += " (wrong mode)"
			}
		}
		return nil
	}))
	return content
}

func checkedOut(t *testing.T, repo *git.Repo, revision string) string {
	dir := filepath.Join(t.TempDir(), "work")
	check(repo.Checkout(t.Context(), revision, dir))
	return dir
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func failsWith(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func oddFiles() files {
	return files{
		"документы/отчёт 1.md": "привет\n", "-rf": "dash\n", ":(top)*.go": "magic\n", "tab\tand\nline": "control\n", `quote"\`: "quote\n",
		"run.sh": "#!/bin/sh\n", "image.bin": "\x00\x01\x02", "empty": "", "docs": "-> документы", "outside": "-> /nowhere/at/all",
	}
}

func TestHistory(t *testing.T) {
	t.Parallel()
	s, ctx := newSource(t), t.Context()
	root := s.commit(files{"a": "1\n"})
	left := s.commit(files{"a": "2\n"})
	repo := s.open().Repo
	commit := git.Commit{Tree: left, Parent: root, Message: "Исправить\n\nWhy.", Name: "Pitcrew", Email: "bot@example.test", Time: time.Unix(1000, 0)}
	right := must(repo.Commit(ctx, commit))

	commit.Time = commit.Time.In(time.FixedZone("", 3*3600))
	equal(t, "the same commit again", must(repo.Commit(ctx, commit)), right)
	equal(t, "messages", must(repo.Messages(ctx, root, right)), []string{"Исправить\n\nWhy.\n"})
	equal(t, "merge base", must(repo.MergeBase(ctx, left, right)), root)

	commit.Parent = ""
	_, err := repo.MergeBase(ctx, left, must(repo.Commit(ctx, commit)))
	failsWith(t, err, git.ErrNotFound)
	if _, err := repo.MergeBase(ctx, strings.Repeat("1", 40), left); err == nil {
		t.Error("a missing commit got an answer")
	}
}

func TestFilesAndBlobs(t *testing.T) {
	t.Parallel()
	s, ctx := newSource(t), t.Context()
	head := s.commit(oddFiles())
	repo := s.open().Repo

	listed := must(repo.Files(ctx, head))
	equal(t, "files", len(listed), len(oddFiles()))
	var ids, contents []string
	for _, f := range listed {
		want := strings.TrimPrefix(oddFiles()[f.Path], "-> ")
		equal(t, f.Path, string(must(repo.ReadFile(ctx, head, f.Path))), want)
		equal(t, "size of "+f.Path, f.Size, int64(len(want)))
		ids, contents = append(ids, f.Blob), append(contents, want)
	}
	var got []string
	check(repo.ReadBlobs(ctx, ids, func(_ string, content []byte) error {
		got = append(got, string(content))
		return nil
	}))
	equal(t, "blobs", got, contents)

	for _, path := range []string{"missing", "документы", "документы/", "docs/отчёт 1.md", "*", "", "../a", "/run.sh"} {
		_, err := repo.ReadFile(ctx, head, path)
		failsWith(t, err, git.ErrNotFound)
	}
	enough := errors.New("enough")
	failsWith(t, repo.ReadBlobs(ctx, ids, func(string, []byte) error { return enough }), enough)
	failsWith(t, repo.ReadBlobs(ctx, []string{strings.Repeat("1", 40)}, nil), git.ErrNotFound)
	failsWith(t, repo.ReadBlobs(ctx, []string{head}, nil), git.ErrNotFound)
}

func TestDiffShowsRenamesAndIgnoresAttributes(t *testing.T) {
	t.Parallel()
	s, ctx := newSource(t), t.Context()
	text := strings.Repeat("line\n", 20)
	base := s.commit(files{"старый.go": text, "hidden.go": "a\n", ".gitattributes": "* -diff\n"})
	head := s.commit(files{"старый.go": gone, "новый.go": text + "more\n", "hidden.go": "b\n"})
	repo := s.open().Repo

	diff := must(repo.Diff(ctx, base, head))
	for _, want := range []string{"rename from старый.go\nrename to новый.go\n", "+more\n", "-a\n+b\n"} {
		if !strings.Contains(diff, want) {
			t.Errorf("no %q in:\n%s", want, diff)
		}
	}
	changes := must(repo.Changes(ctx, base, head))
	equal(t, "paths", []string{changes[0].NewPath, changes[1].OldPath, changes[1].NewPath}, []string{"hidden.go", "старый.go", "новый.go"})
}
