package evidence

import (
	"math"
	"slices"

	"pitcrew/parsers/trace"
)

// line is a line that the sieve kept.
type line struct {
	mark
	reading
	text     []byte
	template uint64

	standing float64 // how much its command has to do with the failure, up to 1
	weight   float64 // its score in context, wherever it stands
	rank     float64 // its weight, counting position and repetition
	repeat   bool    // another line says the same, and ranks higher
	value    float64 // its claim on the excerpt's budget
	safe     string  // its text once redacted
}

// Standings of a command's output.
const (
	failedStep  = 1.0
	unsureStep  = 0.8 // an earlier command, in a log that does not say which one failed
	earlierStep = 0.5
	asideStep   = 0.3 // known to have passed, run after the failure, or in another section
)

// ranking is the kept lines of a log and what is known about its failure.
type ranking struct {
	lines   []line
	section trace.Section
	ends    []int // the last line of each command that failed
}

func rank(lines []line, green *templates, succeeded bool) *ranking {
	r := &ranking{lines: lines}
	r.findFailure(succeeded)
	r.setStandings()
	for i := range lines {
		l := &lines[i]
		l.weight = l.score * l.standing
		if green.has(l.template) {
			l.weight *= greenShare
		}
	}
	r.readBlocks()
	r.discountExpected()
	r.discountRecovered()
	r.addPosition()
	r.discountRepeats()
	return r
}

// follows reports whether nothing but blank lines came between line i and the kept line before it.
func (r *ranking) follows(i int) bool {
	return i > 0 && i < len(r.lines) && r.lines[i].ordinal == r.lines[i-1].ordinal+1
}

// continues reports whether line i also belongs to the same command as the line before.
func (r *ranking) continues(i int) bool {
	return r.follows(i) && r.lines[i].step == r.lines[i-1].step
}

// findFailure finds the section that failed, and where its failed commands end.
func (r *ranking) findFailure(succeeded bool) {
	last, annotation := len(r.lines)-1, -1
	for i := range r.lines {
		switch l := &r.lines[i]; {
		case l.kind == trace.Failed:
			r.ends = append(r.ends, i)
		case l.kind == trace.Annotation:
			annotation = i
		case l.kind != trace.Ending && l.section.CanFail() && (!succeeded || l.section <= trace.StepScript):
			r.section, last = l.section, i
		}
	}
	if len(r.ends) == 0 && annotation >= 0 {
		last = annotation
	}
	if len(r.ends) == 0 {
		r.ends = []int{last}
	}
}

func (r *ranking) setStandings() {
	end := &r.lines[r.ends[len(r.ends)-1]]
	before := earlierStep
	if r.section == trace.NoSection && end.kind != trace.Failed && end.kind != trace.Annotation {
		before = unsureStep
	}
	known := map[int]float64{}
	for i := range r.lines {
		if r.lines[i].kind == trace.Passed {
			known[r.lines[i].step] = asideStep
		}
	}
	for _, i := range r.ends {
		known[r.lines[i].step] = failedStep
	}
	for i := range r.lines {
		l := &r.lines[i]
		switch standing, ok := known[l.step]; {
		case l.kind == trace.Ending:
			l.standing = failedStep
		case l.kind == trace.Service:
			l.standing = asideStep
		case ok:
			l.standing = standing
		case l.section != r.section, l.step > end.step:
			l.standing = asideStep
		default:
			l.standing = before
		}
		switch l.kind {
		case trace.Command, trace.Script, trace.Passed:
			l.reading = reading{}
		case trace.Failed:
			if !hasPrefix(l.text, "No output") {
				l.reading = reading{signs: symptom, score: warningScore}
			}
		}
	}
}

