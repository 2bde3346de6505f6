package reminders

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/identity"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/reminders/rules"
)

// digestJob asks for one person's digest of one day.
type digestJob struct {
	GitLabID int64 `json:"gitlab_id"`
	// Slot keeps the person's offset from UTC, and so their date.
	Slot time.Time `json:"slot"`
	// Until is when it is too late.
	Until time.Time `json:"until"`
}

func (digestJob) Kind() string { return "digest" }

// patience is the attempt at which a digest goes out without the projects that cannot be checked.
const patience = 6

func (r *Reminders) sendDigest(ctx context.Context, job digestJob) error {
	now := r.Now()
	person, err := r.People.Account(ctx, job.GitLabID)
	if person.UserID == "" || !now.Before(job.Until) || err != nil {
		return err
	}
	var done entries
	err = r.DB.SelectContext(ctx, &done, `SELECT day, slot_at, pings FROM digests WHERE user_id = $1 AND day = $2`, person.UserID, rules.Date(job.Slot))
	if done.cover(job.Slot) || err != nil {
		return err
	}
	duties, err := r.duties(ctx, person, slices.MaxFunc([]time.Time{job.Slot, now.Add(-shareFor)}, time.Time.Compare))
	if err != nil && (queue.Attempt(ctx) < patience || len(duties) == 0) {
		return err
	}
	listed, err := r.sift(ctx, person, duties, job.Slot)
	if err != nil {
		return err
	}
	if len(listed) > 0 {
		key := fmt.Sprint("digest/", person.UserID, "/", rules.Date(job.Slot))
		sent, err := r.Chat.Tell(ctx, key, person.UserID, r.list(person.GitLabID, listed, len(duties)-len(listed), now))
		if err != nil {
			return err
		} else if !sent {
			listed = nil
		}
	}
	return r.countPings(ctx, person, listed, job.Slot)
}

// sift returns the duties that a digest names, and raises those that have had enough.
func (r *Reminders) sift(ctx context.Context, person identity.Account, duties []duty, slot time.Time) (listed []record, err error) {
	var snoozed []ref
	if err := r.DB.SelectContext(ctx, &snoozed, `SELECT project_id, iid FROM snoozes WHERE user_id = $1 AND ends_at > $2`, person.UserID, millis(slot)); err != nil {
		return nil, err
	}
	for _, d := range duties {
		if !d.project.settings.Enabled || slices.Contains(snoozed, d.ref()) || slices.Contains(snoozed, ref{}) {
			continue
		}
		switch step := d.Step(person.GitLabID, slot, d.project.settings.RaiseAfter); {
		case step == rules.Ping && len(listed) < maxListed:
			listed = append(listed, d.record)
		case step == rules.Raise || d.raising():
			if err := r.giveUp(ctx, d, person.GitLabID, slot); err != nil {
				return nil, err
			}
		}
	}
	return listed, nil
}

// giveUp marks a merge request as raised. Its next reading makes the post.
func (r *Reminders) giveUp(ctx context.Context, d duty, person int64, slot time.Time) error {
	if _, err := r.records().Update(ctx, d.ref().String(), func(stored *record) error {
		if stored.Step(person, slot, d.project.settings.RaiseAfter) != rules.Raise {
			return store.Unchanged
		}
		stored.RaisedAt = r.Now()
		return nil
	}); err != nil {
		return err
	}
	return r.Queue.Add(ctx, reconcileJob{ref: d.ref()})
}

// countPings writes the day's entry last: until then, a retry works the same digest out again.
func (r *Reminders) countPings(ctx context.Context, person identity.Account, listed []record, slot time.Time) error {
	for _, rec := range listed {
		if _, err := r.records().Update(ctx, rec.ref().String(), func(stored *record) error {
			if !stored.Pinged(person.GitLabID, slot) {
				return store.Unchanged
			}
			return nil
		}); err != nil {
			return err
		}
	}
	now, day := millis(r.Now()), rules.Date(slot)
	return r.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		for _, rec := range listed {
			if _, err := tx.ExecContext(ctx, `INSERT INTO pings (project_id, iid, user_id, day, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
				rec.ProjectID, rec.IID, person.UserID, day, now); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO digests (user_id, day, slot_at, pings, created_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (user_id, day) DO UPDATE SET slot_at = excluded.slot_at, pings = excluded.pings, created_at = excluded.created_at
			WHERE digests.pings = 0`, person.UserID, day, millis(slot), len(listed), now)
		return err
	})
}
