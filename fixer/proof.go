package fixer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/wording"
)

// evidence is what the pipelines of a fix's commit show, once they have come to rest.
type evidence struct {
	// passed is the job that had failed, red one that stands in the way, and stopped one that someone has cancelled.
	passed, red, stopped *gitlab.Job
	// untried had passed before and did not run now. stillRed fail, and had not passed before either.
	untried, stillRed []string
}

// weigh compares the jobs on a fix with those on the commit that failed, of which the last result counts.
func weigh(target string, before, now []*gitlab.Job) (e evidence) {
	passedBefore, ran := map[string]bool{}, map[string]bool{}
	for _, job := range before {
		if job.Status == gitlab.Success || job.Status == gitlab.Failed {
			passedBefore[job.Name] = job.Status == gitlab.Success && job.Name != target
		}
	}
	var blocker *gitlab.Job
	for _, job := range now {
		matters := job.Name == target || passedBefore[job.Name]
		ran[job.Name] = ran[job.Name] || job.Status == gitlab.Success
		switch {
		case job.Status == gitlab.Success && job.Name == target:
			e.passed = job
		case job.Status == gitlab.Failed && matters && (e.red == nil || job.Name == target):
			e.red = job
		case job.Status == gitlab.Failed && !matters:
			e.stillRed = append(e.stillRed, job.Name)
			if !job.AllowFailure {
				blocker = job
			}
		case job.Status == gitlab.Canceled && matters:
			e.stopped = job
		}
	}
	if e.red == nil && e.passed == nil && slices.ContainsFunc(now, func(job *gitlab.Job) bool { return job.Name == target && job.Status == gitlab.Skipped }) {
		e.red = blocker
	}
	for _, job := range before {
		if passedBefore[job.Name] && !ran[job.Name] {
			e.untried = append(e.untried, job.Name)
		}
	}
	return e
}

// busy reports whether a pipeline or job will move on by itself.
func busy(status string) bool {
	return !gitlab.Finished(status) && status != "manual" && status != "scheduled"
}

const maxPipelines = 10

// pipelines returns those that run on the fix's commit: for its branch, for its merge request, or on a trial merge of it.
func (f *Fixer) pipelines(ctx context.Context, r *record) ([]*gitlab.PipelineInfo, error) {
	pipelines, err := f.GitLab.Runs(ctx, r.ProjectID, gitlab.PipelineFilter{SHA: r.Body.V.Pushed}, maxPipelines)
	if err != nil || r.MergeRequest == 0 {
		return pipelines, err
	}
	merged, err := f.GitLab.Runs(ctx, r.ProjectID, gitlab.PipelineFilter{Ref: fmt.Sprintf("refs/merge-requests/%d/merge", r.MergeRequest)}, 1)
	if err != nil || len(merged) == 0 {
		return pipelines, err
	}
	if current, err := f.GitLab.Contains(ctx, r.ProjectID, merged[0].SHA, r.Body.V.Pushed); err != nil || !current {
		return pipelines, err
	}
	return append(pipelines, merged[0]), nil
}

// await takes a fix on from waiting, once CI has had its say.
func (f *Fixer) await(ctx context.Context, r *record) error {
	b, settings := &r.Body.V, f.Config.Fix
	pipelines, err := f.pipelines(ctx, r)
	if err != nil {
		return err
	}
	var now []*gitlab.Job
	running := slices.ContainsFunc(pipelines, func(p *gitlab.PipelineInfo) bool { return busy(p.Status) })
	for i := 0; i < len(pipelines) && !running; i++ {
		jobs, err := f.jobs(ctx, r.ProjectID, pipelines[i].ID)
		if err != nil {
			return err
		}
		// A child pipeline may outlast its parent.
		now, running = append(now, jobs...), slices.ContainsFunc(jobs, func(job *gitlab.Job) bool { return busy(job.Pipeline.Status) })
	}
	waited := f.Now().Sub(b.Since)
	if running && waited > settings.CITimeout {
		return refusal(fmt.Sprintf("%s has not ended within %s (`fix.ci_timeout`), so nothing is proven.", markdown.Link("The pipeline", pipelines[0].WebURL), settings.CITimeout))
	} else if running || len(pipelines) == 0 && waited < settings.CIStart {
		return nil
	}
	before, err := f.jobsBefore(ctx, r)
	if err != nil {
		return err
	}

	switch e := weigh(r.Job, before, now); {
	case e.red != nil:
		return f.afterRed(ctx, r, e.red)
	case e.stopped != nil:
		r.giveUp(cancelled, link(e.stopped)+" was cancelled in GitLab.")
	case e.passed != nil:
		r.State, b.Ending, b.Proof = proposing, fixed, e.proof(b.Pushed)
	case r.MergeRequest == 0: // the job may run only for merge requests
		b.Since = f.Now()
		return f.open(ctx, r)
	case waited < settings.CIStart:
	case b.Verified:
		r.State, b.Ending = proposing, draft
		b.Proof = "**Not proven in CI:** " + markdown.Code(r.Job) + " does not run for this branch or for a Draft, so it has not passed on this commit."
	default:
		return refusal("The job runs neither for the fix's branch nor for a Draft, and the sandbox could not check it, so nothing proves the patch.")
	}
	return nil
}

