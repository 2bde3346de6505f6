package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxFileSize = 4 << 20
	maxLinks    = 16
	// maxEntries bounds one walk of the tree.
	maxEntries = 500_000
)

// installed names the folders that a walk enters only if it starts in them.
var installed = []string{"node_modules", ".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".gradle"}

// A checkout is a folder that untrusted code may have written. The root keeps all
// access inside; the rest keeps it away from git's own files and from all that is
// not a plain file.
type checkout struct {
	root   *os.Root
	redact func(string) string
}

// resolve returns the path that name leads to, with no link left in it. The file need not exist.
func (c checkout) resolve(name string) (string, error) {
	resolved, rest := ".", path.Clean(strings.TrimSpace(name))
	for links := 0; rest != ""; {
		if path.IsAbs(rest) {
			return "", outside(name)
		}
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		switch {
		case next == "..":
			return "", outside(name)
		case isGit(part):
			return "", fmt.Errorf("%s belongs to git, and is off limits", name)
		}
		target, err := c.root.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s leads through too many links", name)
		}
		rest = path.Join(target, rest)
	}
	return resolved, nil
}

func outside(name string) error {
	return fmt.Errorf("%s is outside the repository; give a path from its root, such as src/main.go", name)
}

// isGit ignores case, as some file systems do.
func isGit(name string) bool { return strings.EqualFold(name, ".git") }

// read returns the text of a resolved path.
func (c checkout) read(name string) (string, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := c.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", plain(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", plain(name, err)
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder", name)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFileSize:
		return "", fmt.Errorf("%s is over %d MiB, too large to work with", name, maxFileSize>>20)
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	if _, err := io.Copy(&text, io.LimitReader(file, max(1, info.Size()))); err != nil {
		return "", plain(name, err)
	}
	if strings.Contains(text.String(), "\x00") {
		return "", fmt.Errorf("%s is a binary file of %d bytes", name, info.Size())
	}
	return text.String(), nil
}

// write puts a new file in the place of a resolved path. Writing into the old one
// would also change its hard links, and leave half a file if it failed.
func (c checkout) write(name, text string) error {
	mode := fs.FileMode(0o644)
	if info, err := c.root.Lstat(name); err == nil {
		mode = info.Mode().Perm()
	}
	if err := c.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return plain(name, err)
	}
	draft := path.Join(path.Dir(name), ".pitcrew-"+rand.Text())
	err := c.root.WriteFile(draft, []byte(text), mode)
	if err == nil {
		err = c.root.Rename(draft, name)
	}
	if err != nil {
		_ = c.root.Remove(draft)
	}
	return plain(name, err)
}

// walk visits all but the folders at or below start, in order, following no link.
func (c checkout) walk(ctx context.Context, start string, visit func(name string, entry fs.DirEntry) error) error {
	entries := 0
	return fs.WalkDir(c.root.FS(), start, func(name string, entry fs.DirEntry, err error) error {
		switch entries++; {
		case err != nil && name == start:
			return plain(name, err)
		case ctx.Err() != nil:
			return ctx.Err()
		case entries > maxEntries:
			return fmt.Errorf("%s holds over %d files; name a folder below it", start, maxEntries)
		case entry.IsDir() && name != start && (isGit(entry.Name()) || slices.Contains(installed, entry.Name())):
			return fs.SkipDir
		case entry.IsDir(), isGit(entry.Name()):
			return nil
		}
		return visit(name, entry)
	})
}

// plain words a file error without the system call, or the checkout's place on the host.
func plain(name string, err error) error {
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
