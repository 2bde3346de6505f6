package evidence

import (
	"slices"

	"pitcrew/parsers/trace"
)

// promoteCounted raises the diagnostics that a tool lists just before it counts
// them or gives up. Linters, and compilers in other languages, never say "error".
func (r *ranking) promoteCounted() {
	const reach = 12
	distance := reach
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		_, isEnd := slices.BinarySearch(r.ends, i)
		if !r.continues(i + 1) {
			distance = reach
		}
		switch {
		case (l.isDiagnostic() && l.score >= placeScore || l.signs.any(diff) && l.head == i) && !l.signs.any(generic) && (distance < reach || isEnd):
			l.score, distance = max(l.score, causeScore), 0
		case isEnd, l.signs.any(tally | finding | symptom):
			distance = 0
		case l.signs.any(passed):
			distance = reach
		case l.head == i && !l.signs.any(advice):
			distance++
		}
	}
}

// promoteWarnings makes errors of the warnings of a command that has named no
// error, if it says that it fails on warnings, or fails right after counting them.
func (r *ranking) promoteWarnings() {
	const lastLines = 6
	for _, end := range r.ends {
		from, isStrict, hasErrors := end, false, false
		for ; from >= 0 && r.lines[from].step == r.lines[end].step; from-- {
			l := &r.lines[from]
			isStrict = isStrict || l.signs.any(strict) || l.signs.any(finding) && !l.signs.any(tally) && end-from < lastLines
			if hasErrors = l.score >= shoutScore && l.signs.any(located|verdict) && !l.signs.any(strict); hasErrors {
				break
			}
		}
		for i := from + 1; i <= end && isStrict && !hasErrors; i++ {
			if l := &r.lines[i]; l.signs.any(warning) && !l.signs.any(routine|finding|generic) {
				if l.signs &^= warning; l.head == i {
					l.score = shoutScore + max(0, l.score-warningScore)
				}
			}
		}
	}
}

// discountEarlier lowers the errors of earlier commands once the one that failed has a clear cause of its own.
func (r *ranking) discountEarlier() {
	if !slices.ContainsFunc(r.lines, func(l line) bool {
		return l.weight >= diffScore && l.standing == failedStep && l.signs&generic&^tally == 0
	}) {
		return
	}
	for i := range r.lines {
		if l := &r.lines[i]; l.standing == earlierStep {
			l.weight *= asideStep / earlierStep
		}
	}
}

// discountExpected lowers errors that tests provoke: those followed by a test
// that passed and, where tests did fail, those far from any of them.
func (r *ranking) discountExpected() {
	const (
		nearPass, nearShare = 30, 0.5
		farPass, farShare   = 400, 0.7
		nearVerdict         = 15
	)
	testsFailed := map[int]bool{} // by step
	for i := range r.lines {
		if l := &r.lines[i]; l.signs.any(verdict) && l.score >= shoutScore {
			testsFailed[l.step] = true
		}
	}
	pass, verdictAt, counted := -1, -1, false // what comes next in this command
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if i+1 < len(r.lines) && r.lines[i+1].step != l.step {
			pass, verdictAt, counted = -1, -1, false
		}
		switch {
		case l.signs.any(verdict):
			pass, verdictAt = -1, l.ordinal
		case l.signs.any(symptom | tally):
			pass, counted = -1, counted || l.signs.any(tally)
		case l.signs.any(passed):
			pass = l.ordinal
		}
		switch {
		case r.lines[l.head].signs.any(verdict):
			if counted {
				l.signs |= confirmed
			}
		case l.kind != trace.Output, l.isDiagnostic() && (l.place.column || l.indent == 0 && l.signs.any(severity|errorLevel)):
		case pass >= 0 && pass-l.ordinal < nearPass:
			l.weight *= nearShare
		case pass >= 0 && pass-l.ordinal < farPass, verdictAt-l.ordinal > nearVerdict,
			verdictAt < 0 && counted && testsFailed[l.step] && !l.signs.any(generic):
			l.weight *= farShare
		}
	}
}

// isDiagnostic reports whether the line is about a place in a file, and not merely logged from one.
func (l *line) isDiagnostic() bool {
	return l.signs.any(located) && (l.place.start == 0 || l.place.column) && !l.signs.any(frame)
}

// discountRecovered lowers errors that were followed by a retry. If the last
// attempt failed too, its own lines keep their weight.
func (r *ranking) discountRecovered() {
	const reach, share = 3, 0.45
	for i := range r.lines {
		if !r.lines[i].signs.any(retry) || r.lines[i].signs.any(passed|verdict|snippet) || !r.continues(i) {
			continue
		}
		from := r.lines[max(0, i-reach)].head
		for j := i - 1; j >= from && r.continues(j+1) && !r.lines[j].signs.any(retry); j-- {
			r.lines[j].weight *= share
		}
	}
}
