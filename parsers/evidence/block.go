package evidence

import "pitcrew/parsers/trace"

const (
	// maxBlock is the most lines in one block.
	maxBlock = 200
	// maxFlush is how far a failed test's block goes on without indentation.
	maxFlush = 12
	// maxLoose is how many lines in a row may stand in a failed test's block with nothing to show that they belong.
	maxLoose = 3
)

// findBlocks gathers each diagnostic, failed test and stack trace under its first line.
func (r *ranking) findBlocks() {
	head, loose := 0, 0
	for i := range r.lines {
		l := &r.lines[i]
		switch open := r.continues(i) && i-head < maxBlock && l.kind != trace.Failed && l.kind != trace.Ending; {
		case open && !l.afterBlank && isField(l.body) && isField(r.lines[i-1].body): // a record, such as an advisory
			if l.signs.any(warning) && isField(r.lines[head].body) {
				r.lines[head].signs, r.lines[head].score = l.signs, l.score
			}
		case open && r.belongs(i, head):
			loose = 0
		case open && r.lines[head].signs.any(verdict) && loose < maxLoose && !l.signs.any(routine|verdict|tally|symptom|warning),
			open && r.lines[head].isBanner() && !l.signs.any(verdict) && !hasPrefix(l.body, "===") && !hasPrefix(l.body, "-----"): // pytest draws its own bounds
			loose++
		default:
			head, loose = i, 0
		}
		l.head = head
	}
}

// belongs reports whether line i is a part of the block that starts at head.
func (r *ranking) belongs(i, head int) bool {
	l, h, above := &r.lines[i], &r.lines[head], &r.lines[i-1]
	deeper := l.indent > h.indent
	switch {
	case h.score < troubleScore && !h.signs.any(warning), h.signs.any(common), l.signs.any(passed | tally):
		return false
	case l.signs.any(verdict): // a file and its first test, or a test and its kind of failure
		return h.signs.any(verdict) && i-head <= 2 && (deeper || l.signs.any(bare))
	case l.signs.any(frame) && l.score < labelScore, l.signs.any(snippet):
		return true
	case l.signs.any(common) && (l.afterBlank || !deeper):
		return false
	case above.signs.any(frame) && r.continues(i+1) && r.lines[i+1].signs.any(frame) && l.score < shoutScore: // a function, and then its place
		return true
	case h.signs.any(verdict):
		telling := l.signs.any(errorLevel|assertion|diff|located|severity|cause|failure) && !l.signs.any(symptom|chatter|warning)
		return deeper || hasPrefix(l.body, "Traceback") || telling && (i-head < maxFlush || above.signs.any(snippet|frame))
	case h.signs.any(warning):
		return (deeper || above == h && !l.signs.any(routine|located|warning|alarming)) && !l.afterBlank && l.score < labelScore
	case l.signs.any(located) && l.score >= placeScore:
		return false // the next diagnostic
	case l.signs.any(errorLevel) && h.signs.any(errorLevel):
		return !h.signs.any(generic) && !l.signs.any(symptom) && (deeper || !l.signs.any(alarming))
	case l.score >= shoutScore && (h.score < shoutScore || !deeper):
		return false
	}
	return deeper && (!l.afterBlank || !l.signs.any(chatter)) || l.signs.any(assertion|diff) && !l.afterBlank ||
		hasPrefix(l.text, "│") && hasPrefix(h.text, "│") ||
		above == h && (h.announces() || h.score >= shoutScore && !l.afterBlank) && !h.signs.any(generic) && !l.signs.any(routine|symptom|warning)
}

// announces reports whether the line leaves its message to the next one.
func (l *line) announces() bool { return hasSuffix(l.body, ":") || l.signs.any(bare) }

// isBanner reports whether the line is pytest's "____ name ____".
func (l *line) isBanner() bool {
	return l.signs.any(verdict) && hasPrefix(l.body, "___") && hasSuffix(l.body, "___")
}

// block returns the range of the block that holds line i.
func (r *ranking) block(i int) (from, to int) {
	from = r.lines[i].head
	for to = i + 1; to < len(r.lines) && r.lines[to].head == from; {
		to++
	}
	return from, to
}

// weighBlocks lets the first line of a block speak for the rest: the details of
// a warning are no error, and the line after a bare "Error:" is one.
func (r *ranking) weighBlocks() {
	for i := 1; i < len(r.lines); i++ {
		l, above := &r.lines[i], &r.lines[i-1]
		head := &r.lines[l.head]
		switch {
		case !r.continues(i):
		case l != head && head.signs.any(warning):
			l.score = min(l.score, warningScore)
			l.signs |= warning
		case l.signs.any(generic|routine|frame|warning|snippet) || countLetters(l.body) < 3:
		case above.score >= symptomScore && above.signs.any(generic) && hasSuffix(above.body, ":"):
			l.score = max(l.score, shoutScore)
		case l != head && l.signs.any(errorLevel) && !l.signs.any(alarming) && head.signs.any(errorLevel):
			l.score = min(l.score, assertionScore)
		case head.signs.any(verdict) && l.signs.any(located) && l.score >= placeScore:
			l.score = max(l.score, labelScore)
		}
		if l.signs.any(verdict) && l == head {
			r.promoteLogged(i)
		}
	}
}

// promoteLogged raises what a test logged, with its place, just before the line that says that it failed.
func (r *ranking) promoteLogged(verdictAt int) {
	const reach = 10
	for j := verdictAt - 1; j >= verdictAt-reach && r.continues(j+1); j-- {
		l := &r.lines[j]
		if l.signs.any(routine|verdict) || r.lines[l.head].signs.any(verdict|warning) {
			return
		}
		if l.isDiagnostic() && l.score >= placeScore {
			l.score = max(l.score, labelScore)
			return
		}
	}
}
