package git

import (
	"context"
	"slices"
	"strings"
)

// Change is one path that differs between two revisions. The mode of a side
// that does not exist is [Absent], and the paths differ only for a rename.
type Change struct {
	OldPath, NewPath string
	OldMode, NewMode Mode
	OldBlob, NewBlob string
}

func (r *Repo) compare(from, to string, options ...string) command {
	return r.git(slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, options, []string{"--end-of-options", from, to, "--"})...)
}

// Changes lists what differs between two revisions.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	fields, err := r.compare(from, to, "-z", "--raw").list(ctx)
	var changes []Change
	for len(fields) > 0 {
		meta := strings.Fields(fields[0][1:]) // ":old-mode new-mode old-id new-id kind"
		c := Change{fields[1], fields[1], Mode(meta[0]), Mode(meta[1]), meta[2], meta[3]}
		if fields = fields[2:]; meta[4][0] == 'R' {
			c.NewPath, fields = fields[0], fields[1:]
		}
		changes = append(changes, c)
	}
	return changes, err
}

// Diff returns the unified diff between two revisions, with renames. Binary
// files are only named. Content alone decides what is binary, so no attribute can hide a change.
func (r *Repo) Diff(ctx context.Context, from, to string) (string, error) {
	return r.compare(from, to, "--patch", "--full-index").run(ctx)
}

// Patch is [Repo.Diff] with the content of binary files, so that it can be applied.
func (r *Repo) Patch(ctx context.Context, from, to string) (string, error) {
	return r.compare(from, to, "--binary").run(ctx)
}
