package git_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/git"
)

func TestWorkTreeLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) source{
		"plain":  func(t *testing.T) source { return newSource(t) },
		"sha256": func(t *testing.T) source { return newSource(t, "--object-format=sha256") },
		"split index": func(t *testing.T) source {
			s := newSource(t)
			s.git("config", "core.splitIndex", "true")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := prepare(t), t.Context()
			s.commit(files{"edited": "1\n", "removed": "1\n", "src/same": "1\n", "dir/file": "1\n", ".gitignore": "node_modules/\n"})
			write(t, s.dir, files{"staged": "1\n"})
			s.git("add", "staged")
			write(t, s.dir, files{"edited": "2\n", "removed": gone, "новый": "1\n", "dir": "-> src"})
			want := read(s.dir)
			write(t, s.dir, files{"node_modules/x/y": "1\n", "mine": "1\n", ".git/info/exclude": "mine\n"})
			before := read(s.dir + "/.git")

			local := must(git.OpenLocal(ctx, s.dir+"/src"))
			defer local.Close()
			tree := must(local.WorkTree(ctx))
			dir := checkedOut(t, local.Repo, tree)
			equal(t, "tree", read(dir), want)
			equal(t, "ignored", must(local.Ignored(ctx)), []string{"mine", "node_modules/"})

			write(t, dir, files{"новый": "2\n"})
			check(local.ApplyToCheckout(ctx, must(local.Snapshot(ctx, tree, dir)).Patch))
			equal(t, "patched", read(s.dir)["новый"], "2\n")
			equal(t, ".git", read(s.dir+"/.git"), before)
		})
	}
}

func TestWorkTreeOfUnusualCheckouts(t *testing.T) {
	t.Parallel()
	for name, vary := range map[string]func(s source) source{
		"windows line ends": func(s source) source {
			s.git("config", "core.autocrlf", "true")
			write(s.t, s.dir, files{"a/file": "1\r\n"})
			return s
		},
		"no file modes": func(s source) source {
			s.git("config", "core.fileMode", "false")
			check(os.Chmod(s.dir+"/a/file", 0o755))
			return s
		},
		"sparse": func(s source) source {
			s.git("sparse-checkout", "set", "--sparse-index", "a")
			return s
		},
		"second work tree": func(s source) source {
			other := source{s.t, s.t.TempDir()}
			s.git("worktree", "add", "--quiet", "--detach", other.dir)
			return other
		},
		"shallow": func(s source) source {
			other := source{s.t, s.t.TempDir()}
			other.git("clone", "--quiet", "--depth=1", "file://"+s.dir, ".")
			return other
		},
		"a submodule with changes of its own": func(s source) source {
			module := source{s.t, s.dir + "/module"}
			s.git("init", "--quiet", "module")
			module.commit(files{"file": "1\n"})
			s.commit(nil)
			write(s.t, module.dir, files{"file": "2\n"})
			return s
		},
		"programs in the configuration": func(s source) source {
			s.git("config", "filter.upper.clean", "echo filtered")
			write(s.t, s.dir, files{".git/info/attributes": "* filter=upper\n", "a/file": "1\n"})
			return s
		},
		"a large file kept by a filter": func(s source) source {
			s.git("config", "filter.store.clean", "echo pointer")
			s.git("config", "filter.store.required", "true")
			s.commit(files{".gitattributes": "*.bin filter=store\n", "large.bin": "content"})
			check(os.Chtimes(s.dir+"/large.bin", time.Unix(1000, 0), time.Unix(1000, 0)))
			s.git("update-index", "--refresh")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := newSource(t), t.Context()
			s.commit(nil)
			s.commit(files{"a/file": "1\n", "b/file": "1\n"})
			local := vary(s).open()
			head := must(local.Resolve(ctx, "HEAD"))
			equal(t, "diff", must(local.Diff(ctx, head, must(local.WorkTree(ctx)))), "")
			equal(t, "merge base", must(local.MergeBase(ctx, head, head)), head)
		})
	}
}

