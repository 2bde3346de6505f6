package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"pitcrew/fixer/repair"
	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/parsers/markdown"
)

type fixFlags struct {
	command              string
	noModel, json, apply bool
}

func (a *app) fixCommand() *cobra.Command {
	var flags fixFlags
	cmd := &cobra.Command{
		Use:   "fix --command CMD [DIR]",
		Short: "Make a failing command pass, and print the patch",
		Long: "Run a command in the sandbox, on a copy of the git checkout that DIR is in, and look for a patch\n" +
			"that makes it pass: by the project's formatters and other recipes first, then with the model.\n" +
			"The patch goes to standard output, and your files stay as they are unless you give --apply.\n" +
			"Exits with 0 when it is fixed or passes already, with 1 when it is not fixed, and with 2 when it could not run.",
		Example: "  pitcrew fix --command 'npm run build'\n  pitcrew fix --command 'go vet ./... && go test ./...' --apply services/cart",
		Args: func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(flags.command) == "" || len(args) > 1 {
				return errors.New("fix takes the failing command in quotes, and at most one folder: pitcrew fix --command 'npm run build' [DIR]")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.fix(cmd, flags, append(args, ".")[0]) },
	}
	cmd.Flags().StringVar(&flags.command, "command", "", "the shell `command` that fails")
	cmd.Flags().BoolVar(&flags.noModel, "no-model", false, "try only the recipes, even if a model is configured")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.apply, "apply", false, "change the files of the checkout")
	return cmd
}

func (a *app) fix(cmd *cobra.Command, flags fixFlags, dir string) error {
	s, err := a.services(func(cfg *config.Config) {
		if flags.noModel {
			cfg.LLM = config.LLM{}
		}
	})
	if err != nil {
		return err
	}
	ctx, repairer := cmd.Context(), repair.New(s)
	checkout, err := git.OpenLocal(ctx, dir)
	if err != nil {
		return err
	}
	defer checkout.Close()
	task, err := repairer.LocalTask(ctx, checkout, dir, flags.command)
	if err != nil {
		return err
	}
	task.Progress = func(doing string) { fmt.Fprintln(cmd.ErrOrStderr(), markdown.Printable(doing)+"…") }
	outcome, err := repairer.Repair(ctx, task)
	if err != nil {
		return err
	}

	report := fixReportOf(outcome)
	var unapplied error
	if flags.apply && outcome.Status == repair.Fixed {
		unapplied = checkout.ApplyToCheckout(ctx, outcome.Patch)
		report.Applied = unapplied == nil
	}
	switch err := report.print(cmd.OutOrStdout(), cmd.ErrOrStderr(), flags.json); {
	case unapplied != nil:
		return fmt.Errorf("the patch is not applied; have the files changed meanwhile? %w", unapplied)
	case err == nil && outcome.Status == repair.NotFixed:
		return errNegative
	default:
		return err
	}
}

// fixReport is the JSON of `pitcrew fix`.
type fixReport struct {
	Status  repair.Status `json:"status"`
	Patch   string        `json:"patch"`
	By      string        `json:"by"`
	Reason  string        `json:"reason"`
	Cause   string        `json:"cause"`
	Tried   []string      `json:"tried"`
	Notes   []string      `json:"notes"`
	Applied bool          `json:"applied"`
	Steps   int           `json:"steps"`
	Tokens  int           `json:"tokens"`
}

func fixReportOf(o repair.Outcome) fixReport {
	report := fixReport{
		Status: o.Status, Patch: o.Patch, By: o.By(), Reason: cmp.Or(o.Reason, o.Change), Cause: o.Cause,
		Tried: append([]string{}, o.Tried...), Notes: []string{}, Steps: o.Agent.Steps, Tokens: o.Agent.Usage.Prompt + o.Agent.Usage.Completion,
	}
	for _, note := range o.Notes {
		report.Notes = append(report.Notes, note.String()+".")
	}
	return report
}

// print keeps all but the patch out of stdout, so that it can be piped to `git apply`.
func (r fixReport) print(stdout, stderr io.Writer, asJSON bool) error {
	if asJSON {
		encoder := json.NewEncoder(stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}
	_, err := io.WriteString(stdout, r.Patch)
	lines := []string{r.Reason}
	switch r.Status {
	case repair.Fixed:
		next := "Your files are unchanged: run it again with --apply, or pipe the patch to `git apply`."
		if r.Applied {
			next = "The patch is applied."
		}
		lines = append([]string{"Fixed (" + r.By + "). The command passes on a clean copy with this patch. " + r.Reason}, append(r.Notes, next)...)
	case repair.NotFixed:
		lines = append([]string{"Not fixed. " + r.Reason, "Cause: " + r.Cause}, r.Tried...)
	}
	fmt.Fprintln(stderr, "\n"+markdown.Printable(strings.Join(lines, "\n")))
	return err
}
