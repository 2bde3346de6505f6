package gitlab

import (
	"context"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// A FileDiff is one file of a merge request's diff. Its Diff is empty where GitLab has collapsed it.
type FileDiff = api.MergeRequestDiff

// Diffs returns a merge request's present diff, as far as GitLab's limits let it.
func (c *Client) Diffs(ctx context.Context, project, iid int64) ([]*FileDiff, error) {
	options := &api.ListMergeRequestDiffsOptions{ListOptions: upTo(maxChangedFiles)}
	return list(ctx, maxChangedFiles, func(page ...api.RequestOptionFunc) ([]*FileDiff, *api.Response, error) {
		return c.api.MergeRequests.ListMergeRequestDiffs(project, iid, options, page...)
	})
}
