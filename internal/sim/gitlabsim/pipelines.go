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

func (pl *Pipeline) basic() object {
	if pl == nil {
		return nil
	}
	return object{
		"id": pl.ID, "iid": pl.IID, "project_id": pl.Project.ID, "sha": pl.SHA, "ref": pl.Ref, "status": pl.status,
		"source": pl.source, "created_at": stamp(pl.created), "updated_at": stamp(pl.updated), "web_url": pl.URL(),
	}
}

// duration is in whole seconds, unlike a job's.
func (pl *Pipeline) duration() any {
	if pl.started.IsZero() || pl.ended.IsZero() {
		return nil
	}
	return int(pl.ended.Sub(pl.started).Seconds())
}

func (pl *Pipeline) json() object {
	group := pl.status
	if group == Success && slices.ContainsFunc(pl.latest(), func(b *Build) bool { return b.job.Status == Failed }) {
		group = "success-with-warnings"
	}
	return pl.basic().with(object{
		"before_sha": noSHA, "tag": pl.isTag, "yaml_errors": orNull(pl.yamlErrors), "user": pl.user.basic(), "name": nil,
		"started_at": stamp(pl.started), "finished_at": stamp(pl.ended), "committed_at": nil, "coverage": nil,
		"duration": pl.duration(), "queued_duration": nil, "detailed_status": object{"group": group},
	})
}

func pipelineFilters() rules {
	return rules{
		"ref": text, "sha": text, "status": anyStatus(), "source": text, "username": text, "yaml_errors": boolean,
		"updated_after": timestamp, "updated_before": timestamp, "created_after": timestamp, "created_before": timestamp,
		"order_by": oneOf("id", "status", "ref", "updated_at"), "sort": direction,
	}
}

func listPipelines(r *request) *reply {
	updated, created := r.period("updated"), r.period("created")
	pipelines := filter(r.project.pipelines, func(pl *Pipeline) bool {
		return r.admits("ref", pl.Ref) && r.admits("sha", pl.SHA) && r.admits("status", pl.status) &&
			r.admits("source", pl.source) && (!pl.isChild() || r.text("source") != "") &&
			r.admits("username", cmp.Or(pl.user, &User{}).Username) && r.admitsFlag("yaml_errors", pl.yamlErrors != "") &&
			updated(pl.updated) && created(pl.created)
	})
	return paginate(r, sorted(r, pipelines, map[string]func(a, b *Pipeline) int{
		"status":     func(a, b *Pipeline) int { return cmp.Compare(a.status, b.status) },
		"ref":        func(a, b *Pipeline) int { return cmp.Compare(a.Ref, b.Ref) },
		"updated_at": byTime(func(pl *Pipeline) time.Time { return pl.updated }),
	}), (*Pipeline).basic)
}

func getPipeline(r *request) *reply { return ok(r.pipeline.json()) }

func getLatestPipeline(r *request) *reply {
	ref := cmp.Or(r.text("ref"), r.project.settings.DefaultBranch)
	tip := r.project.tip(ref)
	for _, pl := range slices.Backward(r.project.pipelinesByRef[ref]) {
		// Of a branch that is not in git, the newest pipeline shows the tip.
		if !pl.isChild() && (pl.SHA == tip.sha || !tip.inGit()) {
			return ok(pl.json())
		}
	}
	return forbidden()
}
