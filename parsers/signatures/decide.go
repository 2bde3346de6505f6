package signatures

import (
	"cmp"
	"path"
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
		(?i)(?:^|[\s:(\['"])(?:network|connect(?:ion|ing)?|socket|proxy|dns|tls|ssl|handshake|download(?:ing)?|upload(?:ing)?|fetch(?:ing)?|mirrors?|daemon|timed? ?out|deadline|unavailable|unreachable|unauthori[sz]ed|forbidden|denied|credentials?|quota|killed|interrupted|sig(?:segv|bus|term|kill|ill)|corrupt(?:ed)?|i/o|broken pipe|os error)(?:$|[\s:,.)\]!'"])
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
	if own := first(findings, func(f *finding) bool {
		return f.own() && f.Role.rank() <= cause.rank() && (!f.line.aside || f.line.leads())
	}); own != nil {
		return verdict{finding: own}
	}
	fault, failure := x.fault(findings), x.failure(findings)
	switch {
	case fault == nil:
		return x.unopposed(failure, findings)
	case failure == nil, fault.line.rank == endingRank:
		return x.blame(fault)
	case failure.Role == effect && x.distance(fault.at, failure.at) <= detailReach && !isLocal(x.host(fault)):
		return x.weighEffect(failure, fault)
	case x.outlived(fault) && (fault.line.aside || failure.Role != symptom || failure.Category == Test || x.distance(fault.at, failure.at) > near):
		return x.unopposed(failure, findings)
	case !fault.Category.remote() && failure.Role == cause && !x.beside(fault, near) && !x.atEnd(fault):
		return verdict{failure, conflict, fault}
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

// weighEffect is the verdict for something missing soon after a fault, which
// counts even as a warning. An earlier command's fault has to involve the same program.
func (x *excerpt) weighEffect(missing, fault *finding) verdict {
	program, _, _ := strings.Cut(strings.TrimPrefix(x.command.text, "sudo "), " ")
	switch {
	case !fault.line.aside, program != "" && strings.Contains(fault.line.command, path.Base(program)):
		return verdict{finding: fault}
	case fault.at < missing.at:
		return verdict{missing, conflict, fault}
	default:
		return verdict{finding: missing}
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
	lasted := func(f *finding) bool { return happened(f) && !x.outlived(f) }
	best := cmp.Or(first(findings, lasted), first(findings, func(f *finding) bool { return happened(f) && !f.line.aside }), first(findings, happened))
	if best != nil && best.line.rank == endingRank && strings.Contains(best.matched, "exit code") {
		// The code of a signal says less than a line about the disk or the memory.
		return cmp.Or(first(findings, func(f *finding) bool { return lasted(f) && f.line.leads() && !f.Category.remote() }), best)
	}
	return best
}

// failure returns the most telling of the other findings. A failed test speaks
// for the errors that it printed.
func (x *excerpt) failure(findings []*finding) *finding {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f *finding) bool { return x.superseded(f, findings) })
	best := cmp.Or(
		first(findings, func(f *finding) bool {
			return f.Role != root && f.Role != symptom && x.current(f) && x.beside(f, closeReach)
		}),
		first(findings, func(f *finding) bool { return f.Role != root && x.current(f) }),
	)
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
	if best.Role.rank() >= hint.rank() {
		return cmp.Or(first(findings, func(f *finding) bool { return f.Role == cause && counts(f) }), best)
	}
	return best
}

// superseded reports whether f is a script's complaint, with the real trouble long after it.
func (x *excerpt) superseded(f *finding, findings []*finding) bool {
	if f.Category != Script || f.Role == cause {
		return false
	}
	longAfter := func(i int) bool { return i > f.at && !x.lines[i].aside && x.distance(f.at, i) > detailReach }
	return longAfter(x.suspect()) || slices.ContainsFunc(findings, func(g *finding) bool {
		return g.Role != symptom && g.Role != root && longAfter(g.at) && x.atEnd(g)
	})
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

// current reports whether f belongs to the failure. Long builds are full of
// missing files and commands that harm nothing, so the less a signature says,
// the closer it has to stand to a leading suspect or to the end of the output.
func (x *excerpt) current(f *finding) bool {
	switch {
	case f.Role != cause && tolerated().match(f.context()):
		return false
	case f.line.aside:
		return f.line.leads()
	case x.atEnd(f), x.beside(f, closeReach):
		return true
	default:
		return f.line.rank != unranked && (f.Role == cause || f.Role == symptom || x.beside(f, near))
	}
}

// beside reports whether a leading suspect stands within reach of f.
func (x *excerpt) beside(f *finding, reach int) bool {
	return slices.ContainsFunc(x.around(f.at, reach), line.leads)
}

func (x *excerpt) atEnd(f *finding) bool {
	return f.at >= x.end || f.line.block == x.lines[x.end].block && x.distance(f.at, x.end) <= near
}

// outlived reports whether the job seems to have gone on after f.
func (x *excerpt) outlived(f *finding) bool {
	switch {
	case f.line.rank == endingRank:
		return false
	case f.line.aside, x.excused(f.at, f.context()):
		return true
	case !f.Category.remote() && f.line.rank != unranked: // a full disk stays full
		return false
	default:
		return !x.atEnd(f) && !x.beside(f, near)
	}
}

// excused reports whether the tool meant to go on after line i, which says words.
func (x *excerpt) excused(i int, words line) bool {
	return tolerated().match(words) || retried().match(words) || i+1 < x.end && retried().match(x.lines[i+1])
}

func (x *excerpt) soundsEnvironmental() bool {
	for i, l := range x.lines {
		if l.leads() && !l.aside && !x.excused(i, l) && environmental().match(l) {
			return true
		}
	}
	return false
}

// context is the line of f without the part that the signature accounts for.
func (f *finding) context() line { return newLine(strings.Replace(f.line.text, f.matched, " ", 1)) }

func first(findings []*finding, wanted func(*finding) bool) *finding {
	if i := slices.IndexFunc(findings, wanted); i >= 0 {
		return findings[i]
	}
	return nil
}
