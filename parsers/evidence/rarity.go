package evidence

import "pitcrew/parsers/trace"

// many lines of one kind are routine.
const many = 24

// findMonotony tells routine output in any language by how often it recurs: a
// line that says nothing alarming and starts like dozens of others is progress,
// and a line that interrupts such a run deserves a look.
func (r *ranking) findMonotony() {
	const few, reach = 2, 4
	kinds, counts := make([]uint32, len(r.lines)), map[uint32]int{}
	for i := range r.lines {
		kinds[i] = r.lines[i].kindOfText()
		counts[kinds[i]]++
	}
	for i := range r.lines {
		l := &r.lines[i]
		if counts[kinds[i]] >= many && l.kind == trace.Output && l.score < shoutScore && !l.isDiagnostic() &&
			!l.signs.any(snippet|frame|assertion|diff|warning|errorLevel|generic) {
			l.signs |= common
		}
	}
	near := func(i, direction int) bool {
		for j := i + direction; j != i+(reach+1)*direction && r.continues(max(j, j-direction)); j += direction {
			if r.lines[j].signs.any(common) {
				return true
			}
		}
		return false
	}
	for i := range r.lines {
		l := &r.lines[i]
		if counts[kinds[i]] <= few && l.kind == trace.Output && l.signs&^located == 0 && countLetters(l.body) > 10 && near(i, -1) && near(i, +1) {
			l.score = max(l.score, troubleScore)
		}
	}
}

// kindOfText hashes a line's indentation and its first word. Paths and numbers
// are all alike, so the word after them counts too.
func (l *line) kindOfText() uint32 {
	const words = 3
	hash, text := uint32(l.indent), l.body
	for range words {
		end, word, varies := 0, hash, false
		for ; end < len(text) && !isBlank(text[end]); end++ {
			c := text[end]
			varies = varies || isDigit(c) || c == '=' && end > 0 || isJoiner(c) && end > 0 && end+1 < len(text) && isWord(text[end+1])
			word = word*31 + uint32(c)
		}
		if !varies && (countLetters(text[:end]) > 0 || end == len(text)) {
			return word
		}
		if hash = hash*31 + 1; !varies {
			hash = word
		}
		text = text[skipBlanks(text, end):]
	}
	return hash
}

// discountFrequent lowers an error that a program logs over and over, and survives.
func (r *ranking) discountFrequent() {
	const share = 0.7
	logged := func(l *line) bool {
		return l.weight > 0 && !l.isDiagnostic() && !l.signs.any(errorLevel) && !r.lines[l.head].signs.any(verdict)
	}
	counts := map[uint64]int{}
	for i := range r.lines {
		if l := &r.lines[i]; logged(l) {
			counts[l.subject()]++
		}
	}
	for i := range r.lines {
		if l := &r.lines[i]; logged(l) && counts[l.subject()] >= many {
			l.weight, l.family = l.weight*share, ^l.family
		}
	}
}

// subject hashes the first two words of a line, leaving out numbers.
func (r *reading) subject() uint64 {
	end := 0
	for words := 0; words < 2 && end < len(r.body); {
		start := skipBlanks(r.body, end)
		for end = start; end < len(r.body) && !isBlank(r.body[end]); {
			end++
		}
		if end > start && !isDigit(r.body[start]) {
			words++
		}
	}
	return template(r.body[:end])
}
