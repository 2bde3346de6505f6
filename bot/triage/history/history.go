// Package history answers "is it me?" from what GitLab remembers of a failed job:
// its other attempts, its runs on the target branch, and the change that it ran on.
// A look-up that fails only means that less is claimed.
package history

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/evidence"
)

// Kind is an answer to "is it me?".
type Kind string

// The answers.
const (
	Broken   Kind = "already-broken"
	Flaky    Kind = "flaky"
	Incident Kind = "incident"
	Yours    Kind = "yours"
)

// A Finding is an answer with its proof. Only the fields of its kind are set.
type Finding struct {
	Kind Kind `json:"kind"`
	// Proof is the address of the job, file or post that shows it.
	Proof string `json:"proof,omitempty"`

	// Broken: Since is the first commit of Branch known to fail; with OrEarlier the
	// one before it was not seen to pass. Mended is where it passed again.
	Branch    string `json:"branch,omitempty"`
	Since     Commit `json:"since,omitzero"`
	OrEarlier bool   `json:"or_earlier,omitempty"`
	Mended    Commit `json:"mended,omitzero"`

	// Flaky: this very commit has passed, or Passed of Retried earlier cases did.
	SameCommit bool `json:"same_commit,omitempty"`
	Passed     int  `json:"passed,omitempty"`
	Retried    int  `json:"retried,omitempty"`

	// Incident: how many projects it has hit.
	Projects int `json:"projects,omitempty"`

	// Yours: the changed file that the error names.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Commit is one to link to.
type Commit struct {
	SHA string `json:"sha"`
	URL string `json:"url"`
}

// An Attempt is another run of the job in its pipeline.
type Attempt struct {
	Status string `json:"status"`
	URL    string `json:"url"`
}

// A Question is a failure to look into.
type Question struct {
	Job *gitlab.Job
	// Project is the path of the job's project.
	Project       string
	DefaultBranch string
	Fingerprint   string
	// Locations are the files that the error in Excerpt names.
	Locations []evidence.Location
	Excerpt   string
}

// A Report is what history has to say.
type Report struct {
	// Finding is zero where nothing could be shown.
	Finding Finding
	// Later is the newest attempt, if the job was retried since.
	Later Attempt
	// OnlyAttempt is set where the job is known to have run just once in its pipeline.
	OnlyAttempt bool
	// Green is the id of the job's last successful run, or 0.
	Green int64
}

// Reader looks failures up in one GitLab.
type Reader struct {
	GitLab *gitlab.Client
	// Fingerprint returns the fingerprint of a finished job's log.
	Fingerprint func(context.Context, *gitlab.Job) (string, error)
}

// Read makes its look-ups in parallel. Beside an error, the report holds what the
// other look-ups have found.
func (r Reader) Read(ctx context.Context, q Question) (Report, error) {
	var (
		report                                Report
		sameCommit, broken, flakyBefore, mine Finding
		failures                              [5]error
		group                                 sync.WaitGroup
	)
	target := sync.OnceValues(func() (string, error) {
		branch, err := r.GitLab.TargetOf(ctx, q.project(), q.Job.Ref)
		return cmp.Or(branch, q.DefaultBranch), err
	})
	passes := sync.OnceValues(func() ([]*gitlab.Job, error) { return r.GitLab.RecentJobs(ctx, q.project(), gitlab.Success) })
	group.Go(func() { sameCommit, failures[0] = r.sameCommit(ctx, q, &report) })
	group.Go(func() { broken, failures[1] = onTarget(ctx, q, target, r.alreadyBroken) })
	group.Go(func() { flakyBefore, failures[2] = r.passedOnRetryBefore(ctx, q, passes) })
	group.Go(func() { mine, failures[3] = onTarget(ctx, q, target, r.touched) })
	group.Go(func() { report.Green, failures[4] = lastGreen(q, passes) })
	group.Wait()

	// From the strongest proof to the weakest.
	report.Finding = cmp.Or(sameCommit, broken, flakyBefore, mine)
	return report, errors.Join(failures[:]...)
}

func (q Question) project() int64 { return q.Job.Pipeline.ProjectID }
func (q Question) commit() string { return q.Job.Pipeline.Sha }

func onTarget(ctx context.Context, q Question, target func() (string, error),
	look func(context.Context, Question, string) (Finding, error),
) (Finding, error) {
	branch, err := target()
	if err != nil || branch == "" || q.Job.Tag {
		return Finding{}, err
	}
	return look(ctx, q, branch)
}

// failsAlike reports whether another job has failed the way the one in question has.
func (r Reader) failsAlike(ctx context.Context, q Question, other *gitlab.Job) (bool, error) {
	if other.Status != gitlab.Failed || q.Fingerprint == "" {
		return false, nil
	}
	fingerprint, err := r.Fingerprint(ctx, other)
	return fingerprint == q.Fingerprint, err
}

// lastGreen prefers a run on the job's own ref.
func lastGreen(q Question, passes func() ([]*gitlab.Job, error)) (int64, error) {
	passed, err := passes()
	var elsewhere int64
	for _, job := range passed {
		if job.Name != q.Job.Name {
			continue
		}
		if job.Ref == q.Job.Ref {
			return job.ID, nil
		}
		elsewhere = cmp.Or(elsewhere, job.ID)
	}
	return elsewhere, err
}
