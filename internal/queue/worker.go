package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
)

const longestBackoff = 5 * time.Minute

// Handle says how jobs of type T are worked. An error means "try again later".
func Handle[T Job](q *Queue, lane Lane, work func(context.Context, T) error) {
	var job T
	q.lanes[job.Kind()] = lane
	river.AddWorker(q.workers, &worker[T]{queue: q, lane: lane, work: work})
}

// Snooze is returned by a job to be run again after d without counting a failure.
func Snooze(d time.Duration) error { return river.JobSnooze(d) }

// GiveUp is returned by a job to end it: another attempt would fail the same way.
func GiveUp(err error) error { return finalError{err} }

type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

type attemptKey struct{}

type attempt struct {
	job    int64
	number int
}

// Attempt returns which attempt at its job ctx belongs to, counting from 1.
func Attempt(ctx context.Context) int {
	a, _ := ctx.Value(attemptKey{}).(attempt)
	return a.number
}

// JobID returns the id of the job that ctx belongs to, which is the same in each attempt.
func JobID(ctx context.Context) int64 {
	a, _ := ctx.Value(attemptKey{}).(attempt)
	return a.job
}

type worker[T Job] struct {
	river.WorkerDefaults[T]
	queue *Queue
	lane  Lane
	work  func(context.Context, T) error
}

func (w *worker[T]) Timeout(*river.Job[T]) time.Duration { return w.lane.timeout }

func (w *worker[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt, 10)/2, longestBackoff))
}

func (w *worker[T]) Work(ctx context.Context, job *river.Job[T]) error {
	origin := Origin{Request: fmt.Sprint("job-", job.ID)} // unless it has one
	if err := json.Unmarshal(job.Metadata, &origin); err != nil {
		return river.JobCancel(err)
	}
	ctx, release := w.queue.held.hold(context.WithValue(From(ctx, origin), attemptKey{}, attempt{job.ID, job.Attempt}), job.ID)
	defer release()
	began := time.Now()
	ctx, end := telemetry.Job(ctx, w.lane.Name, job.Kind, origin.Trace, began.Sub(job.ScheduledAt))
	err := w.work(ctx, job.Args)
	if err == nil || errors.Is(err, &river.JobSnoozeError{}) {
		end("done")
		w.queue.log.DebugContext(ctx, "job done", "kind", job.Kind, "id", job.ID, "took", time.Since(began))
		return err
	}
	end(telemetry.Failed)
	w.queue.log.WarnContext(ctx, "job failed", "kind", job.Kind, "id", job.ID, "attempt", job.Attempt, "error", err)
	stored := errors.New(store.Text(w.queue.redact(err.Error())))
	if errors.As(err, &finalError{}) {
		return river.JobCancel(stored)
	}
	return stored
}
