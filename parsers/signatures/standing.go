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
		(?i)(?:^|[\s:(\['"])(?:network|connect(?:ion|ing)?|socket|proxy|dns|tls|ssl|handshake|download(?:ing)?|upload(?:ing)?|fetch(?:ing)?|mirrors?|daemon|timed? ?out|deadline|unavailable|unreachable|unauthori[sz]ed|forbidden|denied|credentials?|quota|killed|sig(?:segv|bus|term|kill|ill)|corrupt(?:ed)?|i/o|broken pipe|os error)(?:$|[\s:,.)\]!'"])
	`)
)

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

// soundsEnvironmental looks at the best suspect and the leading ones around it.
func (x *excerpt) soundsEnvironmental() bool {
	best := x.suspect()
	for i, l := range x.lines {
		if l.leads() && !l.aside && x.distance(i, best) <= near && !x.excused(i, l) && environmental().match(l) {
			return true
		}
	}
	return false
}

// context is the line of f without the part that the signature accounts for.
func (f *finding) context() line { return newLine(strings.Replace(f.line.text, f.matched, " ", 1)) }
