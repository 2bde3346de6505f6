package reviewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

const (
	// warmUp is how long the other checks of a part wait for the first, by when a
	// server has read their common prefix into its cache.
	warmUp = 10 * time.Second
	// smallestPart is the size below which a part that does not fit is not halved again.
	smallestPart = 1500
)

// A task is one check on one part.
type task struct {
	check Check
	part  int
	// lead is set for the one check of a part that also sums it up.
	lead bool

	answers []inspection
	err     error
}

// An inspection is a check's answer.
type inspection struct {
	Findings []claim
	Earlier  []struct{ ID, Reasoning, Status string }
	Files    []struct{ Path, Summary string }
	Summary  string
	// Only a criterion gives a Verdict, and the Reasoning for it.
	Verdict   Compliance
	Reasoning string
}

// An answer without the list is not one with an empty list.
func (i inspection) whole() bool {
	return i.Findings != nil && !slices.ContainsFunc(i.Findings, func(c claim) bool { return c.Title+c.Detail+c.Reasoning == "" })
}

func (w *work) runScans() {
	for _, s := range scans {
		if !w.skips(s.name) {
			w.takeCertain(s.name, w.scan(s))
			w.result(s.name).Status = Completed
		}
	}
}

func (w *work) result(check string) *CheckResult {
	return &w.report.Checks[slices.IndexFunc(w.report.Checks, func(c CheckResult) bool { return c.Name == check })]
}

// inspect runs the checks that need a model. They get the limited context; what
// they have found by its end is still taken in.
func (w *work) inspect(ctx, limited context.Context) {
	if w.Models == nil {
		w.goWithoutModel()
		return
	}
	if len(w.checks) > 0 && !w.report.Quick {
		if err := w.equip(limited); err != nil {
			w.goQuick(err)
		}
	}
	tasks := w.run(limited)
	if at := slices.IndexFunc(tasks, func(t *task) bool { return errors.Is(t.err, llm.ErrNoTools) }); at >= 0 && !w.report.Quick {
		w.goQuick(tasks[at].err)
		tasks = w.run(limited)
	}
	var summaries []string
	for _, t := range tasks {
		for _, answer := range t.answers {
			w.takeIn(ctx, t, answer)
			if t.lead && strings.TrimSpace(answer.Summary) != "" {
				summaries = append(summaries, strings.TrimSpace(answer.Summary))
			}
		}
	}
	w.report.Summary = cmp.Or(wording.Clip(strings.Join(slices.Compact(summaries), "\n\n"), 2000), w.previous.Summary)
	w.account(tasks)
}

func (w *work) goWithoutModel() {
	const why = "no model"
	for _, c := range w.checks {
		*w.result(c.Name) = CheckResult{Name: c.Name, Status: Skipped, Reason: why}
	}
	for _, f := range w.files {
		if f.Status == Planned {
			f.Status, f.Reason = Scanned, why
		}
	}
	w.gap(noModel)
}

func (w *work) goQuick(cause error) {
	w.note("This is a quick review, without tools: %v.", cause)
	w.report.Quick, w.desk.tools = true, nil
	done := slices.DeleteFunc(w.report.Checks, func(c CheckResult) bool { return c.Status != Completed })
	w.pickChecks()
	for _, c := range done {
		*w.result(c.Name) = c
	}
}

// tasks pairs the checks with the parts that they read, the lead of each part first.
func (w *work) tasks() (tasks []*task) {
	begun := map[string]bool{}
	for i, p := range w.parts {
		var checks, criteria []Check
		for _, c := range w.checks {
			switch {
			case !w.bears(c, p), c.Scope == RepositoryScope && begun[c.Name]: // it looks at all, once
			case c.isCriterion():
				criteria, begun[c.Name] = append(criteria, c), !w.report.Quick
			default:
				checks = append(checks, c)
			}
		}
		if lead := slices.IndexFunc(checks, func(c Check) bool { return c.Category == "correctness" }); lead > 0 {
			checks[0], checks[lead] = checks[lead], checks[0]
		}
		if checks = append(checks, criteria...); w.report.Quick && len(checks) > 0 {
			checks = []Check{combined(checks)}
		}
		for n, c := range checks {
			tasks = append(tasks, &task{check: c, part: i, lead: n == 0 && !c.isCriterion()})
		}
	}
	return tasks
}

// combined makes one check of several, for a quick review.
func combined(checks []Check) Check {
	one := checks[0]
	one.Role, one.Scope, one.Text = llm.Review, "", ""
	for i, c := range checks {
		if i > 0 {
			one.Text += fmt.Sprintf("\n\n## Also: %s\n\n", c.Name)
		}
		if one.Text += c.Text; c.isCriterion() {
			one.Text += fmt.Sprintf("\n\nA line of the diff that breaks this criterion is %s.", c.Priority)
		}
	}
	return one
}

