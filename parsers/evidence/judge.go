package evidence

import (
	"bytes"
	"math"
)

// Scores say how surely a line, read alone, states the cause of a failure.
const (
	labelScore     = 65 // "error: …"
	verdictScore   = 62
	causeScore     = 60
	shoutScore     = 55 // "FAILED", or "Failed to …" at the start
	columnScore    = 48 // "file.c:12:3: …" in any language
	assertionScore = 42
	placeScore     = 40 // "file.c:12: …"
	tallyScore     = 40
	diffScore      = 38
	proseScore     = 32 // "… an error …"
	symptomScore   = 30
	troubleScore   = 22
	warningScore   = 14

	placeBonus  = 12
	secondBonus = 7 // for each further kind of sign, red included
)

// reading is what a line says when read alone.
type reading struct {
	body   []byte // the line without prefixes, level and indentation
	indent int
	signs  signs
	family uint32 // the same for lines with the same cues
	score  float64
	place  place // in body
}

// judge reads one line, which ends in a newline.
func judge(line []byte, red bool) reading {
	line = withoutCaretColours(line)
	text := bytes.TrimSuffix(line, []byte("\n"))
	margin := prefixLength(text)
	start := skipBlanks(text, margin)
	level, size := cues().level(text[start:])
	if level != 0 {
		margin = start + size
		start = skipBlanks(text, margin)
	}
	r := reading{body: text[start:], indent: start - margin, signs: level, family: uint32(level)}
	if len(r.body) == 0 {
		return r
	}
	if hasSuffix(text[:margin], "# ") {
		r.indent++ // a comment belongs to the result above it
	}
	r.addCues(line[start:])
	r.addPlace()
	r.addShape()
	r.addBonuses(red)
	r.discount()
	return r
}

// addCues notes the cues in the body, which is given with its newline.
func (r *reading) addCues(line []byte) {
	lex := cues()
	firstAlarm, firstWarning, longest := math.MaxInt, math.MaxInt, 0
	note := func(c *cue, at int) {
		sign, score := weigh(c, line, at, r.indent == 0)
		order := at<<8 - len(c.text) // of two cues at one place, the longer is meant
		if sign == warning {
			firstWarning = min(firstWarning, order)
		} else if score >= shoutScore && (sign != cause || at == 0) {
			firstAlarm, longest = min(firstAlarm, order), max(longest, countLetters([]byte(c.text)))
		}
		if sign != 0 && !r.signs.any(sign) {
			r.family += c.id * c.id * 0x9e3779b1
		}
		r.signs |= sign
		r.score = max(r.score, score)
	}
	for _, c := range lex.openers[line[0]] {
		if c.opens(r.body) {
			note(c, 0)
		}
	}
	for _, c := range lex.closers {
		if hasSuffix(r.body, c.text) {
			note(c, len(r.body)-len(c.text))
		}
	}
	lex.all.each(line, note)

	if firstAlarm < firstWarning || r.signs.any(errorLevel) {
		r.signs &^= warning
	}
	if r.signs.any(warningLevel) {
		r.signs |= warning
	}
	if firstAlarm < math.MaxInt && countLetters(r.body) < longest+3 {
		r.signs |= bare
	}
}

// weigh returns what a cue means at line[at:]. The line is flush if it is not indented.
func weigh(c *cue, line []byte, at int, flush bool) (signs, float64) {
	end := min(at+len(c.text), len(line))
	switch c.sign {
	case severity, failure, finding:
		switch some, counted := countAround(line, at, end); {
		case some && c.sign == finding:
			return finding, troubleScore
		case some:
			return tally, tallyScore
		case c.sign == finding:
			return 0, 0
		case counted:
			return clean, 0
		}
		switch label := at == 0 && (flush || !isLower(line[0])) || isLabel(line, at, end); {
		case label && c.sign == severity:
			return severity, labelScore
		case label:
			return failure, shoutScore
		}
		return c.sign, proseScore
	case warning:
		if _, counted := countAround(line, at, end); counted || at > 0 && !isLabel(line, at, end) && isLetter(c.text[0]) {
			return 0, 0
		}
		return warning, warningScore
	case verdict:
		if _, counted := countAround(line, at, skipWord(line, at)); counted && at == 0 { // "FAIL: 0"
			return 0, 0
		} else if hasPrefix(line[end:], "to ") || flush && c.text == "Failed " { // "Failed to connect"
			return failure, shoutScore
		}
		if countLetters(line) == 0 { // a drawing
			return 0, 0
		}
		return verdict, verdictScore
	case cause:
		return cause, causeScore
	case assertion, trouble:
		if at == 0 && (c.sign == assertion || flush) {
			return c.sign, assertionScore
		}
		return c.sign, troubleScore
	case diff:
		return diff, diffScore
	case symptom, strict:
		return c.sign, symptomScore
	}
	return c.sign, 0
}

// isLabel reports whether the word line[at:end] is set off as a level, not used in a sentence.
func isLabel(line []byte, at, end int) bool {
	before, after := byteAt(line, at-1), byteAt(line, end)
	switch {
	case after == ':':
		return byteAt(line, end+1) != ':' && before != ':' || before == ':' && isDigit(byteAt(line, at-2))
	case after == '[' && !isDigit(byteAt(line, end+1)), before == '[' && after == ']', before == '(' && after == ')' && isUpper(line[at]):
		return true
	case isUpper(line[at]) && isUpper(line[end-2]), hasPrefix(line[end:], "："), hasPrefix(line[end:], " :"):
		return true
	case isWord(before): // the name of an exception
		return after == '\n' && bytes.IndexByte(line[:at], ' ') < 0
	}
	for _, mark := range []string{": ", "  ", " - ", "] ", "| ", "level=", `"level":"`, `"severity":"`} {
		if hasSuffix(line[:at], mark) {
			return true
		}
	}
	return false
}

