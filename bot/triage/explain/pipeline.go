package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/access"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/links"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/wording"
)

// Limits on the work for one link. Jobs past them are named, not explained.
const (
	maxPipelines = 50
	maxLogs      = 50
	logsAtOnce   = 4
	maxAnswers   = 3
)

func (e *Explainer) pipelineLink(ctx context.Context, link links.Link, gate Gate) ([]Answer, error) {
	project, err := e.gitlab.ProjectAt(ctx, link.Project)
	if err != nil {
		return nil, err
	}
	w := &walk{Explainer: e, gate: gate, remarks: map[access.Reach]Remarks{}}
	place, err := w.enter(ctx, project)
	if err != nil {
		return nil, err
	}
	id := link.ID
	if link.Kind == links.MergeRequest {
		request, err := e.gitlab.MergeRequest(ctx, project.ID, link.ID)
		if err != nil || request.HeadPipeline == nil {
			return nil, err
		}
		id = request.HeadPipeline.ID
		// A fork's pipeline runs in the fork.
		if place, err = w.move(ctx, place, request.HeadPipeline.ProjectID); err != nil {
			return nil, err
		}
	}
	pipeline, err := w.visit(ctx, place, id)
	if err != nil {
		return nil, err
	}
	if err := w.readLogs(ctx); err != nil {
		return nil, err
	}
	if answers := w.grouped(); len(answers) > 0 {
		return answers, nil
	}
	remarks := w.remarks[place.grant.Reach]
	remarks.Withheld = w.withheld
	return []Answer{{Failure: Failure{Job: w.standIn(place, pipeline)}, Status: pipeline.Status, Remarks: remarks, Grant: place.grant}}, nil
}

// A walk collects the failures of a pipeline and of those that it has triggered.
type walk struct {
	*Explainer
	gate Gate

	visited  int
	failed   []failedJob
	answers  []Answer
	remarks  map[access.Reach]Remarks // apart, so that no name reaches the wrong readers
	withheld bool
}

// A site is a project that the gate has let the walk into.
type site struct {
	subject access.Subject
	grant   access.Grant
}

type failedJob struct {
	*gitlab.Job
	site
}

func (w *walk) enter(ctx context.Context, project *gitlab.Project) (site, error) {
	subject := access.SubjectOf(project)
	grant, err := w.gate(ctx, subject)
	if err == nil && grant.Reach == access.Nobody {
		err = ErrHidden
	}
	return site{subject, grant}, err
}

func (w *walk) move(ctx context.Context, from site, projectID int64) (site, error) {
	if projectID == 0 || projectID == from.subject.ID {
		return from, nil
	}
	project, err := w.gitlab.Project(ctx, projectID)
	if err != nil {
		return site{}, err
	}
	return w.enter(ctx, project)
}

func (w *walk) visit(ctx context.Context, place site, id int64) (*gitlab.Pipeline, error) {
	w.visited++
	var (
		pipeline *gitlab.Pipeline
		jobs     []*gitlab.Job
		bridges  []*gitlab.Bridge
		unlisted error
		group    errgroup.Group
	)
	group.Go(func() (err error) { pipeline, err = w.gitlab.Pipeline(ctx, place.subject.ID, id); return })
	group.Go(func() (err error) { jobs, err = w.gitlab.FailedJobs(ctx, place.subject.ID, id); return })
	group.Go(func() error { bridges, unlisted = w.gitlab.Bridges(ctx, place.subject.ID, id); return nil })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	w.withheld = w.withheld || unlisted != nil && pipeline.Status == gitlab.Failed

	if pipeline.YamlErrors != "" {
		w.answers = append(w.answers, Answer{Failure: w.invalid(place, pipeline), Grant: place.grant})
	}
	remarks := w.remarks[place.grant.Reach]
	for _, job := range slices.Backward(jobs) {
		switch {
		case job.AllowFailure:
			remarks.Allowed = append(remarks.Allowed, w.describe(job))
		case len(w.failed) == maxLogs:
			remarks.More = append(remarks.More, w.describe(job))
		default:
			w.failed = append(w.failed, failedJob{job, place})
		}
	}
	w.remarks[place.grant.Reach] = remarks
	for _, bridge := range bridges {
		w.follow(ctx, place, pipeline, bridge)
	}
	return pipeline, nil
}

