package redact

import "strings"

// keyBlock removes the body of the private key whose BEGIN ends at from. The block may lack its
// end, have a prefix on every line, or be flattened into one line.
func (sc *scanner) keyBlock(from int) {
	s := sc.text
	title, _, _ := strings.Cut(lineAfter(s, from, 64), "--")
	if from < sc.blockEnd || !privateTitle(title) {
		return
	}
	from += len(title)
	sc.blockEnd = from
	for misses := 0; from < len(s) && misses < 4; {
		line := s[from:until(s, from, lineBreak)]
		body, _, closed := strings.Cut(line, "-END ")
		if sc.keyLine(from, body) {
			misses = 0
		} else {
			misses++
		}
		if sc.blockEnd = from + len(body); closed {
			return
		}
		from = skip(s, sc.blockEnd, lineBreak)
	}
}

func privateTitle(title string) bool {
	return strings.Contains(title, "PRIVATE KEY") || strings.Contains(title, "SECRET KEY") || strings.Contains(title, "Static key")
}

// keyLine removes the key material in one line of a block, and reports whether there was any.
func (sc *scanner) keyLine(from int, line string) bool {
	sc.kind = PrivateKey
	found := false
	for start, word := range fields(line, boundary|divider) {
		if at(line, start-1) == '\\' && oneOf(word[0], "nr") {
			start, word = start+1, word[1:]
		}
		word = strings.TrimRight(word, "-.…")
		end := skipAny(line, start+len(word), "=")
		padded := end > start+len(word) && is(at(line, end), boundary|divider)
		alone := start == skip(line, 0, blank) && end == len(line)
		if word != "" && all(word, tokenByte) && !number(word) && (len(word) >= 40 && !slug(word) && !path(word) ||
			padded && len(word)%4 > 1 && (alone || found) || (alone || len(word) >= minOpaque) && has(word, upper) && has(word, lower) && random(word)) {
			sc.add(Span{from + start, from + end})
			found = true
		}
	}
	return found
}

// orphanedKeys removes key material above an END line whose BEGIN is not in the text, and the
// private part of a PuTTY key.
func (sc *scanner) orphanedKeys() {
	s, floor := sc.text, 0
	for _, end := range occurrences(s, "-END ") {
		if privateTitle(lineAfter(s, end.End, 40)) {
			for to, misses := end.Start, 0; to > floor && misses < 3; {
				from := floor + strings.LastIndexByte(s[floor:to], '\n') + 1
				if !sc.keyLine(from, strings.TrimRight(s[from:to], "\r")) {
					misses++
				}
				to = from - 1
			}
		}
		floor = end.End
	}
	floor = 0
	for _, title := range occurrences(s, "\nPrivate-Lines: ") {
		for start, line := range linesAfter(s, max(floor, title.End)) {
			if floor = start; !sc.keyLine(start, line) {
				break
			}
		}
	}
}

// indented calls visit for each line that is indented further than the name at start.
func (sc *scanner) indented(start int, visit func(Span)) {
	if start < sc.blockEnd {
		return
	}
	depth := len(lineBefore(sc.text, start, preview))
	for from, line := range linesAfter(sc.text, start) {
		indent := skip(line, skipAny(head(line, 1), 0, "+-"), blank)
		if indent <= depth {
			break
		}
		sc.blockEnd = from + len(line)
		visit(Span{from + indent, from + len(strings.TrimRight(line, " \t"))})
	}
}

// blockScalar removes the lines of a YAML "name: |".
func (sc *scanner) blockScalar(start int) {
	sc.indented(start, func(line Span) {
		if text := sc.text[line.Start:max(line.Start, line.End)]; !strings.HasPrefix(text, "-----") && !reference(text) {
			sc.add(line)
		}
	})
}

// manifestReach is how far a Secret's data may stand from its kind.
const manifestReach = 8 << 10

// manifest removes every value in the data of the Kubernetes Secret whose kind is at i.
func (sc *scanner) manifest(i int) {
	if i < sc.manifestEnd {
		return
	}
	s := sc.text
	from, to := max(sc.manifestEnd, i-manifestReach), min(len(s), i+manifestReach)
	for _, border := range []string{"\n---", "apiVersion"} {
		if n := strings.LastIndex(s[from:i], border); n >= 0 {
			from += n
		}
	}
	if n := strings.Index(s[i:to], "kind"); n >= 0 {
		to = i + n
	}
	if n := strings.Index(s[i:to], "\n---"); n >= 0 {
		to = i + n
	}
	sc.manifestEnd = to
	for start, word := range runs(s[from:to], nameByte) {
		if word != "data" && word != "stringData" {
			continue
		}
		start += from
		switch next, tie := separator(s, start, start+len(word)); {
		case tie != colon:
		case hasAnyPrefix(s[next:], "{", "map["):
			sc.inlineData(next, max(next, to))
		default:
			sc.indented(start, sc.dataLine)
		}
	}
}

func (sc *scanner) dataLine(line Span) {
	text := sc.text[line.Start:max(line.Start, line.End)]
	if key := skip(text, 0, nameByte); strings.HasPrefix(text[key:], ": ") {
		sc.assigned(line.Start+skip(text, key+1, blank), certain, literal)
	} else if opaque(text) && !has(text, blank) {
		sc.add(line)
	}
}

func (sc *scanner) inlineData(from, to int) {
	for i := max(from, sc.blockEnd); i < to && !oneOf(sc.text[i], "}]"); i++ {
		if sc.blockEnd = i; sc.text[i] == ':' {
			start := skip(sc.text, i+1, blank)
			v := readValue(sc.text, start, to-i)
			if v.quoted || opaque(v.text) {
				sc.assigned(start, certain, literal)
			}
			i = max(i, v.End-1)
		}
	}
}

// tables removes the cells under a heading that names a credential, in aligned, ruled and
// comma-separated tables.
func (sc *scanner) tables() {
	var columns []strength
	for start, line := range fields(sc.text, lineBreak) {
		if !has(line, alnum) {
			continue // a rule
		}
		if columns == nil && (len(line) > 2*preview || has(line, digit)) {
			continue
		}
		row := cells(line)
		if len(row) != len(columns) {
			columns = headings(line, row)
			continue
		}
		for n, cell := range row {
			if text := line[cell.Start:cell.End]; !has(text, blank) && (value{text: text}).credential(columns[n], loose, "") {
				sc.add(Span{start + cell.Start, start + cell.End})
			}
		}
	}
}

// headings returns the strength of each column, or nil if the row is no heading of interest.
func headings(line string, row []Span) []strength {
	if len(row) < 2 {
		return nil
	}
	columns, telling := make([]strength, len(row)), false
	for n, cell := range row {
		text := line[cell.Start:cell.End]
		if len(text) > 32 || !all(text, letter|joiner|blank) {
			return nil
		}
		columns[n] = strengthOf(text, "")
		telling = telling || columns[n] > none
	}
	if !telling {
		return nil
	}
	return columns
}

// cells splits a line at bars, commas, tabs and runs of spaces.
func cells(line string) []Span {
	var row []Span
	for start, i := 0, 0; i <= len(line); i++ {
		if i < len(line) && !oneOf(line[i], "|,\t") && !hasAnyPrefix(line[i:], "  ", "│") {
			continue
		}
		if text := strings.Trim(line[start:i], " \"│"); text != "" {
			from := start + strings.Index(line[start:i], text)
			row = append(row, Span{from, from + len(text)})
		}
		start = i
		if at(line, i) < 0x80 {
			start++
		}
	}
	return row
}
