package gitlabsim_test

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/gitlabsim"
)

// renamed proposes a renamed file in which line 10 became two lines, and a new file.
func (s *shop) renamed() *gitlabsim.MergeRequest {
	return s.propose(gitlabsim.Files{"old.go": numbered(1, 30)}, gitlabsim.Files{
		"old.go": gitlabsim.Deleted, "новый.go": numbered(1, 9) + "one\ntwo\n" + numbered(11, 30), "added.go": numbered(1, 2),
	})
}

// at is a position in the renamed file of the present diff. A line of 0 is left out.
func (s *shop) at(m *gitlabsim.MergeRequest, oldLine, newLine int64) *gitlab.PositionOptions {
	refs := got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).DiffRefs
	at := &gitlab.PositionOptions{
		BaseSHA: &refs.BaseSha, StartSHA: &refs.StartSha, HeadSHA: &refs.HeadSha, PositionType: new("text"), OldPath: new("old.go"), NewPath: new("новый.go"),
	}
	if oldLine > 0 {
		at.OldLine = &oldLine
	}
	if newLine > 0 {
		at.NewLine = &newLine
	}
	return at
}

func (s *shop) startThread(m *gitlabsim.MergeRequest, at *gitlab.PositionOptions) (*gitlab.Discussion, *gitlab.Response, error) {
	return s.as(s.reporter).Discussions.CreateMergeRequestDiscussion(s.web.ID, m.IID, &gitlab.CreateMergeRequestDiscussionOptions{Body: new("Look"), Position: at})
}

func TestPositions(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.renamed()
	end := func(path, side string, oldLine, newLine int) *gitlab.LinePositionOptions {
		return &gitlab.LinePositionOptions{Type: &side, LineCode: new(fmt.Sprintf("%x_%d_%d", sha1.Sum([]byte(path)), oldLine, newLine))}
	}
	span := func(start, end *gitlab.LinePositionOptions) func(*gitlab.PositionOptions) {
		return func(at *gitlab.PositionOptions) { at.LineRange = &gitlab.LineRangeOptions{Start: start, End: end} }
	}
	removed, added := end("новый.go", "old", 10, 10), end("новый.go", "new", 11, 11)
	for name, c := range map[string]struct {
		oldLine, newLine int64
		change           func(*gitlab.PositionOptions)
		want             int
	}{
		"added":                      {0, 11, nil, 201},
		"removed":                    {10, 0, nil, 201},
		"unchanged":                  {11, 12, nil, 201},
		"unchanged with one number":  {0, 12, nil, 400},
		"unchanged with equal ones":  {12, 12, nil, 400},
		"added with both numbers":    {11, 11, nil, 400},
		"outside the hunks":          {1, 1, nil, 400},
		"no line":                    {0, 0, nil, 400},
		"the whole file":             {0, 0, func(at *gitlab.PositionOptions) { at.PositionType = new("file") }, 201},
		"the new path for the old":   {0, 11, func(at *gitlab.PositionOptions) { at.OldPath = at.NewPath }, 400},
		"no start":                   {0, 11, func(at *gitlab.PositionOptions) { at.StartSHA = nil }, 400},
		"no such version":            {0, 11, func(at *gitlab.PositionOptions) { at.HeadSHA = at.BaseSHA }, 500},
		"a range":                    {0, 11, span(removed, added), 201},
		"a range backwards":          {0, 11, span(added, removed), 400},
		"a range with a wrong count": {0, 11, span(removed, end("новый.go", "new", 0, 11)), 400},
		"a range in a new file": {0, 2, func(at *gitlab.PositionOptions) {
			at.OldPath, at.NewPath = new("added.go"), new("added.go")
			span(end("added.go", "new", 0, 1), end("added.go", "new", 0, 2))(at)
		}, 201},
	} {
		at := s.at(m, c.oldLine, c.newLine)
		if c.change != nil {
			c.change(at)
		}
		equal(t, name, status(s.startThread(m, at)), c.want)
	}
}

func TestThreadsFollowAPush(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.renamed()
	kept, changed := got(s.startThread(m, s.at(m, 0, 11))), m.CommentOnLine(s.reporter, "новый.go", 10, "Look")
	before := m.View().SHA
	head := m.Push(s.dev, "Mend", gitlabsim.Files{"новый.go": "top\n" + numbered(1, 9) + "mended\ntwo\n" + numbered(11, 30)})

	threads := s.as(s.dev).Discussions
	moved := got(threads.GetMergeRequestDiscussion(s.web.ID, m.IID, kept.ID)).Notes[0]
	equal(t, "moved", fmt.Sprint(moved.Type, " ", moved.Position.NewLine, " ", moved.Position.HeadSHA), "DiffNote 12 "+head)
	outdated := got(threads.GetMergeRequestDiscussion(s.web.ID, m.IID, changed.Discussion)).Notes
	equal(t, "stays behind", outdated[0].Position.HeadSHA, before)
	equal(t, "system notes", each(outdated, func(n *gitlab.Note) bool { return n.System }), []bool{false, true})

	resolve := &gitlab.ResolveMergeRequestDiscussionOptions{Resolved: new(true)}
	equal(t, "resolving as a reporter", status(s.as(s.reporter).Discussions.ResolveMergeRequestDiscussion(s.web.ID, m.IID, kept.ID, resolve)), 403)
	got(threads.ResolveMergeRequestDiscussion(s.web.ID, m.IID, kept.ID, resolve))
	listed := got(s.as(s.dev).Notes.ListMergeRequestNotes(s.web.ID, m.IID, &gitlab.ListMergeRequestNotesOptions{Sort: new("asc")}))[0]
	equal(t, "listed", fmt.Sprint(listed.Resolved, " ", listed.ResolvedBy.Username, " ", listed.Position.NewPath), "true dev новый.go")
	m.Unresolve(m.View().Notes[0])
	equal(t, "reopened", m.View().Notes[0].Resolved, false)
}

