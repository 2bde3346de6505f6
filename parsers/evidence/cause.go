package evidence

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"pitcrew/parsers/trace"
)

const (
	maxSuspects = 30
	shownLines  = 10
	shownChars  = 2000
	shownWidth  = 400

	// clearCause is the weight from which a line needs no help from the end of the output.
	clearCause = 45
)

// ranked returns the lines that may state the cause, best first.
func (r *ranking) ranked() []int {
	order := r.sorted(func(l *line) float64 {
		if l.repeat || l.weight < troubleScore*earlierStep || l.signs.any(snippet|common) || l.signs.any(frame) && l.score < labelScore {
			return 0
		}
		return l.rank
	})
	// Beside a clear cause, warnings and excused errors are only noise.
	if weak := slices.IndexFunc(order, func(i int) bool { return r.lines[i].rank < 0.35*r.lines[order[0]].rank }); weak >= 0 {
		return order[:weak]
	}
	return order
}

// leads returns the best line of each block that is nearly as good as the best,
// best first. After a few blocks of one kind the other kinds have their turn.
func (r *ranking) leads(ranked []int) []int {
	const perKind = 2
	share := 0.62
	var first, later []int
	heads, kinds := map[int]bool{}, map[uint32]int{}
	for _, i := range ranked {
		l := &r.lines[i]
		head := &r.lines[l.head]
		failedTest := head.signs.any(verdict) && head.weight >= shoutScore || head.signs&(confirmed|verdict) == confirmed && head.score >= assertionScore
		if heads[l.head] || l.signs.any(generic) && !r.completed(i) || l.standing < unsureStep && l.score < shoutScore ||
			len(first) > 0 && l.rank < share*r.lines[first[0]].rank && !failedTest {
			continue
		}
		if from, to := r.block(i); len(first) == 0 && l.signs.any(verdict) && !l.signs.any(cause|located|assertion) && to-from == 1 {
			share = 0.4 // it names a test but not what went wrong, so look further
		}
		heads[l.head] = true
		if kinds[l.family]++; kinds[l.family] <= perKind {
			first = append(first, i)
		} else {
			later = append(later, i)
		}
	}
	return append(first, later...)
}

// completed reports whether line i is a bare "Error:" whose message follows.
func (r *ranking) completed(i int) bool {
	return r.lines[i].signs&generic == bare && len(r.message(i)) > 0
}

// shown returns the lines for a person, most important first: the best blocks,
// the tool's own count and, if no block is convincing, the last output.
func (r *ranking) shown(ranked []int) []int {
	const firstShare, secondShare = 4, 2
	var chosen []int
	add := func(limit int, indexes ...int) {
		for _, i := range indexes {
			same := func(j int) bool { return string(r.lines[j].body) == string(r.lines[i].body) }
			if len(chosen) < min(limit, shownLines) && !slices.ContainsFunc(chosen, same) {
				chosen = append(chosen, i)
			}
		}
	}
	leads := r.leads(ranked)
	leads = leads[:min(len(leads), shownLines)]
	if len(leads) == 0 || r.lines[leads[0]].weight < clearCause {
		for _, i := range leads {
			if r.lines[i].standing < unsureStep {
				add(secondShare, i)
			} else {
				add(firstShare+1, r.story(i)...)
			}
		}
		add(shownLines, r.lastOutput(r.ends[0])...)
		return chosen
	}
	add(firstShare, r.story(leads[0])...)
	if len(leads) > 1 {
		add(len(chosen)+secondShare, r.story(leads[1])...)
	}
	for _, end := range r.ends {
		add(min(len(chosen)+secondShare, shownLines-1), r.lastWords(end, chosen)...)
	}
	add(shownLines-1, leads...)
	add(shownLines, r.summary()...)
	for _, i := range leads {
		add(shownLines, r.story(i)...)
	}
	return chosen
}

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
		case j > from && j <= from+reach && !r.lines[from].isBanner(), j > i && j <= i+reach && i != from:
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

