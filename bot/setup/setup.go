// Package setup registers Pitcrew with its services: the webhooks of projects, and the
// slash command of teams. It acts with tokens that are given for the occasion, and
// changes only what differs, so it may be run again at any time.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

// ErrIncomplete says that some of it has failed, as the report tells.
var ErrIncomplete = errors.New("not all was set up")

// Setup is one run.
type Setup struct {
	Config config.Config
	// GitLab acts as a Maintainer of the Groups, which may name projects too.
	GitLab *gitlab.Client
	Groups config.Paths
	// Admin manages the commands of the Teams.
	Admin chat.Admin
	Teams []string
	// Secrets is the folder for those that the settings lack. They are never printed.
	Secrets string
	DryRun  bool
	// Replace takes over what another Pitcrew may depend on: hooks and commands that
	// lead elsewhere, and hooks whose secret is not known.
	Replace bool
	Out     io.Writer
	Redact  func(string) string

	incomplete bool
	// settings is what the operator has yet to add, as YAML.
	settings []string
}

// Run sets all up, goes on where one project or team fails, and ends with the settings to add.
func (s *Setup) Run(ctx context.Context) error {
	if s.Config.PublicURL == "" {
		return errors.New("public_url (PITCREW_PUBLIC_URL) is not set: give the address under which GitLab and Mattermost reach Pitcrew, and set listen")
	}
	if len(s.Groups) > 0 {
		if err := s.webhooks(ctx); err != nil {
			s.fail("Webhooks: %v", err)
		}
	}
	if len(s.Teams) > 0 {
		if err := s.commands(ctx); err != nil {
			s.fail("Slash command: %v", err)
		}
	}
	switch {
	case s.DryRun:
		s.say("\nThis was a dry run: nothing has changed.")
	case len(s.settings) > 0:
		// Not redacted, since it holds only paths, which look like secrets' values.
		fmt.Fprintf(s.Out, "\nMerge this into %s, under the keys that are there already. Then restart the server and run `pitcrew doctor`:\n\n%s\n",
			cmp.Or(s.Config.Source, config.DefaultFile), strings.Join(s.settings, "\n"))
	}
	if s.incomplete {
		return cmp.Or(ctx.Err(), ErrIncomplete)
	}
	return nil
}

func (s *Setup) say(format string, args ...any) {
	fmt.Fprintln(s.Out, s.Redact(fmt.Sprintf(format, args...)))
}

func (s *Setup) fail(format string, args ...any) {
	s.incomplete = true
	s.say(format, args...)
}

// did words a change that a dry run has only planned.
func (s *Setup) did(done string) string {
	if s.DryRun {
		return "would be " + done
	}
	return done
}

// TeamsOf returns the teams of the channels that the settings name.
func TeamsOf(cfg config.Config) []string {
	teams := map[string]bool{}
	for _, channel := range append(slices.Collect(maps.Keys(cfg.Channels)), cfg.Explain.OnCallChannel) {
		if team, _, named := strings.Cut(string(channel), "/"); named {
			teams[team] = true
		}
	}
	return slices.Sorted(maps.Keys(teams))
}
