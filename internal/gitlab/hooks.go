package gitlab

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

const (
	// WebhookRoute is where, below its public address, Pitcrew takes webhooks.
	WebhookRoute = "/gitlab/webhook"
	// HookName is what Pitcrew's hooks are called in a project's settings.
	HookName = "Pitcrew"
	// LocalHooksRemedy is for a GitLab that will not call a private address.
	LocalHooksRemedy = "if the address is a private one, an admin must list its host in GitLab under " +
		"Admin > Settings > Network > Outbound requests"

	signingPrefix  = "whsec_"
	signingKeySize = 32
	maxHooks       = 500
)

// ErrHookAddress says that GitLab will not send webhooks to an address.
var ErrHookAddress = errors.New("GitLab refuses the address")

// A Hook is a project's webhook. GitLab never shows its secret.
type Hook struct {
	ID        int64
	Name, URL string
	// Lacks names the events that Pitcrew acts on and the hook does not send.
	Lacks  []string
	Signed bool
	// Disabled is set once GitLab has given up on it, after failures.
	Disabled bool
}

func hookOf(h *api.ProjectHook) Hook {
	hook := Hook{ID: h.ID, Name: h.Name, URL: h.URL, Signed: h.SigningTokenPresent, Disabled: strings.HasSuffix(h.AlertStatus, "disabled")}
	for event, sent := range map[string]bool{
		"job": h.JobEvents, "pipeline": h.PipelineEvents, "merge request": h.MergeRequestsEvents, "comment": h.NoteEvents,
		"emoji": h.EmojiEvents, "deployment": h.DeploymentEvents, "release": h.ReleasesEvents,
	} {
		if !sent {
			hook.Lacks = append(hook.Lacks, event)
		}
	}
	slices.Sort(hook.Lacks)
	return hook
}

// Hooks returns a project's webhooks. Like all here, it takes a Maintainer.
func (c *Client) Hooks(ctx context.Context, project int64) ([]Hook, error) {
	found, err := list(ctx, maxHooks, func(page ...api.RequestOptionFunc) ([]*api.ProjectHook, *api.Response, error) {
		return c.api.Projects.ListProjectHooks(project, &api.ListProjectHooksOptions{ListOptions: upTo(maxHooks)}, page...)
	})
	hooks := make([]Hook, len(found))
	for i, hook := range found {
		hooks[i] = hookOf(hook)
	}
	return hooks, err
}

// NewWebhookSecret returns a secret that serves as a token and for signing.
func NewWebhookSecret() string {
	key := make([]byte, signingKeySize)
	rand.Read(key)
	return signingPrefix + base64.StdEncoding.EncodeToString(key)
}

// Signs reports whether secret has the form that GitLab can sign with.
func Signs(secret string) bool {
	encoded, prefixed := strings.CutPrefix(secret, signingPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	return prefixed && err == nil && len(key) == signingKeySize
}

// SaveHook makes a hook, or with no ID a new one, send Pitcrew's events to address.
// What else its owners have set stays. Where GitLab signs with the secret, the secret
// itself is not sent along.
func (c *Client) SaveHook(ctx context.Context, project int64, hook Hook, address, secret string) (Hook, error) {
	on := new(true)
	options := api.AddProjectHookOptions{
		URL: &address, Token: &secret, JobEvents: on, PipelineEvents: on, MergeRequestsEvents: on, NoteEvents: on,
		EmojiEvents: on, DeploymentEvents: on, ReleasesEvents: on,
	}
	if hook.ID == 0 {
		options.Name, options.PushEvents, options.EnableSSLVerification = new(HookName), new(false), on
	}
	if Signs(secret) {
		// A GitLab that cannot sign ignores this, so the token goes only once that is known.
		options.SigningToken = &secret
		if hook.Signed {
			options.Token = new("")
		}
	}
	var saved *api.ProjectHook
	var err error
	if hook.ID == 0 {
		saved, err = one(c.api.Projects.AddProjectHook(project, &options, api.WithContext(ctx)))
	} else {
		saved, err = one(c.api.Projects.EditProjectHook(project, hook.ID, new(api.EditProjectHookOptions(options)), api.WithContext(ctx)))
	}
	switch {
	case api.HasStatusCode(err, http.StatusUnprocessableEntity) && strings.Contains(err.Error(), "Invalid url"):
		return hook, fmt.Errorf("%w %s", ErrHookAddress, address)
	case err != nil:
		return hook, err
	case Signs(secret) && saved.SigningTokenPresent != hook.Signed:
		return c.SaveHook(ctx, project, hookOf(saved), address, secret)
	}
	return hookOf(saved), nil
}

// TestHook has GitLab deliver a sample push, which Pitcrew accepts and ignores. Before
// GitLab 16.11 the error is one that Hidden reports.
func (c *Client) TestHook(ctx context.Context, project, hook int64) error {
	_, err := c.api.Projects.TriggerTestProjectHook(project, hook, api.ProjectHookEventPush, api.WithContext(ctx))
	return err
}
