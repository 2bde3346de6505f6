package history

import (
	"context"

	"pitcrew/internal/gitlab"
)

const targetPipelines = 20

// alreadyBroken walks the job's runs on the target branch, newest first. Those on
// commits that the failed one lacks can only have mended it. From the first that
// it contains, the failures that are alike lead back to the commit that broke it.
func (r Reader) alreadyBroken(ctx context.Context, q Question, branch string) (Finding, error) {
	if q.Fingerprint == "" {
		return Finding{}, nil
	}
	pipelines, err := r.GitLab.Runs(ctx, q.project(), gitlab.PipelineFilter{Ref: branch}, targetPipelines)
	if err != nil {
		return Finding{}, err
	}
	var (
		walk      = streak{branch: branch}
		inherited bool // the walk has reached the failed commit's own history
	)
	for _, pipeline := range pipelines {
		if q.Job.Ref == branch && pipeline.SHA == q.commit() {
			continue // a commit was not broken before itself
		}
		attempts, err := r.GitLab.Attempts(ctx, q.project(), pipeline.ID, q.Job.Name)
		if err != nil {
			return r.finding(q, walk), err
		}
		run := first(attempts, hasResult)
		if run == nil {
			continue
		}
		if !inherited {
			if inherited, err = r.GitLab.Contains(ctx, q.project(), q.commit(), pipeline.SHA); err != nil {
				return r.finding(q, walk), err
			}
		}
		alike, err := r.failsAlike(ctx, q, run)
		if err != nil {
			return r.finding(q, walk), err
		}
		// Later failures on its own branch may well be the failed commit's doing.
		if done := walk.step(run, alike, inherited, q.Job.Ref != branch); done {
			break
		}
	}
	return r.finding(q, walk), nil
}

// A streak is a row of runs on the target branch that fail alike.
type streak struct {
	branch         string
	newest, oldest *gitlab.Job
	// mended is the first of the passes that have followed, up to now.
	mended *gitlab.Job
	// failsNow is set where the branch's newest run has failed, in whatever way.
	failsNow, started bool
	// bounded is set once the run before the streak was seen.
	bounded bool
}

// step takes the next older run, and reports whether the walk is over.
func (s *streak) step(run *gitlab.Job, alike, inherited, otherBranch bool) bool {
	if !s.started {
		s.started, s.failsNow = true, run.Status == gitlab.Failed
	}
	switch {
	case alike && (inherited || otherBranch && s.mended == nil):
		if s.newest == nil {
			s.newest = run
		}
		s.oldest = run
	case s.newest != nil:
		s.bounded = true
		return true
	case inherited:
		return true // what the failed commit builds on did not fail this way
	case run.Status == gitlab.Success && !s.failsNow:
		s.mended = run
	}
	return false
}

func (r Reader) finding(q Question, s streak) Finding {
	if s.newest == nil {
		return Finding{}
	}
	commit := func(run *gitlab.Job) Commit {
		return Commit{SHA: run.Pipeline.Sha, URL: r.GitLab.CommitURL(q.Project, run.Pipeline.Sha)}
	}
	finding := Finding{Kind: Broken, Proof: s.newest.WebURL, Branch: s.branch, Since: commit(s.oldest), OrEarlier: !s.bounded}
	if s.mended != nil {
		finding.Mended = commit(s.mended)
	}
	return finding
}
