package fixer

import (
	"cmp"
	"context"
	"fmt"

	"pitcrew/internal/chat"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

// A pusher is the account that pushes a fix and opens its merge request. The fix's pipelines run with its rights.
type pusher struct {
	*gitlab.Client
	remote git.Remote
	user   *gitlab.User
	role   gitlab.Role
}

// account returns the pusher that is set for a project, or else the bot, without asking GitLab about it.
func (f *Fixer) account(project string) (p pusher, err error) {
	settings := f.Config.GitLab
	token := string(cmp.Or(f.Config.Fix.PushToken(project), settings.Token))
	p.Client, p.remote = f.GitLab, git.Remote{URL: f.GitLab.GitURL(project), Token: token, CAFile: string(f.Config.CAFile)}
	if token != string(settings.Token) {
		p.Client, err = gitlab.New(string(settings.URL), token, f.Transport.HTTP)
	}
	return p, err
}

// pusher returns a refusal if the account may not push to the project.
func (f *Fixer) pusher(ctx context.Context, projectID int64, project string) (pusher, error) {
	p, err := f.account(project)
	if err == nil {
		p.user, err = p.Me(ctx)
	}
	if gitlab.Unauthorized(err) && p.Client != f.GitLab {
		return p, refusal("GitLab refuses the token that `fix.pushers` has for this project.")
	} else if err != nil {
		return p, err
	}
	if p.role, err = f.GitLab.Role(ctx, projectID, p.user.ID); err == nil && p.role < gitlab.Developer && !p.user.IsAdmin {
		err = refusal(fmt.Sprintf("My account %s needs the Developer role in this project to push a fix.", markdown.Code(p.user.Username)))
	}
	return p, err
}

// pusherFor returns a refusal unless the asker could have started the fix's pipeline with their own rights.
func (f *Fixer) pusherFor(ctx context.Context, r *record) (pusher, error) {
	role, err := f.GitLab.Role(ctx, r.ProjectID, r.Body.V.AssigneeID)
	if err != nil {
		return pusher{}, err
	} else if role < gitlab.Developer {
		return pusher{}, f.needsDeveloper()
	}
	p, err := f.pusher(ctx, r.ProjectID, r.Project)
	if err != nil {
		return p, err
	} else if p.user.IsAdmin || p.role > role {
		return p, refusal(fmt.Sprintf("A fix's pipeline runs with the rights of my account %s, which has more of them than you. "+
			"Whoever runs me can set a Developer's token for this project in `fix.pushers`.", markdown.Code(p.user.Username)))
	}
	switch protected, err := f.GitLab.Protects(ctx, r.ProjectID, r.branch()); {
	case gitlab.Hidden(err):
		return p, refusal("GitLab does not show me which branches are protected, so I cannot be sure that a fix's branch is not.")
	case err == nil && protected:
		return p, refusal(fmt.Sprintf("The branch %s would be a protected one, whose pipelines get protected variables, so I do not push it. "+
			"A Maintainer can narrow the project's rules for protected branches.", markdown.Code(r.branch())))
	default:
		return p, err
	}
}

func (f *Fixer) needsDeveloper() error {
	return refusal("A fix takes the Developer role in the job's project. " + f.People.LinkHint())
}

// owner returns the chat account that alone may start a fix, or "" if that is whoever started the pipeline.
func (f *Fixer) owner(ctx context.Context, failure Failure) (string, error) {
	root, err := f.Chat.Post(ctx, failure.Thread.RootID)
	if err != nil && !chat.Final(err) {
		return "", err
	} else if root.Human {
		return root.UserID, nil
	}
	return failure.AskerID, nil
}
