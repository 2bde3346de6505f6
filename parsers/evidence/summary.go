package evidence

import (
	"bytes"
	"slices"
)

// followSummary looks up the tests that a tool names at its end. What they
// printed may stand anywhere above, in words that raise no alarm.
func (r *ranking) followSummary() {
	const rare = 8 // mentions; more, and the name is no test's
	for _, end := range r.ends {
		for _, name := range r.namesInSummary(end) {
			var mentions []int
			for i := end; i >= 0 && r.lines[i].step == r.lines[end].step && len(mentions) <= rare; i-- {
				if l := &r.lines[i]; !l.signs.any(routine|warning|snippet|generic) && bytes.Contains(l.body, name) {
					mentions = append(mentions, i)
				}
			}
			for n := 0; n < len(mentions) && len(mentions) <= rare; n++ {
				if head := &r.lines[r.lines[mentions[n]].head]; !head.signs.any(usual | warning | generic) {
					head.weight = max(head.weight, placeScore, min(head.score+placeBonus, shoutScore), head.score)
					head.signs |= confirmed
				}
			}
		}
	}
}

// namesInSummary returns the longest name on each line that lists a failure shortly before line end.
func (r *ranking) namesInSummary(end int) [][]byte {
	const reach, most, shortest = 60, 10, 8
	var names [][]byte
	for i := end; i > end-reach && r.continues(i) && len(names) < most; i-- {
		l := &r.lines[i]
		if listed := l.signs.any(verdict) || l.head != i && r.lines[l.head].signs.any(symptom) && !l.signs.any(frame|snippet); !listed {
			continue
		}
		var longest []byte
		for word := range bytes.FieldsFuncSeq(l.body, func(c rune) bool { return c < 0x80 && !isPathByte(byte(c)) }) {
			if word = bytes.Trim(word, "./-_"); len(word) > len(longest) && isName(word) {
				longest = word
			}
		}
		if len(longest) >= shortest {
			names = append(names, longest)
		}
	}
	return names
}

// isName tells an identifier or a path from a word of prose.
func isName(word []byte) bool {
	return countLetters(word) > len(word)/2 && slices.ContainsFunc(word, isLower) &&
		slices.ContainsFunc(word[1:], func(c byte) bool { return isUpper(c) || c == '_' || c == '/' || c == '.' })
}