func TestDraftNotes(t *testing.T) {
	t.Parallel()
	for version, wantState := range map[string]string{"19.2.0": gitlabsim.RequestedChanges, "19.1.0": gitlabsim.ReviewStarted} {
		t.Run(version, func(t *testing.T) {
			s := newShop(t, gitlabsim.Options{Version: version})
			m := s.renamed()
			m.SetReviewers(s.dev, s.maintainer)
			question, client := m.StartThread(s.dev, "Why?"), s.as(s.maintainer)
			save := func(options gitlab.CreateDraftNoteOptions) int {
				return status(client.DraftNotes.CreateDraftNote(s.web.ID, m.IID, &options))
			}
			reply := gitlab.CreateDraftNoteOptions{Note: new("Because"), InReplyToDiscussionID: &question.Discussion, ResolveDiscussion: new(true)}
			equal(t, "saving", []int{
				save(gitlab.CreateDraftNoteOptions{Note: new("Placed"), Position: s.at(m, 0, 11)}),
				save(gitlab.CreateDraftNoteOptions{Note: new("Lost"), Position: s.at(m, 0, 99)}), save(reply), save(reply),
			}, []int{201, 201, 201, 400})
			equal(t, "seen by another", len(got(s.as(s.dev).DraftNotes.ListDraftNotes(s.web.ID, m.IID, nil))), 0)

			path := fmt.Sprintf("projects/%d/merge_requests/%d/draft_notes/bulk_publish", s.web.ID, m.IID)
			equal(t, "publishing", bare(client.Do(must(client.NewRequest(http.MethodPost, path, map[string]string{"reviewer_state": "requested_changes"}, nil)), nil)), 204)
			view := m.View()
			notes := slices.DeleteFunc(view.Notes, func(n gitlabsim.Note) bool { return n.System })
			equal(t, "notes", each(notes, func(n gitlabsim.Note) string { return fmt.Sprint(n.Body, " ", n.NewLine, " ", n.Resolved) }),
				[]string{"Why? 0 true", "Placed 11 false", "Because 0 true"})
			equal(t, "drafts left", view.Drafts, 0)
			equal(t, "state", view.ReviewStates["maintainer"], wantState)
		})
	}
}

func TestRequestingChangesTakesAReviewer(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m, client := s.propose(nil, nil), s.as(s.maintainer)
	submit := func() int {
		return status(client.Notes.CreateMergeRequestNote(s.web.ID, m.IID, &gitlab.CreateMergeRequestNoteOptions{Body: new("/submit_review requested_changes")}))
	}
	m.Approve(s.maintainer)
	got(client.DraftNotes.CreateDraftNote(s.web.ID, m.IID, &gitlab.CreateDraftNoteOptions{Note: new("Pending")}))
	equal(t, "status", submit(), 202)
	equal(t, "approvals and drafts of one who is no reviewer", []int{len(m.View().Approvers), m.View().Drafts}, []int{1, 0})

	m.SetReviewers(s.dev, s.maintainer)
	submit()
	equal(t, "approvals", len(m.View().Approvers), 0)
	equal(t, "state", got(client.MergeRequests.GetMergeRequestReviewers(s.web.ID, m.IID))[0].State, gitlabsim.RequestedChanges)
}

func TestQuickActionsAndMentions(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	for body, want := range map[string]string{
		"Text\n/CLOSE\nmore @dev":   "closed [dev]",
		"/cl\rose":                  "closed []",
		"```\n/close @dev\n```":     "opened []",
		"> /close\n\n`@dev` \\@all": "opened []",
		" /close\n\n\\/close @all":  "opened [all]",
		"/closed @nobody @shop":     "opened [shop]",
	} {
		m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
		must(s.as(s.dev).Do(must(s.as(s.dev).NewRequest(http.MethodPost, fmt.Sprintf("projects/%d/merge_requests/%d/notes", s.web.ID, m.IID), map[string]string{"body": body}, nil)), nil))
		equal(t, body, fmt.Sprint(m.View().State, " ", m.View().Mentions), want)
	}
	m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
	m.Comment(s.reporter, "/close")
	equal(t, "without the right", m.View().State, gitlabsim.Opened)
}

func TestEditingNotes(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
	n := m.StartThread(s.reporter, "First")
	edit := func(u *gitlabsim.User, body string) int {
		return status(s.as(u).Discussions.UpdateMergeRequestDiscussionNote(s.web.ID, m.IID, n.Discussion, n.ID, &gitlab.UpdateMergeRequestDiscussionNoteOptions{Body: &body}))
	}
	equal(t, "edits", []int{edit(s.dev, "Theirs"), edit(s.reporter, " "), edit(s.reporter, strings.Repeat("x", 1_000_001)), edit(s.reporter, "Second")}, []int{403, 400, 400, 200})
	equal(t, "body", m.View().Notes[0].Body, "Second")
}