// tellingSource is above zero for the quoted line that the tool points at, and for what it says about it.
func (r *ranking) tellingSource(j int) int {
	points := func(l *line) bool {
		marks := bytes.TrimLeft(l.body, "|│_-~ ")
		return l.signs.any(snippet) && (hasPrefix(marks, "^") || len(marks) == 0 && hasPrefix(l.body, "~"))
	}
	if l := &r.lines[j]; l.body[0] == '>' || l.body[0] == 'l' && l.indent == 0 || points(l) || r.continues(j+1) && points(&r.lines[j+1]) {
		return 2
	}
	return 0
}

// lastWords returns what the command that failed on line end said last, unless the
// chosen lines tell that already: a line that ranks lower for its wording may be the one that stopped the job.
func (r *ranking) lastWords(end int, chosen []int) []int {
	// Failed tests and diagnostics explain their command; an error that was merely logged may not.
	explained := slices.ContainsFunc(chosen, func(j int) bool {
		return r.lines[j].step == r.lines[end].step && r.lines[j].signs.any(verdict|located)
	})
	var found []int
	for _, i := range r.lastOutput(end) {
		switch l := &r.lines[i]; {
		case slices.ContainsFunc(chosen, func(j int) bool { return r.lines[j].head == l.head }):
			return slices.DeleteFunc(found, func(j int) bool { return r.lines[j].weight < troubleScore })
		case l.kind == trace.Command, l.repeat, l.signs.any(generic | routine | warning | snippet):
		case !explained && l.indent == 0 || l.weight >= shoutScore:
			found = append(found, i)
		}
	}
	return found
}

// summary returns the last line in which the command that failed counts its failures, or else says which part of it failed.
func (r *ranking) summary() []int {
	const telling = 30 // letters, more than "exit status" takes
	own := func(l *line) bool {
		return l.step == r.lines[r.ends[0]].step && l.kind == trace.Output && l.weight >= symptomScore
	}
	if count := r.last(func(l *line) bool { return own(l) && l.signs.any(tally) }); len(count) > 0 {
		return count
	}
	return r.last(func(l *line) bool {
		return own(l) && l.signs&(symptom|advice) == symptom && !l.repeat && countLetters(l.body) > telling
	})
}

// lastOutput returns the last lines of the command that failed on line end, last first. Of routine output it takes one line.
func (r *ranking) lastOutput(end int) []int {
	const reach = 60
	var found []int
	output := 0
	for i := end; i >= 0 && i > end-reach; i-- {
		l := &r.lines[i]
		switch {
		case l.kind == trace.Script, l.kind == trace.Service, countLetters(l.body) == 0, l.signs.any(advice | frame):
		case l.kind != trace.Output && (l.kind != trace.Command || output == 0):
			found = append(found, i)
		case l.kind == trace.Output && (!l.signs.any(routine|usual) || output == 0 && !l.signs.any(passed)):
			found, output = append(found, i), output+1
		}
		if l.kind == trace.Command || !r.continues(i) {
			break
		}
	}
	return found[:min(len(found), shownLines)]
}

// show fits the chosen lines into a person's share and puts them in log order.
// It leaves out the last ones rather than clip any beyond recognition.
func (r *ranking) show(chosen []int) []Line {
	const least = clipHead * 3 / 2
	room := shownChars
	size := func(i, limit int) int { return min(utf8.RuneCountInString(r.lines[i].safe), limit) + 1 }
	chosen = slices.DeleteFunc(slices.Clone(chosen), func(i int) bool {
		if size(i, least) > room {
			return true
		}
		room -= size(i, least)
		return false
	})
	texts := map[int]string{}
	for _, i := range chosen {
		width := min(shownWidth, least+room)
		texts[i], room = clip(r.lines[i].safe, width), room-size(i, width)+size(i, least)
	}
	var lines []Line
	for _, i := range slices.Sorted(slices.Values(chosen)) {
		lines = append(lines, Line{r.lines[i].number, texts[i]})
	}
	return lines
}