// jobsBefore returns the jobs of the failed commit, those of the failed pipeline last. That
// one may be a child, or a merge request's beside the branch's, and so not have them all.
func (f *Fixer) jobsBefore(ctx context.Context, r *record) ([]*gitlab.Job, error) {
	all, err := f.jobs(ctx, r.ProjectID, r.Body.V.PipelineID)
	if err != nil {
		return nil, err
	}
	pipelines, err := f.GitLab.Runs(ctx, r.ProjectID, gitlab.PipelineFilter{SHA: r.SHA}, maxPipelines)
	for _, pipeline := range pipelines {
		if pipeline.ID == r.Body.V.PipelineID {
			continue
		}
		jobs, err := f.jobs(ctx, r.ProjectID, pipeline.ID)
		if err != nil {
			return nil, err
		}
		all = append(jobs, all...)
	}
	return all, err
}

// jobs returns a pipeline's jobs, under the names that a record knows.
func (f *Fixer) jobs(ctx context.Context, project, pipeline int64) ([]*gitlab.Job, error) {
	jobs, err := f.GitLab.JobsWithChildren(ctx, project, pipeline)
	for _, job := range jobs {
		job.Name = f.Redactor.Text(job.Name)
	}
	return jobs, err
}

// afterRed starts the next round. A failure that no patch can help gets one retry instead.
func (f *Fixer) afterRed(ctx context.Context, r *record, red *gitlab.Job) error {
	b := &r.Body.V
	failure, err := f.readFailure(ctx, red)
	if err != nil {
		return err
	}
	if failure.Owner == signatures.Infrastructure && !b.Retried {
		p, err := f.account(r.Project)
		if err == nil {
			_, err = p.Retry(ctx, r.ProjectID, red.ID)
		}
		b.Retried = true
		return err
	}
	b.Tried = append(b.Tried, fmt.Sprintf("Round %d: %s failed on the patch. %s", r.Round, link(red), markdown.Prose(failure.Summary)))
	switch {
	case failure.Owner == signatures.Infrastructure:
		return refusal("CI has failed twice for a cause that is not the code's, so nothing is proven.")
	case r.Round == maxRounds:
		return refusal(fmt.Sprintf("CI is still red after %d rounds.", maxRounds))
	}
	r.State, r.Round, b.RedJobID, b.Starts = working, r.Round+1, red.ID, 0
	return nil
}

func (e evidence) proof(commit string) string {
	proof := fmt.Sprintf("In CI, %s has passed on %s, and no job that passed before has failed.", link(e.passed), markdown.Code(commit[:8]))
	if len(e.untried) > 0 {
		proof += " These had passed, and did not run here: " + names(e.untried) + "."
	}
	if len(e.stillRed) > 0 {
		proof += " These fail, and had not passed before either: " + names(e.stillRed) + "."
	}
	return proof
}

func link(job *gitlab.Job) string { return markdown.Link(markdown.Code(job.Name), job.WebURL) }

const maxNames = 12

func names(all []string) string {
	var shown []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(all))) {
		shown = append(shown, markdown.Code(name))
	}
	return strings.Join(wording.Capped(shown, maxNames), ", ")
}
