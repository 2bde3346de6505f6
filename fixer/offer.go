package fixer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pitcrew/fixer/repair"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
	"pitcrew/internal/sandbox"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/signatures"
)

var supported = []signatures.Category{
	signatures.Build, signatures.Types, signatures.Lint, signatures.Format,
	signatures.Dependencies, signatures.Test, signatures.DockerBuild, signatures.Nginx,
}

// Offer returns the button for a failure that a fix can be tried on. If only the sandbox
// is missing, it returns a note in plain text that says so. After an error, ask again.
func (f *Fixer) Offer(ctx context.Context, failure Failure) (button chat.Button, note string, err error) {
	if _, err = f.examine(ctx, failure); err == nil {
		err = f.checkSandbox(ctx)
	}
	switch {
	case err == nil:
		return chat.Button{Label: "Try fix with AI", Command: "fix " + failure.AnswerID}, "", nil
	case errors.Is(err, sandbox.ErrUnavailable):
		return button, "I could try a fix, but I have " + f.Redactor.Text(err.Error()) + ".", nil
	case final(err):
		return button, "", nil
	}
	return button, "", err
}

// checkSandbox remembers only success, so that installing one takes no restart.
// A server that leaves fixes to others needs none itself.
func (f *Fixer) checkSandbox(ctx context.Context) error {
	if queues := f.Config.Queues; f.sandboxWorks.Load() || len(queues) > 0 && !slices.Contains(queues, queue.Fix.Name) {
		return nil
	}
	err := f.Repairer.Sandbox.Check(ctx)
	f.sandboxWorks.Store(err == nil)
	return err
}

// A subject is a failed job that a fix can be tried on.
type subject struct {
	job      *gitlab.Job
	project  string
	settings config.Project
	// branch and commit are what has failed.
	branch, commit string
}

// examine returns a refusal for a failure that is not for Pitcrew to fix, whoever asks.
func (f *Fixer) examine(ctx context.Context, failure Failure) (s subject, err error) {
	switch {
	case !f.Config.Fix.Enabled:
		return s, refusal("Fixes are switched off (`fix.enabled`).")
	case failure.Owner != signatures.Developer || failure.Transient || failure.JobID == 0:
		return s, refusal("I try fixes only where the code is at fault, and nothing shows that it is here.")
	case !slices.Contains(supported, failure.Category):
		return s, refusal("I try fixes for builds, types, lint and format, dependencies, tests, Docker builds and nginx, and this is none of them.")
	}
	if s.settings, err = f.settings(ctx, failure.ProjectID); err != nil {
		return s, err
	}
	switch {
	case !s.settings.Fix.Enabled:
		return s, refusal("This project has switched fixes off (`fix.enabled` in `.pitcrew.yml`).")
	case f.Repairer.Model == nil && failure.Category != signatures.Format && !repair.HasRecipe(s.settings.Fix.Recipes, failure.Excerpt):
		return s, refusal("No recipe is meant for this failure, and I have no model to ask (`llm.url`).")
	}
	if s.job, err = f.GitLab.Job(ctx, failure.ProjectID, failure.JobID); err != nil {
		return s, err
	}
	s.project, s.branch, s.commit = f.GitLab.ProjectIn(s.job.WebURL), s.job.Ref, s.job.Pipeline.Sha
	if iid, ok := gitlab.MergeRequestOfRef(s.job.Ref); ok {
		request, err := f.GitLab.MergeRequest(ctx, failure.ProjectID, iid)
		if gitlab.Hidden(err) || err == nil && request.SourceProjectID != failure.ProjectID {
			return s, refusal("The branch is in a fork, and I push to no fork.")
		} else if err != nil {
			return s, err
		}
		s.branch = request.SourceBranch
		if c := s.job.Commit; !strings.HasSuffix(s.job.Ref, "/head") && c != nil && len(c.ParentIDs) == 2 {
			s.commit = c.ParentIDs[1] // the pipeline ran on a trial merge
		}
	}
	switch {
	case s.job.Tag:
		return s, refusal("That job ran on a tag, and a fix needs a branch.")
	case strings.HasPrefix(s.branch, gitlab.FixBranchPrefix):
		return s, refusal("That branch is a fix of mine already.")
	}
	_, err = f.pusher(ctx, failure.ProjectID, s.project)
	return s, err
}

// settings refuses a broken file, which might have switched fixes off or named a safe check.
func (f *Fixer) settings(ctx context.Context, project int64) (config.Project, error) {
	settings, err := f.GitLab.Settings(ctx, project)
	if errors.As(err, &gitlab.SettingsError{}) {
		return settings, refusal("The project's settings have to be mended first: " + f.inert(err.Error()) + ".")
	}
	return settings, err
}

// stillRed returns a refusal if there is nothing left to fix.
func (f *Fixer) stillRed(ctx context.Context, s subject) error {
	project, name := s.job.Pipeline.ProjectID, markdown.Code(s.branch)
	tip, err := f.GitLab.BranchTip(ctx, project, s.branch)
	if err != nil {
		return err
	} else if tip == "" {
		return refusal("The branch " + name + " is gone, so there is nothing to fix.")
	}
	pipelines, err := f.GitLab.Runs(ctx, project, gitlab.PipelineFilter{Ref: s.job.Ref}, 1)
	if err != nil || len(pipelines) == 0 {
		return err
	}
	attempts, err := f.GitLab.Attempts(ctx, project, pipelines[0].ID, s.job.Name)
	if latest := pipelines[0]; err == nil && len(attempts) == 0 && tip != s.commit && latest.Status == gitlab.Success {
		return refusal(fmt.Sprintf("There is nothing to fix: %s has moved on, and %s, without that job.", name, markdown.Link("is green", latest.WebURL)))
	}
	if len(attempts) == 0 || attempts[0].Status != gitlab.Success || attempts[0].ID < s.job.ID {
		return err
	}
	since := "has moved on, and"
	if tip == s.commit {
		since = "is unchanged, but"
	}
	return refusal(fmt.Sprintf("There is nothing to fix: %s %s the job %s.", name, since, markdown.Link("has passed since", attempts[0].WebURL)))
}
