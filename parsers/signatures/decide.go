package signatures

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// leading is how many of the best suspects count as the failure itself.
	leading = 3
	// near is how many lines may part two messages about one failure.
	near = 15
)

var (
	// tolerated marks an error that a tool reported and meant to survive.
	tolerated = regexp.MustCompile(`(?i)^W: |^Ign:|\bwarn(?:ing)?\b|\bretrying\b|\bwill retry\b|\btrying again\b|\bignor(?:ed|ing)\b|\bfalling back\b`)
	// asserted marks the wording of an error inside a test's name, source or expectation.
	asserted = regexp.MustCompile(`(?i)\b(?:assert\w*|expect(?:ed|s)?|want(?:ed)?|should|mock\w*|simulated?|raise|throw new)\b[ :(]`)
)

// remote reports whether failures of this category come from another machine.
func (c Category) remote() bool { return c == Network || c == Registry }

// aboutSource reports whether this category judges the project's code, so that a
// fault on another machine is unlikely to bring it about.
func (c Category) aboutSource() bool {
	return slices.Contains([]Category{Build, Types, Lint, Format, Test}, c)
}

// doubt is a reason to name no owner, though the finding has one.
type doubt int

const (
	sure      doubt = iota
	localHost       // the host that failed is the job's own, or one of its services
	conflict        // other lines point to the other side
	survived        // the job went on after the line
)

// verdict is the finding that explains a failure.
type verdict struct {
	*finding
	doubt doubt
	rival *finding // set with conflict
}

// decide weighs findings, which come the most telling first. It may find nothing.
func (x *excerpt) decide(findings []*finding) verdict {
	if own := first(findings, func(f *finding) bool { return f.own && f.Role.rank() <= cause.rank() }); own != nil {
		return verdict{finding: own}
	}
	fault, failure := x.fault(findings), x.failure(findings)
	switch {
	case fault == nil:
		return x.unopposed(failure, findings)
	case fault.line.rank == endingRank:
		return x.blame(fault)
	case failure == nil:
		return x.blame(fault)
	case x.outlived(fault) && (x.distance(fault.at, failure.at) > near || failure.Category.aboutSource()):
		return verdict{finding: failure}
	case failure.Role == symptom && failure.Category != Test, !fault.Category.remote():
		return x.blame(fault)
	case !failure.Category.aboutSource():
		return x.blame(fault)
	case fault.at == failure.at && failure.Category != Test, isLocal(x.host(fault)):
		return verdict{finding: failure}
	case failure.Category != Test && failure.at > fault.at && x.distance(fault.at, failure.at) > near:
		return verdict{finding: failure} // the job got past the fault
	case failure.Role == hint && failure.Category != Test:
		return x.blame(fault)
	default:
		return verdict{failure, conflict, fault}
	}
}

// fault returns the most telling root finding: one that the job did not outlive, if there is one.
func (x *excerpt) fault(findings []*finding) *finding {
	happened := func(f *finding) bool { return f.Role == root && !asserted.MatchString(f.context()) }
	if f := first(findings, func(f *finding) bool { return happened(f) && !x.outlived(f) }); f != nil {
		return f
	}
	return first(findings, happened)
}

// failure returns the most telling of the other findings. A failed test speaks
// for the errors that it printed.
func (x *excerpt) failure(findings []*finding) *finding {
	best := first(findings, func(f *finding) bool { return f.Role != root && x.current(f) })
	if best == nil || best.Role == symptom {
		best = first(findings, func(f *finding) bool { return f.Role != root })
	}
	test := first(findings, func(f *finding) bool { return f.Role == cause && f.Category == Test })
	if test != nil && (x.current(test) || x.distance(test.at, best.at) <= detailReach) {
		return test
	}
	return best
}

// unopposed is the verdict for a failure with no fault around the job.
func (x *excerpt) unopposed(failure *finding, findings []*finding) verdict {
	if failure == nil || failure.Owner == Unknown || failure.Category == Test {
		return verdict{finding: failure}
	}
	rival := first(findings, func(f *finding) bool {
		return f.Role == failure.Role && f.Owner != failure.Owner && f.Owner != Unknown && f.at != failure.at && x.current(f)
	})
	if rival != nil {
		return verdict{failure, conflict, rival}
	}
	return verdict{finding: failure}
}

// blame is the verdict for a fault around the job.
func (x *excerpt) blame(fault *finding) verdict {
	switch {
	case fault.Category.remote() && fault.line.rank != endingRank && isLocal(x.host(fault)):
		return verdict{finding: fault, doubt: localHost}
	case x.outlived(fault):
		return verdict{finding: fault, doubt: survived}
	default:
		return verdict{finding: fault}
	}
}

// current reports whether f is a suspect or stands where the output ends.
func (x *excerpt) current(f *finding) bool { return f.line.rank != unranked || x.atEnd(f) }

func (x *excerpt) atEnd(f *finding) bool {
	last := len(x.lines) - 1
	if last > f.at && x.lines[last].rank == endingRank { // uploads and clean-up come before it
		last--
	}
	return f.at >= last || x.distance(f.at, last) <= near
}

// outlived reports whether the job seems to have gone on after f.
func (x *excerpt) outlived(f *finding) bool {
	if f.line.rank == endingRank {
		return false
	}
	isLeading := func(l line) bool { return l.rank != endingRank && l.rank < leading }
	return tolerated.MatchString(f.context()) || !x.atEnd(f) && !slices.ContainsFunc(x.around(f.at, near), isLeading)
}

// context is the line of f without the part that the signature accounts for.
func (f *finding) context() string { return strings.Replace(f.line.text, f.matched, " ", 1) }

func first(findings []*finding, wanted func(*finding) bool) *finding {
	if i := slices.IndexFunc(findings, wanted); i >= 0 {
		return findings[i]
	}
	return nil
}
