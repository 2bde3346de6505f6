package gitlab

import (
	"context"
	"crypto/sha1"
	"fmt"
	"net/http"

	api "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/parsers/diff"
)

type (
	// A Note is a comment, or a record that GitLab has made.
	Note = api.Note
	// A Discussion is a thread, or one note that is in none.
	Discussion = api.Discussion
)

// maxDiscussions is above GitLab's limit on comments, which leaves system notes out.
const maxDiscussions = 20_000

// Discussions returns all that is said on a merge request, oldest first.
func (c *Client) Discussions(ctx context.Context, project, iid int64) ([]*Discussion, error) {
	options := &api.ListMergeRequestDiscussionsOptions{ListOptions: upTo(maxDiscussions)}
	return list(ctx, maxDiscussions, func(page ...api.RequestOptionFunc) ([]*Discussion, *api.Response, error) {
		return c.api.Discussions.ListMergeRequestDiscussions(project, iid, options, page...)
	})
}

// AddNote comments on a merge request. Like all that writes a body, it runs the quick actions in it.
func (c *Client) AddNote(ctx context.Context, project, iid int64, body string) (*Note, error) {
	return one(c.api.Notes.CreateMergeRequestNote(project, iid, &api.CreateMergeRequestNoteOptions{Body: &body}, api.WithContext(ctx)))
}

// EditNote replaces the body of a note.
func (c *Client) EditNote(ctx context.Context, project, iid, note int64, body string) (*Note, error) {
	return one(c.api.Notes.UpdateMergeRequestNote(project, iid, note, &api.UpdateMergeRequestNoteOptions{Body: &body}, api.WithContext(ctx)))
}

// A Position is a run of lines in one hunk of a merge request's present diff.
type Position struct {
	OldPath, Path string
	First, Last   diff.Line
}

// StartThread opens a thread on the diff. Releases differ in the ranges that they take,
// so where one is refused, the thread stands on its last line alone.
func (c *Client) StartThread(ctx context.Context, request *MergeRequest, at Position, body string) (*Discussion, error) {
	refs := request.DiffRefs
	position := &api.PositionOptions{
		PositionType: new("text"), BaseSHA: &refs.BaseSha, StartSHA: &refs.StartSha, HeadSHA: &refs.HeadSha,
		OldPath: &at.OldPath, NewPath: &at.Path,
	}
	if at.Last.Op != diff.Added {
		position.OldLine = new(int64(at.Last.Old))
	}
	if at.Last.Op != diff.Removed {
		position.NewLine = new(int64(at.Last.New))
	}
	if at.First != at.Last {
		position.LineRange = &api.LineRangeOptions{Start: at.rangeEnd(at.First), End: at.rangeEnd(at.Last)}
	}
	options := &api.CreateMergeRequestDiscussionOptions{Body: &body, Position: position}
	thread, err := one(c.api.Discussions.CreateMergeRequestDiscussion(request.ProjectID, request.IID, options, api.WithContext(ctx)))
	if Invalid(err) && at.First != at.Last {
		at.First = at.Last
		return c.StartThread(ctx, request, at, body)
	}
	return thread, err
}

// rangeEnd has both counters in its code, and no line numbers: many releases turn
// those into strings, and then refuse them for not being numbers.
func (p Position) rangeEnd(line diff.Line) *api.LinePositionOptions {
	side := "old"
	if line.Op == diff.Added {
		side = "new"
	}
	return &api.LinePositionOptions{LineCode: new(fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(p.Path)), line.Old, line.New)), Type: &side}
}

// ReplyInThread adds a note to a thread.
func (c *Client) ReplyInThread(ctx context.Context, project, iid int64, thread, body string) (*Note, error) {
	options := &api.AddMergeRequestDiscussionNoteOptions{Body: &body}
	return one(c.api.Discussions.AddMergeRequestDiscussionNote(project, iid, thread, options, api.WithContext(ctx)))
}

// ResolveThread marks a thread as resolved.
func (c *Client) ResolveThread(ctx context.Context, project, iid int64, thread string) error {
	options := &api.ResolveMergeRequestDiscussionOptions{Resolved: new(true)}
	_, err := one(c.api.Discussions.ResolveMergeRequestDiscussion(project, iid, thread, options, api.WithContext(ctx)))
	return err
}

// Describe replaces a merge request's description.
func (c *Client) Describe(ctx context.Context, project, iid int64, description string) error {
	return c.update(ctx, project, iid, api.UpdateMergeRequestOptions{Description: &description})
}

// Invalid reports whether err says that GitLab will never take what was sent.
func Invalid(err error) bool {
	return api.HasStatusCode(err, http.StatusBadRequest) || api.HasStatusCode(err, http.StatusUnprocessableEntity)
}
