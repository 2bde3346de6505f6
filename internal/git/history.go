package git

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Resolve returns the full id of a commit that the repository holds, or [ErrNotFound].
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	return resolve(ctx, r.git, revision)
}

func resolve(ctx context.Context, git func(...string) command, revision string) (string, error) {
	// Two steps, since a suffix would become part of a revision such as ":/subject".
	id, err := git("rev-parse", "--verify", "--quiet", "--end-of-options", revision).line(ctx)
	if err == nil {
		id, err = git("rev-parse", "--verify", "--quiet", "--end-of-options", id+"^{commit}").line(ctx)
	}
	if saidNo(err) || err == nil && !isID(id) {
		return "", fmt.Errorf("commit %q: %w", revision, ErrNotFound)
	}
	return id, err
}

func isID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// MergeBase returns the best common ancestor of two commits, or [ErrNotFound].
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.git("merge-base", "--end-of-options", a, b).line(ctx)
	if saidNo(err) {
		return "", fmt.Errorf("a common ancestor of %.12s and %.12s: %w (a shallow clone needs `git fetch --unshallow`)", a, b, ErrNotFound)
	}
	return id, err
}

// Messages returns the messages of the commits that head has and base lacks, oldest first.
func (r *Repo) Messages(ctx context.Context, base, head string) ([]string, error) {
	return r.git("log", "-z", "--reverse", "--format=%B", "--end-of-options", base+".."+head, "--").list(ctx)
}

// Commit is all that decides a commit's id: equal values make the same commit.
type Commit struct {
	Tree        string
	Parent      string // empty for a first commit
	Message     string
	Name, Email string // of the author, who is also the committer
	Time        time.Time
}

// Commit stores a commit and returns its id. It moves no branch.
func (r *Repo) Commit(ctx context.Context, c Commit) (string, error) {
	cmd := r.git("commit-tree").reading(strings.TrimRight(c.Message, "\n") + "\n")
	if c.Parent != "" {
		cmd.args = append(cmd.args, "-p", c.Parent)
	}
	cmd.args = append(cmd.args, "--end-of-options", c.Tree+"^{tree}")
	date := fmt.Sprintf("@%d +0000", max(c.Time.Unix(), 0))
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		cmd.env = append(cmd.env, role+"_NAME="+c.Name, role+"_EMAIL="+c.Email, role+"_DATE="+date)
	}
	return cmd.line(ctx)
}