func (w *work) run(ctx context.Context) []*task {
	type cache struct {
		part int
		role llm.Task
	}
	tasks, warm := w.tasks(), map[cache]chan struct{}{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(w.settings.Parallel)
	var shared string
	for i, t := range tasks {
		if i == 0 || t.part != tasks[i-1].part {
			shared = w.shared(w.parts[t.part], w.earlierFor(t.part))
		}
		q := question{step: t.check.Name, role: t.check.Role, shared: shared, task: w.taskOf(t), schema: "check"}
		if len(w.parts) > 1 {
			q.step += fmt.Sprintf(" %d/%d", t.part+1, len(w.parts))
		}
		ready, follows := warm[cache{t.part, q.role}]
		if !follows {
			ready = make(chan struct{})
			warm[cache{t.part, q.role}], q.answered = ready, sync.OnceFunc(func() { close(ready) })
		}
		group.Go(func() error {
			if follows {
				select {
				case <-ready:
				case <-time.After(warmUp):
				case <-ctx.Done():
				}
			} else {
				defer q.answered() // a stored answer asks no model
			}
			w.tell("%s: started", q.step)
			switch t.err = w.perform(ctx, t, q, w.parts[t.part]); {
			case t.err == nil:
				w.tell("%s: done", q.step)
			case errors.Is(t.err, llm.ErrNoTools):
				return t.err // which stops the others
			case !errors.Is(t.err, context.Canceled):
				w.tell("%s: failed: %v", q.step, t.err)
			}
			return nil
		})
	}
	_ = group.Wait() // each task holds its own error
	return tasks
}

func (w *work) taskOf(t *task) string {
	return render("check", struct {
		Check
		Lead       bool
		Summary    string
		Categories []string
	}{t.check, t.lead, w.previous.Summary, categories})
}

// perform asks a check about a part, in halves if the model has no room for it.
func (w *work) perform(ctx context.Context, t *task, q question, p part) (err error) {
	var answer inspection
	if t.check.isCriterion() {
		answer, err = w.investigate(ctx, w.sifted[t.check.Name], q, p)
	} else {
		answer, err = ask[inspection](ctx, w, q)
	}
	if err == nil {
		t.answers = append(t.answers, answer)
	}
	if !errors.Is(err, llm.ErrOverflow) || p.size() < smallestPart {
		return err
	}
	halves := split(p, p.size()*3/5, w.report.Cohorts)
	if len(halves) < 2 {
		return err
	}
	for _, half := range halves {
		q.shared = w.shared(half, w.earlierFor(t.part))
		if err := w.perform(ctx, t, q, half); err != nil {
			return err
		}
	}
	return nil
}

func (w *work) takeIn(ctx context.Context, t *task, answer inspection) {
	if t.check.isCriterion() {
		w.conclude(t.check, answer)
	}
	for _, c := range answer.Findings {
		f := c.finding(t.check)
		w.anchor(ctx, &f, llm.Unfence(c.Quote))
		w.take(f)
	}
	for _, word := range answer.Earlier {
		w.hear(word.ID, word.Status, word.Reasoning)
	}
	for _, summed := range answer.Files {
		if f := w.byPath[summed.Path]; f != nil && t.lead && w.parts[t.part].has(f.Path) {
			f.Summary = cmp.Or(oneLine(summed.Summary, 200), f.Summary)
		}
	}
}

// account says of each check and file how it went.
func (w *work) account(tasks []*task) {
	asked := map[string]bool{}
	for _, t := range tasks {
		for _, piece := range w.parts[t.part] {
			asked[piece.Path] = asked[piece.Path] || !t.check.isCriterion() || w.bears(t.check, part{piece})
		}
		if t.err == nil {
			continue
		}
		w.fail(w.parts[t.part], fmt.Errorf("the check %s failed", t.check.Name))
		for _, c := range w.checks {
			if result := w.result(c.Name); result.Status != Failed && (c.Name == t.check.Name || w.report.Quick && w.bears(c, w.parts[t.part])) {
				*result = CheckResult{Name: c.Name, Status: Failed, Reason: w.redactor.Text(t.err.Error())}
				w.gap("The check %s failed: %v.", c.Name, t.err)
			}
		}
	}
	for _, c := range w.checks {
		if result := w.result(c.Name); result.Status == Planned {
			result.Status = Completed
		}
	}
	for _, p := range w.parts {
		for _, piece := range p {
			if f := w.byPath[piece.Path]; f.Status == Planned && asked[f.Path] {
				f.Status = Reviewed
			} else if f.Status == Planned {
				f.Status, f.Reason = Scanned, "no check applies to it"
			}
		}
	}
}
