package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
)

const (
	hookSecret = "gitlab.webhook_secret"
	// mostHooked is how many projects of a group are looked at. `pitcrew setup --dry-run` looks at all.
	mostHooked = 25
)

func (e *exam) webhooks(ctx context.Context, serving bool) {
	secret := string(e.Config.GitLab.WebhookSecret)
	if secret == "" || len(e.Config.Enrolled) == 0 {
		e.report("Webhooks", skipped("they take enrolled and %s; without them, GitLab is polled", hookSecret))
		return
	}
	if serving {
		e.check(ctx, "Webhook secret", func(ctx context.Context) Finding {
			a, err := e.knock(ctx, http.MethodPost, e.localURL()+gitlab.WebhookRoute, `{"object_kind": "push"}`, http.Header{"X-Gitlab-Token": {secret}})
			if err != nil || a.status/100 != 2 {
				return failed("the running server does not accept it").mend(hookSecret, "Restart the server, which reads it only at the start.")
			}
			return ok("the running server accepts it")
		})
	}
	if e.bot == nil || e.Config.PublicURL == "" {
		e.report("Webhooks", skipped("looking at them takes GitLab and public_url"))
		return
	}
	client := e.services.GitLab
	if e.Maintainer != "" {
		client = actingAs(e.services, e.Maintainer)
	}
	var trial *hooked
	for _, path := range e.Config.Enrolled {
		e.check(ctx, "Webhooks in "+string(path), func(ctx context.Context) Finding {
			sound, f := e.hooksIn(ctx, client, string(path))
			trial = cmp.Or(trial, sound)
			return f
		})
	}
	if trial != nil { // only one, as GitLab allows few trials a minute
		e.check(ctx, "Webhook delivery", func(ctx context.Context) Finding { return trial.deliver(ctx, client) })
	}
}

// hooked is a project and its hook to Pitcrew.
type hooked struct {
	project *gitlab.Project
	hook    gitlab.Hook
}

// hooksIn also returns a hook that is as it should be, if there is one.
func (e *exam) hooksIn(ctx context.Context, client *gitlab.Client, path string) (sound *hooked, _ Finding) {
	projects, err := client.ProjectsIn(ctx, path, mostHooked)
	var faults []string
	for _, project := range projects {
		var hooks []gitlab.Hook
		if hooks, err = client.Hooks(ctx, project.ID); err != nil {
			break
		}
		i := slices.IndexFunc(hooks, func(h gitlab.Hook) bool { return h.URL == string(e.Config.PublicURL)+gitlab.WebhookRoute })
		switch name := project.PathWithNamespace; {
		case i < 0:
			faults = append(faults, name+" has none")
		case len(hooks[i].Lacks) > 0:
			faults = append(faults, fmt.Sprintf("%s lacks events (%s)", name, some(hooks[i].Lacks)))
		case hooks[i].Disabled:
			faults = append(faults, name+" has it disabled after failures (press Test in its settings)")
		case sound == nil:
			sound = &hooked{project, hooks[i]}
		}
	}
	switch {
	case gitlab.Hidden(err) && e.Maintainer == "":
		return nil, skipped("only a Maintainer sees them: give doctor the GitLab token that `pitcrew setup` takes")
	case err != nil:
		return nil, failed("%v", err).mend("PITCREW_SETUP_GITLAB_TOKEN", "Give a current token with the api scope, of a Maintainer of %s.", path)
	case len(faults) > 0:
		return sound, warning("%s; Pitcrew notices less there, and later", some(faults)).mend("enrolled", "Run `pitcrew setup --group %s`.", path)
	case len(projects) == mostHooked:
		return sound, ok("in place in the first %d projects; `pitcrew setup --dry-run` looks at all", mostHooked)
	}
	return sound, ok("in place in each project (%d)", len(projects))
}

func (h hooked) deliver(ctx context.Context, client *gitlab.Client) Finding {
	name := h.project.PathWithNamespace
	switch err := client.TestHook(ctx, h.project.ID, h.hook.ID); {
	case gitlab.Hidden(err):
		return skipped("this GitLab cannot be asked for a trial: press Test in the webhook settings of %s", name)
	case err == nil:
		return ok("GitLab delivers from %s", name)
	case strings.Contains(err.Error(), "secret") || strings.Contains(err.Error(), "401 Unauthorized"):
		return failed("Pitcrew refuses the secret of the hook in %s", name).mend(hookSecret, "Run `pitcrew setup`, which gives the hooks this one.")
	default:
		return failed("GitLab cannot deliver from %s: %v", name, err).
			mend("public_url", "Check that GitLab reaches it and trusts its certificate; %s.", gitlab.LocalHooksRemedy)
	}
}
