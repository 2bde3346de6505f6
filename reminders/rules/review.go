// Package rules decides all that reminders do: which votes count, whose turn it is,
// how often they hear of it, and when. Each rule is a pure function of what is known
// and one reading of the clock.
package rules

import (
	"slices"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

// A Person is a GitLab account. The zero value is nobody.
type Person struct {
	ID       int64  `json:"id"`
	Username string `json:"username"`
	Bot      bool   `json:"bot,omitempty"`
}

// Facts are what a Review takes from GitLab as it is.
type Facts struct {
	ProjectID int64  `json:"project_id"`
	IID       int64  `json:"iid"`
	Project   string `json:"project"`
	Title     string `json:"title"`
	URL       string `json:"url"`
	State     string `json:"state"`
	Draft     bool   `json:"draft,omitempty"`
	// Files is how many have changed, such as "3" or "1000+", or empty if that is not known.
	Files     string    `json:"files"`
	SHA       string    `json:"sha"`
	PushedAt  time.Time `json:"pushed_at"`
	Conflicts bool      `json:"conflicts,omitempty"`
	AutoMerge bool      `json:"auto_merge,omitempty"`
	// Pipeline is zero until the head commit has one.
	Pipeline Pipeline `json:"pipeline,omitzero"`
	// ChangedAt is the time of the last thing that GitLab has dated.
	ChangedAt time.Time `json:"changed_at"`
}

// A Pipeline is one run of a merge request's jobs.
type Pipeline struct {
	ID     int64  `json:"id"`
	Status string `json:"status"`
	URL    string `json:"url"`
}

// Ready reports whether the merge request is open and no draft.
func (f Facts) Ready() bool { return f.State == gitlab.Opened && !f.Draft }

// A Review is the state of a merge request's review.
type Review struct {
	Facts
	// Author is who answers for it: for a bot's merge request its assignee, or nobody.
	Author    Person     `json:"author"`
	Reviewers []Reviewer `json:"reviewers"`
	// Votes count towards Quorum. Voided ones did until a push.
	Votes  []Vote `json:"votes"`
	Voided []Vote `json:"voided,omitempty"`
	Quorum int    `json:"quorum"`
	Turns  []Turn `json:"turns"`

	ReadyAt       time.Time `json:"ready_at,omitzero"`
	FirstReviewAt time.Time `json:"first_review_at,omitzero"`
	CommentedAt   time.Time `json:"commented_at,omitzero"`
	// RaisedAt is when reminding was given up, until something changes.
	RaisedAt time.Time `json:"raised_at,omitzero"`
}

// A Reviewer is someone who is asked for a review.
type Reviewer struct {
	Person
	Answer Answer `json:"answer,omitempty"`
}

// An Answer is what a reviewer has last said, as far as it still stands.
type Answer string

// The answers.
const (
	NoAnswer         Answer = ""
	Approved         Answer = "approved"
	RequestedChanges Answer = "requested changes"
	Commented        Answer = "commented"
)

// A Vote is an approval, or a thumbs-up where that counts.
type Vote struct {
	Person
	At time.Time `json:"at"`
}

// A Turn says that a merge request waits for someone.
type Turn struct {
	Person
	Task  Task      `json:"task"`
	Since time.Time `json:"since"`
	// Pings counts the digests that have named it, and LastPing is the date of the
	// last in that person's time zone.
	Pings    int    `json:"pings,omitempty"`
	LastPing string `json:"last_ping,omitempty"`
}

// A Task is what someone is to do.
type Task string

// The reviewers' tasks, then the author's.
const (
	DoReview     Task = "review"
	ReviewAgain  Task = "review again"
	ApproveAgain Task = "approve again"

	ResolveConflicts Task = "resolve the conflicts"
	FixPipeline      Task = "fix the pipeline"
	MakeChanges      Task = "make the requested changes"
	Merge            Task = "merge"
	AnswerComments   Task = "answer the comments"
	FindReviewer     Task = "find a reviewer"
)

// Reviewing reports whether the task is a reviewer's.
func (t Task) Reviewing() bool { return t == DoReview || t == ReviewAgain || t == ApproveAgain }

// Approved reports whether the votes reach the quorum.
func (r Review) Approved() bool { return len(r.Votes) >= r.Quorum }

// Answered reports whether that answer of any reviewer stands.
func (r Review) Answered(answer Answer) bool {
	return slices.ContainsFunc(r.Reviewers, func(reviewer Reviewer) bool { return reviewer.Answer == answer })
}

// Voted reports whether a person's vote counts.
func (r Review) Voted(person int64) bool { return voteOf(r.Votes, person) >= 0 }

// TurnOf returns a person's turn, or nil.
func (r Review) TurnOf(person int64) *Turn {
	if at := slices.IndexFunc(r.Turns, func(turn Turn) bool { return turn.ID == person }); at >= 0 {
		return &r.Turns[at]
	}
	return nil
}

func voteOf(votes []Vote, person int64) int {
	return slices.IndexFunc(votes, func(vote Vote) bool { return vote.ID == person })
}

// A Snapshot is a merge request as GitLab shows it, with its project's settings.
type Snapshot struct {
	Facts
	Settings  config.ProjectReminders
	CreatedAt time.Time
	Opener    Person
	Assignees []Person
	// OwnFix is set where Pitcrew is the opener, on the assignee's behalf.
	OwnFix    bool
	Reviewers []Seat
	// An approval may lack its time.
	Approvals, Thumbs []Vote
	Notes             []Note
}

// A Seat is a reviewer with GitLab's word for the state of their review.
type Seat struct {
	Person
	State string
}

// A Note is a comment, or GitLab's record of what someone did.
type Note struct {
	Person
	At time.Time
	// Record is the text of a record, and empty for a comment.
	Record string
}
