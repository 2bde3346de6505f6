package explain

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/links"
)

// Only the job and its log are essential, so no other look-up is waited for long.
const (
	firstAnswerPatience = 2 * time.Second
	historyPatience     = 20 * time.Second
)

// An Answer is one message about a link: a failure, or with Status why there is none.
type Answer struct {
	Failure
	Status  string       `json:"status,omitempty"`
	Remarks Remarks      `json:"remarks,omitzero"`
	Grant   access.Grant `json:"grant,omitzero"`
}

// Remarks are what else there is to know about a pipeline.
type Remarks struct {
	// More have failed for causes that got no answer of their own.
	More    []Job `json:"more,omitempty"`
	Allowed []Job `json:"allowed,omitempty"`
	// Withheld is set where failures are left out that these readers may not see.
	Withheld bool `json:"withheld,omitempty"`
}

// A Gate says where a project's logs may be shown.
type Gate func(context.Context, access.Subject) (access.Grant, error)

// ErrHidden stands for "does not exist", "the bot may not see it" and "the asker may
// not see it" alike, so that an answer cannot tell them apart.
var ErrHidden = errors.New("not found, or not open to this account")

// Explains reports whether links of this kind can lead to a failure.
func Explains(kind links.Kind) bool {
	return kind == links.Job || kind == links.Pipeline || kind == links.MergeRequest
}

// Link explains, by the rules, the job, pipeline or merge request behind a link.
// It returns nothing that gate has not granted.
func (e *Explainer) Link(ctx context.Context, link links.Link, gate Gate) ([]Answer, error) {
	follow := e.pipelineLink
	if link.Kind == links.Job {
		follow = e.jobLink
	}
	answers, err := follow(ctx, link, gate)
	if gitlab.Hidden(err) {
		return nil, ErrHidden
	}
	return answers, err
}

func (e *Explainer) jobLink(ctx context.Context, link links.Link, gate Gate) ([]Answer, error) {
	project := sync.OnceValue(func() *gitlab.Project {
		ctx, cancel := context.WithTimeout(ctx, firstAnswerPatience)
		defer cancel()
		found, _ := e.gitlab.ProjectAt(ctx, link.Project) // without it, the project counts as private
		return found
	})
	go project()
	job, err := e.gitlab.JobAt(ctx, link.Project, link.ID)
	if err != nil {
		return nil, err
	}
	subject := access.Subject{ID: job.Pipeline.ProjectID, Path: e.gitlab.ProjectIn(job.WebURL), Project: project}
	grant, err := gate(ctx, subject)
	switch {
	case err != nil:
		return nil, err
	case grant.Reach == access.Nobody:
		return nil, ErrHidden
	case job.Status != gitlab.Failed:
		return []Answer{{Failure: Failure{Job: e.describe(job)}, Status: job.Status, Grant: grant}}, nil
	}
	answer, err := e.failedJob(ctx, job, subject, grant, gate)
	return []Answer{answer}, err
}

// failedJob reads a job's log. One that turns out to show variables has fewer readers.
func (e *Explainer) failedJob(ctx context.Context, job *gitlab.Job, subject access.Subject, grant access.Grant, gate Gate) (Answer, error) {
	failure, err := e.Job(ctx, job)
	if err == nil && failure.Debug {
		subject.Debug = true
		if grant, err = gate(ctx, subject); err == nil && grant.Reach == access.Nobody {
			err = ErrHidden
		}
	}
	if err != nil {
		return Answer{}, err
	}
	return Answer{Failure: failure, Grant: grant}, nil
}

// Job explains a failed job by the rules.
func (e *Explainer) Job(ctx context.Context, job *gitlab.Job) (Failure, error) {
	report, err := e.readTrace(ctx, job, evidence.Options{Budget: e.budget})
	if err != nil {
		return Failure{}, err
	}
	e.fingerprints.Add(job.ID, report.Fingerprint)
	return diagnose(e.catalogue, e.describe(job), report), nil
}

// readTrace treats a log that cannot be used as an empty one, and says so: GitLab's
// failure reason may still tell something.
func (e *Explainer) readTrace(ctx context.Context, job *gitlab.Job, options evidence.Options) (evidence.Report, error) {
	if job.ErasedAt != nil {
		return evidence.Report{Empty: true, Notes: []string{"The job's log has been erased. Retry the job to get a new one."}}, nil
	}
	trace := e.gitlab.Trace(ctx, job.Pipeline.ProjectID, job.ID)
	defer trace.Close()
	options.Redactor = e.redactor
	report, err := evidence.Read(trace, options)
	if errors.Is(err, evidence.ErrTooLarge) || errors.Is(err, evidence.ErrBinary) {
		return evidence.Report{Empty: true, Notes: []string{"I could not read the log: " + err.Error() + "."}}, nil
	}
	return report, err
}

func (e *Explainer) describe(job *gitlab.Job) Job {
	text := e.redactor.Text
	return Job{
		ID: job.ID, Name: text(job.Name), URL: job.WebURL, Stage: text(job.Stage), Ref: text(job.Ref), Reason: job.FailureReason,
		ProjectID: job.Pipeline.ProjectID, Project: e.gitlab.ProjectIn(job.WebURL), PipelineID: job.Pipeline.ID,
		Runner: text(job.Runner.Description), FinishedAt: *cmp.Or(job.FinishedAt, new(time.Time)),
	}
}
