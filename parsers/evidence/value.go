package evidence

import (
	"math"
	"slices"

	"pitcrew/parsers/trace"
)

// A line's value spreads to its neighbours, and halves over these numbers of
// characters. It carries far through a block and hardly at all through routine output.
const (
	downBlock   = 1800.0
	downText    = 650.0
	upBlock     = 900.0
	upText      = 350.0
	upToCause   = 900.0 // from a symptom
	overRoutine = 150.0
)

const (
	mustHave     = 3.0
	topValue     = 0.7 // from here on, a line is worth its full width
	endValue     = 0.8
	tailValue    = 0.65
	headValue    = 0.45
	symptomValue = 0.5
	// keptFrames of a stack trace are worth as much as the text around them.
	keptFrames = 6
)

// setValues decides which lines have the best claim on a budget of that many characters.
func (r *ranking) setValues(budget int) {
	seeds := r.seeds(budget)
	carried := 0.0
	for i := range r.lines {
		if !r.continues(i) {
			carried = 0
		}
		carried = max(seeds[i], r.fade(i, carried, downBlock, downText))
		r.lines[i].value = carried
	}

	var fromBelow, fromSymptom, fromEnd float64
	symptoms := 0
	for i := range slices.Backward(r.lines) {
		l := &r.lines[i]
		if !r.continues(i + 1) {
			fromBelow, fromSymptom, fromEnd = 0, fromSymptom/2, fromEnd*0.7
		}
		if !r.follows(i + 1) {
			fromSymptom, fromEnd = 0, 0
		}
		if n, isEnd := slices.BinarySearch(r.ends, i); isEnd {
			fromEnd = max(fromEnd, endValue/(1+float64(n)/4)) // later commands may fail because the first did
		}
		if l.signs.any(symptom|tally) && l.weight >= symptomScore && !l.repeat {
			fromSymptom = max(fromSymptom, symptomValue*min(1, l.rank/symptomScore*1.2)/(1+float64(symptoms)/12))
			symptoms++
		}
		fromBelow = max(seeds[i], r.fade(i, fromBelow, upBlock, upText))
		fromSymptom = r.fade(i, fromSymptom, upToCause, upToCause)

		// The end of the output reaches further back over lines that are not worth their room.
		worth, cost := 1.0, l.width()
		if l.signs.any(routine&^common|usual) || l.signs.any(frame) && i-l.head > keptFrames {
			worth, cost = 0.4, 0.4*cost
		} else if l.signs.any(common) {
			worth = 0.6
		}
		fromEnd *= math.Exp2(-cost / (0.33 * float64(budget)))
		near, last := max(l.value, fromBelow, fromSymptom), worth*fromEnd
		l.value = max(near, last) + 0.25*min(near, last) + l.standing/1000
	}
	r.valueStructure(budget)
	r.foldNoise()
	r.keepTails(budget)
	r.closeGaps()
}

// seeds returns the value that each line has of its own. It falls with each
// better block, since a few whole blocks tell more than scraps of many.
func (r *ranking) seeds(budget int) []float64 {
	order := r.sorted(func(l *line) float64 { return l.rank })
	seeds, turns := make([]float64, len(r.lines)), map[int]int{}
	for _, i := range order {
		l := &r.lines[i]
		turn, seen := turns[l.head]
		if !seen {
			turn = len(turns)
			turns[l.head] = turn
		}
		seed := math.Pow(l.rank/max(r.lines[order[0]].rank, placeScore), 1.5) / (1 + float64(turn)/8)
		seeds[i], seeds[l.head] = max(seeds[i], seed), max(seeds[l.head], 0.9*seed)
		if from, to := r.block(i); !seen && r.width(from, to) <= float64(budget)/float64(2+2*turn) {
			for j := from; j < to; j++ { // it can be had whole
				seeds[j] = max(seeds[j], 0.75*seed)
			}
		}
	}
	return seeds
}

func (r *ranking) width(from, to int) float64 {
	sum := 0.0
	for i := from; i < to; i++ {
		sum += r.lines[i].width()
	}
	return sum
}

