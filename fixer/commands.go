package fixer

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/sandbox"
	"pitcrew/parsers/markdown"
)

func (f *Fixer) fixCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	r, err := f.admit(ctx, request)
	if why, refused := errors.AsType[refusal](err); refused {
		return chat.Whisper("%s", why), nil
	} else if err != nil {
		return chat.Reply{}, err
	}
	if created, err := f.create(ctx, r); err != nil {
		return chat.Reply{}, err
	} else if created {
		return chat.Reply{}, f.Queue.Ensure(ctx, followJob{FixID: r.ID})
	}
	var other record
	err = f.DB.GetContext(ctx, &other, `
		SELECT * FROM fixes WHERE id = $1 OR project_id = $2 AND sha = $3 AND job = $4 ORDER BY created_at DESC LIMIT 1`, r.ID, r.ProjectID, r.SHA, r.Job)
	switch {
	case err != nil || other.ID == r.ID: // the same request once more
		return chat.Reply{}, err
	case other.State == done:
		return chat.Whisper("This failure has %s already.", markdown.Link("a fix", other.Body.V.MergeRequestURL)), nil
	}
	return chat.Whisper("I am at work on this failure already."), nil
}

// admit returns the fix that a request asks for, or a refusal. Those without a role learn nothing of the project.
func (f *Fixer) admit(ctx context.Context, request chat.Request) (r record, err error) {
	failure, err := f.Meant(ctx, request)
	if err != nil {
		return r, err
	} else if failure.JobID == 0 {
		return r, refusal("There is no job to fix here. Paste the job's link, then ask in the thread of my answer.")
	}
	owner, err := f.owner(ctx, failure)
	if err != nil {
		return r, err
	} else if owner != "" && owner != request.UserID {
		return r, onlyStarterOf("this thread")
	}
	asker, err := f.People.GitLabUser(ctx, request.UserID)
	role := gitlab.NoRole
	if asker != nil {
		role, err = f.GitLab.Role(ctx, failure.ProjectID, asker.ID)
	}
	if err != nil {
		return r, err
	} else if role < gitlab.Developer {
		return r, f.needsDeveloper()
	}

	s, err := f.examine(ctx, failure)
	if err != nil {
		return r, err
	}
	if owner == "" { // a job's own user is whoever has last retried or played it
		pipeline, err := f.GitLab.Pipeline(ctx, failure.ProjectID, s.job.Pipeline.ID)
		if err != nil {
			return r, err
		} else if pipeline.User == nil || pipeline.User.ID != asker.ID {
			return r, onlyStarterOf("the pipeline")
		}
	}
	if err := f.checkSandbox(ctx); errors.Is(err, sandbox.ErrUnavailable) {
		return r, refusal("I have " + f.inert(err.Error()) + ".")
	} else if err != nil {
		return r, err
	}
	if r, err = f.newRecord(ctx, request, failure, s, asker.ID); err != nil {
		return r, err
	}
	if _, err := f.pusherFor(ctx, &r); err != nil {
		return r, err
	}
	return r, f.stillRed(ctx, s)
}

func onlyStarterOf(what string) error {
	return refusal("Only the person who started " + what + " may start a fix here. Paste the job's link in a thread of your own to get the button.")
}

func (f *Fixer) newRecord(ctx context.Context, request chat.Request, failure Failure, s subject, assignee int64) (record, error) {
	r := record{
		ID: fmt.Sprintf("%.6x", sha256.Sum256([]byte(request.Key))), ProjectID: failure.ProjectID, Project: s.project,
		SHA: s.commit, Job: f.Redactor.Text(s.job.Name), Category: string(failure.Category), RootID: failure.Thread.RootID,
		State: working, Round: 1, CreatedAt: f.Now().UnixMilli(),
	}
	r.Body.V = body{
		Thread: failure.Thread, ShowCode: failure.ShowCode, AskerID: request.UserID, AssigneeID: assignee,
		JobID: s.job.ID, JobURL: s.job.WebURL, PipelineID: s.job.Pipeline.ID, RedJobID: s.job.ID, Source: s.branch, Target: s.branch,
		Cause: markdown.Prose(failure.Summary), Explanation: failure.Explanation,
	}
	if s.settings.Fix.Target != config.DefaultBranch {
		return r, nil
	}
	project, err := f.GitLab.Project(ctx, r.ProjectID)
	if err == nil {
		r.Body.V.Target = project.DefaultBranch
	}
	return r, err
}

var idShape = regexp.MustCompile(`^([0-9a-f]{12})?$`)

// cancelCommand only leaves word. The fix's own jobs stop the work and clear up.
func (f *Fixer) cancelCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	id := strings.ToLower(request.Args)
	if !idShape.MatchString(id) {
		return chat.Reply{}, chat.ErrUsage
	}
	var r record
	err := f.DB.GetContext(ctx, &r, `
		SELECT * FROM fixes WHERE finished_at = 0 AND (id = $1 OR $1 = '' AND root_id = $2) ORDER BY created_at DESC LIMIT 1`, id, request.Place.RootID)
	if errors.Is(err, sql.ErrNoRows) || r.State == proposing || r.State == done {
		return chat.Whisper("No fix is under way here."), nil
	} else if err != nil {
		return chat.Reply{}, err
	}
	if request.UserID != r.Body.V.AskerID {
		if role, err := f.People.Role(ctx, request.UserID, r.ProjectID); err != nil || role < gitlab.Maintainer {
			return chat.Whisper("Only the person who started this fix, or a Maintainer, may cancel it."), err
		}
	}
	_, err = f.DB.ExecContext(ctx, `UPDATE fixes SET cancelled = TRUE WHERE id = $1`, r.ID)
	return chat.Whisper("Cancelling."), err
}
