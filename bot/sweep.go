package bot

import (
	"context"
	"fmt"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
)

const (
	// GitLab moves a merge request's updated_at at most once in settleTime for
	// comments, so each change is reported again when that has passed.
	settleTime = time.Minute
	// sweepOverlap covers that, and a minute between the two clocks.
	sweepOverlap = settleTime + time.Minute
	// fullSweepEvery is how often all open merge requests are listed, for what
	// changes without an update, such as conflicts.
	fullSweepEvery = 24 * time.Hour
)

// sweepJob asks for the events of one enrolled group or project that no webhook has brought.
type sweepJob struct {
	Path config.Path `json:"path"`
}

func (sweepJob) Kind() string { return "sweep" }

func (b *bot) addSweeps(ctx context.Context) error {
	queue.Handle(b.queue, queue.Sweep, b.sweep)
	for _, path := range b.config.Enrolled {
		if _, err := b.db.ExecContext(ctx, `INSERT INTO sweeps (path, enrolled_at, swept_at, listed_at) VALUES ($1, $2, 0, 0) ON CONFLICT DO NOTHING`,
			string(path), b.now().UnixMilli()); err != nil {
			return err
		}
		b.queue.Every(b.config.PollInterval, sweepJob{Path: path})
	}
	return nil
}

// sweep turns the merge requests that have changed into events. When none has, that
// takes one request, however many projects and open merge requests a group has.
func (b *bot) sweep(ctx context.Context, job sweepJob) error {
	now := b.now()
	var last struct {
		EnrolledAt int64 `db:"enrolled_at"`
		SweptAt    int64 `db:"swept_at"`
		ListedAt   int64 `db:"listed_at"`
	}
	err := b.db.GetContext(ctx, &last, `SELECT enrolled_at, swept_at, listed_at FROM sweeps WHERE path = $1`, string(job.Path))
	if err != nil {
		return err
	}
	var filters []gitlab.MergeRequestFilter
	if last.SweptAt != 0 {
		filters = append(filters, gitlab.MergeRequestFilter{UpdatedAfter: time.UnixMilli(last.SweptAt).Add(-sweepOverlap)})
	}
	if now.Sub(time.UnixMilli(last.ListedAt)) >= fullSweepEvery {
		filters, last.ListedAt = append(filters, gitlab.MergeRequestFilter{State: gitlab.Opened}), now.UnixMilli()
	}
	for _, filter := range filters {
		for request, err := range b.services.GitLab.MergeRequestsIn(ctx, string(job.Path), filter) {
			if err == nil {
				err = b.onEvent(ctx, b.eventOf(request, now, time.UnixMilli(last.EnrolledAt)))
			}
			if err != nil {
				return fmt.Errorf("sweep %s (enrolled): %w", job.Path, err)
			}
		}
	}
	_, err = b.db.ExecContext(ctx, `UPDATE sweeps SET swept_at = $1, listed_at = $2 WHERE path = $3`, now.UnixMilli(), last.ListedAt, string(job.Path))
	return err
}

func (b *bot) eventOf(request *gitlab.ListedMergeRequest, now, enrolled time.Time) gitlab.Event {
	updated := *request.UpdatedAt
	return gitlab.Event{
		Key:  fmt.Sprint("sweep/", request.ID, "/", updated.UnixMilli(), "/", request.SHA, "/", request.HasConflicts, "/", now.Sub(updated) > settleTime),
		Kind: gitlab.MergeRequestEvent, ProjectID: request.ProjectID, Project: b.services.GitLab.ProjectIn(request.WebURL),
		IID: request.IID, SHA: request.SHA, Status: request.State, Backlog: updated.Before(enrolled),
	}
}