// width is about the room that the line takes in an excerpt.
func (l *line) width() float64 { return float64(min(len(l.text), clipHead) + 1) }

// fade returns what is left of a value after it has passed over line i.
func (r *ranking) fade(i int, value, inBlock, inText float64) float64 {
	if value < 0.001 {
		return 0
	}
	l, reach := &r.lines[i], inText
	switch {
	case l.head != i && (!l.signs.any(common) || i-l.head < keptFrames), l.weight >= placeScore, l.signs.any(frame | snippet):
		reach = inBlock
	case l.signs.any(passed | chatter):
		reach = overRoutine
	case l.signs.any(common):
		reach = (overRoutine + inText) / 2
	case l.indent > 0:
		reach = (inBlock + inText) / 2
	}
	return value * math.Exp2(-(l.width()+10)/reach)
}

// valueStructure secures the failed commands, the head of their output and the closing line.
func (r *ranking) valueStructure(budget int) {
	head, commands := 0.0, 0
	for i := range r.lines {
		l := &r.lines[i]
		switch {
		case l.kind == trace.Command && l.standing == failedStep:
			commands++
			l.value, head = max(l.value, 1/math.Sqrt(float64(commands))), headValue/float64(commands)
		case l.kind == trace.Ending, l.kind == trace.Failed:
			// The CI system may go on to say more.
			l.value, head = max(l.value, 1/math.Sqrt(float64(max(1, commands)))), endValue/float64(max(1, commands))
		case l.kind == trace.Command:
			head = 0
		case l.section != r.section && l.section.CanFail() && l.score < shoutScore:
			l.value = 0
		case r.follows(i) && head > 0.01:
			l.value = max(l.value, head)
			head *= math.Exp2(-l.width() / (0.04 * float64(budget)))
		default:
			head = 0
		}
	}
}

// foldNoise lowers the deep frames of long stack traces, and lines that are there many times.
func (r *ranking) foldNoise() {
	const (
		longTrace, frameShare = 20, 0.35
		// A line may have a few like it, as the cases of one test do, before it counts as noise.
		freeCopies = 6
		// A short line stays, and so does one inside the best blocks: without it a block would read wrongly.
		shortLine = 40
	)
	top := 0 // of the stack trace
	for i := range len(r.lines) + 1 {
		if i < len(r.lines) && r.lines[i].signs.any(frame) {
			continue
		}
		for j := top + keptFrames; j < i && i-top > longTrace; j++ {
			r.lines[j].value *= frameShare
		}
		top = i + 1
	}
	copies, texts := map[uint64]int{}, map[string]bool{}
	for _, i := range r.byValue() {
		l := &r.lines[i]
		if l.value < 0.01 {
			break
		}
		key := l.template + uint64(l.place.line)
		inRun := r.follows(i) && r.lines[i-1].template == l.template
		if l.kind != trace.Output || !inRun && (len(l.text) < shortLine || l.head != i && l.value >= topValue) {
			texts[string(l.text)] = true
			continue
		}
		if copies[key]++; texts[string(l.text)] {
			l.value *= 0.4
		}
		texts[string(l.text)] = true
		l.value /= 1 + float64(max(0, copies[key]-freeCopies))/freeCopies
	}
}

// keepTails secures the very end of each command that failed, unbroken, however dull it looks.
func (r *ranking) keepTails(budget int) {
	const share = 0.16
	for _, end := range r.ends {
		room := share * float64(budget) / float64(len(r.ends))
		for i := end; room > 0 && r.continues(i); i-- {
			r.lines[i-1].value, room = max(r.lines[i-1].value, tailValue), room-r.lines[i-1].width()
		}
	}
}

// closeGaps raises a short line or two between better ones: an omission would save little, and break the text.
func (r *ranking) closeGaps() {
	const most = 120
	for i := 1; i < len(r.lines); i++ {
		for j := i; r.continues(j) && r.continues(j+1) && j < i+2; j++ {
			if r.width(i, j+1) <= most {
				r.lines[i].value = max(r.lines[i].value, 0.9*min(r.lines[i-1].value, r.lines[j+1].value))
			}
		}
	}
}
