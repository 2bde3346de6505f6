// Package queue runs all of Pitcrew's work as River jobs, so that what was
// accepted survives a kill. A job may run more than once, and must be written so.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"pitcrew/internal/store"
)

// A Job is a plain struct that names the work. It is stored as JSON, so it holds
// ids and no foreign text.
type Job interface{ Kind() string }

// A Lane has its own workers, so that slow work never holds up quick work.
type Lane struct {
	Name    string
	workers int
	timeout time.Duration
}

// The lanes.
var (
	Chat       = Lane{"chat", 16, time.Minute}          // someone is waiting for it
	Background = Lane{"background", 8, 2 * time.Minute} // look-ups, sweeps and polls
	Model      = Lane{"model", 4, 10 * time.Minute}     // waits for a model
	Sweep      = Lane{"sweep", 2, 10 * time.Minute}     // lists all that has changed
	Review     = Lane{"review", 4, 30 * time.Minute}
	Fix        = Lane{"fix", 2, time.Hour}
)

// Lanes lists them all.
var Lanes = []Lane{Chat, Background, Model, Sweep, Review, Fix}

const (
	maxAttempts = 30 // about two hours
	stopGrace   = 10 * time.Second
	// pollInterval is how soon a job is found that has become due, or that another process has added.
	pollInterval = 250 * time.Millisecond
	// KeyLifetime is how long Once remembers a key.
	KeyLifetime = 30 * 24 * time.Hour
)

// Queue accepts jobs and works them. Register all kinds before Run.
type Queue struct {
	db      *store.DB
	river   *river.Client[*sql.Tx]
	workers *river.Workers
	lanes   map[string]Lane // by kind of job
	held    held
	log     *slog.Logger
	redact  func(string) string
}

// New returns a queue in db that works the given lanes, or with none given all.
// Errors are stored with their jobs, after redact.
func New(db *store.DB, log *slog.Logger, redact func(string) string, only ...string) (*Queue, error) {
	q := &Queue{db: db, workers: river.NewWorkers(), lanes: map[string]Lane{}, log: log, redact: redact}
	q.held.jobs = map[int64]context.CancelCauseFunc{}
	queues := map[string]river.QueueConfig{}
	var names []string
	for _, lane := range Lanes {
		if names = append(names, lane.Name); len(only) == 0 || slices.Contains(only, lane.Name) {
			queues[lane.Name] = river.QueueConfig{MaxWorkers: lane.workers}
		}
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("queues: there is no queue %q; the queues are %s", name, strings.Join(names, ", "))
		}
	}
	if len(queues) < len(Lanes) && !db.Shared() {
		return nil, errors.New("queues: nobody would work the others, since an SQLite file has one server; remove the setting, or give database.url a PostgreSQL URL")
	}
	driver, config := db.River, &river.Config{
		Queues:                      queues,
		Workers:                     q.workers,
		Logger:                      slog.New(warningsOnly{log.Handler()}),
		MaxAttempts:                 maxAttempts,
		CompletedJobRetentionPeriod: 10 * time.Minute,
		DiscardedJobRetentionPeriod: 24 * time.Hour, // like cancelled ones, and within any keep_days
		FetchCooldown:               2 * time.Millisecond,
		FetchPollInterval:           pollInterval,
		JobTimeout:                  Chat.timeout,
		RescueStuckJobsAfter:        Chat.timeout + stopGrace, // or the lane's limit, if that is longer
		SoftStopTimeout:             stopGrace,
	}
	if !db.Shared() {
		driver = wakeInProcess(driver, config)
	}
	var err error
	if q.river, err = river.NewClient(driver, config); err != nil {
		return nil, err
	}
	return q, nil
}

// Run works jobs until ctx ends, and lets those under way finish.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.river.Start(ctx); err != nil && ctx.Err() == nil {
		return err
	} else if err != nil {
		return nil //nolint:nilerr // stopped while it started
	}
	if q.db.Shared() {
		q.keepLeases(context.WithoutCancel(ctx), q.river.Stopped())
	}
	<-q.river.Stopped()
	return nil
}

// Add adds job.
func (q *Queue) Add(ctx context.Context, job Job) error {
	options, needless, err := q.place(ctx, q.db, job)
	if err == nil && !needless {
		_, err = q.river.Insert(ctx, job, options)
	}
	return err
}

// Once adds job unless a job was added under key before.
func (q *Queue) Once(ctx context.Context, key string, job Job) error {
	return q.db.InTx(ctx, func(tx *sqlx.Tx) error {
		err := tx.GetContext(ctx, &key, `
			INSERT INTO events (key, created_at) VALUES ($1, $2)
			ON CONFLICT DO NOTHING RETURNING key`, job.Kind()+"/"+key, time.Now().UnixMilli())
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		options, needless, err := q.place(ctx, tx, job)
		if err == nil && !needless {
			_, err = q.river.InsertTx(ctx, tx.Tx, job, options)
		}
		return err
	})
}

// Ensure adds job unless an equal one is waiting or running.
func (q *Queue) Ensure(ctx context.Context, job Job) error {
	options, needless, err := q.place(ctx, q.db, job)
	if err == nil && !needless {
		options.UniqueOpts = whileUnfinished
		_, err = q.river.Insert(ctx, job, options)
	}
	return err
}

// Every ensures job at the start and then at each interval. The schedule lives in
// memory, so the job works out what is due from what is stored.
func (q *Queue) Every(interval time.Duration, job Job) {
	q.river.PeriodicJobs().Add(river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) {
		// One attempt is enough, since the next turn is the retry.
		return job, &river.InsertOpts{Queue: q.lanes[job.Kind()].Name, UniqueOpts: whileUnfinished, MaxAttempts: 1}
	}, &river.PeriodicJobOpts{RunOnStart: true}))
}

var whileUnfinished = river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
	rivertype.JobStateRunning, rivertype.JobStateScheduled,
}}

// warningsOnly keeps River's running commentary out of the operator's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
