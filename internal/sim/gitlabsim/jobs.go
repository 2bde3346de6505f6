package gitlabsim

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Job describes a job for [Pipeline.AddJob]. Only Name is needed.
type Job struct {
	Name          string
	Stage         string // default "test"
	Status        string // default Success, or Failed if there is a FailureReason
	FailureReason string // of a failed job; default "script_failure"
	Trace         string
	AllowFailure  bool
	Runner        string // the runner's description; without one, runner is null
	Tags          []string
	Environment   string // shown in webhooks only, as in GitLab
	Duration      time.Duration
	Artifacts     Files
	Tests         []TestCase // its JUnit report
	Debug         bool       // ran with CI_DEBUG_TRACE: the log is for Developers and up
	Archived      bool       // too old to retry
}

// TestCase is one case of a JUnit report.
type TestCase struct {
	Name, Classname, File string
	Status                string // Success (the default), Failed, Skipped or "error"
	Output, StackTrace    string
}

// Build is one attempt at a job, or a trigger job.
type Build struct {
	ID       int64
	Name     string
	Pipeline *Pipeline

	job      Job
	user     *User // who retried it
	retried  bool
	script   *script            // nil for a job that the runner does not run
	stop     context.CancelFunc // ends its commands, once it has started
	external *externalStatus    // set for a commit status, which is no job

	isTrigger  bool
	mirrors    bool // takes the status of downstream
	downstream *Pipeline

	created, started, ended, erased time.Time
}

// AddJob adds a job. One with the name of an earlier job is a retry of it.
func (pl *Pipeline) AddJob(job Job) *Build {
	defer pl.Project.s.lock()()
	return pl.add(&Build{job: job}).changed()
}

// AddTrigger adds a trigger job. Downstream is a child pipeline if it is in the
// same project, and nil if none could be created. With no Status of its own the
// job follows downstream, as under `strategy: depend`.
func (pl *Pipeline) AddTrigger(job Job, downstream *Pipeline) *Build {
	defer pl.Project.s.lock()()
	b := &Build{job: job, isTrigger: true, downstream: downstream}
	if downstream != nil {
		downstream.upstream, downstream.source = b, "pipeline"
		if downstream.Project == pl.Project {
			downstream.source = "parent_pipeline"
			for _, m := range pl.Project.mergeRequests {
				if m.headPipeline == downstream {
					m.headPipeline = pl
				}
			}
		}
		if b.mirrors = job.Status == ""; b.mirrors {
			b.job.Status = downstream.status
		}
	}
	return pl.add(b).changed()
}

func (pl *Pipeline) add(b *Build) *Build {
	p, job := pl.Project, &b.job
	require(job.Name != "", "a job needs a name")
	if earlier := pl.named(job.Name); earlier != nil {
		earlier.retried = true
		job.Stage = cmp.Or(job.Stage, earlier.job.Stage)
	}
	job.Stage = cmp.Or(job.Stage, "test")
	if !slices.Contains(pl.stages, job.Stage) {
		pl.stages = append(pl.stages, job.Stage)
	}
	b.ID, b.Name, b.Pipeline, b.created = next(&p.s.lastID.job), job.Name, pl, p.s.Now().Add(-job.Duration)
	b.take(*job)
	pl.jobs = append(pl.jobs, b)
	if b.isJob() {
		p.jobs = append(p.jobs, b)
	}
	return b
}

// take copies the outcome of a run.
func (b *Build) take(result Job) {
	job := &b.job
	job.Trace, job.FailureReason, job.Runner = result.Trace, result.FailureReason, cmp.Or(result.Runner, job.Runner)
	job.Artifacts, job.Tests, job.Duration = maps.Clone(result.Artifacts), slices.Clone(result.Tests), result.Duration
	if result.Status == "" && result.FailureReason != "" {
		result.Status = Failed
	}
	b.setStatus(cmp.Or(result.Status, Success))
}

func (b *Build) setStatus(status string) {
	require(anyStatus().valid(status), "%q is not a status", status)
	now := b.Pipeline.Project.s.Now()
	b.job.Status, b.ended = status, time.Time{}
	if b.started.IsZero() && (status == Running || status == Success || status == Failed) {
		b.started = now.Add(-b.job.Duration)
	}
	if finished(status) {
		b.ended = now
	}
}

func (b *Build) moveTo(status string) {
	b.setStatus(status)
	b.changed()
}

// changed tells the webhooks and the pipeline of a new status.
func (b *Build) changed() *Build {
	b.announce()
	b.Pipeline.moveTo(b.Pipeline.composite())
	return b
}

func (b *Build) announce() {
	if u := b.startedBy(); b.isJob() && (u == nil || u.state != Blocked) {
		b.Pipeline.Project.fire(JobEvents, b.event)
	}
}

func (b *Build) isJob() bool { return !b.isTrigger && b.external == nil }

func (b *Build) startedBy() *User { return cmp.Or(b.user, b.Pipeline.user) }

func (b *Build) failureReason() string {
	switch {
	case b.job.Status != Failed:
		return ""
	case b.isTrigger:
		return cmp.Or(b.job.FailureReason, "unknown_failure")
	}
	return cmp.Or(b.job.FailureReason, "script_failure")
}

// URL is the job's web page.
func (b *Build) URL() string { return fmt.Sprintf("%s/-/jobs/%d", b.Pipeline.Project.URL(), b.ID) }

// Status is the job's present status.
func (b *Build) Status() string {
	defer b.Pipeline.Project.s.lock()()
	return b.job.Status
}

// Trace is the job's log.
func (b *Build) Trace() string {
	defer b.Pipeline.Project.s.lock()()
	return b.job.Trace
}

// Finish ends a job with the Status, FailureReason, Trace, Runner, Duration,
// Artifacts and Tests of result. Finish(Job{}) makes it pass.
func (b *Build) Finish(result Job) {
	defer b.Pipeline.Project.s.lock()()
	require(!finished(b.job.Status), "job %d has finished already", b.ID)
	b.take(result)
	b.changed()
}

// Erase removes the job's log and artifacts.
func (b *Build) Erase() {
	defer b.Pipeline.Project.s.lock()()
	b.job.Trace, b.job.Artifacts, b.job.Tests, b.erased = "", nil, nil, b.Pipeline.Project.s.Now()
}

// Retry starts another attempt. A job of [Project.RunPipeline] runs again in the
// background (see [Pipeline.Wait]); any other is pending until [Build.Finish].
func (b *Build) Retry(by *User) *Build {
	defer b.Pipeline.Project.s.lock()()
	require(b.retryable(), "job %d is not retryable", b.ID)
	return b.retry(by)
}

func (b *Build) retryable() bool {
	return finished(b.job.Status) && b.job.Status != Skipped && !b.retried && !b.job.Archived && b.isJob()
}

func (b *Build) retry(by *User) *Build {
	pl, job := b.Pipeline, b.job
	again := pl.add(&Build{user: by, script: b.script, job: Job{
		Name: job.Name, Stage: job.Stage, Status: Pending, AllowFailure: job.AllowFailure,
		Tags: job.Tags, Environment: job.Environment, Debug: job.Debug,
	}})
	if b.script != nil {
		pl.resumeAfter(again)
	}
	return again.changed()
}
