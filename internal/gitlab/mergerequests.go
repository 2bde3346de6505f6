package gitlab

import (
	"context"
	"fmt"
	"iter"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/wait"
)

// States of merge requests.
const (
	Opened = "opened"
	Closed = "closed"
	Merged = "merged"
)

// A MergeRequestFilter picks merge requests; its empty fields pick all.
type MergeRequestFilter struct {
	State        string
	UpdatedAfter time.Time
}

// MergeRequestsIn yields the merge requests of a project, or of a group and all below
// it, the last updated first. In that order an update meanwhile hides no other.
func (c *Client) MergeRequestsIn(ctx context.Context, path string, filter MergeRequestFilter) iter.Seq2[*ListedMergeRequest, error] {
	state, after, order := ifSet(filter.State), ifSet(filter.UpdatedAfter), new("updated_at")
	return api.Scan2(func(next api.PaginationOptionFunc) ([]*ListedMergeRequest, *api.Response, error) {
		if _, isProject := c.projectPaths.Load(path); !isProject {
			options := &api.ListGroupMergeRequestsOptions{ListOptions: upTo(maxPerPage), State: state, UpdatedAfter: after, OrderBy: order}
			if page, response, err := c.api.MergeRequests.ListGroupMergeRequests(path, options, api.WithContext(ctx), next); !Hidden(err) {
				return page, response, err
			}
		}
		options := &api.ListProjectMergeRequestsOptions{ListOptions: upTo(maxPerPage), State: state, UpdatedAfter: after, OrderBy: order}
		page, response, err := c.api.MergeRequests.ListProjectMergeRequests(path, options, api.WithContext(ctx), next)
		if err == nil {
			c.projectPaths.Store(path, true)
		}
		return page, response, err
	})
}

// MergeRequest returns one merge request, with its head pipeline.
func (c *Client) MergeRequest(ctx context.Context, project, iid int64) (*MergeRequest, error) {
	return one(c.api.MergeRequests.GetMergeRequest(project, iid, nil, api.WithContext(ctx)))
}

// Unchecked reports whether GitLab has yet to find out if a merge request has conflicts.
// Until it has, it says that there are none. It forgets with each push to either branch.
func Unchecked(request *MergeRequest) bool {
	return request.State == Opened && (request.DetailedMergeStatus == "unchecked" || request.DetailedMergeStatus == "checking")
}

// CheckedMergeRequest is MergeRequest, and waits up to three and a half seconds for the
// check that reading it has started.
func (c *Client) CheckedMergeRequest(ctx context.Context, project, iid int64) (*MergeRequest, error) {
	for pause := time.Second / 2; ; pause *= 2 {
		request, err := c.MergeRequest(ctx, project, iid)
		if err != nil || !Unchecked(request) || pause > 2*time.Second {
			return request, err
		}
		if !wait.For(ctx, pause) {
			return nil, ctx.Err()
		}
	}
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

func (c *Client) update(ctx context.Context, project, iid int64, changes api.UpdateMergeRequestOptions) error {
	_, err := one(c.api.MergeRequests.UpdateMergeRequest(project, iid, &changes, api.WithContext(ctx)))
	return err
}
