package queue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// River rescues a killed server's job only after the job's time limit, which for a
// fix is an hour. So on a shared database, each server renews a lease on the jobs
// that it works, and hands on those whose lease has run out.
const (
	leaseTime  = 15 * time.Second
	renewEvery = 2 * time.Second
)

var errLeaseLost = errors.New("the database has been out of reach for so long that another server may take this job")

// held are the jobs that this server is working.
type held struct {
	mu   sync.Mutex
	jobs map[int64]context.CancelCauseFunc
}

func (h *held) hold(ctx context.Context, id int64) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.jobs[id] = cancel
	return ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.jobs, id)
		cancel(nil)
	}
}

func (h *held) all() map[int64]context.CancelCauseFunc {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.jobs)
}

// keepLeases runs until stopped is closed.
func (q *Queue) keepLeases(ctx context.Context, stopped <-chan struct{}) {
	letGo := time.AfterFunc(leaseTime-2*renewEvery, func() {
		for _, cancel := range q.held.all() {
			cancel(errLeaseLost)
		}
	})
	defer letGo.Stop()
	for steadySince := time.Now(); ; {
		select {
		case <-stopped:
			return
		case <-time.After(renewEvery):
		}
		ctx, cancel := context.WithTimeout(ctx, leaseTime/3)
		err := q.db.RenewJobs(ctx, slices.Collect(maps.Keys(q.held.all())))
		if err == nil {
			letGo.Reset(leaseTime - 2*renewEvery)
			// After an outage every lease looks lapsed, so the others get time to renew theirs.
			if time.Since(steadySince) > leaseTime {
				err = q.db.FreeLapsedJobs(ctx, leaseTime)
			}
		}
		cancel()
		if err != nil {
			steadySince = time.Now()
			q.log.Warn("could not renew the leases on running jobs", "error", err)
		}
	}
}
