package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxChanged = 128 << 20 // all new and changed files of a snapshot together
	// Git waits for ever on a .gitignore that is a named pipe.
	listingLimit = 2 * time.Minute
)

// Snapshot is the state of a folder, compared with the revision that was checked out there.
type Snapshot struct {
	Tree    string   // stored in the repository: it can be committed, compared and checked out
	Changes []Change // with modes, which show links and executables
	Patch   string
	Nested  []string // new folders that are repositories themselves; they are left out
}

// Snapshot reads a folder in which untrusted code may have run. New files count
// unless a .gitignore of the folder excludes them. Links are recorded, never
// followed. Git only lists the folder: what differs is copied out of it and
// stored under the attributes of base, not under the folder's.
func (r *Repo) Snapshot(ctx context.Context, base, folder string) (Snapshot, error) {
	s, err := r.readFolder(ctx, base, folder, func(string) bool { return false })
	if err != nil {
		return Snapshot{}, err
	}
	if s.Changes, err = r.Changes(ctx, base, s.Tree); err != nil {
		return Snapshot{}, err
	}
	s.Patch, err = r.Patch(ctx, base, s.Tree)
	return s, err
}

// TreeOf is the tree of a [Repo.Snapshot] without the new files that leaveOut picks. Those are never read.
func (r *Repo) TreeOf(ctx context.Context, base, folder string, leaveOut func(path string) bool) (tree string, err error) {
	s, err := r.readFolder(ctx, base, folder, leaveOut)
	return s.Tree, err
}

// readFolder fills in a snapshot's Tree and Nested.
func (r *Repo) readFolder(ctx context.Context, base, folder string, leaveOut func(path string) bool) (s Snapshot, err error) {
	err = withScratch(folder, func(folder, scratch string) error {
		index := filepath.Join(scratch, "index")
		if _, err := r.git("read-tree", "--end-of-options", base).in(scratch, index).run(ctx); err != nil {
			return err
		}
		files, err := r.Files(ctx, base)
		if err != nil {
			return err
		}
		added, nested, err := untracked(ctx, r.git, folder, index)
		if err != nil {
			return err
		}
		for _, name := range added {
			if !leaveOut(name) {
				files = append(files, File{Path: name, Mode: Absent})
			}
		}
		s.Nested = nested
		s.Tree, err = r.store(ctx, files, folder, scratch, index)
		return err
	})
	return s, err
}

// untracked lists the files and repositories that are neither in the index nor ignored.
func untracked(ctx context.Context, git func(...string) command, folder, index string) (files, nested []string, err error) {
	ctx, stop := context.WithTimeoutCause(ctx, listingLimit, fmt.Errorf("listing the files took more than %s", listingLimit))
	defer stop()
	names, err := git("ls-files", "-z", "--others", "--exclude-standard").in(folder, index).list(ctx)
	for _, name := range names {
		if dir, isRepository := strings.CutSuffix(name, "/"); isRepository {
			nested = append(nested, dir)
		} else {
			files = append(files, name)
		}
	}
	return files, nested, err
}

// store brings the index up to date with those of the files that differ in the folder, and returns its tree.
func (r *Repo) store(ctx context.Context, files []File, folder, scratch, index string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	from := reader{root: root, folders: map[string]bool{".": true}, room: maxChanged}
	// Attribute files go last and from a folder of their own, so that they govern no other file.
	var stages [2][]string
	stageDirs := [2]string{filepath.Join(scratch, "files"), filepath.Join(scratch, "attributes")}
	var removed []string
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		stage := 0
		if strings.EqualFold(path.Base(f.Path), ".gitattributes") {
			stage = 1
		}
		switch state, err := from.copyIfChanged(f, stageDirs[stage]); {
		case err != nil:
			return "", fmt.Errorf("read %q: %w", f.Path, err)
		case state == gone:
			removed = append(removed, f.Path)
		case state == copied:
			stages[stage] = append(stages[stage], f.Path)
		}
	}
	for stage, names := range stages {
		if len(names) == 0 {
			continue
		}
		add := r.git("update-index", "--add", "--replace", "-z", "--stdin").reading(zeroEnded(names))
		if _, err := add.in(stageDirs[stage], index).run(ctx); err != nil {
			return "", err
		}
	}
	if len(removed) > 0 {
		remove := r.git("update-index", "--force-remove", "-z", "--stdin").reading(zeroEnded(removed))
		if _, err := remove.in(scratch, index).run(ctx); err != nil {
			return "", err
		}
	}
	return r.git("write-tree").in(scratch, index).line(ctx)
}

// reader takes files out of an untrusted folder.
type reader struct {
	root    *os.Root
	folders map[string]bool // whether a path is a real folder, with no link on the way to it
	room    int64
}

type fileState int

const (
	same fileState = iota
	gone
	copied
)

func (r *reader) isFolder(name string) (bool, error) {
	if answer, known := r.folders[name]; known {
		return answer, nil
	}
	info, err := r.lstat(name)
	r.folders[name] = info != nil && info.IsDir()
	return r.folders[name], err
}

// lstat returns nil for a path that is not there, or only behind a link.
func (r *reader) lstat(name string) (fs.FileInfo, error) {
	if reachable, err := r.isFolder(path.Dir(name)); !reachable {
		return nil, err
	}
	info, err := r.root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return info, err
}

func (r *reader) copyIfChanged(f File, stage string) (fileState, error) {
	info, err := r.lstat(f.Path)
	switch {
	case info == nil:
		return gone, err
	case info.IsDir() && f.Mode == Submodule:
		return same, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := r.root.Readlink(f.Path)
		if err != nil || f.Mode == Link && holds(f, int64(len(target)), strings.NewReader(target)) {
			return same, err
		}
		return copied, place(stage, f.Path, func(name string) error { return os.Symlink(target, name) })
	case !info.Mode().IsRegular():
		return gone, nil
	}
	file, err := r.root.OpenFile(f.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return same, err
	}
	defer file.Close()
	mode, permissions := Regular, fs.FileMode(0o644)
	if info.Mode()&0o100 != 0 {
		mode, permissions = Executable, 0o755
	}
	if mode == f.Mode && holds(f, info.Size(), file) {
		return same, nil
	}
	if r.room -= info.Size(); r.room < 0 {
		return same, fmt.Errorf("the changes are %w: more than %d MiB; is build output missing from .gitignore?", ErrTooLarge, maxChanged>>20)
	}
	return copied, place(stage, f.Path, func(name string) error {
		return writeNew(name, permissions, io.NewSectionReader(file, 0, info.Size()))
	})
}

// holds reports whether content is, byte for byte, the file's blob.
func holds(f File, size int64, content io.Reader) bool {
	if size != f.Size {
		return false
	}
	hash := sha1.New()
	if formatOf(f.Blob) == "sha256" {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.CopyN(hash, content, size)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.Blob
}

// place makes the folders for a name below dir, and then has write make the file.
func place(dir, name string, write func(string) error) error {
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), ".git") {
		return errors.New("git does not allow this path")
	}
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return write(name)
}

func writeNew(name string, permissions fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
