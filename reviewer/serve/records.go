package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/publish"
)

const (
	// lockTime is longer than a sync may take.
	lockTime = 3 * time.Minute

	maxHints     = 15
	hintLifetime = 180 * 24 * time.Hour
)

// lock lets one job at a time write to a merge request. One that was killed gets its own lock back.
func (r *Reviews) lock(ctx context.Context, job syncJob) (bool, error) {
	now := time.Now()
	return store.Changed(r.DB.ExecContext(ctx, `
		INSERT INTO review_locks (subject, holder, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (subject) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
		WHERE review_locks.holder = excluded.holder OR review_locks.expires_at < $4`,
		job.key(), fmt.Sprint(queue.JobID(ctx)), now.Add(lockTime).UnixMilli(), now.UnixMilli()))
}

func (r *Reviews) unlock(ctx context.Context, job syncJob) error {
	_, err := r.DB.ExecContext(context.WithoutCancel(ctx), `DELETE FROM review_locks WHERE subject = $1 AND holder = $2`, job.key(), fmt.Sprint(queue.JobID(ctx)))
	return err
}

// count counts an outcome if a statement has added its row, and so once however often a job is repeated.
func (r *Reviews) count(ctx context.Context, outcome, insert string, args ...any) error {
	added, err := store.Changed(r.DB.ExecContext(ctx, insert, args...))
	if added {
		telemetry.Outcome(ctx, "review", outcome)
	}
	return err
}

func (r *Reviews) recordReview(ctx context.Context, job reviewJob, d dossier) error {
	report, outcome := d.Report, string(d.Report.Verdict)
	if !report.Complete {
		outcome = "incomplete"
	}
	return r.count(ctx, outcome, `
		INSERT INTO reviews (id, project, iid, head, depth, verdict, complete, findings, tokens, cost, took_ms, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING`,
		job.run(), d.Project, job.IID, report.Head, string(report.Depth()), string(report.Verdict), report.Complete, len(report.Open()),
		report.Receipt.Tokens(), report.Receipt.Cost, report.Receipt.TookMillis, r.Now().UnixMilli())
}

// recordFindings keeps when each finding was first open, for the dashboard.
func (r *Reviews) recordFindings(ctx context.Context, job reviewJob, d dossier) error {
	for _, f := range d.Report.Open() {
		if _, err := r.DB.ExecContext(ctx, `
			INSERT INTO review_findings (project, iid, id, review_id, found_by, priority, place, title, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
			d.Project, job.IID, f.ID, job.run(), store.Text(f.Check), fmt.Sprint(f.Priority), store.Text(f.Where()), store.Text(f.Title),
			r.Now().UnixMilli()); err != nil {
			return err
		}
	}
	return nil
}

// recordActions keeps who has overruled a review, or released one.
func (r *Reviews) recordActions(ctx context.Context, board *publish.Board, state publish.State) (err error) {
	record := func(action, head, username, reason string) {
		failure := r.count(ctx, strings.ReplaceAll(action, " ", "-"), `
			INSERT INTO review_actions (project, iid, head, action, username, reason, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
			board.Project, board.IID, head, action, username, store.Text(reason), r.Now().UnixMilli())
		err = errors.Join(err, failure)
	}
	if broken := state.Glass.Broken; broken != nil {
		record(mergerequest.BreakGlass, board.SHA, broken.By, broken.Reason)
	}
	if state.Releaser != "" {
		record(mergerequest.Publish, state.Report.Head, state.Releaser, "")
	}
	return err
}

// recordHints keeps what people have closed while its code is still there. A thread
// resolved over mended code says that the finding was right.
func (r *Reviews) recordHints(ctx context.Context, s subject, report reviewer.Report) error {
	var kept []string
	if err := r.DB.SelectContext(ctx, &kept, `SELECT finding_id FROM review_hints WHERE project_id = $1 AND iid = $2`, s.ProjectID, s.IID); err != nil {
		return err
	}
	for _, f := range report.Findings {
		var err error
		switch is, was := f.Settled() && !f.Adrift && !f.Certain, slices.Contains(kept, f.ID); {
		case is && !was:
			_, err = r.DB.ExecContext(ctx, `INSERT INTO review_hints (project_id, iid, finding_id, hint, created_at) VALUES ($1, $2, $3, $4, $5)`,
				s.ProjectID, s.IID, f.ID, store.Text(fmt.Sprintf("%s %s in %s: %s", f.Priority, f.Category, f.Path, f.Title)), r.Now().UnixMilli())
		case was && !is:
			_, err = r.DB.ExecContext(ctx, `DELETE FROM review_hints WHERE project_id = $1 AND iid = $2 AND finding_id = $3`, s.ProjectID, s.IID, f.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hints returns the latest from the project's other merge requests.
func (r *Reviews) hints(ctx context.Context, s subject) (hints []string, err error) {
	err = r.DB.SelectContext(ctx, &hints, `
		SELECT hint FROM review_hints WHERE project_id = $1 AND iid <> $2 AND created_at > $3
		ORDER BY created_at DESC, finding_id LIMIT $4`, s.ProjectID, s.IID, r.Now().Add(-hintLifetime).UnixMilli(), maxHints)
	return hints, err
}