// readBlocks lets the first line of a block speak for the rest: the details of
// a warning are no error, and the line after a bare "Error:" is one.
func (r *ranking) readBlocks() {
	underWarning := false
	for i := 1; i < len(r.lines); i++ {
		l, above := &r.lines[i], &r.lines[i-1]
		if !r.continues(i) {
			underWarning = false
			continue
		}
		underWarning = (underWarning || above.signs.any(warning)) && !l.afterBlank &&
			l.signs.any(indented|snippet) && !l.signs.any(verdict) && l.score < labelScore
		quiet := l.signs.any(symptom | bare | advice | passed | chatter | frame | warning | snippet | tally)
		switch {
		case underWarning:
			l.weight = min(l.weight, warningScore)
			l.signs |= warning
		case !quiet && above.weight >= symptomScore*above.standing && above.signs.any(bare|symptom) && above.text[len(above.text)-1] == ':':
			l.weight = max(l.weight, shoutScore*l.standing)
		case !quiet && l.signs.any(located) && l.score >= troubleScore && r.continues(i+1) && r.lines[i+1].signs.any(verdict),
			!quiet && l.signs.any(located) && above.signs.any(verdict):
			// What a test logged next to its failure.
			l.weight = max(l.weight, min(1, l.weight/max(l.score, 1)*2)*labelScore*l.standing)
		}
	}
}

// discountExpected lowers errors that were printed by a test which then passed.
func (r *ranking) discountExpected() {
	const reach, share = 30, 0.5
	nextPass, inFailure := make([]bool, len(r.lines)), false
	distance := reach
	for i, l := range slices.Backward(r.lines) {
		switch {
		case l.signs.any(passed):
			distance = 0
		case l.signs.any(verdict|symptom|tally) || !r.continues(i+1):
			distance = reach
		default:
			distance++
		}
		nextPass[i] = distance < reach
	}
	for i := range r.lines {
		l := &r.lines[i]
		inFailure = l.signs.any(verdict) || inFailure && r.continues(i) && !l.signs.any(passed|chatter)
		if nextPass[i] && !inFailure {
			l.weight *= share
		}
	}
}

// discountRecovered lowers errors that were followed by a retry. If the last
// attempt failed too, its own lines keep their weight.
func (r *ranking) discountRecovered() {
	const reach, share = 3, 0.45
	for i := range r.lines {
		if !r.lines[i].signs.any(retry) {
			continue
		}
		for j := i - 1; j >= i-reach && r.continues(j+1) && !r.lines[j].signs.any(retry); j-- {
			r.lines[j].weight *= share
		}
	}
}

// addPosition favours lines shortly before a sign that their command failed.
func (r *ranking) addPosition() {
	const (
		endShare, endReach         = 0.3, 200.0
		symptomShare, symptomReach = 0.15, 20.0
	)
	end, symptomAt, ends := r.lines[len(r.lines)-1].ordinal, math.MaxInt, r.ends
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if len(ends) > 0 && i == ends[len(ends)-1] {
			end, symptomAt, ends = l.ordinal, l.ordinal, ends[:len(ends)-1]
		}
		if l.signs.any(symptom|tally) && l.weight >= symptomScore {
			symptomAt = l.ordinal
		}
		l.rank = l.weight * (1 - endShare - symptomShare +
			endShare/(1+float64(end-l.ordinal)/endReach) + symptomShare/(1+float64(symptomAt-l.ordinal)/symptomReach))
	}
}

// discountRepeats favours the first of a run of similar lines, one of several
// equal lines, and kinds of line that are rare in the log.
func (r *ranking) discountRepeats() {
	const runGap, repeatShare = 40, 0.4
	type familySeen struct{ ordinal, inRun, runs int }
	families := map[uint32]familySeen{}
	best := map[uint64]*line{}
	for i := range r.lines {
		l := &r.lines[i]
		if l.rank == 0 {
			continue
		}
		if rival := best[l.identity()]; rival == nil || l.rank > 1.1*rival.rank {
			best[l.identity()] = l
		}
	}
	for i := range r.lines {
		l := &r.lines[i]
		if l.rank == 0 {
			continue
		}
		if l.repeat = best[l.identity()] != l; l.repeat {
			l.rank *= repeatShare
			continue
		}
		seen := families[l.family]
		if seen.runs == 0 || l.ordinal-seen.ordinal > runGap {
			seen.inRun, seen.runs = 0, seen.runs+1
		}
		l.rank *= 0.6 + 0.4/(1+float64(seen.inRun)/6)
		families[l.family] = familySeen{l.ordinal, seen.inRun + 1, seen.runs}
	}
	for i := range r.lines {
		if l := &r.lines[i]; l.rank > 0 {
			l.rank /= 1 + math.Log2(float64(max(1, families[l.family].runs)))/20
		}
	}
}

// identity is the same for lines that repeat each other. Diagnostics that differ in a line number do not.
func (l *line) identity() uint64 { return l.template + uint64(l.place.line) }
