package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

const (
	mostProjects = 100_000
	atOnce       = 4
	secretName   = "webhook_secret"
)

// A target is a project, and what is to become of its hook.
type target struct {
	project *gitlab.Project
	// hook is the one to change; without an ID, one is added.
	hook gitlab.Hook
	// other is the address of another Pitcrew's hook, which stays.
	other  string
	signed bool
	err    error
}

func (s *Setup) webhooks(ctx context.Context) error {
	address := string(s.Config.PublicURL) + gitlab.WebhookRoute
	targets, err := s.survey(ctx, address)
	if err != nil || len(targets) == 0 {
		return err
	}
	secret, err := s.secret(slices.ContainsFunc(targets, func(t *target) bool { return t.hook.URL == address }))
	if err != nil {
		return err
	}
	if !s.DryRun {
		// Since a hook's secret cannot be read, those that look right are given it again too.
		err = each(ctx, targets, func(ctx context.Context, t *target) error {
			saved, err := s.GitLab.SaveHook(ctx, t.project.ID, t.hook, address, secret)
			t.signed = saved.Signed && gitlab.Signs(secret)
			return err
		})
	}
	if errors.Is(err, gitlab.ErrHookAddress) {
		return fmt.Errorf("%w: its host must be known to GitLab; %s", err, gitlab.LocalHooksRemedy)
	} else if err != nil {
		return err
	}
	s.tell(targets, address)
	if missing := slices.DeleteFunc(slices.Clone(s.Groups), func(p config.Path) bool { return s.Config.Enrolled.Cover(string(p)) }); len(missing) > 0 {
		s.settings = append(s.settings, "enrolled:")
		for _, path := range slices.Concat(s.Config.Enrolled, missing) {
			s.settings = append(s.settings, "  - "+string(path))
		}
	}
	return nil
}

// survey reads the hooks of all projects, before anything is changed.
func (s *Setup) survey(ctx context.Context, address string) (targets []*target, _ error) {
	seen := map[int64]bool{}
	for _, path := range s.Groups {
		projects, err := s.GitLab.ProjectsIn(ctx, string(path), mostProjects)
		switch {
		case gitlab.Hidden(err):
			s.fail("%s: the token sees no such group or project; spell it as its URL does, and check that the token has the api scope", path)
		case err != nil:
			return nil, explained(err)
		case len(projects) == 0:
			s.say("%s: it has no projects yet", path)
		}
		for _, project := range projects {
			if !seen[project.ID] {
				seen[project.ID], targets = true, append(targets, &target{project: project})
			}
		}
	}
	return targets, each(ctx, targets, func(ctx context.Context, t *target) error {
		hooks, err := s.GitLab.Hooks(ctx, t.project.ID)
		ours := slices.IndexFunc(hooks, func(h gitlab.Hook) bool { return h.URL == address })
		namesake := slices.IndexFunc(hooks, func(h gitlab.Hook) bool { return h.Name == gitlab.HookName })
		switch {
		case ours >= 0:
			t.hook = hooks[ours]
		case namesake >= 0 && s.Replace:
			t.hook = hooks[namesake]
		case namesake >= 0:
			t.other = hooks[namesake].URL
		}
		return err
	})
}

// each notes a failure with its target, and ends early only on one that all would meet.
func each(ctx context.Context, targets []*target, do func(context.Context, *target) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, t := range targets {
		group.Go(func() error {
			if t.err == nil && ctx.Err() == nil {
				t.err = do(ctx, t)
			}
			if errors.Is(t.err, gitlab.ErrHookAddress) || gitlab.Unauthorized(t.err) {
				return explained(t.err)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func explained(err error) error {
	switch {
	case gitlab.Unauthorized(err):
		return errors.New("GitLab does not accept the token given for the setup: it is mistyped, expired or revoked")
	case gitlab.Hidden(err):
		return errors.New("it takes a token with the api scope, of a Maintainer")
	}
	return err
}

// secret is the settings', or else an earlier run's, or else a new one. That is saved
// before any hook has it.
func (s *Setup) secret(inUse bool) (string, error) {
	if configured := s.Config.GitLab.WebhookSecret; configured != "" {
		return string(configured), nil
	}
	secrets, err := s.saved(secretName)
	switch {
	case err != nil:
		return "", err
	case len(secrets) == 0 && inUse && !s.Replace:
		return "", errors.New("some are in place already, and a new secret would lock them out of the running server; " +
			"set gitlab.webhook_secret to the one that it has, or add --replace")
	case len(secrets) == 0:
		secrets = []string{gitlab.NewWebhookSecret()}
	}
	return secrets[0], s.save("gitlab", secretName, secrets[0])
}

// tell has a line for each project that has changed or failed, and counts the others.
func (s *Setup) tell(targets []*target, address string) {
	var changed, kept, failed, signed int
	for _, t := range targets {
		name := t.project.PathWithNamespace
		switch changed++; {
		case t.err != nil:
			changed, failed = changed-1, failed+1
			s.fail("%s: %v", name, explained(t.err))
		case t.other != "":
			s.say("%s: webhook %s, beside another Pitcrew's to %s", name, s.did("added"), t.other)
		case t.hook.ID == 0:
			s.say("%s: webhook %s", name, s.did("added"))
		case t.hook.URL != address:
			s.say("%s: webhook %s from %s", name, s.did("moved"), t.hook.URL)
		case len(t.hook.Lacks) > 0:
			s.say("%s: webhook %s: %s", name, s.did("given more events"), strings.Join(t.hook.Lacks, ", "))
		default:
			changed, kept = changed-1, kept+1
		}
		if t.hook.Disabled {
			s.say("%s: GitLab has disabled the webhook after failures; once Pitcrew runs, press Test in its settings", name)
		}
		if t.signed {
			signed++
		}
	}
	s.say("Webhooks to %s: %d %s, %d in place, %d failed.", address, changed, s.did("changed"), kept, failed)
	if done := changed + kept; !s.DryRun && signed < done {
		s.say("Unsigned: %d. They carry the secret as a token; signing takes GitLab 19 and a secret that setup has made.", done-signed)
	}
}
