package reviewer

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/parsers/diff"
	"pitcrew/reviewer/axes"
)

// measureTime is what the axes may take beyond the review's own time, which a model may have used up.
const measureTime = 3 * time.Minute

// An Axis is the verdict on one side of a change.
type Axis struct {
	Name    config.Axis  `json:"name"`
	Verdict axes.Verdict `json:"verdict"`
	Reasons []string     `json:"reasons,omitempty"`
	// Gated is set where the project lets it tighten the review's verdict.
	Gated bool `json:"gated,omitempty"`

	// Coverage is the verdict that an axis from findings has while none is open.
	Coverage axes.Verdict `json:"coverage,omitempty"`
	// Pending is set while its evidence may yet come, and Compared names the evidence that has.
	Pending  bool   `json:"pending,omitempty"`
	Compared string `json:"compared,omitempty"`
}

// Title returns its name as a reader sees it.
func (a Axis) Title() string {
	if a.Gated {
		return string(a.Name) + " (gated)"
	}
	return string(a.Name)
}

// asks returns the verdict that an axis asks for.
func (a Axis) asks() Verdict {
	switch {
	case !a.Gated || a.Verdict == axes.Pass || a.Verdict == axes.Warn:
		return Ship
	case a.Verdict == axes.Fail:
		return Block
	}
	return Hold
}

// findingAxes are those that come from the findings of a category.
var findingAxes = []struct {
	name     config.Axis
	category string
}{{config.Correctness, "correctness"}, {config.Security, "security"}, {config.TestGap, "tests"}}

// Axis returns the axis of a name, if it applies.
func (r Report) Axis(name config.Axis) (_ Axis, applies bool) {
	if at := slices.IndexFunc(r.Axes, func(a Axis) bool { return a.Name == name }); at >= 0 {
		return r.Axes[at], true
	}
	return Axis{Name: name}, false
}

// SetAxis replaces the axis of the same name. One without a verdict is left out. Call Decide after it.
func (r *Report) SetAxis(axis Axis) {
	r.Axes = slices.DeleteFunc(slices.Clone(r.Axes), func(a Axis) bool { return a.Name == axis.Name })
	if axis.Verdict != "" {
		r.Axes = append(r.Axes, axis)
	}
	slices.SortFunc(r.Axes, func(a, b Axis) int { return slices.Index(config.Axes, a.Name) - slices.Index(config.Axes, b.Name) })
}

// weighFindings brings the axes from findings up to date.
func (r *Report) weighFindings() {
	for _, from := range findingAxes {
		axis, _ := r.Axis(from.name)
		axis.Verdict = axis.Coverage
		for _, f := range r.Open() {
			if f.Category == from.category && f.Confirmed() && f.Priority <= config.P1 {
				axis.Verdict = axes.Fail
			} else if f.Category == from.category && axis.Verdict != axes.Fail {
				axis.Verdict = axes.Warn
			}
		}
		r.SetAxis(axis)
	}
}

// measure works out the axes that need no model, and how well the checks have covered the others.
func (w *work) measure(ctx context.Context) {
	if w.change.Only != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, measureTime)
	defer cancel()
	for _, from := range findingAxes {
		was, _ := w.previous.Axis(from.name)
		axis := w.coverage(from.name, from.category)
		// A push is judged by itself, but what the lines before it have lacked, they still do.
		if w.again() && w.previous.Complete && (axis.Coverage == "" || was.Coverage == axes.Partial) {
			axis = was
		}
		axis.Verdict = axis.Coverage
		w.report.SetAxis(axis)
	}
	if slices.ContainsFunc(w.change.Files, mayBeContract) {
		if result, applies := axes.APIContract(ctx, w.change.Repo, w.change.Base, w.change.Head); applies {
			w.setMeasured(Axis{Name: config.APIContract, Verdict: result.Verdict, Reasons: result.Reasons})
		}
	}
	shots := w.policy.Screenshots
	shows := func(f diff.File) bool {
		return len(shots.Paths) == 0 || shots.Paths.Match(f.Path) || shots.Paths.Match(f.OldPath)
	}
	switch {
	case shots.Job == "" || !slices.ContainsFunc(w.change.Files, shows):
	case w.change.Visual == nil:
		w.note("The visual axis is left out, since only a merge request has a pipeline.")
	default:
		w.setMeasured(w.change.Visual(ctx))
	}
}

func mayBeContract(f diff.File) bool {
	return slices.ContainsFunc([]string{f.Path, f.OldPath}, func(name string) bool {
		return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
	})
}

func (w *work) setMeasured(axis Axis) {
	for i, reason := range axis.Reasons {
		axis.Reasons[i] = oneLine(w.redactor.Text(reason), 500)
	}
	axis.Gated = slices.Contains(w.policy.GateAxes, axis.Name)
	w.report.SetAxis(axis)
}

// coverage goes by the checks that look for a category. Where this review has none, the axis does not apply.
func (w *work) coverage(name config.Axis, category string) Axis {
	var completed, missed bool
	for _, c := range w.checks {
		if !c.isCriterion() && (c.Category == category || c.Name == generalCheck && name == config.Security) {
			done := w.result(c.Name).Status == Completed
			completed, missed = completed || done, missed || !done
		}
	}
	axis := Axis{Name: name}
	switch {
	case completed && len(w.report.Gaps) == 0:
		axis.Coverage = axes.Pass
	case completed:
		axis.Coverage, axis.Reasons = axes.Partial, []string{"the review is incomplete"}
	case name == config.Security && len(w.parts) > 0 && !w.skips(SecretsCheck):
		axis.Coverage, axis.Reasons = axes.Partial, []string{"no check has looked for more than secrets"}
	case missed:
		axis.Coverage, axis.Reasons = axes.Unavailable, []string{"no check of it has completed"}
	}
	return axis
}
