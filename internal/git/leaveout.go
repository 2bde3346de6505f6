package git

import (
	"context"
	"path/filepath"
)

// TreeOf is the tree of a [Repo.Snapshot] without the new files that leaveOut picks. Those are never read.
func (r *Repo) TreeOf(ctx context.Context, base, folder string, leaveOut func(path string) bool) (tree string, err error) {
	err = withScratch(folder, func(folder, scratch string) error {
		index := filepath.Join(scratch, "index")
		if _, err := r.git("read-tree", "--end-of-options", base).in(scratch, index).run(ctx); err != nil {
			return err
		}
		files, err := r.Files(ctx, base)
		if err != nil {
			return err
		}
		added, _, err := untracked(ctx, r.git, folder, index)
		if err != nil {
			return err
		}
		for _, name := range added {
			if !leaveOut(name) {
				files = append(files, File{Path: name, Mode: Absent})
			}
		}
		tree, err = r.store(ctx, files, folder, scratch, index)
		return err
	})
	return tree, err
}
