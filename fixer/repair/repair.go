// Package repair makes a failing check pass: it reproduces the failure in the sandbox,
// tries recipes, then an agent, and takes only a patch that the guard allows and that
// passes on a clean checkout. It knows neither GitLab nor chat, so the server and the
// command line share it.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pitcrew/fixer/guard"
	"pitcrew/internal/agent"
	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/llm"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/services"
	"pitcrew/parsers/redact"
)

// A Repairer works on tasks, any number at once.
type Repairer struct {
	Sandbox  *sandbox.Sandbox
	Redactor *redact.Redactor
	// Model is nil where there is none.
	Model    agent.Model
	Settings config.Fix
	// Scratch is a folder of the repairer's own, for checkouts; without it, the system's temporary one.
	Scratch string
}

// New returns the repairer that the settings describe.
func New(s services.Services) *Repairer {
	r := &Repairer{Sandbox: sandbox.New(s.Config.Fix.Sandbox), Redactor: s.Redactor, Settings: s.Config.Fix}
	if s.Models != nil {
		r.Model = s.Models.For(llm.Fix)
	}
	return r
}

// A Task is a check that fails on a revision.
type Task struct {
	Repo *git.Repo
	// Base is what the patch is for, and Start, if set, an earlier attempt to go on from.
	Base, Start string
	Check       Check
	// Reported is the failure in CI. With it, CI will have the last word, so a patch that
	// the sandbox cannot check is still worth having.
	Reported *Failure
	// Explanation is what else is known of the failure, for the agent.
	Explanation string
	Recipes     []config.Recipe
	// Definitions are files that the pipeline includes.
	Definitions []string
	Supplies    Supplies
	// Progress, if set, hears in a few words what is being done. It never quotes code.
	Progress func(string)
}

// Status is how a task has ended.
type Status string

// The ends.
const (
	Fixed          Status = "fixed"
	NotFixed       Status = "not-fixed"
	AlreadyPassing Status = "already-passing"
)

// An Outcome is the end of a task. All of it but the patch is redacted.
type Outcome struct {
	Status Status
	// Cause is why the check failed, and Reason why that is not fixed.
	Cause, Reason string
	// Tried has a line for each recipe, and for the agent, that did not get there.
	Tried []string

	Patch, Tree string
	Files       []string
	// Recipes and Model have made the patch, and Change says what it does.
	Recipes []string
	Model   string
	Change  string
	Notes   []guard.Finding
	// Unverified says why the patch has not passed in the sandbox, if it has not.
	Unverified string

	// Agent has no steps if no model was asked.
	Agent agent.Result
}

// By says what has made the patch: "recipe: gofmt", "model: NAME", or both.
func (o Outcome) By() string {
	var makers []string
	if len(o.Recipes) > 0 {
		makers = append(makers, "recipe: "+strings.Join(o.Recipes, ", "))
	}
	if o.Model != "" {
		makers = append(makers, "model: "+o.Model)
	}
	return strings.Join(makers, "; ")
}

// ErrCannotRun means that a check fails for want of something in the sandbox, and not for the code.
var ErrCannotRun = errors.New("the command cannot run in the sandbox")

// work is the state of one task.
type work struct {
	*Repairer
	Task
	dir string
	// bench is the checkout that recipes and the agent change.
	bench *bench
	// first is the sandbox's run on Start, and latest the failure that is left on the bench.
	first  run
	latest Failure
	// blind says why the sandbox cannot tell whether the check passes, if it cannot.
	blind   string
	outcome Outcome
	// judged saves checking the same tree twice.
	judged map[string]verdict
}

// Repair works on a task. Beside an error, the outcome still has what the agent has spent.
func (r *Repairer) Repair(ctx context.Context, task Task) (Outcome, error) {
	task.Start = cmp.Or(task.Start, task.Base)
	if task.Progress == nil {
		task.Progress = func(string) {}
	}
	dir, err := r.scratch()
	if err != nil {
		return Outcome{}, err
	}
	defer sandbox.Remove(dir)
	w := &work{Repairer: r, Task: task, dir: dir, judged: map[string]verdict{}}
	for _, step := range []func(context.Context) error{w.reproduce, w.tryRecipes, w.tryAgent} {
		if err := step(ctx); err != nil || w.outcome.Status != "" {
			return w.outcome, err
		}
	}
	if w.blind != "" {
		w.tried("Reproducing it in the sandbox", w.blind)
	}
	w.outcome.Status, w.outcome.Recipes, w.outcome.Model = NotFixed, nil, ""
	return w.outcome, nil
}

func (r *Repairer) scratch() (string, error) {
	if r.Scratch != "" {
		if err := os.MkdirAll(r.Scratch, 0o700); err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(r.Scratch, "pitcrew-fix-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// reproduce sets the bench up, and finds out whether the sandbox sees the failure.
func (w *work) reproduce(ctx context.Context) (err error) {
	w.Progress("Reproducing the failure")
	if w.bench, err = w.newBench(ctx); err != nil {
		return err
	}
	if w.blind = w.Check.Withheld; w.blind == "" {
		if w.first, err = w.check(ctx, w.bench.dir); errors.Is(err, sandbox.ErrUnavailable) && w.Reported != nil {
			w.blind = w.Redactor.Text(err.Error())
		} else if err != nil {
			return err
		} else {
			w.blind = w.first.unlike(w.Reported)
		}
	}
	switch {
	case w.Reported == nil && w.first.Passed():
		w.outcome.Status, w.outcome.Reason = AlreadyPassing, "The command passes as it is."
		return nil
	case w.Reported == nil && w.blind != "":
		return fmt.Errorf("%w: %s", ErrCannotRun, w.blind)
	case w.blind != "":
		w.latest = *w.Reported
	default:
		w.latest = w.first.failure
	}
	w.outcome.Cause = w.latest.Summary
	return w.bench.noteLitter(ctx)
}
