package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"pitcrew/fixer/guard"
	"pitcrew/internal/git"
)

// A bench is the checkout on which a fix is made. Untrusted code runs in it, so the
// host reads and writes it only through [git.Repo.TreeOf] and an [os.Root].
type bench struct {
	repo      *git.Repo
	base, dir string
	// files are those of the revision that the work started from, and known those with their folders.
	files []string
	known map[string]bool
	// litter has the new files and folders that the check has left, which are no part of a patch.
	litter map[string]bool
	// The bench's tree at the start, after the check has run on it, and when the agent took over.
	startTree, afterCheck, handedOver string
}

// checkout writes a revision into a new folder, with the installed dependencies.
func (w *work) checkout(ctx context.Context, revision string) (string, error) {
	dir, err := os.MkdirTemp(w.dir, "checkout-")
	if err != nil {
		return "", err
	}
	if err := w.Repo.Clone(ctx, revision, dir); err != nil {
		return dir, err
	}
	return dir, w.Supplies.install(dir)
}

func (w *work) newBench(ctx context.Context) (*bench, error) {
	b := &bench{repo: w.Repo, base: w.Start, known: map[string]bool{}, litter: map[string]bool{}}
	files, err := w.Repo.Files(ctx, w.Start)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		b.files = append(b.files, file.Path)
		for name := file.Path; name != "." && !b.known[name]; name = path.Dir(name) {
			b.known[name] = true
		}
	}
	for _, name := range w.Supplies.Dependencies {
		b.litter[name] = true
	}
	if b.dir, err = w.checkout(ctx, w.Start); err != nil {
		return nil, err
	}
	b.startTree, err = b.tree(ctx)
	return b, errors.Join(err, w.Supplies.furnish(filepath.Join(w.dir, checkHome)))
}

// noteLitter follows the first run of the check. It also undoes what that has changed.
func (b *bench) noteLitter(ctx context.Context) error {
	after, err := b.repo.TreeOf(ctx, b.base, b.dir, func(name string) bool {
		if b.known[name] {
			return false
		}
		for path.Dir(name) != "." && !b.known[path.Dir(name)] {
			name = path.Dir(name)
		}
		b.litter[name] = true
		return true
	})
	if err != nil {
		return err
	}
	b.afterCheck = after
	return b.reset(ctx, b.startTree)
}

// tree stores the bench as it is now.
func (b *bench) tree(ctx context.Context) (string, error) {
	return b.repo.TreeOf(ctx, b.base, b.dir, func(name string) bool {
		for part := name; part != "."; part = path.Dir(part) {
			if b.litter[part] {
				return true
			}
		}
		return !b.known[name] && guard.IsLitter(name)
	})
}

// reset makes the bench's files those of a tree. What is ignored, or litter, stays.
func (b *bench) reset(ctx context.Context, tree string) error {
	now, err := b.tree(ctx)
	if err != nil || now == tree {
		return err
	}
	changes, err := b.repo.Changes(ctx, now, tree)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(b.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var wanted []git.Change
	var blobs []string
	for _, c := range changes {
		_ = root.RemoveAll(c.OldPath) // what is in the way shows below
		if c.NewMode != git.Absent && c.NewMode != git.Submodule {
			wanted, blobs = append(wanted, c), append(blobs, c.NewBlob)
		}
	}
	return b.repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		c := wanted[0]
		wanted = wanted[1:]
		if err := restore(root, c.NewPath, c.NewMode, content); err != nil {
			return fmt.Errorf("restore %s: %w", c.NewPath, err)
		}
		return nil
	})
}

func restore(root *os.Root, name string, mode git.Mode, content []byte) error {
	if err := errors.Join(root.RemoveAll(name), root.MkdirAll(path.Dir(name), 0o755)); err != nil {
		return err
	}
	if mode == git.Link {
		return root.Symlink(string(content), name)
	}
	return root.WriteFile(name, content, map[git.Mode]fs.FileMode{git.Regular: 0o644, git.Executable: 0o755}[mode])
}
