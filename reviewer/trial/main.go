// Command trial has the configured model review a set of small changes, each with a
// planted bug and without, and reports precision, recall and tokens.
//
//	go run ./reviewer/trial [-depth DEPTH] [-for DURATION] [NAME-PREFIX...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/services"
	"pitcrew/reviewer"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Args[1:], os.Environ())
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "trial:", err)
		os.Exit(1)
	}
}

// A trial is one run.
type trial struct {
	reviewer reviewer.Reviewer
	depth    config.Depth
	dir      string
	out      io.Writer
}

func run(ctx context.Context, out io.Writer, args, environ []string) error {
	t, flags := trial{out: out}, flag.NewFlagSet("trial", flag.ContinueOnError)
	flags.Func("depth", "auto, quick, trivial, lite or full", func(text string) error { return t.depth.UnmarshalText([]byte(text)) })
	limit := flags.Duration("for", 24*time.Hour, "stop after this long, and report on the pairs that are done")
	if err := flags.Parse(args); err != nil {
		return err
	}
	chosen, err := choose(flags.Args())
	if err != nil {
		return err
	}
	if t.reviewer, err = configured(environ); err != nil {
		return err
	}
	if t.dir, err = os.MkdirTemp("", "pitcrew-trial-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.dir)
	ctx, cancel := context.WithTimeout(ctx, *limit)
	defer cancel()

	var total score
	for _, p := range chosen {
		fmt.Fprintf(out, "%s: %s\n", p.name, p.Bug)
		var without reviewer.Report
		withBug, err := t.review(ctx, p, buggy)
		if err == nil {
			without, err = t.review(ctx, p, clean)
		}
		if ctx.Err() != nil {
			fmt.Fprintf(out, "Stopped after %d of %d pairs.\n", total.pairs, len(chosen))
			break
		} else if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		total.add(p, withBug, without)
	}
	_, err = fmt.Fprintf(out, "\n%s\n", total)
	return err
}

func choose(prefixes []string) ([]pair, error) {
	all, err := pairs()
	if err != nil || len(prefixes) == 0 {
		return all, err
	}
	all = slices.DeleteFunc(all, func(p pair) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.name, prefix) })
	})
	if len(all) == 0 {
		return nil, fmt.Errorf("no name in reviewer/trial/testdata starts with any of %q", prefixes)
	}
	return all, nil
}

func configured(environ []string) (none reviewer.Reviewer, err error) {
	settings, err := config.Load(os.Getenv("PITCREW_CONFIG"), environ)
	if err != nil {
		return none, err
	}
	s, err := services.New(settings)
	if err != nil {
		return none, err
	} else if s.Models == nil {
		return none, errors.New("there is no model to try; set PITCREW_LLM_URL and PITCREW_LLM_MODEL")
	}
	return reviewer.New(s)
}

// review prints the findings too, since the score knows only where they point, and not what they say.
func (t trial) review(ctx context.Context, p pair, v version) (none reviewer.Report, err error) {
	repo, err := git.Cache{Dir: t.dir}.Open(ctx, p.name)
	if err != nil {
		return none, err
	}
	defer repo.Close()
	dir, err := os.MkdirTemp(t.dir, "files-")
	if err != nil {
		return none, err
	}
	change, err := p.change(ctx, repo, v, dir)
	if err != nil {
		return none, err
	}
	change.Depth = t.depth
	report, err := t.reviewer.Review(ctx, change, none)
	if err != nil {
		return none, err
	}
	fmt.Fprintf(t.out, "  %s: %s, %s, %s\n", map[version]string{buggy: "buggy", clean: "clean"}[v], report.Verdict, report.Depth(), report.Receipt)
	for _, f := range report.Open() {
		mark := "wrong"
		if !report.Prominent(f) {
			mark = "folded"
		} else if v == buggy && p.hitBy(f) {
			mark = "right"
		}
		fmt.Fprintf(t.out, "    %-6s %s %q %q\n", mark, f.Priority, f.Where(), f.Title)
	}
	for _, gap := range report.Gaps {
		fmt.Fprintf(t.out, "    %q\n", gap)
	}
	return report, nil
}
