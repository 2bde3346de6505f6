package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
)

func (e *exam) gitLab(ctx context.Context) {
	client := e.services.GitLab
	if !e.reach(ctx, gitLab, e.Config.GitLab.URL, func(ctx context.Context) error {
		if client == nil {
			return e.Config.NeedGitLab()
		}
		_, err := client.Me(ctx)
		return err
	}) {
		return
	}
	e.check(ctx, "GitLab token", func(ctx context.Context) (f Finding) {
		if client == nil {
			return failed("it is not set").mend("gitlab.token", "Give an access token with the api scope, of an account that is Developer in your groups.")
		}
		e.bot, f = e.gitLabToken(ctx, client, "gitlab.token")
		return f
	})
	if e.bot == nil {
		return
	}
	e.report("GitLab links", e.links())
	if len(e.Config.Enrolled) == 0 {
		e.report("GitLab projects", skipped("none is enrolled, so Pitcrew acts only when it is asked"))
	}
	e.paths(ctx)
	for _, p := range pushers(e.services) {
		e.check(ctx, "GitLab pusher for "+p.path, func(ctx context.Context) Finding {
			account, token := e.gitLabToken(ctx, p.client, p.setting)
			if account != nil {
				if _, role := roleIn(ctx, p.client, account, p.path, p.setting); role.Status != OK {
					return role
				}
			}
			return token
		})
	}
	if len(e.samples) > 0 {
		e.check(ctx, "GitLab repositories", e.repositories)
	}
}

// gitLabToken returns the token's account too, if it can sign in.
func (e *exam) gitLabToken(ctx context.Context, client *gitlab.Client, setting string) (*gitlab.User, Finding) {
	token, unknown := client.Token(ctx)
	account, err := client.Me(ctx)
	switch {
	case unknown == nil && !slices.Contains(token.Scopes, "api"):
		return account, failed("its scopes are %s, with which Pitcrew cannot comment, retry or push", some(token.Scopes)).
			mend(setting, "Make a token with the api scope.")
	case gitlab.Unauthorized(err) && strings.HasPrefix(string(e.Config.Mattermost.Token), "glpat-"):
		return nil, failed("GitLab does not accept it").mend(setting, "It seems to be swapped with %s.", chatToken)
	case gitlab.Unauthorized(err):
		return nil, failed("GitLab does not accept it: %v", err).
			mend(setting, "It is mistyped, expired or revoked, or no access token: those of deploys, triggers and jobs do not serve. Make a new one.")
	case err != nil:
		return nil, failed("%v", err).mend(setting, "Check that the account is active and has accepted GitLab's terms, and that GitLab is well.")
	case unknown != nil:
		return account, warning("it is @%s's, but GitLab does not tell its scopes and expiry: %v", account.Username, unknown).
			mend(setting, "Use a personal, group or project access token with the api scope.")
	}
	f := lifetime(setting, token.Expires, time.Now())
	if f.Status == OK && account.IsAdmin {
		return account, warning("@%s is an administrator, so Pitcrew reaches every project", account.Username).
			mend(setting, "Use an account of Pitcrew's own, which is Developer in your groups.")
	}
	f.Detail = "@" + account.Username + ", api scope, " + f.Detail
	return account, f
}

// links catches an inner address, at which the API works while no pasted link is recognised.
func (e *exam) links() Finding {
	public := strings.TrimSuffix(e.bot.WebURL, "/"+e.bot.Username)
	if !strings.EqualFold(public, string(e.Config.GitLab.URL)) {
		return warning("GitLab's links start with %s, and Pitcrew knows only those that start with %s", public, e.Config.GitLab.URL).
			mend("gitlab.url", "Set it to %s.", public)
	}
	return ok("those that start with %s are recognised", public)
}

// paths checks each group or project that the settings name.
func (e *exam) paths(ctx context.Context) {
	settings := map[config.Path]string{}
	for _, paths := range e.Config.Channels {
		for _, path := range paths {
			settings[path] = "channels"
		}
	}
	for _, path := range e.Config.Enrolled {
		settings[path] = "enrolled"
	}
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		e.check(ctx, "GitLab role in "+string(path), func(ctx context.Context) Finding {
			sample, f := roleIn(ctx, e.services.GitLab, e.bot, string(path), settings[path])
			if sample != nil {
				e.samples = append(e.samples, sample)
			}
			return f
		})
	}
}

// roleIn judges an account's role by a project at or below path, which it returns.
func roleIn(ctx context.Context, client *gitlab.Client, account *gitlab.User, path, setting string) (*gitlab.Project, Finding) {
	projects, err := client.ProjectsIn(ctx, path, 1)
	role := gitlab.NoRole
	if len(projects) > 0 {
		role, err = client.Role(ctx, projects[0].ID, account.ID)
	}
	invite := func(f Finding) Finding {
		return f.mend(setting, "Make @%s a Developer of %s, under Manage > Members.", account.Username, path)
	}
	switch {
	case gitlab.Hidden(err):
		return nil, failed("@%s sees no such group or project", account.Username).
			mend(setting, "Spell the path as its URL does, and make @%s a Developer there.", account.Username)
	case err != nil:
		return nil, failed("%v", err).mend("gitlab.url", "Try again when GitLab is well.")
	case len(projects) == 0:
		return nil, invite(warning("@%s sees no project in it", account.Username))
	case role < gitlab.Reporter && !account.IsAdmin:
		return nil, invite(failed("@%s is not even a Reporter of %s", account.Username, projects[0].PathWithNamespace))
	case role < gitlab.Developer && !account.IsAdmin:
		return projects[0], invite(warning("as a Reporter, @%s explains and comments, but cannot retry, fix or approve", account.Username))
	case role > gitlab.Developer:
		return projects[0], warning("@%s is more than a Developer, and so may push to protected branches", account.Username).
			mend(setting, "Lower its role in %s to Developer; `pitcrew setup` takes a token of its own.", path)
	}
	return projects[0], ok("enough, judging by %s", projects[0].PathWithNamespace)
}

// repositories tries git's own way to GitLab, which has other certificates and rules than the API's.
func (e *exam) repositories(ctx context.Context) Finding {
	project := e.samples[0]
	repo, err := git.Cache{Dir: e.scratch}.Open(ctx, "trial")
	if err != nil {
		return failed("%v", err).mend("PATH", "Reviews and fixes need git 2.32 or later.")
	}
	defer repo.Close()
	_, err = repo.Tip(ctx, git.Remote{
		URL:   string(e.Config.GitLab.URL) + "/" + project.PathWithNamespace + ".git",
		Token: string(e.Config.GitLab.Token), CAFile: string(e.Config.CAFile),
	}, "main")
	if err != nil {
		return failed("%v", err).mend("gitlab.url", "Reviews and fixes need git over HTTP(S): allow it in GitLab, "+
			"under Admin > Settings > General > Visibility and access controls, and in any proxy before it.")
	}
	return ok("git reads %s", project.PathWithNamespace)
}
