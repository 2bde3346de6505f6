package evidence

import (
	"math"
	"slices"

	"pitcrew/parsers/trace"
)

// A line's value spreads to its neighbours, and halves over these numbers of
// characters. It carries far through a block and hardly at all through routine output.
const (
	downBlock   = 1600.0
	downText    = 600.0
	upBlock     = 900.0
	upText      = 300.0
	upToCause   = 900.0 // from a symptom
	overChatter = 100.0
)

const (
	mustHave     = 3.0
	endValue     = 0.8
	headValue    = 0.5
	symptomValue = 0.55
	// keptFrames of a stack trace are worth as much as the text around them.
	keptFrames = 5
)

// setValues decides which lines have the best claim on a budget of that many characters.
func (r *ranking) setValues(budget int) {
	top := float64(proseScore)
	for i := range r.lines {
		top = max(top, r.lines[i].rank)
	}
	seed := func(l *line) float64 { return math.Pow(l.rank/top, 1.5) }

	carried := 0.0
	for i := range r.lines {
		l := &r.lines[i]
		if !r.continues(i) {
			carried = 0
		}
		carried = max(seed(l), l.fade(carried, downBlock, downText))
		l.value = carried
	}

	var fromBelow, fromSymptom, fromEnd float64
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if !r.continues(i + 1) {
			fromBelow, fromSymptom, fromEnd = 0, fromSymptom/2, fromEnd*0.85
		}
		if !r.follows(i + 1) {
			fromSymptom, fromEnd = 0, 0
		}
		if _, isEnd := slices.BinarySearch(r.ends, i); isEnd {
			fromEnd = endValue
		}
		if l.signs.any(symptom|tally) && l.weight >= symptomScore && !l.repeat {
			fromSymptom = symptomValue * min(1, l.rank/symptomScore*1.2)
		}
		fromBelow = max(seed(l), l.fade(fromBelow, upBlock, upText))
		fromSymptom = l.fade(fromSymptom, upToCause, upToCause)
		fromEnd *= math.Exp2(-l.width() / (0.3 * float64(budget)))

		near, last := max(l.value, fromBelow, fromSymptom), fromEnd
		if l.signs.any(chatter | passed | advice) {
			last /= 2
		}
		l.value = max(near, last) + 0.25*min(near, last) + l.standing/1000
	}
	r.valueStructure(budget)
	r.foldNoise()
}

// width is about the room that the line takes in an excerpt.
func (l *line) width() float64 { return float64(min(len(l.text), 200) + 1) }

// fade returns what is left of a value after it has passed over the line.
func (l *line) fade(value, inBlock, inText float64) float64 {
	if value < 0.001 {
		return 0
	}
	reach := inText
	switch {
	case l.signs.any(passed | chatter):
		reach = overChatter
	case l.signs.any(frame):
		reach = inBlock
	case l.signs.any(indented|snippet|assertion) || l.text[0] == '+' || l.text[0] == '-':
		reach = inBlock
	}
	return value * math.Exp2(-(l.width()+10)/reach)
}

// valueStructure secures the failed commands, the head of their output and the closing line.
func (r *ranking) valueStructure(budget int) {
	head := 0.0
	for i := range r.lines {
		l := &r.lines[i]
		switch {
		case l.kind == trace.Command && l.standing == failedStep:
			l.value, head = max(l.value, 1), headValue
		case l.kind == trace.Ending, l.kind == trace.Failed:
			l.value = max(l.value, 1)
		case l.section != r.section && l.section.CanFail() && l.score < shoutScore:
			l.value = 0
		case r.continues(i) && head > 0.01:
			head *= math.Exp2(-l.width() / (0.02 * float64(budget)))
			l.value = max(l.value, head)
		default:
			head = 0
		}
	}
}

// foldNoise lowers the deep frames of stack traces, and lines that are there many times.
func (r *ranking) foldNoise() {
	const frameShare, repeatShare = 0.35, 0.4
	best := make(map[uint64]*line, len(r.lines))
	depth := 0
	for i := range r.lines {
		l := &r.lines[i]
		if !l.signs.any(frame) {
			depth = 0
		} else if depth++; depth > keptFrames {
			l.value *= frameShare
		}
		if rival := best[l.identity()]; rival == nil || l.value > rival.value {
			best[l.identity()] = l
		}
	}
	// A short line inside a block stays: without it the block would read wrongly.
	copies := map[uint64]int{}
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if best[l.identity()] == l || l.kind != trace.Output {
			continue
		}
		copies[l.identity()]++
		if inRun := r.follows(i) && r.lines[i-1].identity() == l.identity(); inRun && copies[l.identity()] > 3 {
			l.value *= repeatShare * repeatShare
		} else if len(l.text) > 60 || l.rank > 0 && !l.signs.any(assertion|snippet) {
			l.value *= repeatShare
		}
	}
}
