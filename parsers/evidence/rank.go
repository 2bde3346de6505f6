package evidence

import (
	"bytes"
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
	head     int // the index of the first line of its block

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

	// What each line is, and how surely it states a cause.
	r.findSource()
	r.findMonotony()
	r.findBlocks()
	r.weighBlocks()
	r.promoteCounted()
	r.promoteWarnings()

	// Whether that cause is the job's.
	for i := range lines {
		lines[i].weight = lines[i].score * lines[i].standing
	}
	r.compare(green)
	r.discountExpected()
	r.discountRecovered()
	r.discountFrequent()
	r.followSummary()
	r.discountEarlier()

	// Which of the causes comes first.
	r.addPosition()
	r.discountRepeats()
	r.favourFirst()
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
			l.reading = reading{body: l.body}
		case trace.Annotation:
			l.signs |= severity
			if !l.signs.any(generic) {
				l.score = max(l.score, labelScore)
			}
		case trace.Ending:
			if l.signs.any(generic) {
				l.score = warningScore
			}
		case trace.Failed:
			if quotesCommand := bytes.IndexByte(l.body, '"') >= 0; quotesCommand || !l.signs.any(cause) {
				l.reading = reading{body: l.body, signs: symptom, score: warningScore}
			}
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
		share := 1 - endShare - symptomShare +
			endShare/(1+float64(end-l.ordinal)/endReach) + symptomShare/(1+float64(symptomAt-l.ordinal)/symptomReach)
		if l.signs.any(confirmed) {
			share = (share + 1) / 2
		}
		l.rank = l.weight * share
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
		if head := &r.lines[l.head]; head != l && head.signs.any(verdict) {
			l.rank *= turnShare(families[head.family].inRun - 1) // it shares the turn of its test
			continue
		}
		seen := families[l.family]
		if seen.runs == 0 || l.ordinal-seen.ordinal > runGap {
			seen.inRun, seen.runs = 0, seen.runs+1
		}
		l.rank *= turnShare(seen.inRun)
		families[l.family] = familySeen{l.ordinal, seen.inRun + 1, seen.runs}
	}
	for i := range r.lines {
		if l := &r.lines[i]; l.rank > 0 {
			l.rank /= 1 + math.Log2(float64(max(1, families[l.family].runs)))/20
		}
	}
}

// favourFirst lifts the first of the errors that lead up to the best one, since the later ones often follow from it.
func (r *ranking) favourFirst() {
	const gap, peerShare, otherShare = 150, 0.8, 0.75
	best := 0
	for i := range r.lines {
		if r.lines[i].rank > r.lines[best].rank {
			best = i
		}
	}
	top, first := r.lines[best], best
	for i := best - 1; i >= 0 && r.lines[i].step == top.step && r.lines[first].ordinal-r.lines[i].ordinal < gap; i-- {
		if l := &r.lines[i]; l.weight >= max(peerShare*top.weight, assertionScore) && !l.signs.any(generic) && l.identity() != top.identity() {
			first = i
		}
	}
	// A failed test or a diagnostic speaks for itself, but any program may log an error and go on.
	l, share := &r.lines[first], otherShare
	if l.head == top.head {
		return
	}
	if l.signs&top.signs&(verdict|located) != 0 || l.family == top.family {
		share = 1.01
	}
	l.rank, l.repeat = max(l.rank, share*top.rank), false
}

// turnShare is what is left of a line's rank when so many of its kind came just before it.
func turnShare(before int) float64 { return 0.6 + 0.4/(1+float64(max(0, before))/6) }

// identity is the same for lines that repeat each other, whatever their prefixes.
// Diagnostics that differ in a line number do not.
func (l *line) identity() uint64 {
	if len(l.body) == len(l.text) {
		return l.template + uint64(l.place.line)
	}
	return template(l.body) + uint64(l.place.line)
}
