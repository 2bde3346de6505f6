package queue

import (
	"context"
	"encoding/json"
	"time"

	"pitcrew/internal/telemetry"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// An Origin is what has led to a job. The jobs that a job adds inherit it.
type Origin struct {
	// Request is in each log record of the work, from its arrival to its last job.
	Request string `json:"request,omitempty"`
	// Project is set for what happens in GitLab, where one project can be far busier than others.
	Project string `json:"project,omitempty"`
	// Backlog is work that waits for all other.
	Backlog bool `json:"backlog,omitempty"`
	// Trace is the span that has added the job.
	Trace string `json:"trace,omitempty"`
}

type originKey struct{}

// From marks the jobs that are added under ctx.
func From(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf returns the origin of the work that ctx belongs to.
func OriginOf(ctx context.Context) Origin {
	origin, _ := ctx.Value(originKey{}).(Origin)
	return origin
}

// River takes jobs by priority, and then in order.
const (
	inTurn = iota + 1
	beyondShare
	backlog

	// lookBack bounds the cost of counting a project's share.
	lookBack = 200
)

// options gives a project as many places in a lane's line as the lane has workers.
// Its further jobs wait behind everyone's, so that a busy project starves no other.
func (q *Queue) options(ctx context.Context, db sqlx.QueryerContext, job Job) (*river.InsertOpts, error) {
	lane, origin := q.lanes[job.Kind()], OriginOf(ctx)
	origin.Trace = telemetry.Parent(ctx)
	metadata, err := json.Marshal(origin)
	options := &river.InsertOpts{Queue: lane.Name, Priority: inTurn, Metadata: metadata}
	switch {
	case origin.Backlog:
		options.Priority = backlog
	case origin.Project != "" && err == nil:
		var waiting int
		err = sqlx.GetContext(ctx, db, &waiting, `
			SELECT count(*) FROM (
				SELECT metadata FROM river_job WHERE state = 'available' AND queue = $1 AND priority = $2 ORDER BY scheduled_at DESC LIMIT $3
			) AS line WHERE metadata ->> 'project' = $4`, lane.Name, inTurn, lookBack, origin.Project)
		if waiting >= lane.workers {
			options.Priority = beyondShare
		}
	}
	return options, err
}

// A Backlog is the jobs of a lane that are due and have not started.
type Backlog struct {
	Jobs int
	// Age is how long the oldest has been due.
	Age time.Duration
}

// Backlog returns a lane's backlog, on all servers together.
func (q *Queue) Backlog(ctx context.Context, lane Lane) (Backlog, error) {
	var waiting Backlog
	oldest, err := q.river.JobList(ctx, river.NewJobListParams().Queues(lane.Name).States(rivertype.JobStateAvailable).
		OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(1))
	if err != nil || len(oldest.Jobs) == 0 {
		return waiting, err
	}
	waiting.Age = max(time.Since(oldest.Jobs[0].ScheduledAt), 0)
	err = q.db.GetContext(ctx, &waiting.Jobs, `SELECT count(*) FROM river_job WHERE state = 'available' AND queue = $1`, lane.Name)
	return waiting, err
}
