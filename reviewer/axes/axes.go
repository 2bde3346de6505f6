// Package axes judges the sides of a change that need no model: what it does to the
// contract of an API, and to the look of the product.
//
// An axis never returns an error. What it could not look at is part of its verdict.
package axes

import (
	"fmt"
	"slices"

	"pitcrew/parsers/wording"
)

// A Verdict is the outcome of an axis.
type Verdict string

// Partial and Unavailable say that some or all of the evidence is missing.
const (
	Pass        Verdict = "pass"
	Warn        Verdict = "warn"
	Fail        Verdict = "fail"
	Partial     Verdict = "partial"
	Unavailable Verdict = "unavailable"
)

// A Result is a verdict and its reasons, the gravest first. The reasons quote the
// project's files: redact them, and make them inert before they are shown.
type Result struct {
	Verdict Verdict
	Reasons []string
}

const maxReasons = 10

// A tally collects what an axis sees.
type tally struct {
	compared                       int
	faults, gaps, doubts, comments []string
}

// result lets a fault that was found stand, whatever else is missing.
func (t *tally) result() Result {
	r := Result{Verdict: Pass, Reasons: slices.Concat(t.faults, t.gaps, t.doubts, t.comments)}
	switch {
	case len(t.faults) > 0:
		r.Verdict = Fail
	case len(t.gaps) > 0 && t.compared == 0:
		r.Verdict = Unavailable
	case len(t.gaps) > 0:
		r.Verdict = Partial
	case len(t.doubts) > 0:
		r.Verdict = Warn
	}
	r.Reasons = wording.Capped(r.Reasons, maxReasons)
	return r
}

func unavailable(reason string) Result { return Result{Unavailable, []string{reason}} }

func add(reasons *[]string, format string, args ...any) {
	*reasons = append(*reasons, fmt.Sprintf(format, args...))
}
