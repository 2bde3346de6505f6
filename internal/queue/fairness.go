package queue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"pitcrew/internal/telemetry"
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
)

// A label is stored with each job. The store has an index on its project and twin.
type label struct {
	Origin
	// Twin is the same for jobs that are equal.
	Twin string `json:"twin"`
}

// place says where a job joins its lane's line. A project has as many places there as the
// lane has workers. Its further jobs wait behind everyone's, so that a busy project starves
// no other. Needless is set if the project has an equal job in line, which will do the same.
func (q *Queue) place(ctx context.Context, db sqlx.QueryerContext, job Job) (_ *river.InsertOpts, needless bool, _ error) {
	args, err := json.Marshal(job)
	if err != nil {
		return nil, false, err
	}
	lane := q.lanes[job.Kind()]
	l := label{Origin: OriginOf(ctx), Twin: fmt.Sprintf("%.12x", sha256.Sum256(append(args, job.Kind()...)))}
	l.Trace = telemetry.Parent(ctx)
	options := &river.InsertOpts{Queue: lane.Name, Priority: inTurn}
	if options.Metadata, err = json.Marshal(l); l.Backlog {
		options.Priority = backlog
	}
	if l.Backlog || l.Project == "" || err != nil {
		return options, false, err
	}
	const inLine = `FROM river_job WHERE state = 'available' AND queue = $1 AND metadata ->> 'project' = $2`
	var taken, twinAt int
	err = db.QueryRowxContext(ctx, `SELECT
		(SELECT count(*) FROM (SELECT 1 `+inLine+` AND priority = $3 LIMIT $5) AS share),
		(SELECT coalesce(min(priority), 0) `+inLine+` AND priority IN ($3, $4) AND metadata ->> 'twin' = $6 AND attempt = 0)`,
		lane.Name, l.Project, inTurn, beyondShare, lane.workers, l.Twin).Scan(&taken, &twinAt)
	if taken >= lane.workers {
		options.Priority = beyondShare
	}
	return options, twinAt != 0 && twinAt <= options.Priority, err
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
