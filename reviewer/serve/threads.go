package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/reviewer/publish"
)

// A merge request's threads are polled less often the longer nothing happens there:
// after this share of that time, up to a limit. A gate's is short, since a merge waits for it.
const (
	idleShare     = 20
	gatePause     = 2 * time.Minute
	advisoryPause = time.Hour
	// threadsPerPoll keeps a poll within its lane's time. The rest are first in the next.
	threadsPerPoll = 100
)

// pollJob looks for threads that were resolved or opened again. Unless it is the last
// open one, GitLab sends no webhook for that, and no sweep sees it.
type pollJob struct{}

func (pollJob) Kind() string { return "poll_threads" }

// A watched merge request is open, and has threads of the bot's.
type watched struct {
	ProjectID int64  `db:"project_id"`
	IID       int64  `db:"iid"`
	Project   string `db:"project"`
	Resolved  string `db:"resolved"`
	SyncedAt  int64  `db:"synced_at"`
	MaxPause  int64  `db:"max_pause_ms"`
}

// follow starts or ends the polling of a merge request.
func (r *Reviews) follow(ctx context.Context, s subject, board *publish.Board) error {
	if board.State != gitlab.Opened || !board.HasThreads() {
		return r.unfollow(ctx, s)
	}
	pause := advisoryPause
	if board.Settings.Authority == config.Gate {
		pause = gatePause
	}
	_, err := r.DB.ExecContext(ctx, `
		INSERT INTO review_threads (project_id, iid, project, resolved, synced_at, max_pause_ms, due_at) VALUES ($1, $2, $3, $4, $5, $6, $5)
		ON CONFLICT (project_id, iid) DO UPDATE SET project = $3, resolved = $4, synced_at = $5, max_pause_ms = $6, due_at = $5`,
		s.ProjectID, s.IID, board.Project, r.resolved(board.Discussions), r.Now().UnixMilli(), pause.Milliseconds())
	return err
}

func (r *Reviews) unfollow(ctx context.Context, s subject) error {
	_, err := r.DB.ExecContext(ctx, `DELETE FROM review_threads WHERE project_id = $1 AND iid = $2`, s.ProjectID, s.IID)
	return err
}

// resolved lists the bot's threads that are so.
func (r *Reviews) resolved(discussions []*gitlab.Discussion) string {
	var ids []int64
	for _, d := range discussions {
		if len(d.Notes) > 0 && d.Notes[0].Resolved && d.Notes[0].Author.ID == r.Forge.Me.ID {
			ids = append(ids, d.Notes[0].ID)
		}
	}
	return fmt.Sprint(ids)
}

func (r *Reviews) poll(ctx context.Context, _ pollJob) error {
	var due []watched
	err := r.DB.SelectContext(ctx, &due, `
		SELECT project_id, iid, project, resolved, synced_at, max_pause_ms FROM review_threads
		WHERE due_at <= $1 ORDER BY due_at LIMIT $2`, r.Now().UnixMilli(), threadsPerPoll)
	for _, w := range due {
		err = errors.Join(err, r.pollOne(ctx, w))
	}
	return err
}

func (r *Reviews) pollOne(ctx context.Context, w watched) error {
	s, now := subject{w.ProjectID, w.IID}, r.Now().UnixMilli()
	if !r.Enrolled.Cover(w.Project) {
		return r.unfollow(ctx, s)
	}
	// Before the request, so that one which keeps failing does not starve the others.
	if _, err := r.DB.ExecContext(ctx, `UPDATE review_threads SET due_at = $1 WHERE project_id = $2 AND iid = $3`,
		now+min((now-w.SyncedAt)/idleShare, w.MaxPause), s.ProjectID, s.IID); err != nil {
		return err
	}
	switch discussions, err := r.Forge.GitLab.Discussions(ctx, s.ProjectID, s.IID); {
	case gitlab.Hidden(err):
		return r.unfollow(ctx, s)
	case err != nil || r.resolved(discussions) == w.Resolved:
		return err
	}
	return r.resync(ctx, s, fmt.Sprint("threads/", now))
}
