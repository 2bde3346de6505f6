package signatures

import (
	"cmp"
	"path"
	"slices"
	"strings"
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
//
// There are two candidates: a fault around the job, and the failure that the
// job reported. The question is whether the one brought about the other.
func (x *excerpt) decide(findings []*finding) verdict {
	if own := first(findings, (*finding).overrules); own != nil {
		return verdict{finding: own}
	}
	fault, failure := x.fault(findings), x.failure(findings)
	switch {
	case fault == nil:
		return x.unopposed(failure, findings)
	case failure == nil, fault.line.rank == endingRank:
		return x.blame(fault)
	case fault.Owner == Developer && !fault.line.aside: // no blame is at stake, only the wording
		if failure.Role == cause && failure.line.rank < fault.line.rank {
			return verdict{finding: failure}
		}
		return verdict{finding: fault}
	case failure.Role == effect && x.distance(fault.at, failure.at) <= detailReach && !isLocal(x.host(fault)):
		return x.weighEffect(failure, fault)
	case failure.Category == Test && x.reportedByTest(fault):
		return x.weighTest(failure, fault)
	case x.outlived(fault) && !x.echoesFault(failure, fault):
		return x.unopposed(failure, findings)
	case !fault.Category.remote():
		return x.weighResource(failure, fault)
	case failure.Category == Test:
		return x.weighTest(failure, fault)
	case failure.Role == cause && (failure.Category.checksSource() || failure.Category == Nginx):
		return x.weighCheck(failure, fault)
	default:
		return x.blame(fault)
	}
}

// overrules reports whether f is an own signature that needs no weighing: its author knows the project.
func (f *finding) overrules() bool {
	return f.own() && f.Role.rank() <= cause.rank() && (!f.line.aside || f.line.leads())
}

// echoesFault reports whether failure only says, close to the fault, that something went wrong.
func (x *excerpt) echoesFault(failure, fault *finding) bool {
	return failure.Role == symptom && failure.Category != Test && !fault.line.aside && x.distance(fault.at, failure.at) <= near
}

// reportedByTest reports whether a named host's fault stands in the report of a
// failed test, which can be long.
func (x *excerpt) reportedByTest(fault *finding) bool {
	return fault.Category.remote() && !fault.line.aside && !x.excused(fault.at, fault.context()) && x.host(fault) != "" && x.beside(fault, detailReach)
}

// weighEffect is the verdict for something missing soon after a fault, which
// counts even as a warning. An earlier command's fault has to involve the same program.
func (x *excerpt) weighEffect(missing, fault *finding) verdict {
	program, _, _ := strings.Cut(strings.TrimPrefix(x.command.text, "sudo "), " ")
	related := !fault.line.aside || program != "" && strings.Contains(fault.line.command, path.Base(program))
	mayHaveRecovered := x.distance(fault.at, missing.at) > near && (fault.line.rank == unranked || retried().match(fault.line))
	switch {
	case related && !mayHaveRecovered:
		return verdict{finding: fault}
	case fault.at < missing.at:
		return verdict{missing, conflict, fault}
	default:
		return verdict{finding: missing}
	}
}

// weighResource is the verdict beside a lack of disk, memory or the like, which can break anything.
func (x *excerpt) weighResource(failure, fault *finding) verdict {
	if failure.Role == cause && !x.beside(fault, near) && !x.atEnd(fault) {
		return verdict{failure, conflict, fault}
	}
	return x.blame(fault)
}

// weighCheck is the verdict for a finding in the source beside a network error, which cannot have caused it.
func (x *excerpt) weighCheck(check, fault *finding) verdict {
	switch {
	case fault.at <= check.at, isLocal(x.host(fault)): // the job got past the fault
		return verdict{finding: check}
	case fault.line.rank < check.line.rank:
		return x.blame(fault)
	default:
		return verdict{check, conflict, fault}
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

func first(findings []*finding, wanted func(*finding) bool) *finding {
	if i := slices.IndexFunc(findings, wanted); i >= 0 {
		return findings[i]
	}
	return nil
}