// follow goes down a trigger job. What cannot be reached is left out, and said to be.
func (w *walk) follow(ctx context.Context, place site, pipeline *gitlab.Pipeline, bridge *gitlab.Bridge) {
	job := w.standIn(place, pipeline)
	job.Name, job.Stage, job.Reason = w.redactor.Text(bridge.Name), w.redactor.Text(bridge.Stage), bridge.FailureReason
	downstream := bridge.DownstreamPipeline
	// Without strategy:depend, a trigger job passes whatever becomes of its pipeline.
	failedBelow := downstream != nil && downstream.Status == gitlab.Failed
	switch {
	case bridge.Status != gitlab.Failed && !failedBelow:
	case bridge.AllowFailure:
		remarks := w.remarks[place.grant.Reach]
		remarks.Allowed = append(remarks.Allowed, job)
		w.remarks[place.grant.Reach] = remarks
	case !failedBelow:
		w.answers = append(w.answers, Answer{Failure: diagnose(w.catalogue, job, evidence.Report{Empty: true}), Grant: place.grant})
	case w.visited == maxPipelines:
		w.withheld = true
	default:
		below, err := w.move(ctx, place, downstream.ProjectID)
		if err == nil {
			_, err = w.visit(ctx, below, downstream.ID)
		}
		w.withheld = w.withheld || err != nil
	}
}

func (w *walk) readLogs(ctx context.Context) error {
	answers, failures := make([]Answer, len(w.failed)), make([]error, len(w.failed))
	var group errgroup.Group
	group.SetLimit(logsAtOnce)
	for i, job := range w.failed {
		group.Go(func() error {
			answers[i], failures[i] = w.failedJob(ctx, job.Job, job.subject, job.grant, w.gate)
			if errors.Is(failures[i], ErrHidden) || gitlab.Hidden(failures[i]) {
				return nil
			}
			return failures[i]
		})
	}
	passing := group.Wait()
	for i, answer := range answers {
		if failures[i] == nil {
			w.answers = append(w.answers, answer)
		} else {
			w.withheld = true
		}
	}
	if len(w.answers) == 0 {
		return passing
	}
	return nil
}

// grouped returns one answer for each cause and kind of reader.
func (w *walk) grouped() []Answer {
	var all []Answer
	for _, reach := range []access.Reach{access.Thread, access.Asker} {
		var causes []Answer
		remarks := w.remarks[reach]
		for _, answer := range w.answers {
			if answer.Grant.Reach != reach {
				continue
			}
			switch at := slices.IndexFunc(causes, answer.sameCause); {
			case at >= 0:
				causes[at].Others = append(causes[at].Others, answer.Job)
			case len(causes) == maxAnswers:
				remarks.More = append(remarks.More, answer.Job)
			default:
				causes = append(causes, answer)
			}
		}
		if len(causes) > 0 {
			remarks.Withheld = w.withheld
			causes[len(causes)-1].Remarks = remarks
		}
		all = append(all, causes...)
	}
	return all
}

func (a Answer) sameCause(b Answer) bool {
	return cmp.Or(a.Fingerprint, a.Summary) == cmp.Or(b.Fingerprint, b.Summary)
}

// standIn describes a pipeline where there is no job to describe.
func (w *walk) standIn(place site, pipeline *gitlab.Pipeline) Job {
	return Job{
		Name: "pipeline", URL: pipeline.WebURL, Ref: w.redactor.Text(pipeline.Ref),
		ProjectID: place.subject.ID, Project: place.subject.Path, PipelineID: pipeline.ID,
	}
}

func (w *walk) invalid(place site, pipeline *gitlab.Pipeline) Failure {
	problem := wording.Clip(wording.OneLine(w.redactor.Text(pipeline.YamlErrors)), summaryChars)
	return Failure{
		Job: w.standIn(place, pipeline), Owner: signatures.Developer, Category: signatures.CIConfig,
		Summary: "GitLab refused the CI configuration, so no job ran: " + problem,
		Advice:  signatures.Advice{Developer: []string{"Mend `.gitlab-ci.yml` or the file that it includes. Build > Pipeline editor checks it before you push."}},
	}
}
