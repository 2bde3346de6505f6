package gitlabsim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// touch moves updated_at, unless it moved within the last minute.
//
// A poller cannot see everything through updated_at. In GitLab's source:
//   - Saving a note touches its merge request (in the model Note), and that
//     touch is throttled to one a minute (ThrottledTouch). So a change within a
//     minute of the last one leaves no trace, not even a late one.
//   - An approval (ApprovalService) and a reviewer's state (UpdateReviewerStateService)
//     are rows of their own. They show only through their system notes.
//   - An award calls bump_updated_at where the target has it (AwardEmoji#expire_cache).
//     A note has; no such method was found on a merge request, so a thumbs-up does not show.
//   - The head pipeline is set by update_columns (MergeRequest#update_head_pipeline),
//     which leaves updated_at alone. Its result is not stored in the merge request at all.
//
// Not traced in the source, and taken the way that is harder on a poller: pushes,
// reviewers, assignees and labels only touch, and a new conflict does nothing.
func (m *MergeRequest) touch() {
	if now := m.Project.s.Now(); now.Sub(m.updated) > time.Minute {
		m.updated = now
	}
}

// edit changes attributes, with the system notes and the event that GitLab adds.
func (m *MergeRequest) edit(by *User, change func(*attributes)) {
	was := m.attributes
	change(&m.attributes)
	m.labels, m.reviewers, m.assignees = labelSet(m.labels), m.Project.s.seated(m.reviewers), m.Project.s.seated(m.assignees)
	changes := m.changesSince(was)
	if len(changes) == 0 {
		return
	}
	m.touch()
	if m.title != was.title || m.description != was.description || m.target != was.target || m.state != was.state {
		m.updated = m.Project.s.Now()
	}
	if m.draft() != was.draft() {
		m.systemNote(by, "marked this merge request as **"+map[bool]string{true: "draft", false: "ready"}[m.draft()]+"**")
	}
	if m.target != was.target {
		m.addVersion(m.head())
		m.systemNote(by, fmt.Sprintf("changed target branch from `%s` to `%s`", was.target, m.target))
	}
	m.reassignReviews(by, was.reviewers)

	action := "update"
	if m.state != was.state {
		action = map[string]string{Opened: "reopen", Closed: "close", Merged: "merge"}[m.state]
		m.ended, m.endedBy = m.updated, by
	}
	if tip := m.Source.repo.branches[m.SourceBranch]; action == "reopen" && tip != nil && tip != m.head() {
		m.addVersion(tip)
	}
	m.announce(by, action, changes, nil)
}

// seated drops repeats and, as the free tier does, everyone but the first.
func (s *Server) seated(users []*User) []*User {
	var kept []*User
	for _, u := range users {
		if !slices.Contains(kept, u) && (s.options.ManyReviewers || len(kept) == 0) {
			kept = append(kept, u)
		}
	}
	return kept
}

func (s *Server) requireSeats(users []*User) {
	require(len(users) < 2 || s.options.ManyReviewers, "several reviewers or assignees take Options.ManyReviewers")
}

func (m *MergeRequest) lockAndEdit(by *User, change func(*attributes)) {
	defer m.Project.s.lock()()
	m.edit(by, change)
}

// SetTitle renames the merge request.
func (m *MergeRequest) SetTitle(by *User, title string) {
	m.lockAndEdit(by, func(a *attributes) { a.title = title })
}

// SetDraft marks the merge request as a draft, or as ready.
func (m *MergeRequest) SetDraft(by *User, draft bool) {
	m.lockAndEdit(by, func(a *attributes) { a.setDraft(draft) })
}

// SetLabels replaces the labels.
func (m *MergeRequest) SetLabels(by *User, labels ...string) {
	m.lockAndEdit(by, func(a *attributes) { a.labels = labels })
}

// SetReviewers replaces the reviewers. Those who stay keep their state.
func (m *MergeRequest) SetReviewers(by *User, reviewers ...*User) {
	m.Project.s.requireSeats(reviewers)
	m.lockAndEdit(by, func(a *attributes) { a.reviewers = reviewers })
}

// Close closes the merge request.
func (m *MergeRequest) Close(by *User) {
	m.lockAndEdit(by, func(a *attributes) { a.transition(Opened, Closed) })
}

func (a *attributes) transition(from, to string) {
	if a.state == from {
		a.state = to
	}
}

// Prepare ends the state that [Proposal.Preparing] asked for.
func (m *MergeRequest) Prepare() {
	defer m.Project.s.lock()()
	m.prepared = m.Project.s.Now()
}

// SetConflicts gives a merge request without git content conflicts, or ends
// them. With git content they follow from the branches.
func (m *MergeRequest) SetConflicts(conflicts bool) {
	defer m.Project.s.lock()()
	require(!m.head().inGit(), "!%d has git content: commit the conflict", m.IID)
	m.forceClash = conflicts
}

// Push adds a commit to the source branch and returns its SHA. Approvals stay,
// as in the Community Edition. Without git content, pass no files.
func (m *MergeRequest) Push(by *User, message string, files Files) string {
	p := m.Source
	defer p.s.lock()()
	if m.head().inGit() {
		return p.commit(m.SourceBranch, by, message, files).sha
	}
	require(len(files) == 0, "!%d has no git content: commit to its branch before opening it", m.IID)
	c := &commit{sha: madeUpSHA(m.head().sha), message: message, parents: []string{m.head().sha}, time: p.s.Now()}
	p.pushed(m.SourceBranch, by, m.head(), c)
	return c.sha
}

func (m *MergeRequest) push(by *User, tip *commit) {
	old := m.current()
	m.addVersion(tip)
	m.carryThreads(by, old)
	added := filter(reversed(m.current().commits), func(c *commit) bool { return !slices.Contains(old.commits, c) })
	count := fmt.Sprint(len(added), " commits")
	if len(added) == 1 {
		count = "1 commit"
	}
	items := each(added, func(c *commit) string { return "<li>" + c.sha[:8] + " - " + c.title() + "</li>" })
	m.systemNote(by, fmt.Sprintf("added %s\n\n<ul>%s</ul>\n\n[Compare with previous version](%s/diffs?diff_id=%d&start_sha=%s)",
		count, strings.Join(items, ""), m.URL(), m.current().id, old.head.sha))
	m.announce(by, "update", nil, object{"oldrev": old.head.sha})
	m.Project.triggered(m.Ref(), by, nil)
}

// editableBy says whether a user may change the merge request.
func (m *MergeRequest) editableBy(u *User) bool {
	return develop(m.Project, u) || comment(m.Project, u) && (u == m.Author || slices.Contains(m.assignees, u))
}
