package reminders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
	"pitcrew/reminders/rules"
)

// A ref names a merge request.
type ref struct {
	ProjectID int64 `json:"project_id" db:"project_id"`
	IID       int64 `json:"iid"        db:"iid"`
}

func (at ref) String() string { return fmt.Sprint(at.ProjectID, "!", at.IID) }

// A record is the document of an open merge request.
type record struct {
	rules.Review
	// Revision counts the readings of GitLab, so that an older one cannot replace a newer.
	Revision int `json:"revision"`
	// AskedAt is when review came to be asked for. It stays zero for what was open before.
	AskedAt time.Time `json:"asked_at,omitzero"`
	Picks   picks     `json:"picks,omitzero"`
	Said    said      `json:"said,omitzero"`
}

func (r *Reminders) records() store.Collection[record] {
	return store.Collection[record]{In: r.Documents, Name: "review_states"}
}

func (rec record) ref() ref { return ref{rec.ProjectID, rec.IID} }

// newsFor is how long after its last change a merge request, met for the first time, is news.
const newsFor = 7 * 24 * time.Hour

// next returns the record that follows a reading. Beyond the rules, it decides whether
// to ask for review: when a merge request becomes ready or gets a new reviewer, but
// not for merely having been found.
func (rec record) next(s rules.Snapshot, backlog bool, now time.Time) record {
	was, known := rec.Review, rec.Revision > 0
	old := !known && (backlog || now.Sub(s.ChangedAt) > newsFor)
	if old {
		was.ChangedAt = now // so that its turns start now, and join the next digest
	}
	rec.Picks = rec.Picks.following(s.Reviewers)
	s.Reviewers = slices.Clone(s.Reviewers)
	for _, person := range rec.Picks.People {
		s.Reviewers = append(s.Reviewers, rules.Seat{Person: person})
	}
	rec.Review = rules.Advance(was, s, now)
	rec.Revision++

	newReviewer := slices.ContainsFunc(rec.Reviewers, func(reviewer rules.Reviewer) bool {
		return !slices.ContainsFunc(was.Reviewers, func(before rules.Reviewer) bool { return before.ID == reviewer.ID })
	})
	silent := old || !s.Settings.ReviewRequests
	if !silent && rec.Ready() && (!was.Ready() || newReviewer) {
		rec.AskedAt = cmp.Or(rec.AskedAt, s.ChangedAt)
	}
	if silent && rec.Approved() {
		rec.Said.Quorum = rec.round(s.Settings.PushVoidsVotes)
	}
	return rec
}

// round names the vote of which the author hears once.
func (rec record) round(pushVoidsVotes bool) string {
	if pushVoidsVotes {
		return rec.SHA
	}
	return "all"
}

// A row is a merge request in the table "followed".
type row struct {
	ref
	Project        string `db:"project"`
	State          string `db:"state"`
	Draft          bool   `db:"draft"`
	Backlog        bool   `db:"backlog"`
	SHA            string `db:"sha"`
	PipelineID     int64  `db:"pipeline_id"`
	PipelineStatus string `db:"pipeline_status"`
	Thumbs         int64  `db:"thumbs"`
	Listing        string `db:"listing"`
	ReadAt         int64  `db:"read_at"`
	ReadyAt        int64  `db:"ready_at"`
	FirstReviewAt  int64  `db:"first_review_at"`
	EndedAt        int64  `db:"ended_at"`
}

func (r *Reminders) openRows(ctx context.Context, project int64) (rows []row, err error) {
	err = r.DB.SelectContext(ctx, &rows, `SELECT * FROM followed WHERE state = $1 AND project_id = $2`, gitlab.Opened, project)
	return rows, err
}

// index brings the tables in line with a record.
func (r *Reminders) index(ctx context.Context, rec record, read reading, backlog bool) error {
	entry := row{
		ref: rec.ref(), Project: rec.Project, State: rec.State, Draft: rec.Draft, Backlog: backlog,
		SHA: rec.SHA, PipelineID: rec.Pipeline.ID, PipelineStatus: rec.Pipeline.Status, Thumbs: read.thumbs, Listing: read.listing,
		ReadAt: millis(read.at), ReadyAt: millis(rec.ReadyAt), FirstReviewAt: millis(rec.FirstReviewAt), EndedAt: millis(read.endedAt),
	}
	return r.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.NamedExecContext(ctx, `
			INSERT INTO followed VALUES (:project_id, :iid, :project, :state, :draft, :backlog, :sha, :pipeline_id, :pipeline_status,
				:thumbs, :listing, :read_at, :ready_at, :first_review_at, :ended_at)
			ON CONFLICT (project_id, iid) DO UPDATE SET project = excluded.project, state = excluded.state, draft = excluded.draft,
				sha = excluded.sha, pipeline_id = excluded.pipeline_id, pipeline_status = excluded.pipeline_status, thumbs = excluded.thumbs,
				listing = excluded.listing, read_at = excluded.read_at, ready_at = excluded.ready_at,
				first_review_at = excluded.first_review_at, ended_at = excluded.ended_at`, entry); err != nil {
			return err
		}
		return setTurns(ctx, tx, rec.ref(), rec.Turns)
	})
}

func setTurns(ctx context.Context, tx *sqlx.Tx, at ref, turns []rules.Turn) error {
	if _, err := tx.ExecContext(ctx, `DELETE FROM turns WHERE project_id = $1 AND iid = $2`, at.ProjectID, at.IID); err != nil {
		return err
	}
	for _, turn := range turns {
		if _, err := tx.ExecContext(ctx, `INSERT INTO turns (project_id, iid, gitlab_id, reviewing) VALUES ($1, $2, $3, $4)`,
			at.ProjectID, at.IID, turn.ID, turn.Task.Reviewing()); err != nil {
			return err
		}
	}
	return nil
}

// forget drops a merge request that can no longer be read. Its figures stay. One that
// was never followed gets a row too, by which its review's report expires.
func (r *Reminders) forget(ctx context.Context, at ref) error {
	if _, err := r.records().Update(ctx, at.String(), func(*record) error { return store.Remove }); err != nil {
		return err
	}
	return r.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO followed VALUES ($2, $3, '', 'gone', FALSE, FALSE, '', 0, '', 0, '', 0, 0, 0, $1)
			ON CONFLICT (project_id, iid) DO UPDATE SET state = 'gone', ended_at = $1 WHERE followed.ended_at = 0`,
			millis(r.Now()), at.ProjectID, at.IID); err != nil {
			return err
		}
		return setTurns(ctx, tx, at, nil)
	})
}

// millis is 0 for no time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
