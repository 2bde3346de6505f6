package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A small repository can describe an enormous checkout.
const maxCheckout = 8 << 30

// Checkout writes a revision's files into a new or empty folder, as `git
// checkout` would, but with no .git. Submodules are empty folders.
func (r *Repo) Checkout(ctx context.Context, revision, folder string) error {
	return withScratch(folder, func(folder, scratch string) error {
		return r.checkout(ctx, revision, folder, filepath.Join(scratch, "index"))
	})
}

// Clone is [Repo.Checkout] with a throw-away .git for builds that call git. It
// holds that one commit, names no remote, and is never read by this package.
func (r *Repo) Clone(ctx context.Context, revision, folder string) error {
	commit, err := r.asCommit(ctx, revision)
	if err != nil {
		return err
	}
	return withScratch(folder, func(folder, scratch string) error {
		index, own := filepath.Join(scratch, "index"), filepath.Join(folder, ".git")
		if err := r.checkout(ctx, commit, folder, index); err != nil {
			return err
		}
		if err := os.Mkdir(own, 0o755); err != nil {
			return err
		}
		if _, err := (&Repo{dir: own}).git("init", "--quiet", "--template=", "--object-format="+formatOf(commit)).in(folder, index).run(ctx); err != nil {
			return err
		}
		objects, err := r.git("rev-list", "--objects", "--no-object-names", "--no-walk", commit).run(ctx)
		if err != nil {
			return err
		}
		pack := r.git("pack-objects", "--quiet", "--window=0", "--stdout").reading(objects)
		if err := pipe(ctx, pack, (&Repo{dir: own}).git("index-pack", "--stdin")); err != nil {
			return err
		}
		for _, name := range []string{"HEAD", "shallow"} {
			if err := os.WriteFile(filepath.Join(own, name), []byte(commit+"\n"), 0o644); err != nil {
				return err
			}
		}
		return copyIfPresent(index, filepath.Join(own, "index"))
	})
}

// asCommit wraps a bare tree in a commit.
func (r *Repo) asCommit(ctx context.Context, revision string) (string, error) {
	if kind, err := r.git("cat-file", "-t", "--end-of-options", revision).line(ctx); err != nil {
		return "", err
	} else if kind == "tree" {
		return r.Commit(ctx, Commit{Tree: revision, Message: "Uncommitted work", Name: "Pitcrew"})
	}
	return r.Resolve(ctx, revision)
}

func formatOf(id string) string {
	if len(id) == 64 {
		return "sha256"
	}
	return "sha1"
}

// pipe runs one command with the output of another.
func pipe(ctx context.Context, from, to command) error {
	source, sink := from.process(ctx), to.process(ctx)
	complaint := &capped{room: maxComplaint, full: func() {}}
	out, err := source.StdoutPipe()
	if err != nil {
		return err
	}
	if err := source.Start(); err != nil {
		return from.explain(ctx, err, "")
	}
	sink.Stdin, sink.Stderr = out, complaint
	err = sink.Run()
	_ = out.Close()   // ends a source that nobody reads any more
	_ = source.Wait() // its failure cuts the stream short, which fails the sink
	return to.explain(ctx, err, complaint.text.String())
}

func (r *Repo) checkout(ctx context.Context, revision, folder, index string) error {
	files, err := r.Files(ctx, revision)
	if err != nil {
		return err
	}
	var size int64
	for _, f := range files {
		size += f.Size
	}
	if size > maxCheckout {
		return fmt.Errorf("the checkout is %w: more than %d GiB", ErrTooLarge, maxCheckout>>30)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if present, err := os.ReadDir(folder); err != nil {
		return err
	} else if len(present) > 0 {
		return fmt.Errorf("cannot check out into %s, which is not empty", folder)
	}
	// Git refuses paths with ".." or ".git" here, and never writes through a link.
	_, err = r.git("read-tree", "--reset", "-u", "--end-of-options", revision).in(folder, index).run(ctx)
	return err
}

// Apply changes a folder by a whole patch, or not at all. It writes nothing
// outside the folder or through a link. Line ends follow the folder's
// attributes, so it is for a fresh checkout or the user's own, not for one in which untrusted code has run.
func (r *Repo) Apply(ctx context.Context, patch, folder string) error {
	return withScratch(folder, func(folder, scratch string) error {
		return apply(ctx, r.git, patch, folder, filepath.Join(scratch, "index"))
	})
}

func apply(ctx context.Context, git func(...string) command, patch, folder, index string) error {
	if strings.TrimSpace(patch) == "" {
		return nil
	}
	_, err := git("apply", "--whitespace=nowarn").in(folder, index).reading(patch).run(ctx)
	return err
}

// withScratch calls do with the absolute name of a folder and a temporary folder outside it.
func withScratch(folder string, do func(folder, scratch string) error) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	scratch, err := tempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return do(folder, scratch)
}

func tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "pitcrew-git-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}
