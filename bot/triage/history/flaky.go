package history

import (
	"cmp"
	"context"
	"slices"

	"pitcrew/internal/gitlab"
)

const (
	pipelinesPerCommit = 5
	earlierFailures    = 8
)

// sameCommit looks for a pass of the job on the same commit and ref. Another ref
// may have other variables, so a pass there proves nothing.
func (r Reader) sameCommit(ctx context.Context, q Question, report *Report) (Finding, error) {
	attempts, err := r.GitLab.Attempts(ctx, q.project(), q.Job.Pipeline.ID, q.Job.Name)
	if err != nil {
		return Finding{}, err
	}
	report.OnlyAttempt = len(attempts) == 1
	if len(attempts) > 0 && attempts[0].ID > q.Job.ID {
		report.Later = Attempt{Status: attempts[0].Status, URL: attempts[0].WebURL}
	}
	if passed := firstPassed(attempts); passed != nil {
		return Finding{Kind: Flaky, SameCommit: true, Proof: passed.WebURL}, nil
	}
	pipelines, err := r.GitLab.Runs(ctx, q.project(), gitlab.PipelineFilter{Ref: q.Job.Ref, SHA: q.commit()}, pipelinesPerCommit)
	for _, pipeline := range pipelines {
		// An earlier pass is no proof either: a nightly job breaks for good when the world changes.
		if pipeline.ID <= q.Job.Pipeline.ID {
			continue
		}
		attempts, err := r.GitLab.Attempts(ctx, q.project(), pipeline.ID, q.Job.Name)
		if err != nil {
			return Finding{}, err
		}
		if passed := firstPassed(attempts); passed != nil {
			return Finding{Kind: Flaky, SameCommit: true, Proof: passed.WebURL}, nil
		}
	}
	return Finding{}, err
}

// passedOnRetryBefore counts how retries of this failure have ended in other pipelines.
func (r Reader) passedOnRetryBefore(ctx context.Context, q Question, passes func() ([]*gitlab.Job, error)) (Finding, error) {
	if q.Fingerprint == "" {
		return Finding{}, nil
	}
	failed, err := r.GitLab.RecentJobs(ctx, q.project(), gitlab.Failed)
	if err != nil {
		return Finding{}, err
	}
	passed, noPasses := passes()
	ended := slices.Concat(failed, passed)
	// Most failures were never retried, and the two lists show that without a request for each.
	neverRetried := func(job *gitlab.Job) bool {
		listed := noPasses == nil && (len(passed) < gitlab.MaxRecentJobs || passed[len(passed)-1].ID < job.ID)
		return listed && !slices.ContainsFunc(ended, func(other *gitlab.Job) bool {
			return other.Pipeline.ID == job.Pipeline.ID && other.Name == job.Name && other.ID > job.ID
		})
	}
	// One failure for each pipeline: its first, which any retry has followed.
	failed = slices.DeleteFunc(failed, func(job *gitlab.Job) bool {
		return job.Name != q.Job.Name || job.Pipeline.ID == q.Job.Pipeline.ID
	})
	slices.SortFunc(failed, func(a, b *gitlab.Job) int {
		return cmp.Or(cmp.Compare(b.Pipeline.ID, a.Pipeline.ID), cmp.Compare(a.ID, b.ID))
	})
	failed = slices.CompactFunc(failed, func(a, b *gitlab.Job) bool { return a.Pipeline.ID == b.Pipeline.ID })

	finding := Finding{Kind: Flaky}
	for _, job := range failed[:min(len(failed), earlierFailures)] {
		if neverRetried(job) {
			continue
		}
		attempts, err := r.GitLab.Attempts(ctx, q.project(), job.Pipeline.ID, job.Name)
		if err != nil {
			return Finding{}, err
		}
		later := slices.DeleteFunc(attempts, func(attempt *gitlab.Job) bool { return attempt.ID <= job.ID || !hasResult(attempt) })
		if len(later) == 0 {
			continue
		}
		if alike, err := r.failsAlike(ctx, q, job); err != nil {
			return Finding{}, err
		} else if !alike {
			continue
		}
		finding.Retried++
		if passed := firstPassed(later); passed != nil {
			finding.Passed++
			finding.Proof = cmp.Or(finding.Proof, passed.WebURL)
		}
	}
	if finding.Passed == 0 {
		return Finding{}, nil
	}
	return finding, nil
}

func firstPassed(jobs []*gitlab.Job) *gitlab.Job {
	return first(jobs, func(job *gitlab.Job) bool { return job.Status == gitlab.Success })
}

func hasResult(job *gitlab.Job) bool {
	return job.Status == gitlab.Success || job.Status == gitlab.Failed
}

func first(jobs []*gitlab.Job, fits func(*gitlab.Job) bool) *gitlab.Job {
	if at := slices.IndexFunc(jobs, fits); at >= 0 {
		return jobs[at]
	}
	return nil
}
