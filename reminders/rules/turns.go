package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/gitlab"
)

// How GitLab's records begin. They are stored in English, whatever the reader's language.
const (
	recordApproved  = "approved this merge request"
	recordChanges   = "requested changes"
	recordReviewed  = "left review comments"
	recordRequested = "requested review from"
	recordReady     = "marked this merge request as **ready**"
)

// Advance returns the review that follows was, given what GitLab shows now. Votes and
// turns depend on the snapshot alone, so it does not matter which earlier ones were seen.
func Advance(was Review, s Snapshot, now time.Time) Review {
	r := Review{Facts: s.Facts, Author: s.author(), Quorum: s.Settings.Quorum}
	r.Votes, r.Voided = s.count(was, now)
	for _, seat := range s.Reviewers {
		if s.independent(seat.Person) {
			r.Reviewers = append(r.Reviewers, Reviewer{Person: seat.Person, Answer: s.answer(seat, r)})
		}
	}
	r.ReadyAt = s.readyAt(was)
	r.FirstReviewAt = cmp.Or(was.FirstReviewAt, s.firstReview(r))
	r.CommentedAt = s.last(func(n Note) bool { return n.Record == "" && !n.Bot })

	// What has no date of its own, such as a conflict, began when it was noticed.
	began := now
	if s.ChangedAt.After(was.ChangedAt) && s.ChangedAt.Before(now) {
		began = s.ChangedAt
	}
	r.Turns = s.turns(r)
	if r.RaisedAt = was.RaisedAt; !r.RaisedAt.IsZero() && r.differs(was) {
		r.RaisedAt, was.Turns = time.Time{}, nil
	}
	for i, turn := range r.Turns {
		r.Turns[i].Since = began
		if old := was.TurnOf(turn.ID); old != nil && old.Task == turn.Task {
			r.Turns[i].Since, r.Turns[i].Pings, r.Turns[i].LastPing = old.Since, old.Pings, old.LastPing
		}
	}
	return r
}

// differs reports whether anything has moved. A label or a bot's comment is no movement.
func (r Review) differs(was Review) bool {
	return r.SHA != was.SHA || len(r.Votes) != len(was.Votes) || r.CommentedAt.After(was.CommentedAt) ||
		!slices.EqualFunc(r.Turns, was.Turns, func(a, b Turn) bool { return a.ID == b.ID && a.Task == b.Task })
}

func (s Snapshot) author() Person {
	for _, person := range append([]Person{s.Opener}, s.Assignees...) {
		if !person.Bot {
			return person
		}
	}
	return Person{}
}

// independent reports whether someone's word counts. The assignee of another bot's
// merge request has not asked for it, and so may vote.
func (s Snapshot) independent(person Person) bool {
	return !person.Bot && person.ID != s.Opener.ID && (!s.OwnFix || person.ID != s.author().ID)
}

// count returns each person's latest vote, sorted by person.
func (s Snapshot) count(was Review, now time.Time) (votes, voided []Vote) {
	cast := slices.Clone(s.Approvals)
	for i, vote := range cast {
		known := slices.Concat(was.Votes, was.Voided)
		noticed := now
		if at := voteOf(known, vote.ID); at >= 0 {
			noticed = known[at].At
		}
		cast[i].At = cmp.Or(vote.At, s.last(func(n Note) bool { return n.ID == vote.ID && n.is(recordApproved) }), noticed)
	}
	if s.Settings.CountThumbs {
		cast = append(cast, s.Thumbs...)
	}
	slices.SortFunc(cast, func(a, b Vote) int { return cmp.Or(cmp.Compare(a.ID, b.ID), b.At.Compare(a.At)) })
	for _, vote := range slices.CompactFunc(cast, func(a, b Vote) bool { return a.ID == b.ID }) {
		switch {
		case !s.independent(vote.Person):
		case s.objects(vote.ID) && s.last(func(n Note) bool { return n.ID == vote.ID && n.is(recordChanges) }).After(vote.At):
			// Requesting changes takes an approval back, but leaves a thumb.
		case s.Settings.PushVoidsVotes && vote.At.Before(s.PushedAt):
			voided = append(voided, vote)
		default:
			votes = append(votes, vote)
		}
	}
	return votes, voided
}

func (s Snapshot) objects(person int64) bool {
	return slices.ContainsFunc(s.Reviewers, func(seat Seat) bool { return seat.ID == person && seat.State == "requested_changes" })
}

