package gitlabsim

import (
	"cmp"
	"slices"
)

// draft is a note of a review that is not yet submitted. Only its author sees it.
type draft struct {
	id       int64
	author   *User
	body     string
	position *position
	replyTo  *discussion
	resolves bool
}

func (m *MergeRequest) draftsOf(u *User) []*draft {
	return filter(m.drafts, func(d *draft) bool { return d.author == u })
}

// publish loses a draft whose position is wrong, without a word, as GitLab does.
func (m *MergeRequest) publish(d *draft) {
	if !slices.Contains(m.drafts, d) { // a /submit_review in an earlier draft has published it
		return
	}
	m.drafts = without(m.drafts, []*draft{d})
	if m.noteProblem(d.body) != "" || d.position != nil && m.checkPosition(d.position) != nil {
		return
	}
	thread := cmp.Or(d.replyTo, &discussion{resolvable: true, position: d.position})
	m.post(d.author, d.body, thread)
	if d.resolves && m.mayResolve(d.author) {
		thread.resolve(d.author)
	}
}

func (m *MergeRequest) publishDrafts(author *User) {
	for _, d := range m.draftsOf(author) {
		m.publish(d)
	}
}

func (r *request) draftJSON(d *draft) object {
	return object{
		"id": d.id, "author_id": d.author.ID, "merge_request_id": r.mr.ID, "note": d.body, "position": d.position.json(),
		"discussion_id": orNull(cmp.Or(d.replyTo, &discussion{}).id), "resolve_discussion": d.resolves, "commit_id": nil,
	}
}

func listDrafts(r *request) *reply { return ok(each(r.mr.draftsOf(r.user), r.draftJSON)) }

func createDraft(r *request) *reply {
	at, refusal := r.position()
	if refusal != nil {
		return refusal
	}
	m, d := r.mr, &draft{author: r.user, body: r.text("note"), position: at, resolves: r.flag("resolve_discussion")}
	if problem := bodyProblem(d.body); problem != "" {
		return invalid("note", problem)
	}
	if id := r.text("in_reply_to_discussion_id"); id != "" {
		opening := m.opening(id)
		if opening == nil || opening.system {
			return invalid("base", "Thread to reply to cannot be found")
		}
		d.replyTo, d.position = opening.thread, nil
		if slices.ContainsFunc(m.draftsOf(r.user), func(other *draft) bool { return other.replyTo == d.replyTo }) {
			return invalid("author_id", "has already been taken")
		}
	}
	d.id, m.drafts = next(&r.s.lastID.other), append(m.drafts, d)
	if own := m.reviews[r.user]; own != nil && own.state == Unreviewed {
		own.state = ReviewStarted
	}
	return created(r.draftJSON(d))
}

func onDraft(handle func(*MergeRequest, *draft)) func(*request) *reply {
	return func(r *request) *reply {
		d := first(r.mr.draftsOf(r.user), func(d *draft) bool { return d.id == r.id("id") })
		if d == nil {
			return notFound("")
		}
		handle(r.mr, d)
		return noContent()
	}
}

func deleteDraft(m *MergeRequest, d *draft) { m.drafts = without(m.drafts, []*draft{d}) }

// publishAllDrafts answers 204 whether or not the reviewer's state could be set.
func publishAllDrafts(r *request) *reply {
	m := r.mr
	m.publishDrafts(r.user)
	if !r.s.since(19, 2) {
		return noContent()
	}
	if m.noteProblem(r.text("note")) == "" {
		m.post(r.user, r.text("note"), &discussion{})
	}
	if state := r.text("reviewer_state"); state != "" && m.editableBy(r.user) {
		m.review(r.user, state)
	}
	return noContent()
}
