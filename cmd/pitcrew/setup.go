package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"pitcrew/bot/setup"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/textfile"
)

// A oneOff is a token with more rights than the bot's. It is never an argument, which
// other users and the shell's history would see.
type oneOff struct{ service, file string }

func (o *oneOff) flag() string     { return strings.ToLower(o.service) + "-token-file" }
func (o *oneOff) variable() string { return "PITCREW_SETUP_" + strings.ToUpper(o.service) + "_TOKEN" }

func (o *oneOff) register(cmd *cobra.Command, whose string) {
	cmd.Flags().StringVar(&o.file, o.flag(), "", fmt.Sprintf("`file` with the %s token of %s (default $%s)", o.service, whose, o.variable()))
}

// read returns "" if none is given.
func (o *oneOff) read() (string, error) {
	text := os.Getenv(o.variable())
	if o.file != "" {
		data, err := os.ReadFile(o.file)
		if err != nil { // the path is left out: people paste the token itself here
			return "", fmt.Errorf("--%s must name a readable file: %w", o.flag(), errors.Unwrap(err))
		}
		text = textfile.Decode(data)
	}
	token := strings.TrimSpace(text)
	if token == "" && o.file != "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("--%s or %s must hold one token and nothing else, in UTF-8", o.flag(), o.variable())
	}
	return token, nil
}

func (o *oneOff) missing() error {
	return fmt.Errorf("give a %s token in %s or with --%s", o.service, o.variable(), o.flag())
}

type setupFlags struct {
	setup.Setup
	groups            []string
	maintainer, admin oneOff
}

func (a *app) setupCommand() *cobra.Command {
	flags := &setupFlags{maintainer: oneOff{service: "GitLab"}, admin: oneOff{service: "Mattermost"}}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Register the webhooks and the slash command",
		Long: "Make the projects of a group send webhooks to public_url, and give a team the slash command.\n" +
			"It takes tokens for the occasion, which it does not keep, and may be run again at any time,\n" +
			"as for new projects. Without --group and --team, it serves those in the settings for which\n" +
			"it has a token. Exits with 0 when all is set up, with 1 when some is not, and with 2 when it\n" +
			"could not run.",
		Example: "  pitcrew setup --gitlab-token-file maintainer.token --dry-run\n  pitcrew setup --team engineering --mattermost-token-file admin.token",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // and they are not repeated, for they may be tokens
				return errors.New("setup takes no arguments; see `pitcrew setup --help`")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.setup(cmd, flags) },
	}
	set := cmd.Flags()
	set.StringSliceVar(&flags.groups, "group", nil, "`path` of a group or project that gets webhooks (default enrolled)")
	set.StringSliceVar(&flags.Teams, "team", nil, "`team` that gets the slash command, as its URL spells it (default those of channels)")
	set.BoolVar(&flags.DryRun, "dry-run", false, "only say what would change")
	set.BoolVar(&flags.Replace, "replace", false, "take over hooks and commands that lead to another address or have another secret")
	set.StringVar(&flags.Secrets, "secrets", "pitcrew-secrets", "`folder` in which new secrets are saved")
	flags.maintainer.register(cmd, "a Maintainer")
	flags.admin.register(cmd, "an admin of the team")
	return cmd
}

func (a *app) setup(cmd *cobra.Command, flags *setupFlags) error {
	maintainer, unreadable := flags.maintainer.read()
	admin, err := flags.admin.read()
	if err := errors.Join(unreadable, err); err != nil {
		return err
	}
	s, err := a.services(func(cfg *config.Config) {
		for token := range strings.FieldsSeq(maintainer + " " + admin) {
			cfg.Redact.Patterns = append(cfg.Redact.Patterns, regexp.MustCompile(regexp.QuoteMeta(token)))
		}
	})
	if err != nil {
		return err
	}
	flags.Config = s.Config
	if err := flags.choose(maintainer != "", admin != ""); err != nil {
		return err
	}
	if len(flags.Groups) > 0 {
		if flags.GitLab, err = gitlab.New(string(s.Config.GitLab.URL), maintainer, s.Transport.HTTP); err != nil {
			return err
		}
	}
	flags.Admin = chat.NewAdmin(string(s.Config.Mattermost.URL), admin, s.Transport.HTTP)
	flags.Out, flags.Redact = cmd.OutOrStdout(), s.Redactor.Text
	if err = flags.Run(cmd.Context()); errors.Is(err, setup.ErrIncomplete) {
		return errNegative
	}
	return err
}

// choose settles the groups and teams, and says what is missing for them.
func (f *setupFlags) choose(maintainer, admin bool) error {
	f.Groups = make(config.Paths, len(f.groups))
	for i, group := range f.groups {
		if err := f.Groups[i].UnmarshalText([]byte(strings.TrimSpace(group))); err != nil {
			return fmt.Errorf("--group %w", err)
		}
	}
	for i, team := range f.Teams {
		f.Teams[i] = strings.ToLower(strings.TrimSpace(team))
	}
	hooks, commands := len(f.Groups) > 0, len(f.Teams) > 0
	if !hooks && !commands {
		if hooks, commands = maintainer, admin; hooks {
			f.Groups = f.Config.Enrolled
		}
		if commands {
			f.Teams = setup.TeamsOf(f.Config)
		}
	}
	switch {
	case !hooks && !commands:
		return fmt.Errorf("for the webhooks, %w; for the slash command, %w", f.maintainer.missing(), f.admin.missing())
	case hooks && !maintainer:
		return f.maintainer.missing()
	case commands && !admin:
		return f.admin.missing()
	case hooks && len(f.Groups) == 0:
		return errors.New("name a group with --group, or in the setting enrolled")
	case commands && len(f.Teams) == 0:
		return errors.New("name a team with --team")
	case hooks && f.Config.GitLab.URL == "":
		return errors.New("gitlab.url (PITCREW_GITLAB_URL) is not set: give the address of your GitLab")
	case commands && f.Config.Mattermost.URL == "":
		return errors.New("mattermost.url (PITCREW_MATTERMOST_URL) is not set: give the address of your Mattermost")
	}
	return nil
}