// answer returns what stands of a reviewer's word. A push ends a request for changes;
// comments are also ended by the author's reply, or by a new request for review.
func (s Snapshot) answer(seat Seat, r Review) Answer {
	spoke := s.spoke(seat.ID)
	replied := s.last(func(n Note) bool {
		return n.Record == "" && n.ID == r.Author.ID && n.ID != seat.ID || n.requests(seat.Username)
	})
	switch {
	case r.Voted(seat.ID):
		return Approved
	case s.objects(seat.ID) && (spoke.IsZero() || !spoke.Before(s.PushedAt)):
		return RequestedChanges
	case spoke.IsZero() && seat.State == "reviewed", !spoke.IsZero() && !spoke.Before(s.PushedAt) && !spoke.Before(replied):
		return Commented
	}
	return NoAnswer
}

// turns never has a reviewer look at what the author has yet to change.
func (s Snapshot) turns(r Review) (turns []Turn) {
	if !r.Ready() {
		return nil
	}
	var task Task
	switch {
	case r.Conflicts:
		task = ResolveConflicts
	case r.Pipeline.Status == gitlab.Failed:
		task = FixPipeline
	case r.Answered(RequestedChanges):
		task = MakeChanges
	default:
		if turns = s.reviewersTurns(r); len(turns) > 0 {
			return turns
		}
		task = r.lastResort()
	}
	if r.Author.ID == 0 || task == Merge && r.AutoMerge {
		return nil
	}
	return []Turn{{Person: r.Author, Task: task}}
}

func (s Snapshot) reviewersTurns(r Review) (turns []Turn) {
	for _, reviewer := range r.Reviewers {
		switch {
		case reviewer.Answer != NoAnswer || voteOf(r.Voided, reviewer.ID) >= 0:
		case r.Approved() && !s.objects(reviewer.ID): // others' votes do not overrule an objection
		case s.spoke(reviewer.ID).IsZero():
			turns = append(turns, Turn{Person: reviewer.Person, Task: DoReview})
		default:
			turns = append(turns, Turn{Person: reviewer.Person, Task: ReviewAgain})
		}
	}
	for _, vote := range r.Voided {
		if !r.Approved() && !slices.Contains(r.Reviewers, Reviewer{Person: vote.Person, Answer: Commented}) {
			turns = append(turns, Turn{Person: vote.Person, Task: ApproveAgain})
		}
	}
	slices.SortFunc(turns, func(a, b Turn) int { return cmp.Compare(a.ID, b.ID) })
	return turns
}

// lastResort is the author's task when no reviewer owes an answer.
func (r Review) lastResort() Task {
	switch {
	case r.Approved():
		return Merge
	case r.Answered(Commented):
		return AnswerComments
	}
	return FindReviewer
}

func (s Snapshot) readyAt(was Review) time.Time {
	marked := s.last(func(n Note) bool { return n.is(recordReady) })
	switch {
	case !was.ReadyAt.IsZero() || s.Draft:
		return was.ReadyAt
	case was.Draft:
		return cmp.Or(marked, s.ChangedAt)
	}
	return cmp.Or(marked, s.CreatedAt)
}

// firstReview returns when a person other than the author first voted or spoke on
// what was ready.
func (s Snapshot) firstReview(r Review) (first time.Time) {
	consider := func(at time.Time) {
		if !r.ReadyAt.IsZero() && !at.Before(r.ReadyAt) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	for _, vote := range slices.Concat(r.Votes, r.Voided) {
		consider(vote.At)
	}
	for _, n := range s.Notes {
		if s.independent(n.Person) && (n.speaks() || n.is(recordApproved)) {
			consider(n.At)
		}
	}
	return first
}

func (s Snapshot) spoke(person int64) time.Time {
	return s.last(func(n Note) bool { return n.ID == person && n.speaks() })
}

func (s Snapshot) last(fits func(Note) bool) (last time.Time) {
	for _, n := range s.Notes {
		if n.At.After(last) && fits(n) {
			last = n.At
		}
	}
	return last
}

func (n Note) is(record string) bool { return strings.HasPrefix(n.Record, record) }

func (n Note) speaks() bool { return n.Record == "" || n.is(recordChanges) || n.is(recordReviewed) }

func (n Note) requests(username string) bool {
	requested, _, _ := strings.Cut(n.Record, "removed review request")
	return n.is(recordRequested) && slices.Contains(strings.Fields(strings.ReplaceAll(requested, ",", " ")), "@"+username)
}
