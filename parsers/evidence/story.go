package evidence

import (
	"bytes"
	"cmp"
	"slices"

	"pitcrew/parsers/trace"
)

// story returns line i and the lines that complete it, most telling first.
func (r *ranking) story(i int) []int {
	const reach = 6
	from, to := r.block(i)
	place, message := r.placeOf(i), r.message(i)
	telling := func(j int) int {
		l := &r.lines[j]
		switch {
		case j == i:
			return 7
		case j == i+1 && slices.Contains(message, j) && !l.signs.any(symptom|changed):
			return 5
		case j == from && l.saysWhatFailed():
			return 4
		case countLetters(l.body) == 0 && !l.signs.any(changed), l.signs.any(routine | symptom):
			return 0
		case j == from && l.score >= placeScore:
			return 6
		case l.signs.any(assertion) || l.score >= shoutScore:
			return 5
		case j == place:
			return 4
		case l.signs.any(changed):
			return 3
		case l.signs.any(frame | diff | warning):
			return 0
		case l.signs.any(snippet):
			return r.tellingSource(j)
		case j > from && j <= from+reach && !r.lines[from].isBanner() && !r.lines[from].signs.any(generic), j > i && j <= i+reach && i != from:
			return 1
		}
		return 0
	}
	var lines []int
	for j := from; j < to; j++ {
		if telling(j) > 0 {
			lines = append(lines, j)
		}
	}
	if place >= 0 && (place < from || place >= to) {
		lines = append(lines, place)
	}
	slices.SortStableFunc(lines, func(a, b int) int { return cmp.Compare(telling(b), telling(a)) })
	// Some tools say what is wrong first, and give the place under it.
	if l := &r.lines[i]; i == from && r.continues(i) && l.isDiagnostic() && !l.signs.any(alarming) && !l.afterBlank {
		if above := &r.lines[i-1]; above.indent < l.indent && !above.signs.any(routine|generic) && above.kind == trace.Output {
			lines = append(lines, i-1)
		}
	}
	return lines
}

// saysWhatFailed reports whether the line is a symptom with more words than "exit status 1" takes.
func (l *line) saysWhatFailed() bool {
	return l.signs&(symptom|advice) == symptom && countLetters(l.body) > 30
}

// tellingSource is above zero for the quoted line that the tool points at, and for what it says about it.
func (r *ranking) tellingSource(j int) int {
	points := func(l *line) bool {
		marks := bytes.TrimLeft(l.body, "|│_-~ ")
		return l.signs.any(snippet) && (hasPrefix(marks, "^") || len(marks) == 0 && hasPrefix(l.body, "~"))
	}
	if l := &r.lines[j]; hasPrefix(l.body, ">") || hasPrefix(l.body, "l.") || points(l) || r.continues(j+1) && points(&r.lines[j+1]) {
		return 2
	}
	return 0
}

// message returns the lines that complete line i: what it only announces, and the values that it compares.
func (r *ranking) message(i int) []int {
	const most = 6
	var found []int
	l := &r.lines[i]
	_, to := r.block(i)
	for j := i + 1; j < to && len(found) < most; j++ {
		next := &r.lines[j]
		announced := j == i+1 && !next.signs.any(frame|snippet|passed|chatter|advice) && (l.announces() || next.indent > l.indent && !next.signs.any(common))
		if announced || next.signs.any(assertion|changed) {
			found = append(found, j)
		}
	}
	return found
}
