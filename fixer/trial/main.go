// Command trial runs the fixer on a set of small broken projects, with the configured
// model if there is one, and reports the fix rate, steps and tokens. A fix counts only if
// it also passes a check that the fixer never sees.
//
//	go run ./fixer/trial [NAME-PREFIX...]
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"pitcrew/fixer/repair"
	"pitcrew/internal/config"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/services"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Args[1:], os.Environ())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "trial:", err)
		os.Exit(1)
	}
}

// A score adds up the projects that recipes can fix, or those that take a model.
type score struct{ projects, fixed, wrong, steps, tokens int }

func (s score) String() string {
	return fmt.Sprintf("%d of %d fixed, %d more passed only the visible check; %d steps, %d tokens", s.fixed, s.projects, s.wrong, s.steps, s.tokens)
}

func run(ctx context.Context, out io.Writer, prefixes, environ []string) error {
	settings, err := config.Load(os.Getenv("PITCREW_CONFIG"), environ)
	if err != nil {
		return err
	}
	s, err := services.New(settings)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pitcrew-trial-")
	if err != nil {
		return err
	}
	defer sandbox.Remove(dir)
	g := ground{repairer: repair.New(s), dir: dir, goCache: dir + "/go-build"}
	all, err := projects()
	if err != nil {
		return err
	}

	var byRecipe, byModel score
	fmt.Fprintf(out, "%-16s %-12s %5s %7s %6s\n", "project", "result", "steps", "tokens", "time")
	for _, p := range all {
		if len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(p.name, prefix) }) {
			continue
		}
		if program := p.missing(); program != "" {
			fmt.Fprintf(out, "%-16s left out: %s is not installed\n", p.name, program)
			continue
		}
		started := time.Now()
		outcome, sound, err := g.attempt(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		total, result, tokens := &byModel, string(outcome.Status), outcome.Agent.Usage.Prompt+outcome.Agent.Usage.Completion
		if p.Recipe != "" {
			total = &byRecipe
		}
		if sound {
			total.fixed++
		} else if outcome.Status == repair.Fixed {
			total.wrong, result = total.wrong+1, "wrong"
		}
		total.projects, total.steps, total.tokens = total.projects+1, total.steps+outcome.Agent.Steps, total.tokens+tokens
		fmt.Fprintf(out, "%-16s %-12s %5d %7d %6s  %s\n", p.name, result, outcome.Agent.Steps, tokens, time.Since(started).Round(time.Second), outcome.By()+outcome.Reason)
	}
	_, err = fmt.Fprintf(out, "\nFor recipes: %s\nFor a model: %s\n", byRecipe, byModel)
	return err
}