func TestLocalNames(t *testing.T) {
	t.Parallel()
	s, ctx := newSource(t), t.Context()
	write(t, s.dir, files{"a": "1\n"})
	local := s.open()
	equal(t, "files before the first commit", len(must(local.Changes(ctx, must(local.EmptyTree(ctx)), must(local.WorkTree(ctx))))), 1)
	_, err := local.DefaultBase(ctx)
	failsWith(t, err, git.ErrNotFound)

	first := s.commit(nil)
	s.git("tag", "--annotate", "--message=One", "v1")
	s.git("switch", "--quiet", "--create", "задача/1")
	s.commit(nil)
	equal(t, "branch", must(local.Branch(ctx)), "задача/1")
	for _, name := range []string{"main", "HEAD~1", "v1", first[:10]} {
		equal(t, name, must(local.Resolve(ctx, name)), first)
	}
	for _, name := range []string{"nothing", "--all", "", "HEAD:a", "main..HEAD", "^main", "HEAD~9", strings.Repeat("1", 40)} {
		_, err := local.Resolve(ctx, name)
		failsWith(t, err, git.ErrNotFound)
	}

	equal(t, "base", must(local.DefaultBase(ctx)), "main")
	s.git("update-ref", "refs/remotes/origin/master", first)
	equal(t, "base", must(local.DefaultBase(ctx)), "origin/master")
	s.git("update-ref", "refs/remotes/origin/stable", first)
	s.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/stable")
	equal(t, "base", must(local.DefaultBase(ctx)), "origin/stable")

	_, err = git.OpenLocal(ctx, t.TempDir())
	failsWith(t, err, git.ErrNotFound)
}

func TestOfTheUsersSettingsOnlyIgnoredFilesCount(t *testing.T) {
	s, home := newSource(t), t.TempDir()
	base := s.commit(files{".gitattributes": "*.txt filter=mark\n"})
	write(t, home, files{".gitconfig": "[core]\nexcludesFile = ~/ignored\n[filter \"mark\"]\nclean = echo filtered\nsmudge = echo filtered\n", "ignored": "*.swp\n"})
	t.Setenv("HOME", home)
	t.Setenv("GIT_DIR", home)
	write(t, s.dir, files{"a.txt": "plain\n", "a.swp": "x"})

	local := s.open()
	tree := must(local.WorkTree(t.Context()))
	equal(t, "changes", len(must(local.Changes(t.Context(), base, tree))), 1)
	equal(t, "a.txt", read(checkedOut(t, local.Repo, tree))["a.txt"], "plain\n")
}

func TestWorkTreeInTheMiddleOfAMerge(t *testing.T) {
	t.Parallel()
	s := newSource(t)
	s.commit(files{"both": "base\n", "dropped": "base\n"})
	blob := s.git("rev-parse", "HEAD:both")
	s.git("rm", "--quiet", "both", "dropped")
	s.feed(fmt.Sprintf("100644 %s 2\tboth\n100644 %[1]s 3\tboth\n100644 %[1]s 3\tdropped\n", blob), "update-index", "--index-info")
	want := files{"both": "resolved\n", "announced": "new\n"}
	write(t, s.dir, want)
	s.git("add", "--intent-to-add", "announced")

	local := s.open()
	equal(t, "tree", read(checkedOut(t, local.Repo, must(local.WorkTree(t.Context())))), want)
}

func TestAPartialCloneNamesTheRemedy(t *testing.T) {
	t.Parallel()
	origin, clone, ctx := newSource(t), source{t, t.TempDir()}, t.Context()
	base, head := origin.commit(files{"a": "1\n"}), origin.commit(files{"a": "2\n"})
	origin.git("config", "uploadpack.allowFilter", "true")
	clone.git("clone", "--quiet", "--filter=blob:none", "file://"+origin.dir, ".")

	_, err := clone.open().Diff(ctx, base, head)
	_, remedy, found := strings.Cut(fmt.Sprint(err), "`git ")
	if !found {
		t.Fatalf("no remedy in: %v", err)
	}
	clone.git(strings.Fields(strings.TrimSuffix(remedy, "`"))...)
	must(clone.open().Diff(ctx, base, head))
}
