package gitlab

import (
	"context"
	"net/http"
	"strings"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// States of a review, and one more of a commit status.
const (
	RequestedChanges = "requested_changes"
	Reviewed         = "reviewed"
	Running          = "running"
)

// Approve approves a merge request, unless its head is no longer this one. One who
// may not approve it is told so as if their token were wrong.
func (c *Client) Approve(ctx context.Context, project, iid int64, head string) error {
	_, err := one(c.api.MergeRequestApprovals.ApproveMergeRequest(project, iid, &api.ApproveMergeRequestOptions{SHA: &head}, api.WithContext(ctx)))
	return err
}

// Unapprove takes the bot's approval back.
func (c *Client) Unapprove(ctx context.Context, project, iid int64) error {
	_, err := c.api.MergeRequestApprovals.UnapproveMergeRequest(project, iid, api.WithContext(ctx))
	return err
}

// SubmitReview sets the state of the bot's review, if it is a reviewer. Only this
// quick action does so in all releases since 17.0; it leaves no note.
func (c *Client) SubmitReview(ctx context.Context, project, iid int64, state string) error {
	_, response, err := c.api.Notes.CreateMergeRequestNote(project, iid, &api.CreateMergeRequestNoteOptions{Body: new("/submit_review " + state)}, api.WithContext(ctx))
	if response != nil && response.StatusCode == http.StatusAccepted {
		return nil // whose body is not a note
	}
	return err
}

// A Status is a commit status: an outside job in a commit's pipeline.
type Status struct{ Name, State, Description, URL string }

// SetStatus gives a commit of a merge request a status, unless it has just that one.
// It goes into the head pipeline, whose commit is another for merged results.
func (c *Client) SetStatus(ctx context.Context, request *MergeRequest, commit string, status Status) error {
	project := request.SourceProjectID
	options := &api.SetCommitStatusOptions{State: api.BuildStateValue(status.State), Name: &status.Name, Description: &status.Description, TargetURL: &status.URL}
	if p := request.HeadPipeline; p != nil && commit == request.SHA && (p.SHA == commit || strings.HasSuffix(p.Ref, "/merge")) {
		project, commit, options.PipelineID = p.ProjectID, p.SHA, &p.ID
	} else {
		options.Ref = &request.SourceBranch
	}
	filter := &api.GetCommitStatusesOptions{Name: &status.Name, PipelineID: options.PipelineID, Ref: options.Ref}
	present, err := one(c.api.Commits.GetCommitStatuses(project, commit, filter, api.WithContext(ctx)))
	if err != nil {
		return err
	}
	if n := len(present); n > 0 && present[n-1].Status == status.State && (status.State == Running || present[n-1].Description == status.Description) {
		return nil
	}
	_, err = one(c.api.Commits.SetCommitStatus(project, commit, options, api.WithContext(ctx)))
	return err
}
