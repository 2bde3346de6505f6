package gitlab

import (
	"context"
	"slices"
	"strings"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

type (
	// An Approval has a time only in recent releases.
	Approval = api.MergeRequestApproverUser
	// A Reviewer has the State of their review, not of their account.
	Reviewer = api.MergeRequestReviewer
)

const (
	maxAwards      = 500
	maxLatestNotes = 300
)

// Approvals returns everyone's approval of a merge request, the author's and bots' too.
func (c *Client) Approvals(ctx context.Context, project, iid int64) ([]*Approval, error) {
	approvals, err := one(c.api.MergeRequestApprovals.GetConfiguration(project, iid, api.WithContext(ctx)))
	if err != nil {
		return nil, err
	}
	return approvals.ApprovedBy, nil
}

// ThumbsUp returns the thumbs-up awards on a merge request itself, of any skin tone.
func (c *Client) ThumbsUp(ctx context.Context, project, iid int64) ([]*api.AwardEmoji, error) {
	awards, err := list(ctx, maxAwards, func(page ...api.RequestOptionFunc) ([]*api.AwardEmoji, *api.Response, error) {
		return c.api.AwardEmoji.ListMergeRequestAwardEmoji(project, iid, &api.ListAwardEmojiOptions{ListOptions: upTo(maxAwards)}, page...)
	})
	return slices.DeleteFunc(awards, func(award *api.AwardEmoji) bool { return !strings.HasPrefix(award.Name, "thumbsup") }), err
}

// Reviewers returns a merge request's reviewers with the state of their reviews.
func (c *Client) Reviewers(ctx context.Context, project, iid int64) ([]*Reviewer, error) {
	return one(c.api.MergeRequests.GetMergeRequestReviewers(project, iid, api.WithContext(ctx)))
}

// AssignReviewers replaces a merge request's reviewers. The free tier keeps only the first.
func (c *Client) AssignReviewers(ctx context.Context, project, iid int64, users []int64) error {
	return c.update(ctx, project, iid, api.UpdateMergeRequestOptions{ReviewerIDs: &users})
}

// LatestNotes returns a merge request's last 300 comments and system notes, newest first.
func (c *Client) LatestNotes(ctx context.Context, project, iid int64) ([]*api.Note, error) {
	options := &api.ListMergeRequestNotesOptions{ListOptions: upTo(maxLatestNotes), OrderBy: new("created_at"), Sort: new("desc")}
	return list(ctx, maxLatestNotes, func(page ...api.RequestOptionFunc) ([]*api.Note, *api.Response, error) {
		return c.api.Notes.ListMergeRequestNotes(project, iid, options, page...)
	})
}

// PushedAt returns when a commit became a merge request's head, or zero if GitLab
// has not caught up with the push.
func (c *Client) PushedAt(ctx context.Context, project, iid int64, head string) (pushed time.Time, err error) {
	versions, err := one(c.api.MergeRequests.GetMergeRequestDiffVersions(project, iid, nil, api.WithContext(ctx)))
	// A change of the target branch makes a new version of the same head.
	for _, version := range versions {
		if version.HeadCommitSHA != head {
			break
		}
		pushed = *version.CreatedAt
	}
	return pushed, err
}

// OpenMergeRequests returns up to limit of a project's, the last updated first.
func (c *Client) OpenMergeRequests(ctx context.Context, project int64, limit int) ([]*ListedMergeRequest, error) {
	options := &api.ListProjectMergeRequestsOptions{ListOptions: upTo(limit), State: new(Opened), OrderBy: new("updated_at")}
	return list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*ListedMergeRequest, *api.Response, error) {
		return c.api.MergeRequests.ListProjectMergeRequests(project, options, page...)
	})
}
