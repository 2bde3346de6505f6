package git_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pitcrew/internal/git"
)

func TestCheckoutEqualsARealOne(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	content := oddFiles()
	maps.Copy(content, files{
		".gitattributes": "tests export-ignore\nversion export-subst\n*.bat text eol=crlf\n",
		"tests/a":        "kept\n", "version": "$Format:%H$\n", "make.bat": "echo\r\n",
	})
	head := s.commit(content)
	repo := s.open().Repo

	dir := checkedOut(t, repo, head)
	equal(t, "files", read(dir), content)
	equal(t, "changes", must(repo.Snapshot(t.Context(), head, dir)).Patch, "")
	if err := repo.Checkout(t.Context(), head, dir); err == nil {
		t.Error("checked out over other files")
	}
}

func TestCheckoutStaysInItsFolder(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	inner := s.feed("100644 blob "+s.feed("x", "hash-object", "-w", "--stdin")+"\tconfig\n", "mktree")
	repo := s.open().Repo
	for _, name := range []string{"..", ".git", ".GIT"} {
		parent := t.TempDir()
		if err := repo.Checkout(t.Context(), s.feed("040000 tree "+inner+"\t"+name+"\n", "mktree"), filepath.Join(parent, "work")); err == nil {
			t.Errorf("a folder named %s was checked out", name)
		}
		equal(t, "files written", read(parent), files{})
	}
}

func TestCloneServesBuildsThatCallGit(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	s.commit(files{"old": "history\n"})
	head := s.commit(oddFiles())
	local := s.open()

	clone := source{t, filepath.Join(t.TempDir(), "work")}
	check(local.Clone(t.Context(), head, clone.dir))
	equal(t, "history", clone.git("log", "--format=%H"), head)
	equal(t, "status", clone.git("status", "--porcelain"), "")
	clone.git("fsck")
	if config := string(must(os.ReadFile(clone.dir + "/.git/config"))); strings.Contains(config, "worktree") {
		t.Errorf("the clone cannot be mounted elsewhere:\n%s", config)
	}

	write(t, s.dir, files{"new": "uncommitted\n"})
	clone.dir = t.TempDir()
	check(local.Clone(t.Context(), must(local.WorkTree(t.Context())), clone.dir))
	equal(t, "a tree's clone", clone.git("show", "HEAD:new"), "uncommitted")
}

// Whatever is done to a folder, its tree holds what the folder holds, and its patch does the same again.
func TestSnapshotAndApplyReproduceAFolder(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	base := s.commit(files{"a": "a\n", "dir/b": "b\n", "link": "-> a", "tool": "#!tool\n", "same": "same\n"})
	repo := s.open().Repo
	for name, edits := range map[string]files{
		"edits":              {"a": "changed\r\n", "dir/b": gone, "dir/new": "no newline"},
		"odd names":          oddFiles(),
		"modes and links":    {"a": "#!a\n", "tool": "tool\n", "link": "-> dir"},
		"file and link swap": {"a": "-> same", "link": "text\n"},
		"folder to link":     {"dir": "-> elsewhere", "elsewhere/b": "b\n"},
		"folder to file":     {"dir": "file\n"},
		"file to folder":     {"a": gone, "a/inner": "inner\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, again := checkedOut(t, repo, base), checkedOut(t, repo, base)
			write(t, dir, edits)
			snapshot := must(repo.Snapshot(t.Context(), base, dir))
			equal(t, "tree", read(checkedOut(t, repo, snapshot.Tree)), read(dir))
			check(repo.Apply(t.Context(), snapshot.Patch, again))
			equal(t, "patched", read(again), read(dir))
		})
	}
}

func TestSnapshotLeavesOutWhatIsNotTheProjects(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	write(t, s.dir, files{"kept.log": "1\n"})
	s.git("add", "kept.log")
	s.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",module")
	check(os.Mkdir(s.dir+"/module", 0o755))
	base := s.commit(files{".gitignore": "*.log\nbuild/\n"})
	repo := s.open().Repo

	dir := checkedOut(t, repo, base)
	write(t, dir, files{"kept.log": "2\n", "new.log": "x", "build/out": "x", "module/file": "x", "vendor/lib/file": "x", "run": "#!"})
	source{t, dir + "/vendor/lib"}.git("init", "--quiet")
	check(syscall.Mkfifo(dir+"/pipe", 0o600))

	snapshot := must(repo.Snapshot(t.Context(), base, dir))
	var got []string
	for _, c := range snapshot.Changes {
		got = append(got, fmt.Sprint(c.NewPath, " ", c.OldMode, " ", c.NewMode))
	}
	equal(t, "changes", got, []string{"kept.log 100644 100644", "run 000000 100755"})
	equal(t, "nested", snapshot.Nested, []string{"vendor/lib"})
}

func TestSnapshotObeysNothingInTheFolder(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	base := s.commit(files{".gitattributes": "*.bat text eol=crlf\n", "make.bat": "one\r\n"})
	repo, dir := s.open().Repo, t.TempDir()
	check(repo.Clone(t.Context(), base, dir))

	marker := filepath.Join(t.TempDir(), "ran")
	folder := source{t, dir}
	folder.git("config", "filter.mark.clean", "touch "+marker)
	folder.git("config", "core.fsmonitor", "touch "+marker)
	write(t, dir, files{
		".gitattributes": "* filter=mark ident -diff\n*.txt text\n", ".git/info/exclude": "*.txt\n",
		"new.txt": "$Id: kept $\r\n", "make.bat": "two\r\n",
	})
	tree := must(repo.Snapshot(t.Context(), base, dir)).Tree
	equal(t, "under the folder's attributes", string(must(repo.ReadFile(t.Context(), tree, "new.txt"))), "$Id: kept $\r\n")
	equal(t, "under the base's attributes", string(must(repo.ReadFile(t.Context(), tree, "make.bat"))), "two\n")
	_, err := os.Stat(marker)
	failsWith(t, err, fs.ErrNotExist)
}

func TestSnapshotRefusesHugeChanges(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	base := s.commit(files{"a": "a"})
	check(os.Truncate(s.dir+"/a", 1<<30))
	_, err := s.open().Snapshot(t.Context(), base, s.dir)
	failsWith(t, err, git.ErrTooLarge)
}

func TestApplyIsWholeAndStaysInItsFolder(t *testing.T) {
	t.Parallel()
	repo := newSource(t).open().Repo
	create := func(path string) string {
		return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+x\n", path)
	}
	for _, path := range []string{"../out", "up/out", ".git/config", "taken"} {
		parent, content := t.TempDir(), files{"work/up": "-> ..", "work/taken": "mine\n"}
		write(t, parent, content)
		if err := repo.Apply(t.Context(), create("fine")+create(path), parent+"/work"); err == nil {
			t.Errorf("%s was written", path)
		}
		equal(t, "files", read(parent), content)
	}
}
