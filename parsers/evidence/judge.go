package evidence

import "bytes"

// Scores say how surely a line, read alone, states the cause of a failure.
const (
	labelScore     = 65 // "error: …"
	verdictScore   = 62
	causeScore     = 60
	shoutScore     = 55 // "FAILED", or "Failed to …" at the start
	assertionScore = 42
	placeScore     = 40 // "file.c:12: …" in any language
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
	signs  signs
	score  float64
	family uint32 // the same for lines with the same cues
	place  place
}

// judge reads one line, which ends in a newline.
func judge(line []byte, red bool) reading {
	if bytes.IndexByte(line, '^') >= 0 {
		line = withoutCaretColours(line)
	}
	text := bytes.TrimSuffix(line, []byte("\n"))
	prefix := prefixLength(text)
	start := skipBlanks(text, prefix)
	body := text[start:]
	if len(body) == 0 {
		return reading{}
	}

	var r reading
	lex := cues()
	firstAlarm, firstWarning, cueBytes := len(line), len(line), 0
	note := func(c *cue, at int) {
		sign, score := weigh(c, line, start, at)
		if sign == warning {
			firstWarning = min(firstWarning, at)
		} else if score >= shoutScore && (sign != cause || at == start) {
			firstAlarm = min(firstAlarm, at)
		}
		if !r.signs.any(sign) {
			r.family += c.id * c.id * 0x9e3779b1
		}
		if score >= shoutScore && sign != cause {
			cueBytes = max(cueBytes, len(c.text))
		}
		r.signs |= sign
		r.score = max(r.score, score)
	}
	for _, c := range lex.openers[body[0]] {
		if c.opens(body) {
			note(c, start)
		}
	}
	for _, c := range lex.closers {
		if bytes.HasSuffix(body, []byte(c.text)) {
			note(c, len(text)-len(c.text))
		}
	}
	lex.all.each(line, note)

	if firstAlarm < firstWarning {
		r.signs &^= warning
	}
	if start > prefix {
		r.signs |= indented
	}
	if isSnippet(body) {
		r.signs |= snippet
	}
	if cueBytes > 0 && countLetters(body) < cueBytes+3 {
		r.signs |= bare
	}
	r.addPlace(body)
	r.addBonuses(red)
	r.discount()
	return r
}

// weigh returns what a cue means where it stands. The body of the line begins at start.
func weigh(c *cue, line []byte, start, at int) (signs, float64) {
	switch c.sign {
	case severity, failure:
		end := min(at+len(c.text), len(line))
		if count, counted := countAround(line, at, end); counted && count {
			return tally, tallyScore
		} else if counted {
			return 0, 0
		}
		switch label := at == start || isLabel(line, at, end); {
		case label && c.sign == severity:
			return severity, labelScore
		case label:
			return failure, shoutScore
		}
		return c.sign, proseScore
	case warning:
		if end := min(at+len(c.text), len(line)); at != start && !isLabel(line, at, end) && c.text[0] != ':' {
			return 0, 0
		}
		return warning, warningScore
	case verdict:
		return verdict, verdictScore
	case cause:
		return cause, causeScore
	case assertion:
		if at != start {
			return assertion, troubleScore
		}
		return assertion, assertionScore
	case diff:
		return diff, diffScore
	case symptom:
		return symptom, symptomScore
	case trouble:
		if at == start {
			return trouble, assertionScore
		}
		return trouble, troubleScore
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
		return after == '\n' && !bytes.ContainsRune(bytes.TrimSpace(line[:at]), ' ')
	}
	lead := line[:at]
	for _, mark := range []string{": ", "  ", " - ", "] ", "level=", `"level":"`, `"severity":"`} {
		if bytes.HasSuffix(lead, []byte(mark)) {
			return true
		}
	}
	return false
}

// countAround reads "3 failed", "2 tests failed" and "Errors: 0", and reports whether the count is above zero.
func countAround(line []byte, at, end int) (some, counted bool) {
	if c := byteAt(line, end); c == ':' || c == '=' {
		from := skipBlanks(line, end+1)
		to := skipDigits(line, from)
		after := byteAt(line, to)
		if plural := line[end-1]|0x20 != 'r'; to > from && (after == ',' || after == '\n' || after == ')' || after == ' ' && plural) && (plural || line[from] == '0') {
			return line[from] != '0', true
		}
	}
	lead := line[:at]
	for _, noun := range []string{" ", " tests", " test", " examples", " specs", " checks"} {
		lead = bytes.TrimSuffix(lead, []byte(noun))
	}
	digits := len(lead)
	for digits > 0 && isDigit(lead[digits-1]) {
		digits--
	}
	before := byteAt(lead, digits-1)
	if digits == len(lead) || len(lead) == at || byteAt(line, end) == ':' && line[end-1] != 's' || before != ' ' && before != '\n' && before != '(' || isUpper(line[end-1]) {
		return false, false
	}
	return lead[digits] != '0', true
}

func countLetters(b []byte) int {
	n := 0
	for _, c := range b {
		if isLetter(c) || c >= 0x80 {
			n++
		}
	}
	return n
}

// addPlace scores a diagnostic by its form, which is the same in every language.
func (r *reading) addPlace(body []byte) {
	where, found := findPlace(body)
	if !found {
		return
	}
	r.place = where
	r.signs |= located
	r.family++
	switch {
	case r.score >= proseScore || r.score > 0 && where.start > 0:
		r.score += placeBonus
	case where.start == 0 && countLetters(body[where.end:]) > 3:
		r.score = placeScore
	}
	if bytes.Contains(body[where.end:], []byte(":in ")) && !r.signs.any(alarming) || bytes.Contains(body[where.end:], []byte(" +0x")) {
		r.signs |= frame
	}
}

func (r *reading) addBonuses(red bool) {
	if r.signs.any(cause) && r.signs.any(severity|failure|verdict) {
		r.score += secondBonus
	}
	if r.signs.any(trouble|assertion) && r.score > proseScore-1 && r.signs.any(severity|failure|verdict|located) && !r.signs.any(cause) {
		r.score += secondBonus
	}
	if red {
		r.score = max(r.score+secondBonus, troubleScore)
	}
}

// discount lowers the score of lines that only look like a cause.
func (r *reading) discount() {
	if r.signs.any(cause) {
		r.signs &^= symptom | tally | bare
	}
	if r.signs.any(verdict|tally) && r.score >= tallyScore && r.signs.any(failure|tally) {
		r.signs &^= passed
	}
	switch {
	case r.signs.any(passed):
		r.score = 0
	case r.signs.any(advice) && !r.signs.any(cause|symptom), r.signs.any(frame) && r.score < labelScore:
		r.score = min(r.score, 5)
	case r.signs.any(snippet):
		r.score = min(r.score, warningScore)
	case r.signs.any(warning):
		r.score = warningScore + r.score/8
	case r.signs.any(chatter | excuse):
		r.score *= 0.3
	case r.signs.any(retry):
		r.score *= 0.45
	case r.signs.any(symptom) && r.signs.any(trouble|located):
		r.score = min(r.score, assertionScore)
	case r.signs.any(symptom | bare):
		r.score = min(r.score, symptomScore)
	case r.signs.any(tally):
		r.score = min(r.score, tallyScore)
	}
}
