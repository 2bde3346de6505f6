package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// Mode is what kind of entry a path is, in git's own spelling.
type Mode string

// The modes that git knows.
const (
	Absent     Mode = "000000"
	Regular    Mode = "100644"
	Executable Mode = "100755"
	Link       Mode = "120000"
	Submodule  Mode = "160000"
)

// IsFile reports whether the mode is that of a plain file, executable or not.
func (m Mode) IsFile() bool { return m == Regular || m == Executable }

// File is an entry of a revision.
type File struct {
	Path string
	Mode Mode
	Blob string // the id of the content; for a link, of its target's name; for a submodule, of its commit
	Size int64
}

// Files lists all entries of a revision, in the order of their paths.
func (r *Repo) Files(ctx context.Context, revision string) ([]File, error) {
	return r.entries(ctx, "-r", "--end-of-options", revision)
}

func (r *Repo) entries(ctx context.Context, args ...string) ([]File, error) {
	entries, err := r.git(append([]string{"ls-tree", "-z", "--long"}, args...)...).list(ctx)
	files := make([]File, len(entries))
	for i, entry := range entries {
		meta, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(meta)                 // mode, type, id, size
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has "-"
		files[i] = File{path, Mode(fields[0]), fields[2], size}
	}
	return files, err
}

// ReadFile returns a file of a revision, or [ErrNotFound]. A link is not followed: its content is its target's name.
func (r *Repo) ReadFile(ctx context.Context, revision, path string) ([]byte, error) {
	if !fs.ValidPath(path) {
		return nil, fmt.Errorf("file %q: %w", path, ErrNotFound)
	}
	found, err := r.entries(ctx, "--end-of-options", revision, path)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].Path != path || found[0].Mode == Submodule || found[0].Mode == "040000" {
		return nil, fmt.Errorf("file %q: %w", path, ErrNotFound)
	}
	var content []byte
	err = r.ReadBlobs(ctx, []string{found[0].Blob}, func(_ string, blob []byte) error {
		content = blob
		return nil
	})
	return content, err
}

// ReadBlobs hands each blob to visit, in order and from a single process. Visit may keep the content.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, visit func(id string, content []byte) error) error {
	var input strings.Builder
	for _, id := range ids {
		if !isID(id) {
			return fmt.Errorf("%q is not the id of a blob", id)
		}
		input.WriteString(id + "\n")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := r.git("cat-file", "--batch", "--buffer").reading(input.String())
	cmd, complaint := c.process(ctx), &capped{room: maxComplaint, full: func() {}}
	cmd.Stderr = complaint
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return c.explain(ctx, err, "")
	}
	if err := visitBlobs(bufio.NewReaderSize(out, 64<<10), ids, visit); err != nil {
		stop(err)
	}
	err = cmd.Wait()
	return c.explain(ctx, err, complaint.text.String())
}

func visitBlobs(batch *bufio.Reader, ids []string, visit func(string, []byte) error) error {
	for _, id := range ids {
		header, err := batch.ReadString('\n')
		if err != nil {
			return fmt.Errorf("blob %s: %w", id, err)
		}
		size, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(header, id+" blob ")))
		if err != nil {
			return fmt.Errorf("blob %s: %w", id, ErrNotFound)
		}
		if size > maxOutput {
			return fmt.Errorf("blob %s: %w: more than %d MiB", id, ErrTooLarge, maxOutput>>20)
		}
		content := make([]byte, size+1) // a newline follows
		if _, err := io.ReadFull(batch, content); err != nil {
			return fmt.Errorf("blob %s: %w", id, err)
		}
		if err := visit(id, content[:size]); err != nil {
			return err
		}
	}
	return nil
}
