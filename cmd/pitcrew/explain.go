package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/access"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/llm"
	"pitcrew/internal/services"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/links"
)

type explainFlags struct {
	noModel, json bool
	budget        int
	green         string
}

func (a *app) explainCommand() *cobra.Command {
	var flags explainFlags
	cmd := &cobra.Command{
		Use:   "explain FILE|-|URL",
		Short: "Say whose failure a CI log shows, and why",
		Long: "Explain a failed job from its log, from standard input, or from the link of a job,\n" +
			"pipeline or merge request on the configured GitLab. Logs of other CI systems work too.\n" +
			"Exits with 0 when it has explained, and with 2 when it could not.",
		Example: "  pitcrew explain job.log\n  make test 2>&1 | pitcrew explain -\n  pitcrew explain https://gitlab.example.com/shop/web/-/jobs/4711",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("explain takes one log file, - for standard input, or a link")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.explain(cmd, flags, args[0]) },
	}
	cmd.Flags().BoolVar(&flags.noModel, "no-model", false, "answer by the rules, even if a model is configured")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().IntVar(&flags.budget, "budget", 0, "size of the excerpt, in `characters` (default explain.budget, 10000)")
	cmd.Flags().StringVar(&flags.green, "green", "", "log `file` of the job's last green run; its lines count for less")
	return cmd
}

func (a *app) explain(cmd *cobra.Command, flags explainFlags, source string) error {
	if cmd.Flags().Changed("budget") && (flags.budget < config.MinBudget || flags.budget > config.MaxBudget) {
		return fmt.Errorf("--budget must be from %d to %d characters", config.MinBudget, config.MaxBudget)
	}
	s, err := a.services(func(cfg *config.Config) {
		if flags.budget != 0 {
			cfg.Explain.Budget = flags.budget
		}
		if flags.noModel {
			cfg.LLM = config.LLM{}
		}
	})
	if err != nil {
		return err
	}
	explainer, err := explain.New(s)
	if err != nil {
		return err
	}
	var answers []explain.Answer
	if isLink := strings.Contains(source, "://"); isLink && flags.green != "" {
		err = errors.New("--green goes with a file; for a link, the last green run is looked up")
	} else if isLink {
		answers, err = explainLink(cmd.Context(), s, explainer, source)
	} else {
		answers, err = explainFile(explainer, cmd.InOrStdin(), source, flags.green)
	}
	if err != nil {
		return err
	}
	for i := range answers {
		if explainer.HasModel() && answers[i].Excerpt != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "Asking %s…\n", s.Models.For(llm.Explain).Model())
			answers[i].Reword(explainer.Word(cmd.Context(), answers[i].Failure))
		}
	}
	return printAnswers(cmd.OutOrStdout(), answers, flags.json)
}

func explainFile(explainer *explain.Explainer, stdin io.Reader, source, greenFile string) ([]explain.Answer, error) {
	log, green := stdin, io.Reader(nil)
	if source != "-" {
		file, err := openLog(source)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		log = file
	}
	if greenFile != "" {
		file, err := openLog(greenFile)
		if err != nil {
			return nil, fmt.Errorf("--green: %w", err)
		}
		defer file.Close()
		green = file
	}
	failure, err := explainer.Log(log, green)
	return []explain.Answer{{Failure: failure}}, err
}

// openLog refuses what it can without reading.
func openLog(name string) (*os.File, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a log file in it", name)
	case info.Size() > evidence.MaxSize:
		return nil, evidence.ErrTooLarge
	}
	return os.Open(name)
}

func explainLink(ctx context.Context, s services.Services, explainer *explain.Explainer, address string) ([]explain.Answer, error) {
	if err := s.Config.NeedGitLab(); err != nil {
		return nil, err
	}
	found := links.Find(s.GitLab.Base, address)
	if len(found) == 0 || !explain.Explains(found[0].Kind) {
		return nil, fmt.Errorf("that is not the link of a job, pipeline or merge request on %s (gitlab.url), and Pitcrew contacts nothing else", s.GitLab.Base)
	}
	// Whoever holds the token may see all that it reaches.
	answers, err := explainer.Link(ctx, found[0], func(context.Context, access.Subject) (access.Grant, error) {
		return access.Grant{Reach: access.Thread, Code: true}, nil
	})
	switch {
	case errors.Is(err, explain.ErrHidden):
		return nil, fmt.Errorf("that %s does not exist, or gitlab.token may not read it", found[0].Kind)
	case gitlab.Unauthorized(err):
		return nil, errors.New("GitLab refuses gitlab.token: it is wrong or has expired")
	case err != nil:
		return nil, err
	case len(answers) == 0:
		return nil, errors.New("that merge request has no pipeline, so there is no failure to explain")
	case answers[0].Status != "":
		return nil, errors.New(explain.Terminal.Answer(answers[0]))
	}
	for i := range answers {
		explainer.Enrich(ctx, &answers[i])
	}
	return answers, nil
}

func printAnswers(out io.Writer, answers []explain.Answer, asJSON bool) error {
	if asJSON {
		return printJSON(out, reportOf(answers))
	}
	texts := make([]string, len(answers))
	for i, answer := range answers {
		texts[i] = explain.Terminal.Answer(answer)
	}
	_, err := fmt.Fprintln(out, strings.Join(texts, "\n\n────────\n\n"))
	return err
}

// explainReport is the JSON of `pitcrew explain`. A pipeline's further causes are in Also.
type explainReport struct {
	explain.Failure
	Steps   []string        `json:"advice"`
	Source  string          `json:"source"`
	Remarks explain.Remarks `json:"remarks,omitzero"`
	Also    []explainReport `json:"also,omitempty"`
}

func reportOf(answers []explain.Answer) explainReport {
	first := answers[0]
	report := explainReport{Failure: first.Failure, Source: "rules", Remarks: first.Remarks}
	// Lists are there even when empty, and the excerpt is there only once.
	report.Steps = append([]string{}, slices.Concat(first.Advice.Developer, first.Advice.Infrastructure)...)
	report.Notes = append([]string{}, first.Notes...)
	report.Evidence = append([]evidence.Line{}, first.Evidence...)
	report.Lines = nil
	if first.Model != "" {
		report.Source = "model"
	}
	for i := 1; i < len(answers); i++ {
		report.Also = append(report.Also, reportOf(answers[i:i+1]))
	}
	return report
}
