package gitlab

import (
	"context"
	"fmt"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// MergeRequest returns one merge request, with its head pipeline.
func (c *Client) MergeRequest(ctx context.Context, project, iid int64) (*MergeRequest, error) {
	return one(c.api.MergeRequests.GetMergeRequest(project, iid, nil, api.WithContext(ctx)))
}

// MergeRequestOfRef returns the merge request behind a pipeline's ref of the form
// refs/merge-requests/7/head.
func MergeRequestOfRef(ref string) (iid int64, ok bool) {
	_, err := fmt.Sscanf(ref, "refs/merge-requests/%d/", &iid)
	return iid, err == nil
}

// TargetOf returns the branch that a pipeline's ref is to be merged into, or "".
func (c *Client) TargetOf(ctx context.Context, project int64, ref string) (string, error) {
	options := &api.ListProjectMergeRequestsOptions{SourceBranch: &ref, State: new("opened")}
	if iid, ok := MergeRequestOfRef(ref); ok {
		options = &api.ListProjectMergeRequestsOptions{IIDs: &[]int64{iid}}
	}
	requests, err := one(c.api.MergeRequests.ListProjectMergeRequests(project, options, api.WithContext(ctx)))
	for _, request := range requests {
		// A fork's branch of the same name is another branch.
		if options.IIDs != nil || request.SourceProjectID == project {
			return request.TargetBranch, nil
		}
	}
	return "", err
}
