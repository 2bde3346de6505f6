package gitlabsim

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

// The states of a reviewer.
const (
	Unreviewed       = "unreviewed"
	ReviewStarted    = "review_started"
	Reviewed         = "reviewed"
	RequestedChanges = "requested_changes"
	Approved         = "approved"
	Unapproved       = "unapproved"
)

type review struct {
	state   string
	created time.Time
}

type approval struct {
	user    *User
	created time.Time
}

// reassignReviews follows a change of reviewers.
func (m *MergeRequest) reassignReviews(by *User, before []*User) {
	added, removed := without(m.reviewers, before), without(before, m.reviewers)
	if m.reviews == nil {
		m.reviews = map[*User]*review{}
	}
	for _, u := range added {
		m.reviews[u] = &review{Unreviewed, m.Project.s.Now()}
	}
	for _, u := range removed {
		delete(m.reviews, u)
	}
	var parts []string
	if len(added) > 0 {
		parts = append(parts, "requested review from "+handles(added))
	}
	if len(removed) > 0 {
		parts = append(parts, "removed review request for "+handles(removed))
	}
	if len(parts) > 0 {
		m.systemNote(by, strings.Join(parts, " and "))
	}
}

func handles(users []*User) string {
	return strings.Join(each(users, func(u *User) string { return "@" + u.Username }), " and ")
}

// Approve approves the merge request. Its author may, as in the Community Edition.
func (m *MergeRequest) Approve(by *User) {
	defer m.Project.s.lock()()
	require(m.approve(by), "%s cannot approve !%d: it has their approval, or is merged", by.Username, m.IID)
}

// Unapprove takes an approval back.
func (m *MergeRequest) Unapprove(by *User) {
	defer m.Project.s.lock()()
	require(m.unapprove(by), "%s cannot unapprove !%d: it lacks their approval, or is merged", by.Username, m.IID)
}

// Review sets a reviewer's state to ReviewStarted, Reviewed or RequestedChanges.
// The last also removes their approval.
func (m *MergeRequest) Review(reviewer *User, state string) {
	defer m.Project.s.lock()()
	require(state == ReviewStarted || state == Reviewed || state == RequestedChanges, "a review cannot end as %q", state)
	require(m.review(reviewer, state), "%s is no reviewer of !%d, or has approved it", reviewer.Username, m.IID)
}

func (m *MergeRequest) requestAgain(by, reviewer *User) {
	before := m.reviewersEvent()
	m.removeApproval(reviewer)
	m.reviews[reviewer].state = Unreviewed
	m.systemNote(by, "requested review from @"+reviewer.Username)
	m.announce(by, "update", object{"reviewers": [][]object{before, m.reviewersEvent()}}, nil)
}

func (m *MergeRequest) approvedBy(u *User) bool {
	return slices.ContainsFunc(m.approvals, func(a approval) bool { return a.user == u })
}

func (m *MergeRequest) removeApproval(u *User) {
	m.approvals = slices.DeleteFunc(m.approvals, func(a approval) bool { return a.user == u })
}

func (m *MergeRequest) setReviewState(u *User, state string) {
	if r := m.reviews[u]; r != nil {
		r.state = state
	}
}

func (m *MergeRequest) approve(by *User) bool {
	if m.approvedBy(by) || m.state == Merged {
		return false
	}
	m.approvals = append(m.approvals, approval{by, m.Project.s.Now()})
	m.setReviewState(by, Approved)
	m.systemNote(by, "approved this merge request")
	m.announce(by, "approved", nil, nil) // with no approval rules, any approval meets them
	return true
}

func (m *MergeRequest) unapprove(by *User) bool {
	if !m.approvedBy(by) || m.state == Merged {
		return false
	}
	m.removeApproval(by)
	m.setReviewState(by, Unapproved)
	m.systemNote(by, "unapproved this merge request")
	m.announce(by, "unapproved", nil, nil)
	return true
}

func (m *MergeRequest) review(by *User, state string) bool {
	r := m.reviews[by]
	if r == nil || r.state == Approved && state != RequestedChanges {
		return false
	}
	before := m.reviewersEvent()
	r.state = state
	switch state {
	case ReviewStarted:
		return true
	case RequestedChanges:
		m.removeApproval(by)
		m.systemNote(by, "requested changes")
	default:
		m.systemNote(by, "left review comments")
	}
	if m.Project.s.since(19, 3) {
		m.announce(by, "update", object{"reviewers": [][]object{before, m.reviewersEvent()}}, nil)
	}
	return true
}

func (m *MergeRequest) approvalsJSON(viewer *User) object {
	return object{
		"user_has_approved": m.approvedBy(viewer), "user_can_approve": develop(m.Project, viewer) && !m.approvedBy(viewer),
		"approved": len(m.approvals) > 0,
		"approved_by": each(m.approvals, func(a approval) object {
			return object{"user": a.user.basic(), "approved_at": stamp(a.created)}
		}),
	}
}

func getApprovals(r *request) *reply { return ok(r.mr.approvalsJSON(r.user)) }

func approveMergeRequest(r *request) *reply {
	if head := r.mr.head().sha; !r.admits("sha", head) {
		return refuse(http.StatusConflict, "SHA does not match HEAD of source branch: "+head)
	}
	if !develop(r.project, r.user) || !r.mr.approve(r.user) {
		return unauthorized()
	}
	return created(r.mr.approvalsJSON(r.user))
}

func unapproveMergeRequest(r *request) *reply {
	if !develop(r.project, r.user) || !r.mr.unapprove(r.user) {
		return notFound("")
	}
	return created(r.mr.approvalsJSON(r.user))
}

func listReviewers(r *request) *reply {
	return paginate(r, r.mr.reviewers, func(u *User) object {
		return object{"user": u.basic(), "state": r.mr.reviews[u].state, "created_at": stamp(r.mr.reviews[u].created)}
	})
}
