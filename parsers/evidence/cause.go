package evidence

import (
	"slices"
	"unicode/utf8"

	"pitcrew/parsers/trace"
)

const (
	maxSuspects  = 30
	maxLocations = 10
	shownLines   = 10
	shownChars   = 2000
	shownWidth   = 400

	// clearCause is the weight from which a line needs no help from the end of the output.
	clearCause = 50
	// generic lines are the same for many different failures.
	generic = symptom | bare | tally | advice
)

// suspects returns the lines likely to state the cause, best first.
func (r *ranking) suspects() []int {
	order := r.sorted(func(l *line) float64 {
		if l.repeat || l.weight < troubleScore*earlierStep || l.signs.any(snippet|frame) {
			return 0
		}
		return l.rank
	})
	// Beside a clear cause, warnings and excused errors are only noise.
	for n, i := range order {
		if best := r.lines[order[0]].rank; n == maxSuspects || r.lines[i].rank < best*0.35 {
			return order[:n]
		}
	}
	return order
}

// shown returns the lines for a person, most important first: the best
// suspects with their details and, if none is convincing, the last output.
func (r *ranking) shown(suspects []int) []int {
	var chosen []int
	add := func(limit int, indexes ...int) {
		for _, i := range indexes {
			same := func(j int) bool { return string(r.lines[j].text) == string(r.lines[i].text) }
			if len(chosen) < limit && !slices.ContainsFunc(chosen, same) {
				chosen = append(chosen, i)
			}
		}
	}
	strong := suspects
	if weak := slices.IndexFunc(suspects, func(i int) bool { return r.lines[i].rank < 0.6*r.lines[suspects[0]].rank }); weak >= 0 {
		strong = suspects[:weak]
	}
	limit := shownLines
	if len(strong) == 0 || r.lines[strong[0]].weight < clearCause {
		limit = shownLines / 2
	}
	for n, i := range strong {
		add(limit, i)
		if details := r.details(i); n < 2 {
			add(limit, details[:min(len(details), 2-n)]...)
		}
	}
	for _, i := range strong {
		add(limit, r.details(i)...)
	}
	if limit < shownLines {
		add(shownLines, r.lastOutput()...)
	}
	return chosen
}

// details returns the few lines that complete line i: its message, its place, its values.
func (r *ranking) details(i int) []int {
	const reach, most = 8, 4
	var found []int
	l := &r.lines[i]
	if above := i - 1; r.continues(i) && !l.afterBlank && !l.signs.any(located) && r.lines[above].signs.any(located) && !r.lines[above].signs.any(frame|warning) {
		found = append(found, above)
	}
	announces, frames := l.text[len(l.text)-1] == ':' || l.signs.any(verdict|diff), 0
	for j := i + 1; j <= i+reach && r.continues(j) && len(found) < most; j++ {
		next := &r.lines[j]
		inBlock := next.signs.any(indented|snippet|assertion|frame|diff) || next.text[0] == '+' || next.text[0] == '-'
		if next.signs.any(passed|chatter|verdict|symptom) || !inBlock && (j > i+1 || !announces) || next.afterBlank && !announces {
			break
		}
		if next.signs.any(frame) {
			frames++
		}
		if countLetters(next.text) > 1 && !next.signs.any(advice) && (frames <= 1 || !next.signs.any(frame)) {
			found = append(found, j)
		}
	}
	return found
}

// lastOutput returns the last lines of the command that failed, last first.
func (r *ranking) lastOutput() []int {
	var found []int
	for i := r.ends[0]; i >= 0 && len(found) < shownLines; i-- {
		l := &r.lines[i]
		if l.kind != trace.Script && !l.signs.any(advice|frame) && countLetters(l.text) > 0 {
			found = append(found, i)
		}
		if l.kind == trace.Command || !r.continues(i) {
			break
		}
	}
	return found
}

// show clips the chosen lines to a person's share and puts them in log order.
func (r *ranking) show(chosen []int) []Line {
	room := shownChars
	texts := map[int]string{}
	for n, i := range chosen {
		const least = 120 // left for each line to come
		text := clip(r.lines[i].safe, min(shownWidth, room-1-least*(len(chosen)-n-1)))
		texts[i], room = text, room-utf8.RuneCountInString(text)-1
	}
	var lines []Line
	for _, i := range slices.Sorted(slices.Values(chosen)) {
		lines = append(lines, Line{r.lines[i].number, texts[i]})
	}
	return lines
}

// placeOf returns the line that says in which file the fault on line i lies, or -1.
func (r *ranking) placeOf(i int) int {
	const reach = 12
	own := func(j int) bool { return r.lines[j].signs.any(located) && !inLibrary(string(r.lines[j].text)) }
	if r.lines[i].signs.any(located) {
		return i
	}
	// A Python traceback comes before its error, and a linter names the file above its findings.
	for j := i - 1; j >= i-2*reach && r.continues(j+1); j-- {
		l := &r.lines[j]
		if _, isPath := barePath(string(l.text)); isPath && r.lines[i].signs.any(indented) || own(j) && (l.signs.any(frame) && l.text[l.indent()] == 'F' || j == i-1 && !l.signs.any(frame)) {
			return j
		}
		if !l.signs.any(indented) || r.lines[j+1].afterBlank {
			break
		}
	}
	for j := i + 1; j <= i+reach && r.continues(j) && !r.lines[j].signs.any(verdict|passed|warning|symptom); j++ {
		if _, isPath := barePath(string(r.lines[j].text)); own(j) || isPath && j == i+1 {
			return j
		}
	}
	return -1
}

func (l *line) indent() int { return min(skipBlanks(l.text, prefixLength(l.text)), len(l.text)-1) }

// location reads the file that the redacted line i names.
func (r *ranking) location(i int, checkout string) (Location, bool) {
	text := withoutCaretColours([]byte(r.lines[i].safe))
	text = text[prefixLength(text):]
	if where, ok := findPlace(text); ok {
		return Location{relative(string(text[where.start:where.end]), checkout), where.line}, true
	}
	file, ok := barePath(string(text))
	return Location{Path: relative(file, checkout)}, ok
}

// locations returns the files that the suspects name, the project's own first.
func (r *ranking) locations(suspects []int, checkout string) []Location {
	var own, others []Location
	for _, i := range suspects {
		at := r.placeOf(i)
		if at < 0 || r.lines[i].signs.any(generic) || r.lines[i].weight < r.lines[suspects[0]].weight/2 {
			continue
		}
		found, ok := r.location(at, checkout)
		if found.Line == 0 {
			found.Line = lineAfter(append([]byte(":"), r.lines[i].text[r.lines[i].indent():]...))
		}
		switch {
		case !ok || slices.Contains(own, found) || slices.Contains(others, found):
		case inLibrary(found.Path):
			others = append(others, found)
		default:
			own = append(own, found)
		}
	}
	own = append(own, others...)
	return own[:min(len(own), maxLocations)]
}
