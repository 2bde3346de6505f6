package reminders

import (
	"context"
	"errors"
	"time"

	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
)

// reconcileJob asks for a merge request's state and posts to be brought up to date.
type reconcileJob struct {
	ref
	Backlog bool `json:"backlog,omitempty"`
}

func (reconcileJob) Kind() string { return "reconcile_review" }

// shareFor is how long a crowd of jobs, such as a backlog or a morning's digests, makes
// do with one look at their project.
const shareFor = 5 * time.Minute

// errOvertaken has a job start over, with a fresh reading and all its posts edited anew.
var errOvertaken = errors.New("another replica has read the merge request meanwhile")

func (r *Reminders) reconcile(ctx context.Context, job reconcileJob) error {
	since := r.Now()
	if job.Backlog {
		since = since.Add(-shareFor)
	}
	p, err := r.project(ctx, job.ProjectID, since)
	if p == nil || err != nil {
		return err
	}
	defer r.lock(job.ref)()
	rec, err := r.observe(ctx, p, job)
	if rec.Revision == 0 || err != nil {
		return err
	}
	said, failure := r.publish(ctx, p, rec)
	_, err = r.records().Update(ctx, job.String(), func(stored *record) error {
		switch {
		case stored.Revision != rec.Revision:
			return errOvertaken
		case rec.State != gitlab.Opened && failure == nil:
			return store.Remove
		case stored.Said.equal(said):
			return store.Unchanged
		}
		stored.Said = said
		return nil
	})
	return errors.Join(failure, err)
}

func (r *Reminders) lock(at ref) (unlock func()) {
	lock := &r.locks[(31*at.ProjectID+at.IID)&int64(len(r.locks)-1)]
	lock.Lock()
	return lock.Unlock
}

// observe reads a merge request and stores its state. It returns the zero record for
// one that is not followed.
func (r *Reminders) observe(ctx context.Context, p *project, job reconcileJob) (record, error) {
	was, err := r.records().Get(ctx, job.String())
	if err != nil {
		return record{}, err
	}
	now := r.Now()
	request, err := r.GitLab.CheckedMergeRequest(ctx, job.ProjectID, job.IID)
	switch {
	case gitlab.Hidden(err), err == nil && was.Revision == 0 && request.State != gitlab.Opened:
		return record{}, r.forget(ctx, job.ref)
	case err != nil:
		return record{}, err
	}
	read, err := r.read(ctx, p, request, was, now)
	if err != nil {
		return record{}, err
	}
	chosen := was.Picks
	if next := was.next(read.Snapshot, job.Backlog, now); next.needsPicks() {
		candidates, err := r.candidates(ctx, p, next, read.target)
		if err != nil {
			return record{}, err
		}
		// Until this is indexed, another pick would not see the load that it adds.
		r.picking.Lock()
		defer r.picking.Unlock()
		if chosen, err = r.pick(ctx, next, candidates); err != nil {
			return record{}, err
		}
	}
	rec, err := r.records().Update(ctx, job.String(), func(stored *record) error {
		if stored.Revision != was.Revision {
			return errOvertaken
		}
		stored.Picks = chosen
		*stored = stored.next(read.Snapshot, job.Backlog, now)
		return nil
	})
	if err != nil {
		return record{}, err
	}
	if err := r.index(ctx, rec, read, job.Backlog); err != nil {
		return record{}, err
	}
	return rec, r.seat(ctx, rec, read)
}
