package gitlab

import (
	"context"
	"net/http"
	"slices"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// A Proposal is a merge request to be opened. GitLab runs quick actions in its description.
type Proposal struct {
	Title, Description string
	Source, Target     string
	AssigneeID         int64
}

// Propose opens a merge request whose branch goes when it is merged.
func (c *Client) Propose(ctx context.Context, project int64, p Proposal) (*MergeRequest, error) {
	return one(c.api.MergeRequests.CreateMergeRequest(project, &api.CreateMergeRequestOptions{
		Title: &p.Title, Description: &p.Description, SourceBranch: &p.Source, TargetBranch: &p.Target,
		AssigneeIDs: &[]int64{p.AssigneeID}, RemoveSourceBranch: new(true),
	}, api.WithContext(ctx)))
}

// Reword replaces a merge request's title, which says whether it is a draft, and its description.
func (c *Client) Reword(ctx context.Context, project, iid int64, title, description string) error {
	return c.update(ctx, project, iid, api.UpdateMergeRequestOptions{Title: &title, Description: &description})
}

// Withdraw closes a merge request, with a last description.
func (c *Client) Withdraw(ctx context.Context, project, iid int64, description string) error {
	return c.update(ctx, project, iid, api.UpdateMergeRequestOptions{Description: &description, StateEvent: new("close")})
}

// MergeRequestsFrom returns the newest merge requests, in any state, from a branch of the project itself.
func (c *Client) MergeRequestsFrom(ctx context.Context, project int64, branch string) ([]*ListedMergeRequest, error) {
	requests, err := one(c.api.MergeRequests.ListProjectMergeRequests(project, &api.ListProjectMergeRequestsOptions{SourceBranch: &branch}, api.WithContext(ctx)))
	return slices.DeleteFunc(requests, func(request *ListedMergeRequest) bool { return request.SourceProjectID != project }), err
}

// Rejected reports whether err says that GitLab will not do something, however often it is asked.
func Rejected(err error) bool {
	return Hidden(err) || slices.ContainsFunc([]int{http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity},
		func(status int) bool { return api.HasStatusCode(err, status) })
}
