package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pitcrew/bot/doctor"
	"pitcrew/bot/triage/explain"
	"pitcrew/internal/config"
	"pitcrew/internal/services"
)

// A diagnosis is what --json prints.
type diagnosis struct {
	OK       bool             `json:"ok"`
	Findings []doctor.Finding `json:"findings"`
}

func (a *app) doctorCommand() *cobra.Command {
	var asJSON bool
	maintainer := oneOff{service: "GitLab"}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try all that the server depends on, and say what to mend",
		Long: "Try the settings, GitLab, Mattermost, their calls to Pitcrew, the databases, the sandbox and\n" +
			"each model. Run it where the server runs and as its user, before the start or beside it. It\n" +
			"changes nothing lasting. Exits with 0 when nothing has failed, with 1 when something has, and\n" +
			"with 2 when it could not run.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			token, err := maintainer.read()
			if err != nil {
				return err
			}
			return a.doctor(cmd, config.Secret(token), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	maintainer.register(cmd, "a Maintainer, to try the webhooks")
	return cmd
}

func (a *app) doctor(cmd *cobra.Command, maintainer config.Secret, asJSON bool) error {
	out, all, counts := cmd.OutOrStdout(), diagnosis{}, map[doctor.Status]int{}
	report := func(f doctor.Finding) {
		all.Findings = append(all.Findings, f)
		if counts[f.Status]++; !asJSON {
			printFinding(out, f)
		}
	}
	var problems error
	a.config, problems = config.Load(a.settingsFile, os.Environ())
	for _, f := range doctor.Settings(a.config, problems) {
		report(f)
	}
	// Settings that could not be read are empty. Those that only break a rule serve for the other checks.
	if problems == nil || a.config.Database.URL != "" {
		if err := doctor.Run(cmd.Context(), doctor.Options{
			Config: a.config, Maintainer: maintainer, Report: report,
			Signatures: func(s services.Services) error { _, err := explain.New(s); return err },
		}); err != nil {
			return err
		}
	}
	if all.OK = counts[doctor.Failed] == 0; asJSON {
		if err := printJSON(out, all); err != nil {
			return err
		}
	} else {
		fmt.Fprintf(out, "\nFailed: %d. Warnings: %d. In order: %d.\n", counts[doctor.Failed], counts[doctor.Warning], counts[doctor.OK])
	}
	if !all.OK {
		return errNegative
	}
	return nil
}

func printFinding(out io.Writer, f doctor.Finding) {
	status := string(f.Status)
	if f.Remedy != "" {
		status = strings.ToUpper(status)
	}
	fmt.Fprintf(out, "%-8s %s: %s\n", status, f.Check, f.Detail)
	switch {
	case f.Setting != "":
		fmt.Fprintf(out, "%8s → %s: %s\n", "", f.Setting, f.Remedy)
	case f.Remedy != "":
		fmt.Fprintf(out, "%8s → %s\n", "", f.Remedy)
	}
}
