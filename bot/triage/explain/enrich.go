package explain

import (
	"context"
	"errors"
	"slices"
	"sync"

	"pitcrew/bot/triage/history"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/telemetry"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/wording"
)

const projectSignatures = ".pitcrew/signatures.yml"

// Enrich adds what GitLab knows beyond the log, and reads the log again in its light.
// It never fails: what cannot be looked up is left out. It reports whether the project
// wants this failure retried unasked.
func (e *Explainer) Enrich(ctx context.Context, answer *Answer) (retry bool) {
	if answer.Status != "" || answer.Job.ID == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	f := &answer.Failure
	job, err := e.gitlab.Job(ctx, f.Job.ProjectID, f.Job.ID)
	if err != nil {
		f.note(uncheckedNote)
		return false
	}

	var (
		group                            sync.WaitGroup
		past                             history.Report
		settings                         config.Project
		catalogue                        *signatures.Catalogue
		environment                      string
		unchecked, badFile, badCatalogue error
	)
	group.Go(func() { past, unchecked = e.history(ctx, job, *f, answer.Grant.Code) })
	group.Go(func() { catalogue, badCatalogue = e.projectCatalogue(ctx, f.Job.ProjectID) })
	group.Go(func() {
		settings, badFile = e.gitlab.Settings(ctx, f.Job.ProjectID)
		if e.HasModel() {
			environment, _ = e.gitlab.Environment(ctx, f.Job.ProjectID, job.ID) // only a hint for the model
		}
	})
	group.Wait()

	f.Job.Environment = e.redactor.Text(environment)
	var documents []Document
	if e.HasModel() {
		located := *f
		if found := past.Finding; found.Kind == history.Yours { // which knows the file's whole path
			located.Locations = append([]evidence.Location{{Path: found.Path, Line: found.Line}}, f.Locations...)
		}
		documents = e.context(ctx, job, located, settings.Explain, answer.Grant.Code)
	}
	e.reread(ctx, job, f, catalogue, past.Green, documents)
	f.Finding, f.Later = past.Finding, past.Later
	f.Finding.Branch = e.redactor.Text(f.Finding.Branch)
	if f.Finding.Kind == history.Yours && f.Owner == signatures.Infrastructure {
		f.Finding = history.Finding{}
	}
	if unchecked != nil && f.Finding.Kind == "" {
		f.note(uncheckedNote)
	}
	if !errors.As(badFile, &gitlab.SettingsError{}) {
		badFile = nil
	}
	if err := errors.Join(badFile, badCatalogue); err != nil {
		f.note("I ignored a file of the project: %s.", wording.OneLine(e.redactor.Text(err.Error())))
	}
	return settings.Explain.AutoRetry && f.Finding.Kind == history.Flaky && !f.Finding.SameCommit && past.OnlyAttempt
}

const uncheckedNote = "I could not read all of this job's history, so it may be flaky or broken already."

func (e *Explainer) history(ctx context.Context, job *gitlab.Job, f Failure, mayShowCode bool) (history.Report, error) {
	question := history.Question{Job: job, Project: f.Job.Project, Fingerprint: f.Fingerprint, Excerpt: f.Excerpt}
	if mayShowCode {
		question.Locations = f.Locations
	}
	project, noProject := e.gitlab.Project(ctx, f.Job.ProjectID)
	if noProject == nil {
		question.DefaultBranch = project.DefaultBranch
	}
	report, err := history.Reader{GitLab: e.gitlab, Fingerprint: e.Fingerprint}.Read(ctx, question)
	return report, errors.Join(noProject, err)
}

// Fingerprint returns what tells a failed job's cause from others.
func (e *Explainer) Fingerprint(ctx context.Context, job *gitlab.Job) (string, error) {
	known, hit := e.fingerprints.Get(job.ID)
	if telemetry.Cache(ctx, "fingerprints", hit); hit {
		return known, nil
	}
	failure, err := e.Job(ctx, job)
	return failure.Fingerprint, err
}

// projectCatalogue returns an error only for a file that was read and is wrong.
func (e *Explainer) projectCatalogue(ctx context.Context, project int64) (*signatures.Catalogue, error) {
	name, data, unread := e.gitlab.YAMLFile(ctx, project, "", projectSignatures)
	if unread != nil || len(data) == 0 {
		return e.catalogue, nil //nolint:nilerr // most projects have none
	}
	extended, err := e.catalogue.With(name, data)
	if err != nil {
		return e.catalogue, err
	}
	return extended, nil
}

// reread reads the log again if there is something new to read it by, or if the
// context needs room. Should that fail, the first reading stands.
func (e *Explainer) reread(ctx context.Context, job *gitlab.Job, f *Failure, catalogue *signatures.Catalogue, green int64, documents []Document) {
	options := evidence.Options{Budget: e.budget - size(documents)}
	if green == 0 && catalogue == e.catalogue && len(f.Excerpt) <= options.Budget {
		f.Context = documents
		return
	}
	if green != 0 {
		trace := e.gitlab.Trace(ctx, f.Job.ProjectID, green)
		defer trace.Close()
		options.Green = trace
	}
	report, err := e.readTrace(ctx, job, options)
	if err != nil || report.Empty != (f.Excerpt == "") {
		if green != 0 {
			e.reread(ctx, job, f, catalogue, 0, documents)
		}
		return
	}
	better := diagnose(catalogue, f.Job, report)
	// Other runs are compared without a green one, so the first fingerprint stays.
	better.Fingerprint, better.Others, better.Context = f.Fingerprint, slices.Clone(f.Others), documents
	*f = better
}
