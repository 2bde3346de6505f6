package reminders

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/reminders/rules"
)

const (
	// Within settleTime of a change, GitLab does not move updated_at for a comment or a vote.
	settleTime = time.Minute
	// A new merge request's diff is waited for this long.
	preparationTime = 5 * time.Minute
)

// A reading is a snapshot, with what tells later on whether it is still current.
type reading struct {
	rules.Snapshot
	at, endedAt time.Time
	listing     string
	thumbs      int64
	target      string
}

// read takes four requests, one more after a push, and one for thumbs.
func (r *Reminders) read(ctx context.Context, p *project, request *gitlab.MergeRequest, was record, now time.Time) (reading, error) {
	if request.DetailedMergeStatus == "preparing" && now.Sub(*request.CreatedAt) < preparationTime {
		return reading{}, queue.Snooze(time.Second)
	}
	read := reading{at: now, thumbs: -1, target: request.TargetBranch, Snapshot: rules.Snapshot{
		Settings: p.settings, CreatedAt: *request.CreatedAt,
		Facts: rules.Facts{
			ProjectID: p.ID, IID: request.IID, Project: p.PathWithNamespace, Title: r.Redact(request.Title), URL: request.WebURL,
			State: request.State, Draft: request.Draft, Files: request.ChangesCount, SHA: request.SHA, PushedAt: was.PushedAt,
			Conflicts: request.HasConflicts, AutoMerge: request.MergeWhenPipelineSucceeds, ChangedAt: *request.UpdatedAt,
		},
	}}
	switch request.State {
	case gitlab.Merged, gitlab.Closed:
		read.endedAt = *cmp.Or(request.MergedAt, request.ClosedAt, request.UpdatedAt)
	case "locked": // while it is being merged
		read.State, read.AutoMerge = gitlab.Opened, true
	}
	if gitlab.Unchecked(request) {
		read.Conflicts = was.Conflicts && request.SHA == was.SHA
	}
	if request.SHA != was.SHA {
		pushed, err := r.GitLab.PushedAt(ctx, p.ID, request.IID, request.SHA)
		if err != nil {
			return read, err
		}
		read.PushedAt = cmp.Or(pushed, *request.UpdatedAt)
	}
	pipeline := request.HeadPipeline
	if pipeline != nil && isOfHead(pipeline, read.Facts) {
		read.Pipeline = rules.Pipeline{ID: pipeline.ID, Status: pipeline.Status, URL: pipeline.WebURL}
		read.changed(pipeline.UpdatedAt)
	}
	// A fork's pipelines are not in the project's list.
	inFork := request.SourceProjectID != p.ID && read.Pipeline.Status != gitlab.Success
	if now.Sub(*request.UpdatedAt) > settleTime && !inFork && !gitlab.Unchecked(request) {
		read.listing = p.listing(&request.BasicMergeRequest)
	}
	if p.settings.CountThumbs {
		read.thumbs = request.Upvotes
	}
	return read, r.readPeople(ctx, request, &read)
}

// listing stands for all that a list shows of changes, and for the settings.
func (p *project) listing(request *gitlab.ListedMergeRequest) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil,
		request.UpdatedAt.UnixMilli(), request.SHA, request.HasConflicts, request.Upvotes, request.WebURL, p.settings)))
}

// isOfHead is false for the pipeline that GitLab keeps showing until a push has its own.
func isOfHead(pipeline *gitlab.Pipeline, facts rules.Facts) bool {
	_, ofRequest := gitlab.MergeRequestOfRef(pipeline.Ref)
	onTrialMerge := ofRequest && !strings.HasSuffix(pipeline.Ref, "/head")
	return pipeline.SHA == facts.SHA || onTrialMerge && !pipeline.CreatedAt.Before(facts.PushedAt)
}

func (read *reading) changed(at *time.Time) {
	if at != nil && at.After(read.ChangedAt) {
		read.ChangedAt = *at
	}
}

// readPeople adds who takes part, and what they have done.
func (r *Reminders) readPeople(ctx context.Context, request *gitlab.MergeRequest, read *reading) error {
	people := roll{known: map[int64]rules.Person{}, lookUp: func(id int64) (rules.Person, error) { return r.person(ctx, id) }}
	if request.Author != nil {
		read.Opener, read.OwnFix = people.of(request.Author.ID), request.Author.ID == r.Me
	}
	for _, assignee := range request.Assignees {
		read.Assignees = append(read.Assignees, people.of(assignee.ID))
	}
	reviewers, err := r.GitLab.Reviewers(ctx, read.ProjectID, read.IID)
	if err != nil {
		return err
	}
	for _, reviewer := range reviewers {
		read.Reviewers = append(read.Reviewers, rules.Seat{Person: people.of(reviewer.User.ID), State: reviewer.State})
	}
	approvals, err := r.GitLab.Approvals(ctx, read.ProjectID, read.IID)
	if err != nil {
		return err
	}
	for _, approval := range approvals {
		read.Approvals = append(read.Approvals, rules.Vote{Person: people.of(approval.User.ID), At: *cmp.Or(approval.ApprovedAt, &time.Time{})})
	}
	if read.thumbs >= 0 {
		awards, err := r.GitLab.ThumbsUp(ctx, read.ProjectID, read.IID)
		if err != nil {
			return err
		}
		for _, award := range awards {
			read.Thumbs = append(read.Thumbs, rules.Vote{Person: people.of(award.User.ID), At: *award.CreatedAt})
			read.changed(award.CreatedAt)
		}
	}
	notes, err := r.GitLab.LatestNotes(ctx, read.ProjectID, read.IID)
	if err != nil {
		return err
	}
	for _, note := range notes {
		n := rules.Note{Person: people.of(note.Author.ID), At: *note.CreatedAt}
		if note.System {
			n.Record = note.Body
		}
		read.Notes = append(read.Notes, n)
		read.changed(note.CreatedAt)
	}
	return people.err
}

// person says whether an account is a bot's, which a merge request does not.
func (r *Reminders) person(ctx context.Context, id int64) (rules.Person, error) {
	if id == r.Me {
		return rules.Person{ID: id, Username: r.Chat.Me.Username, Bot: true}, nil
	}
	account, err := r.People.Account(ctx, id)
	declared := slices.Contains(r.Settings.Bots, config.Username(strings.ToLower(account.Username)))
	return rules.Person{ID: id, Username: account.Username, Bot: account.Bot || declared}, err
}

// A roll looks each person up once, and keeps the first error.
type roll struct {
	known  map[int64]rules.Person
	lookUp func(int64) (rules.Person, error)
	err    error
}

func (l *roll) of(id int64) rules.Person {
	if _, known := l.known[id]; !known && l.err == nil {
		l.known[id], l.err = l.lookUp(id)
	}
	return l.known[id]
}
