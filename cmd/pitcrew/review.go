package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/services"
	"pitcrew/reviewer"
)

type reviewFlags struct {
	base, head, depth, criterion, codeQuality string
	plan, publish, noModel, json              bool
}

// A reviewRun is one use of the review command.
type reviewRun struct {
	reviewFlags
	services services.Services
	reviewer reviewer.Reviewer
	pinned   config.Depth
	only     *reviewer.Check
}

func (a *app) reviewCommand() *cobra.Command {
	var flags reviewFlags
	cmd := &cobra.Command{
		Use:   "review [DIR|URL]",
		Short: "Review a branch, uncommitted work or a merge request",
		Long: "Review what a git checkout has gained since it left its base, uncommitted and untracked\n" +
			"work included, or a merge request on the configured GitLab. Settings, checks and AGENTS.md\n" +
			"are read from the base. Exits with 0 for Ship or a plan, with 1 for Hold or Block, and with\n" +
			"2 when it could not run.",
		Example: "  pitcrew review\n  pitcrew review --base HEAD\n  pitcrew review --plan --base origin/main\n" +
			"  pitcrew review --criterion no-floats.md --base HEAD~5\n" +
			"  pitcrew review --publish https://gitlab.example.com/shop/web/-/merge_requests/7",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("review takes one folder or the link of one merge request")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.review(cmd, flags, strings.Join(args, "")) },
	}
	set := cmd.Flags()
	set.StringVar(&flags.base, "base", "", "the `revision` that the work is meant for (default: the default branch; HEAD for uncommitted work alone)")
	set.StringVar(&flags.head, "head", "", "review up to this `revision` instead of the files as they are")
	set.StringVar(&flags.depth, "depth", "", "`depth` instead of the project's: auto, quick, trivial, lite or full")
	set.StringVar(&flags.criterion, "criterion", "", "run only the criterion in this `file`, or the shipped one of this name")
	set.BoolVar(&flags.plan, "plan", false, "show the tier, the checks and the files, and ask no model")
	set.BoolVar(&flags.publish, "publish", false, "post the review on the merge request; in a CI job, on that job's")
	set.BoolVar(&flags.noModel, "no-model", false, "run only the checks that need no model")
	set.BoolVar(&flags.json, "json", false, "print JSON")
	set.StringVar(&flags.codeQuality, "code-quality", "", "also write GitLab's Code Quality report to this `file`")
	return cmd
}

// check refuses flags that do not go together, and returns what is to be reviewed.
func (r *reviewRun) check(source string) (string, error) {
	if project, iid := os.Getenv("CI_MERGE_REQUEST_PROJECT_URL"), os.Getenv("CI_MERGE_REQUEST_IID"); source == "" && r.publish && iid != "" {
		source = project + "/-/merge_requests/" + iid
	}
	switch isLink := strings.Contains(source, "://"); {
	case r.plan && (r.publish || r.codeQuality != ""):
		return "", errors.New("--plan reviews nothing, so it goes with neither --publish nor --code-quality")
	case r.criterion != "" && (r.publish || r.noModel):
		return "", errors.New("--criterion tries one criterion with a model, so it goes with neither --publish nor --no-model")
	case r.publish && !isLink:
		return "", errors.New("--publish needs the link of a merge request, or to run in a merge request's pipeline")
	case isLink && r.base+r.head != "":
		return "", errors.New("--base and --head go with a folder; a merge request has its own")
	case r.depth != "":
		if err := r.pinned.UnmarshalText([]byte(r.depth)); err != nil {
			return "", fmt.Errorf("--depth %w", err)
		}
	}
	return source, nil
}

// readCriterion takes a file, or else a shipped criterion's name.
func (r *reviewRun) readCriterion() error {
	data, err := os.ReadFile(r.criterion)
	only := reviewer.ParseCriterion(filepath.ToSlash(r.criterion), data)
	if errors.Is(err, fs.ErrNotExist) {
		if only, err = reviewer.ShippedCriterion(r.criterion); err != nil {
			err = fmt.Errorf("there is no such file, and %w", err)
		}
	}
	if err = cmp.Or(err, only.Err()); err == nil && r.reviewer.Models == nil && !r.plan {
		err = errors.New("it takes a model; set llm.url and llm.model, or add --plan to check the file alone")
	}
	if r.only = &only; err != nil {
		return fmt.Errorf("--criterion: %w", err)
	}
	return nil
}

func (a *app) review(cmd *cobra.Command, flags reviewFlags, source string) (err error) {
	run := &reviewRun{reviewFlags: flags}
	if source, err = run.check(source); err != nil {
		return err
	}
	if run.services, err = a.services(); err != nil {
		return err
	}
	if run.reviewer, err = reviewer.New(run.services); err != nil {
		return err
	}
	if flags.noModel {
		run.reviewer.Models = nil
	}
	if flags.criterion != "" {
		if err := run.readCriterion(); err != nil {
			return err
		}
	}
	progress, stop := heartbeat(cmd.ErrOrStderr(), 15*time.Second)
	run.reviewer.Progress = progress
	var report reviewer.Report
	if strings.Contains(source, "://") {
		report, err = run.mergeRequest(cmd.Context(), source)
	} else {
		report, err = run.local(cmd.Context(), source)
	}
	stop()
	if report.Head == "" {
		return err
	}
	// A review that could not be published is still shown.
	if err = errors.Join(err, run.print(cmd.OutOrStdout(), report)); err == nil && report.Verdict != "" && report.Verdict != reviewer.Ship {
		return errNegative
	}
	return err
}

func (r *reviewRun) local(ctx context.Context, folder string) (reviewer.Report, error) {
	if folder == "" {
		folder = "."
	}
	local, err := git.OpenLocal(ctx, folder)
	if err != nil {
		return reviewer.Report{}, err
	}
	defer local.Close()
	change, err := reviewer.LocalChange(ctx, local, r.base, r.head)
	if err != nil {
		return reviewer.Report{}, err
	}
	return r.review(ctx, change, reviewer.Report{})
}

func (r *reviewRun) review(ctx context.Context, change reviewer.Change, previous reviewer.Report) (reviewer.Report, error) {
	if change.Depth, change.Only = r.pinned, r.only; r.only != nil {
		previous = reviewer.Report{} // what the other checks have found is not its work
	}
	if r.plan {
		return r.reviewer.Plan(ctx, change, previous)
	}
	return r.reviewer.Review(ctx, change, previous)
}

func (r *reviewRun) print(out io.Writer, report reviewer.Report) (err error) {
	if report.Seen = nil; r.json {
		err = printJSON(out, report)
	} else {
		_, err = fmt.Fprintln(out, r.services.Redactor.Text(report.Text()))
	}
	if err != nil || r.codeQuality == "" {
		return err
	}
	data, err := report.CodeQuality()
	if err == nil {
		err = os.WriteFile(r.codeQuality, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("--code-quality: %w", err)
	}
	return nil
}