// countAround reads "3 failed", "2 tests failed" and "Errors: 0", and reports whether the count is above zero.
func countAround(line []byte, at, end int) (some, counted bool) {
	if at == end {
		return false, false
	}
	if c := byteAt(line, end); c == ':' || c == '=' {
		from := skipBlanks(line, end+1)
		to := skipDigits(line, from)
		after := byteAt(line, to)
		if plural := line[end-1]|0x20 != 'r' && line[end-1]|0x20 != 'g'; to > from && (after == ',' || after == '\n' || after == ')' || after == ' ' && plural && !isUpper(line[end-1])) && (plural || line[from] == '0') {
			return line[from] != '0', true
		}
	}
	lead := line[:at]
	for _, noun := range []string{" ", " tests", " test", " examples", " specs", " checks", " serious", " linting"} {
		lead = bytes.TrimSuffix(lead, []byte(noun))
	}
	digits := len(lead)
	for digits > 0 && isDigit(lead[digits-1]) {
		digits--
	}
	before := byteAt(lead, digits-1)
	if digits == len(lead) || len(lead) == at || byteAt(line, end) == ':' && line[end-1] != 's' && end+2 < len(line) ||
		before != ' ' && before != '\n' && before != '(' || isUpper(line[end-1]) && line[end-1] != 'S' && before != '(' {
		return false, false
	}
	return lead[digits] != '0', true
}

// addShape notes what the form of a line says, whatever its words.
func (r *reading) addShape() {
	switch {
	case isSnippet(r.body) && !r.signs.any(located), isCode(r.body) && r.score < labelScore && !r.signs.any(errorLevel|verdict|assertion) && r.indent > 0:
		r.signs |= snippet
	case r.score < shoutScore && isCommandLine(r.body):
		r.signs |= chatter
	case hasSuffix(r.body, "]") && contains(r.body, " [-W") && !contains(r.body, "[-Werror") && !r.signs.any(severity):
		r.signs, r.family = r.signs|warning, ^r.family // in a language that we do not know
	case r.signs.any(clean) && r.score == 0:
		r.signs |= passed
	}
}

// addPlace scores a diagnostic by its form, which is the same in every language.
func (r *reading) addPlace() {
	where, found := findPlace(r.body)
	if !found {
		return
	}
	r.place = where
	r.signs |= located
	r.family++
	rest := r.body[where.end:]
	switch explained := where.start == 0 && countLetters(rest) > 3; {
	case r.score >= placeScore || r.score >= proseScore && !where.column || r.score > 0 && where.start > 0:
		r.score += placeBonus
	case explained && where.column:
		r.score = columnScore
	case explained:
		r.score = placeScore
	}
	if contains(rest, ":in ") && !r.signs.any(alarming) && !contains(rest, "': ") || contains(rest, ": in ") && r.score <= placeScore || contains(rest, " +0x") {
		r.signs |= frame
	}
}

func (r *reading) addBonuses(red bool) {
	if r.signs.any(errorLevel) && countLetters(r.body) > 0 {
		if r.signs.any(located) && !r.signs.any(severity) {
			r.score = labelScore + placeBonus
		}
		r.score = max(r.score, labelScore)
	}
	if r.signs.any(severity|errorLevel|failure|verdict) && r.signs.any(cause) ||
		r.signs.any(severity|errorLevel|failure|verdict|located) && r.signs.any(trouble|assertion) && r.score >= proseScore {
		r.score += secondBonus
	}
	if red && countLetters(r.body) > 1 {
		r.score = max(r.score+secondBonus, troubleScore)
	}
}

// discount lowers the score of lines that only look like a cause.
func (r *reading) discount() {
	if r.signs.any(cause) || r.signs.any(located) && r.signs.any(severity|verdict) && r.place.start == 0 {
		r.signs &^= generic
	}
	if r.signs.any(tally) || r.signs.any(assertion) && r.score == assertionScore || r.signs.any(verdict) && r.signs.any(failure) && r.score >= shoutScore && !startsAsPassed(r.body) {
		r.signs &^= passed
	}
	if r.signs.any(tally | symptom) {
		r.signs &^= verdict
	}
	if r.signs.any(verdict|tally) || r.signs.any(severity) && r.score >= labelScore || hasSuffix(r.body, " failed") {
		r.signs &^= chatter
	}
	switch {
	case r.signs.any(passed):
		r.score, r.signs = 0, r.signs&^verdict
	case r.signs.any(advice) && !r.signs.any(symptom), r.signs.any(frame) && (r.score < labelScore || !r.signs.any(severity)):
		r.score = min(r.score, 5)
	case r.signs.any(snippet):
		r.score = min(r.score, warningScore)
	case r.signs.any(warning):
		r.score = warningScore + r.score/8
	case r.signs.any(chatter), r.signs.any(excuse) && !r.signs.any(verdict):
		r.score *= 0.3
	case r.signs.any(retry) && !r.signs.any(verdict), r.indent == 0 && hasPrefix(r.body, "+ "): // a command that the shell traces
		r.score *= 0.45
	case r.signs.any(symptom) && r.signs.any(trouble|located):
		r.score = min(r.score, assertionScore)
	case r.signs.any(symptom | bare | strict):
		r.score = min(r.score, symptomScore)
	case r.signs.any(tally):
		r.score = min(r.score, tallyScore)
	}
}

// startsAsPassed reports whether body starts with the mark of a test that passed, after which its name may say anything.
func startsAsPassed(body []byte) bool {
	c := cues().routineOpener(body)
	return c != nil && c.sign == passed
}
