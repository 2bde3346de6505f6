package gitlab

import (
	"context"
	"slices"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// diffsPerPage is the most that GitLab is known to serve: many releases answer 500 to a larger page.
const diffsPerPage = 30

// A FileDiff is one file of a merge request's diff. Its Diff is empty where GitLab has collapsed it.
type FileDiff = api.MergeRequestDiff

// Diffs returns a merge request's present diff, as far as GitLab's limits let it.
func (c *Client) Diffs(ctx context.Context, project, iid int64) ([]*FileDiff, error) {
	return c.diffs(ctx, project, iid, maxChangedFiles)
}

// PathsTouched returns the files that a merge request changes, removes or moves.
func (c *Client) PathsTouched(ctx context.Context, project, iid int64, limit int) ([]string, error) {
	diffs, err := c.diffs(ctx, project, iid, limit)
	var paths []string
	for _, diff := range diffs {
		paths = append(paths, diff.OldPath, diff.NewPath)
	}
	return slices.Compact(paths), err
}

func (c *Client) diffs(ctx context.Context, project, iid int64, limit int) ([]*FileDiff, error) {
	options := &api.ListMergeRequestDiffsOptions{ListOptions: upTo(diffsPerPage)}
	return list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*FileDiff, *api.Response, error) {
		return c.api.MergeRequests.ListMergeRequestDiffs(project, iid, options, page...)
	})
}

// DiffedAt returns when a merge request got its present diff, by a push or a new
// target. It is zero if that diff is not of this head.
func (c *Client) DiffedAt(ctx context.Context, project, iid int64, head string) (time.Time, error) {
	versions, err := one(c.api.MergeRequests.GetMergeRequestDiffVersions(project, iid, nil, api.WithContext(ctx)))
	if len(versions) == 0 || versions[0].HeadCommitSHA != head {
		return time.Time{}, err
	}
	return *versions[0].CreatedAt, nil
}
