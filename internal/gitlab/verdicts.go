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

// A Seat is where a status goes: into a pipeline or, with none, on a commit of a branch.
type Seat struct {
	Project  int64  `json:"project"`
	Commit   string `json:"commit"`
	Pipeline int64  `json:"pipeline,omitempty"`
	Branch   string `json:"branch,omitempty"`
}

// SeatOf returns where the status of a merge request's head goes. That is the head
// pipeline, whose commit is another for merged results.
func SeatOf(request *MergeRequest) Seat {
	if p := request.HeadPipeline; p != nil && (p.SHA == request.SHA || strings.HasSuffix(p.Ref, "/merge")) {
		return Seat{Project: p.ProjectID, Commit: p.SHA, Pipeline: p.ID}
	}
	return Seat{Project: request.SourceProjectID, Commit: request.SHA, Branch: request.SourceBranch}
}

// SetStatus sets a status, unless just that one is there.
func (c *Client) SetStatus(ctx context.Context, seat Seat, status Status) error {
	project, commit := seat.Project, seat.Commit
	options := &api.SetCommitStatusOptions{
		State: api.BuildStateValue(status.State), Name: &status.Name, Description: &status.Description, TargetURL: &status.URL,
		PipelineID: ifSet(seat.Pipeline), Ref: ifSet(seat.Branch),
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
