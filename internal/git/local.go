package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Local is a user's own checkout. Its Repo is a temporary one that borrows the
// checkout's objects and knows commits by id only; names go through
// [Local.Resolve]. The checkout's index, refs and objects are never changed.
type Local struct {
	*Repo
	Root string // the top folder of the checkout

	gitDir string
}

// OpenLocal opens the checkout that a folder is part of. Close it after use.
func OpenLocal(ctx context.Context, folder string) (*Local, error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder of a git checkout", folder)
	}
	l := &Local{Root: folder}
	out, err := l.ask("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format").line(ctx)
	if f, failed := errors.AsType[*failure](err); failed && strings.Contains(f.complaint, "not a git repository") {
		return nil, fmt.Errorf("a git checkout at %s: %w; run `git init` there, or name another folder", folder, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	facts := strings.Split(out, "\n")
	if len(facts) != 4 {
		return nil, fmt.Errorf("cannot open %q: it takes git 2.32 or later, and a path with no line break", folder)
	}
	dir, err := tempDir()
	if err != nil {
		return nil, err
	}
	l.Repo, l.Root, l.gitDir = &Repo{dir: dir, release: func() error { return os.RemoveAll(dir) }}, facts[0], facts[1]
	if err := l.borrow(ctx, facts[2], facts[3]); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// ask is git as the user has set it up, for commands that only look up names and settings.
func (l *Local) ask(args ...string) command {
	c := command{dir: l.Root, args: args}
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if slices.Contains([]string{"HOME", "XDG_CONFIG_HOME", "SUDO_UID", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"}, name) {
			c.env = append(c.env, variable)
		}
	}
	return c
}

// borrow sets the temporary repository up to see the checkout as its owner does.
func (l *Local) borrow(ctx context.Context, common, objectFormat string) error {
	if err := create(ctx, l.dir, objectFormat); err != nil {
		return err
	}
	promised, _ := fs.Glob(os.DirFS(common), "objects/pack/*.promisor")
	l.partial = len(promised) > 0
	return errors.Join(
		os.WriteFile(filepath.Join(l.dir, "objects/info/alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o600),
		copyIfPresent(filepath.Join(common, "shallow"), filepath.Join(l.dir, "shallow")),
		os.Mkdir(filepath.Join(l.dir, "info"), 0o700),
		copyIfPresent(filepath.Join(common, "info/exclude"), filepath.Join(l.dir, "info/exclude")),
	)
}

// copyIfPresent keeps the time of the file, by which git judges how far to trust an index.
func copyIfPresent(from, to string) error {
	file, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := writeNew(to, 0o644, file); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// Resolve returns the id of the commit that any of git's spellings names, or [ErrNotFound].
func (l *Local) Resolve(ctx context.Context, revision string) (string, error) {
	return resolve(ctx, l.ask, revision)
}

// Branch returns the branch that is checked out, or "" if there is none.
func (l *Local) Branch(ctx context.Context) (string, error) {
	ref, err := l.ask("symbolic-ref", "--quiet", "HEAD").line(ctx)
	if saidNo(err) {
		return "", nil
	}
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// DefaultBase names the branch that work here is most likely meant for, such
// as "origin/main", or gives [ErrNotFound].
func (l *Local) DefaultBase(ctx context.Context) (string, error) {
	out, err := l.ask("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes").run(ctx)
	if err != nil {
		return "", err
	}
	leadsTo := map[string]string{}
	for line := range strings.Lines(out) {
		refs := strings.Fields(line)
		leadsTo[refs[0]] = refs[len(refs)-1]
	}
	for _, place := range []string{"refs/remotes/upstream/", "refs/remotes/origin/", "refs/heads/"} {
		for _, name := range []string{"HEAD", "main", "master", "trunk", "develop"} {
			if ref, exists := leadsTo[place+name]; exists {
				return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/remotes/"), "refs/heads/"), nil
			}
		}
	}
	return "", fmt.Errorf("a default branch such as main: %w", ErrNotFound)
}

// EmptyTree returns the revision with no files, which is the base of a checkout that has no commit yet.
func (r *Repo) EmptyTree(ctx context.Context) (string, error) { return r.git("mktree").line(ctx) }

// WorkTree stores the checkout as it is now, with uncommitted and untracked
// work but without what is ignored, and returns the id of that tree.
func (l *Local) WorkTree(ctx context.Context) (tree string, err error) {
	err = l.withIndex(ctx, func(git func(...string) command, index string) error {
		// Not `git add`, which runs git in each submodule under that one's configuration.
		// What is deleted goes first, since it may lie behind a link now; then what else differs.
		for _, step := range []struct{ filter, action string }{{"D", "--force-remove"}, {"d", "--remove"}} {
			names, err := git("diff-files", "-z", "--name-only", "--ignore-submodules=dirty", "--diff-filter="+step.filter).in(l.Root, index).list(ctx)
			if err == nil {
				_, err = git("update-index", step.action, "-z", "--stdin").in(l.Root, index).reading(zeroEnded(names)).run(ctx)
			}
			if err != nil {
				return err
			}
		}
		added, _, err := untracked(ctx, git, l.Root, index)
		if err != nil {
			return err
		}
		if _, err := git("update-index", "--add", "--replace", "-z", "--stdin").in(l.Root, index).reading(zeroEnded(added)).run(ctx); err != nil {
			return err
		}
		tree, err = git("write-tree", "--missing-ok").in(l.Root, index).line(ctx)
		return err
	})
	return tree, err
}

// Ignored lists what the checkout ignores, such as installed dependencies. A whole folder ends with a slash.
func (l *Local) Ignored(ctx context.Context) (paths []string, err error) {
	err = l.withIndex(ctx, func(git func(...string) command, index string) error {
		paths, err = git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").in(l.Root, index).list(ctx)
		return err
	})
	return paths, err
}

// ApplyToCheckout changes the user's files by a whole patch, or not at all. It stages nothing.
func (l *Local) ApplyToCheckout(ctx context.Context, patch string) error {
	return l.withIndex(ctx, func(git func(...string) command, index string) error {
		return apply(ctx, git, patch, l.Root, index)
	})
}

// withIndex calls do with a copy of the user's index, and a git that has those
// of the user's settings that say how to read files. None of them names a program.
func (l *Local) withIndex(ctx context.Context, do func(git func(...string) command, index string) error) error {
	found, err := l.ask("config", "-z", "--get-regexp", `^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)$`).list(ctx)
	if err != nil && !saidNo(err) {
		return err
	}
	var settings []string
	for _, setting := range found {
		key, value, given := strings.Cut(setting, "\n")
		if !given {
			value = "true"
		}
		settings = append(settings, key+"="+value)
	}
	git := func(args ...string) command {
		c := l.git(args...)
		// The home folder is where the user's list of ignored files is; the configuration there stays switched off.
		c.env, c.config = append(l.ask().env, c.env...), settings
		return c
	}
	return withScratch(l.Root, func(_, scratch string) error {
		parts, _ := fs.Glob(os.DirFS(l.gitDir), "sharedindex.*")
		for _, part := range parts {
			if err := copyIfPresent(filepath.Join(l.gitDir, part), filepath.Join(l.dir, part)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		index := filepath.Join(scratch, "index")
		if err := copyIfPresent(filepath.Join(l.gitDir, "index"), index); err != nil {
			return err
		}
		return do(git, index)
	})
}
