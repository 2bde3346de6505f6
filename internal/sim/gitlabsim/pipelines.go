package gitlabsim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// The statuses of jobs and pipelines. They are untyped, so any other that
// GitLab knows can be given as a string.
const (
	Created  = "created"
	Pending  = "pending"
	Running  = "running"
	Success  = "success"
	Failed   = "failed"
	Canceled = "canceled"
	Skipped  = "skipped"
	Manual   = "manual"
)

func anyStatus() rule {
	return oneOf(Created, Pending, Running, Success, Failed, Canceled, Skipped, Manual,
		"waiting_for_resource", "preparing", "waiting_for_callback", "canceling", "scheduled")
}

func finished(status string) bool {
	return status == Success || status == Failed || status == Canceled || status == Skipped
}

// Pipeline is a pipeline. Its status follows from its jobs.
type Pipeline struct {
	ID, IID  int64
	Project  *Project
	Ref, SHA string

	commit       *commit
	user         *User
	source       string
	isTag        bool
	yamlErrors   string
	mergeRequest *MergeRequest
	upstream     *Build // the trigger job that started it
	jobs         []*Build
	stages       []string
	runs         sequence // the runner's work on it

	status                           string
	created, updated, started, ended time.Time
}

// A PipelineOption changes how a pipeline is created.
type PipelineOption func(*Pipeline)

// At runs the pipeline on a commit other than the tip of its ref. The SHA need not be in git.
func At(sha string) PipelineOption {
	return func(pl *Pipeline) {
		pl.commit = cmp.Or(pl.Project.repo.resolve(sha), pl.Project.madeUp(sha))
		require(len(pl.commit.sha) == len(emptyTree), "%q is neither in the repository nor a full SHA", sha)
	}
}

// By names who started the pipeline; by default it is the commit's author.
func By(u *User) PipelineOption { return func(pl *Pipeline) { pl.user = u } }

// Source sets what started the pipeline, such as "schedule".
func Source(source string) PipelineOption { return func(pl *Pipeline) { pl.source = source } }

// YAMLErrors makes a pipeline that failed for its configuration.
func YAMLErrors(message string) PipelineOption {
	return func(pl *Pipeline) { pl.yamlErrors, pl.status = message, Failed }
}

// WithJobs gives the pipeline its jobs at once. Unlike a series of AddJob
// calls, it shows webhooks and pollers no status in between.
func WithJobs(jobs ...Job) PipelineOption {
	return func(pl *Pipeline) {
		for _, job := range jobs {
			pl.add(&Build{job: job})
		}
	}
}

// AddPipeline creates a pipeline for a branch, a tag or a [MergeRequest.Ref].
// A ref that is not in the repository gets a made-up commit.
func (p *Project) AddPipeline(ref string, options ...PipelineOption) *Pipeline {
	defer p.s.lock()()
	return p.addPipeline(ref, options...)
}

func (p *Project) addPipeline(ref string, options ...PipelineOption) *Pipeline {
	now := p.s.Now()
	pl := &Pipeline{
		ID: next(&p.s.lastID.pipeline), IID: int64(len(p.pipelines) + 1), Project: p, Ref: ref,
		commit: p.tip(ref), source: "push", isTag: p.tag(ref) != nil, mergeRequest: p.mergeRequestAt(ref),
		created: now, updated: now,
	}
	if pl.mergeRequest != nil {
		pl.source = "merge_request_event"
	}
	for _, option := range options {
		option(pl)
	}
	proposals := p.bySource[ref]
	if m := pl.mergeRequest; m != nil {
		m.ownPipelines, proposals = append(m.ownPipelines, pl), []*MergeRequest{m}
	}
	pl.SHA, pl.user = pl.commit.sha, cmp.Or(pl.user, pl.commit.author)
	p.pipelines, p.pipelinesByRef[ref] = append(p.pipelines, pl), append(p.pipelinesByRef[ref], pl)
	for _, m := range proposals {
		m.updateHeadPipeline()
	}
	for _, b := range pl.jobs {
		b.announce()
	}
	status := cmp.Or(pl.status, pl.composite())
	pl.status = Created
	pl.moveTo(status)
	return pl
}

// URL is the pipeline's web page.
func (pl *Pipeline) URL() string { return fmt.Sprintf("%s/-/pipelines/%d", pl.Project.URL(), pl.ID) }

// Status is the pipeline's present status.
func (pl *Pipeline) Status() string {
	defer pl.Project.s.lock()()
	return pl.status
}

// Job returns the latest attempt of the job with that name.
func (pl *Pipeline) Job(name string) *Build {
	defer pl.Project.s.lock()()
	b := pl.named(name)
	require(b != nil, "pipeline %d has no job %q", pl.ID, name)
	return b
}

// Attempts counts how often the job with that name was started.
func (pl *Pipeline) Attempts(name string) int {
	defer pl.Project.s.lock()()
	return len(filter(pl.jobs, func(b *Build) bool { return b.Name == name }))
}

func (pl *Pipeline) named(name string) *Build {
	return first(pl.jobs, func(b *Build) bool { return b.Name == name && !b.retried })
}

func (pl *Pipeline) latest() []*Build {
	return filter(pl.jobs, func(b *Build) bool { return !b.retried })
}

func (pl *Pipeline) isChild() bool { return pl.source == "parent_pipeline" }

// composite sums up the jobs as GitLab does. Those allowed to fail cannot fail or block it.
func (pl *Pipeline) composite() string {
	var statuses []string
	for _, b := range pl.latest() {
		switch status := b.job.Status; {
		case b.job.AllowFailure && (status == Failed || status == Canceled):
			statuses = append(statuses, Success)
		case b.job.AllowFailure && status == Manual:
			statuses = append(statuses, Skipped)
		default:
			statuses = append(statuses, status)
		}
	}
	only := func(set ...string) bool {
		return !slices.ContainsFunc(statuses, func(s string) bool { return !slices.Contains(set, s) })
	}
	some := func(status string) bool { return slices.Contains(statuses, status) }
	switch {
	case only(Created):
		return Created
	case only(Skipped):
		return Skipped
	case only(Success, Skipped):
		return Success
	case only(Canceled, Success, Skipped):
		return Canceled
	case only(Pending, Created, Skipped):
		return Pending
	case some(Running), some(Pending):
		return Running
	}
	for _, waiting := range []string{"waiting_for_resource", "waiting_for_callback", Manual, "scheduled", "preparing", "canceling"} {
		if some(waiting) {
			return waiting
		}
	}
	if some(Created) {
		return Running
	}
	return Failed
}

func (pl *Pipeline) moveTo(status string) {
	if status == pl.status {
		return
	}
	now := pl.Project.s.Now()
	pl.status, pl.updated, pl.ended = status, now, time.Time{}
	if finished(status) {
		pl.ended = now
	}
	if pl.started.IsZero() && slices.ContainsFunc(pl.jobs, func(b *Build) bool { return !b.started.IsZero() }) {
		pl.started = now
	}
	pl.Project.fire(PipelineEvents, pl.event)
	if trigger := pl.upstream; trigger != nil && trigger.mirrors {
		trigger.moveTo(status)
	}
}
