package evidence

import (
	"slices"
	"unicode/utf8"

	"pitcrew/parsers/trace"
)

const (
	shownLines = 10
	shownChars = 2000
	shownWidth = 400

	// clearCause is the weight from which a line needs no help from the end of the output.
	clearCause = 45
)

// shown returns the lines for a person, most important first: the best blocks,
// the tool's own count and, if no block is convincing, the last output.
func (r *ranking) shown(ranked []int) []int {
	const firstShare, secondShare, lastShare = 4, 2, 3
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
		add(min(len(chosen)+lastShare, shownLines-1), r.lastWords(end, chosen)...)
	}
	add(shownLines-1, leads...)
	add(shownLines, r.summary()...)
	for _, i := range leads {
		add(shownLines, r.story(i)...)
	}
	return chosen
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
		case l.kind == trace.Failed, l.kind == trace.Command:
		case slices.ContainsFunc(chosen, func(j int) bool { return r.lines[j].head == l.head }):
			return slices.DeleteFunc(found, func(j int) bool { return r.lines[j].weight < troubleScore })
		case l.repeat, l.signs.any(generic | routine | warning | snippet):
		case !explained && l.indent == 0 || l.weight >= shoutScore:
			found = append(found, i)
		}
	}
	return found
}

// summary returns the last line in which the command that failed counts its failures, or else says which part of it failed.
func (r *ranking) summary() []int {
	own := func(l *line) bool {
		return l.step == r.lines[r.ends[0]].step && l.kind == trace.Output && l.weight >= symptomScore
	}
	if count := r.last(func(l *line) bool { return own(l) && l.signs.any(tally) }); len(count) > 0 {
		return count
	}
	return r.last(func(l *line) bool { return own(l) && l.saysWhatFailed() && !l.repeat })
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
