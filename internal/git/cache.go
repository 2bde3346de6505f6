package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = 20 * time.Millisecond

// Cache keeps one repository for each project. Any number of goroutines and
// processes may share its folder.
//
// Beside each repository NAME.git lies NAME.lock. Users hold it shared and
// eviction takes it exclusively; its content is the repository's size, and its time that of the last use.
type Cache struct {
	Dir      string
	MaxBytes int64 // past it the least recently used repositories go, unless they are open; zero is no limit
}

// Open returns the repository kept under a key, which is empty at first. Close it after use.
func (c Cache) Open(ctx context.Context, key string) (*Repo, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for repositories: %w", err)
	}
	name := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))))
	lock := flock.New(name + ".lock")
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	if err := createOnce(ctx, name); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Repo{dir: name + ".git", release: func() error {
		size := strconv.AppendInt(nil, sizeOf(name+".git"), 10)
		before, _ := os.ReadFile(name + ".lock")
		if err := errors.Join(os.WriteFile(name+".lock", size, 0o600), lock.Close()); err != nil || bytes.Equal(size, before) {
			return err
		}
		return c.evict(dir)
	}}, nil
}

// createOnce makes a repository aside and moves it into place, so that nobody meets half of one.
func createOnce(ctx context.Context, name string) error {
	if _, err := os.Stat(name + ".git"); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(name), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(fresh)
	if err := create(ctx, fresh, "sha1"); err != nil {
		return err
	}
	if err := os.Rename(fresh, name+".git"); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func sizeOf(dir string) int64 {
	var size int64
	// Files come and go while others use the repository; an estimate will do.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

func (c Cache) evict(dir string) error {
	if c.MaxBytes <= 0 {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	type kept struct {
		name string
		size int64
		used time.Time
	}
	var all []kept
	var total int64
	for _, entry := range entries {
		name, isRepository := strings.CutSuffix(filepath.Join(dir, entry.Name()), ".git")
		if !isRepository {
			continue
		}
		if info, err := os.Stat(name + ".lock"); err == nil {
			text, _ := os.ReadFile(name + ".lock")
			size, err := strconv.ParseInt(string(text), 10, 64)
			if err != nil { // never closed yet
				size = sizeOf(name + ".git")
			}
			all, total = append(all, kept{name, size, info.ModTime()}), total+size
		}
	}
	slices.SortFunc(all, func(a, b kept) int { return a.used.Compare(b.used) })
	// The newest stays even if it alone is too large: fetching it for every job would help nobody.
	for ; total > c.MaxBytes && len(all) > 1; all = all[1:] {
		removed, err := removeIfIdle(all[0].name)
		if err != nil {
			return err
		}
		if removed {
			total -= all[0].size
		}
	}
	return nil
}

// Expire removes the repositories that were last used before a time, unless they are open.
func (c Cache) Expire(before time.Time) (err error) {
	entries, _ := os.ReadDir(c.Dir) // which the first Open makes
	for _, entry := range entries {
		name, isRepository := strings.CutSuffix(filepath.Join(c.Dir, entry.Name()), ".git")
		if lock, missing := os.Stat(name + ".lock"); isRepository && missing == nil && lock.ModTime().Before(before) {
			_, failure := removeIfIdle(name)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// removeIfIdle leaves the lock file, since somebody may be waiting on it.
func removeIfIdle(name string) (bool, error) {
	lock := flock.New(name + ".lock")
	if idle, err := lock.TryLock(); !idle {
		return false, err
	}
	defer lock.Close()
	// The move comes first, so that a crash leaves no half of a repository in use.
	if err := os.RemoveAll(name + ".old"); err != nil {
		return false, err
	}
	if err := os.Rename(name+".git", name+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return true, os.RemoveAll(name + ".old")
}
