package signatures

import (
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
	// retried announces another attempt, on the line of an error or on the next.
	retried = lazily(`
		(?i)\bretrying\b
		(?i)\bwill retry\b
		(?i)\btrying (?:again|other mirror|next)\b
		(?i)\bfalling back\b
	`)
	// tolerated marks an error that a tool reported and meant to survive.
	tolerated = lazily(`
		^W: .
		^Ign:
		(?i)\bwarn(?:ing)?\b
		(?i)\bignor(?:ed|ing)\b
		(?i)\bnon-?fatal\b
	`)
	// asserted marks the wording of an error inside a test's name, source or expectation.
	asserted = lazily(`
		(?i)\b(?:assert\w*|expect(?:ed|s)?|want(?:ed)?|should|mock(?:ed|s)?|simulat\w+|raise|throw new)\b[ :(]
	`)
	// environmental is the vocabulary of trouble around a job. It names no fault,
	// but keeps thin evidence from blaming the developer.
	environmental = lazily(`
		(?i)(?:^|[\s:(\['"])(?:network|connect(?:ion|ing)?|socket|proxy|dns|tls|ssl|handshake|download(?:ing)?|upload(?:ing)?|fetch(?:ing)?|mirrors?|daemon|timed? ?out|deadline|unavailable|unreachable|unauthori[sz]ed|forbidden|denied|credentials?|quota|killed|interrupted|sig(?:segv|bus|term|kill|ill)|corrupt(?:ed)?|i/o)(?:$|[\s:,.)\]!'"])
	`)
)

// remote reports whether failures of this category come from another machine.
func (c Category) remote() bool { return c == Network || c == Registry }

// checksSource reports whether this category comes from reading the project's
// code, which no fault on another machine can change.
func (c Category) checksSource() bool { return c == Build || c == Types || c == Lint || c == Format }

// doubt is a reason to name no owner, though the finding has one.
type doubt int

const (
	sure      doubt = iota
	localHost       // the host that failed is the job's own, or one of its services
	conflict        // other lines point to the other side
	survived        // the job went on after the line
	thin            // only the form of a line blames the developer, and its words do not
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
	case failure == nil, fault.line.rank == endingRank:
		return x.blame(fault)
	case failure.Role == effect && x.distance(fault.at, failure.at) <= detailReach && !isLocal(x.host(fault)):
		return verdict{finding: fault} // a warning that had consequences
	case x.outlived(fault) && (failure.Role != symptom || failure.Category == Test || x.distance(fault.at, failure.at) > near):
		return x.unopposed(failure, findings)
	case !fault.Category.remote():
		return x.blame(fault)
	case failure.Category == Test:
		return x.weighTest(failure, fault)
	case failure.Role != cause || !failure.Category.checksSource() && failure.Category != Nginx:
		return x.blame(fault)
	case fault.at <= failure.at, isLocal(x.host(fault)):
		return verdict{finding: failure} // the job got past the fault
	case fault.line.rank < failure.line.rank:
		return x.blame(fault)
	default:
		return verdict{failure, conflict, fault}
	}
}

// weighTest is the verdict for a failed test beside a network error. Tests talk
// to servers of their own, so only another machine's failure raises a doubt.
func (x *excerpt) weighTest(test, fault *finding) verdict {
	host := x.host(fault)
	if isLocal(host) || host == "" && fault.values["status"] != "" {
		return verdict{finding: test}
	}
	return verdict{test, conflict, fault}
}

// fault returns the most telling root finding: one that the job did not outlive, if there is one.
func (x *excerpt) fault(findings []*finding) *finding {
	happened := func(f *finding) bool { return f.Role == root && !asserted().match(f.context()) }
	if f := first(findings, func(f *finding) bool { return happened(f) && !x.outlived(f) }); f != nil {
		return f
	}
	return first(findings, happened)
}

// failure returns the most telling of the other findings. A failed test speaks
// for the errors that it printed.
func (x *excerpt) failure(findings []*finding) *finding {
	best := first(findings, func(f *finding) bool { return f.Role != root && x.current(f) })
	if best == nil {
		return nil
	}
	// Where a closing count says which kind of check failed, its findings count wherever they stand.
	counts := func(f *finding) bool {
		return x.current(f) || !f.line.aside && slices.ContainsFunc(findings, func(end *finding) bool {
			return end.Role == symptom && end.Category == f.Category && x.current(end)
		})
	}
	if test := first(findings, func(f *finding) bool { return f.Role == cause && f.Category == Test && counts(f) }); test != nil {
		return test
	}
	return first(findings, func(f *finding) bool { return f == best || f.Role == cause && best.Role != cause && counts(f) })
}

// unopposed is the verdict for a failure with no fault around the job.
func (x *excerpt) unopposed(failure *finding, findings []*finding) verdict {
	if failure == nil || failure.Owner == Unknown || failure.Category == Test {
		return verdict{finding: failure}
	}
	rival := first(findings, func(f *finding) bool {
		return f.Role == failure.Role && f.Owner != failure.Owner && f.Owner != Unknown && f.at != failure.at && f.line.rank < leading
	})
	switch {
	case rival != nil:
		return verdict{failure, conflict, rival}
	case failure.Owner == Developer && failure.Role.rank() >= hint.rank() && failure.values["line"] == "" && x.soundsEnvironmental():
		return verdict{finding: failure, doubt: thin}
	default:
		return verdict{finding: failure}
	}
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

// current reports whether f belongs to the failure: it is a suspect, stands next
// to a leading one, or stands where the output ends.
func (x *excerpt) current(f *finding) bool {
	switch {
	case f.Role != cause && tolerated().match(f.context()):
		return false
	case f.line.aside:
		return f.line.leads()
	default:
		return f.line.rank != unranked || x.atEnd(f) || slices.ContainsFunc(x.around(f.at, closeReach), line.leads)
	}
}

func (x *excerpt) atEnd(f *finding) bool { return f.at >= x.end || x.distance(f.at, x.end) <= near }

// outlived reports whether the job seems to have gone on after f.
func (x *excerpt) outlived(f *finding) bool {
	switch {
	case f.line.rank == endingRank:
		return false
	case tolerated().match(f.context()), retried().match(f.context()), f.line.aside && !x.onlyAside():
		return true
	case f.at+1 < x.end && retried().match(x.lines[f.at+1]):
		return true
	default:
		return !x.atEnd(f) && !slices.ContainsFunc(x.around(f.at, near), line.leads)
	}
}

// onlyAside reports whether the command that failed printed nothing suspect.
func (x *excerpt) onlyAside() bool {
	return !slices.ContainsFunc(x.lines, func(l line) bool { return !l.aside && l.leads() })
}

func (x *excerpt) soundsEnvironmental() bool {
	return slices.ContainsFunc(x.lines, func(l line) bool { return l.leads() && !l.aside && environmental().match(l) })
}

// context is the line of f without the part that the signature accounts for.
func (f *finding) context() line { return newLine(strings.Replace(f.line.text, f.matched, " ", 1)) }

func first(findings []*finding, wanted func(*finding) bool) *finding {
	if i := slices.IndexFunc(findings, wanted); i >= 0 {
		return findings[i]
	}
	return nil
}
