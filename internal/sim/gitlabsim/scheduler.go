package gitlabsim

import (
	"os"
	"slices"
)

func (b *Build) stageIndex() int { return slices.Index(b.Pipeline.stages, b.job.Stage) }

// awaits reports whether a job comes after another: by its needs, or else by stage.
func (b *Build) awaits(other *Build) bool {
	if needs := b.script.Needs; needs != nil {
		return slices.ContainsFunc(*needs, func(d dependency) bool { return d.Job == other.Name })
	}
	return other.script != nil && other.stageIndex() < b.stageIndex()
}

// resumeAfter runs a job that was retried or played, and gives the jobs skipped for it another chance.
func (pl *Pipeline) resumeAfter(resumed *Build) {
	for _, b := range pl.latest() {
		if b.script != nil && b.job.Status == Skipped && (b.stageIndex() > resumed.stageIndex() || b.awaits(resumed)) {
			b.setStatus(Created)
		}
	}
	pl.runs.add(pl.Project.s, pl.work)
}

// work runs the pipeline's jobs, one at a time, until none is left.
func (pl *Pipeline) work() {
	for run := pl.claim(); run != nil; run = pl.claim() {
		result := run.execute()
		_ = os.RemoveAll(run.home) // Close tries again
		run.build.conclude(result)
	}
}

func (b *Build) conclude(result Job) {
	defer b.Pipeline.Project.s.lock()()
	b.stop()
	if finished(b.job.Status) { // it was canceled
		b.job.Trace = result.Trace
		return
	}
	b.take(result)
	b.changed()
}

// claim starts the next job that is due.
func (pl *Pipeline) claim() *jobRun {
	s := pl.Project.s
	defer s.lock()()
	for s.ctx.Err() == nil {
		jobs := filter(pl.latest(), func(b *Build) bool { return b.script != nil })
		if b := first(jobs, func(b *Build) bool { return b.job.Status == Pending }); b != nil {
			b.job.Runner = runnerName
			b.moveTo(Running)
			return newJobRun(b, filter(jobs, b.awaits))
		}
		b := first(jobs, func(b *Build) bool { return b.job.Status == Created && b.due(jobs) != Created })
		if b == nil {
			break
		}
		b.moveTo(b.due(jobs))
	}
	return nil
}

// due is the status that a created job should have, given the others.
func (b *Build) due(jobs []*Build) string {
	failed, cutOff := false, false
	for _, earlier := range filter(jobs, b.awaits) {
		status, optional := earlier.job.Status, earlier.job.AllowFailure
		if !finished(status) && (status != Manual || !optional) {
			return Created
		}
		failed = failed || status == Failed && !optional
		cutOff = cutOff || status == Canceled && !optional || b.script.Needs != nil && (status == Skipped || status == Manual)
	}
	switch when := b.script.When; {
	case when == always:
	case (when == onFailure) != failed, when != onFailure && cutOff:
		return Skipped
	case when == Manual:
		return Manual
	}
	return Pending
}

// Cancel cancels the jobs that have not ended, and ends their commands.
func (pl *Pipeline) Cancel() {
	defer pl.Project.s.lock()()
	pl.cancel()
}

func (pl *Pipeline) cancel() {
	for _, b := range filter(pl.latest(), func(b *Build) bool { return !finished(b.job.Status) && b.job.Status != Manual }) {
		b.setStatus(Canceled)
		b.announce()
		if b.stop != nil {
			b.stop()
		}
	}
	if len(pl.jobs) > 0 {
		pl.moveTo(pl.composite())
	}
}

// Play starts a manual job.
func (b *Build) Play(by *User) {
	defer b.Pipeline.Project.s.lock()()
	require(b.job.Status == Manual, "job %d is not waiting to be played", b.ID)
	b.user = by
	b.setStatus(Pending)
	b.Pipeline.resumeAfter(b)
	b.changed()
}
