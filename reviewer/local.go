package reviewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pitcrew/internal/git"
	"pitcrew/parsers/diff"
)

// LocalChange returns what a checkout has gained since it left base, or else its
// default branch. It goes up to the revision head; with none, to the files as they
// are now, committed or not.
func LocalChange(ctx context.Context, local *git.Local, base, head string) (Change, error) {
	change := Change{Project: local.Root, Repo: local}
	tip, err := local.Resolve(ctx, cmp.Or(head, "HEAD"))
	switch {
	case errors.Is(err, git.ErrNotFound) && base == "" && head == "": // no commit yet
		change.Base, err = local.EmptyTree(ctx)
		change.Target = change.Base
	case err == nil:
		err = change.branchOff(ctx, local, base, tip)
	}
	if err != nil {
		return change, err
	}
	if change.Head = tip; head == "" {
		if change.Head, err = local.WorkTree(ctx); err != nil {
			return change, err
		}
	}
	patch, err := local.Diff(ctx, change.Base, change.Head)
	if err == nil {
		change.Files, err = diff.Parse(patch)
	}
	return change, err
}

// branchOff finds where tip has left base, and lets its commits describe the change.
func (c *Change) branchOff(ctx context.Context, local *git.Local, base, tip string) (err error) {
	if base == "" {
		if base, err = local.DefaultBase(ctx); err != nil {
			return fmt.Errorf("%w; name the branch to compare with, as in --base main, or --base HEAD for uncommitted work", err)
		}
	}
	if c.Target, err = local.Resolve(ctx, base); err != nil {
		return fmt.Errorf("the base: %w", err)
	}
	if c.Base, err = local.MergeBase(ctx, c.Target, tip); err != nil {
		return err
	}
	messages, err := local.Messages(ctx, c.Base, tip)
	c.Title, c.Description, _ = strings.Cut(strings.Join(messages, "\n"), "\n")
	return err
}
