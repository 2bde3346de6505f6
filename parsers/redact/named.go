package redact

import "strings"

// maxName is how much of a name's end is looked at.
const maxName = 96

// named looks for the value of the name at s[start:end], if it is a credential's.
func (sc *scanner) named(start, end int) {
	s := sc.text
	name, before := tail(s[start:end], maxName), s[:start]
	if name == "PASS" && at(s, end) != '=' {
		return // a test's verdict
	}
	level := strengthOf(name, before)
	switch {
	case level == none, hasSuffixFold(name, "cookie") && sc.cookies(end):
		return
	case oneOf(at(s, start-1), ":/") && is(at(s, start-2), alnum) && at(s, end) == ':' && is(at(s, end+1), alnum) && name != "pass" && !has(name, upper):
		return // a part of an ARN, or an image and its tag
	case name == "token" && at(s, end) == '=' && until(head(s, end+preview), end, boundary)-end <= 10 && strings.Contains(lineBefore(s, start, preview), " id="):
		return // the runner prints a token's first characters beside the job's id
	case name == "Secret" && labelled(before, "kind"):
		sc.manifest(start)
	}
	if labelled(before, "name", "key") && sc.paired(start, end, level) {
		return
	}
	i, tie := separator(s, start, end)
	switch {
	case i == end:
	case at(s, i) == '{' && is(at(s, i+1), boundary) && sc.field(i+1, level):
	case tie == loose:
		sc.neighbour(start, end, i, level)
	case level == possible && tie == colon && digest(name, s[i:]):
	case strings.HasPrefix(s[i:], "<<") && is(at(s, skipAny(head(s, i+4), i, "<-~")), upper):
		sc.below(i, level) // a here-document
	case is(at(s, i), lineBreak) && (tie != colon || startsLine(s, start)):
		sc.below(i, level)
	case tie == colon && startsLine(s, start):
		sc.entry(start, i, level)
	case tie >= spaced && (startsLine(s, start) || hasSuffixFold(name, "phrase")) && sc.passphrase(i, level):
	default:
		sc.assigned(i, level, tie)
	}
}

// digest reports whether what follows a weak name is a commit, a fingerprint or a cache's key.
func digest(name, rest string) bool {
	size := skip(head(rest, 41), 0, hexDigit)
	return size == 40 || size > 40 && strings.EqualFold(name, "key")
}

// neighbour handles a name that nothing but nearness ties to what stands at i.
func (sc *scanner) neighbour(start, end, i int, level strength) {
	s := sc.text
	_, word := lastWord(s[start:end])
	switch {
	case at(s, start-1) == '/' && is(at(s, start-2), nameByte), at(s, start-1) == '`' && at(s, end) == '`' && at(s, i) != '`':
		// The end of a path or a branch, or a mention in Markdown: a commit may follow.
	case i == end+1 && s[end] == ' ' && oneOf(at(s, i), `'"`) && len(word) > len("pass") && plays(word, rolePassword):
		sc.assigned(i, level, spaced) // SQL, Gradle
	case level == possible && len(word) == end-start && !digest(word, s[i:]) && opaque(s[i:skip(head(s, i+preview), i, nameByte)]) &&
		mentions(lineBefore(s, start, 80), roleSignIn):
		sc.assigned(i, likely, loose)
	case s[start:end] == "pass":
		if !is(at(s, i), quote) { // the verb takes quoted flags, and the compiler's noun a quoted name
			sc.assigned(i, level, loose)
		}
	default:
		sc.following(i, level)
	}
}

// assigned removes the value at i if it is a credential, past whatever wraps it.
func (sc *scanner) assigned(i int, level strength, tie syntax) bool {
	s := sc.text
	i = unwrap(s, i)
	word := skipAny(head(s, i+2), i, `\"'`)
	if end := skip(head(s, word+16), word, nameByte); at(s, end) == ' ' && plays(s[word:end], roleScheme) {
		i, level, tie = end+1, max(level, likely), colon
	}
	v := readValue(s, i, preview)
	if !v.credential(level, tie, s[v.End:]) || all(v.text, digit) && !v.quoted && afterJSONKey(s, i) {
		return false
	}
	v = readValue(s, i, len(s))
	sc.add(v.Span)
	sc.valueEnd = max(sc.valueEnd, v.End-preview)
	if rest := s[v.End:]; v.quoted && hasAnyPrefix(rest, `" -> "`, `" => "`) { // a planned change
		sc.add(readValue(s, v.End+len(`" -> `), len(s)).Span)
	}
	return true
}

// afterJSONKey reports whether the value at i follows "key":, where a mark for a number would
// break the document.
func afterJSONKey(s string, i int) bool {
	return strings.HasSuffix(strings.TrimRight(tail(s[:i], 2*preview), " \t"), `":`)
}

// following looks for a value in the words after a name: "password X", "password for dev is X".
func (sc *scanner) following(i int, level strength) {
	if sc.assigned(i, level, loose) || level == possible {
		return
	}
	line, previous, count := lineAfter(sc.text, i, preview), "", 0
	for start, word := range fields(line, blank) {
		label, isLabel := strings.CutSuffix(word, ":")
		if isLabel && !plays(label, roleAbout|roleProse) || word == "=" || plays(label, roleLink) && !plays(previous, roleAbout) {
			if sc.assigned(i+skip(line, start+len(word), blank), level, loose) {
				return
			}
		}
		if count++; count == 6 || oneOf(word[len(word)-1], ".,;") {
			return
		}
		previous = word
	}
}

// entry handles a "name:" that begins its line, whose value may fill the line or those below.
func (sc *scanner) entry(start, i int, level strength) {
	switch rest := strings.TrimSpace(lineAfter(sc.text, i, preview)); {
	case len(rest) <= 3 && hasAnyPrefix(rest, "|", ">"), rest == "!!binary |":
		if level > possible {
			sc.blockScalar(start)
		}
	case at(rest, 0) == '&' && has(rest, blank): // an anchor
		sc.assigned(skip(sc.text, until(sc.text, i, blank), blank), level, entry)
	case !sc.passphrase(i, level):
		sc.assigned(i, level, entry)
	}
}

// below looks for a value that has the next line to itself.
func (sc *scanner) below(i int, level strength) {
	for start, line := range linesAfter(head(sc.text, i+4*preview), i) {
		from := skipAny(line, 0, " \t-")
		value := strings.TrimSpace(line[unwrap(line, from):])
		switch {
		case hasAnyPrefix(value, "value:", "description:"):
			sc.field(start, level)
		case !has(value, blank) && !strings.HasSuffix(value, ":") && !strings.Contains(strings.TrimRight(value, `="',`), "="):
			sc.assigned(start+from, level, loose)
		}
		return
	}
}

// passphrase removes the rest of the line if it is several plain words that form no message.
func (sc *scanner) passphrase(i int, level strength) bool {
	text := lineAfter(sc.text, i, 2*preview)
	if level < certain || !all(text, alnum|blank) || strings.Count(strings.TrimSpace(text), " ") < 2 || mentions(text, roleProse|roleScheme) {
		return false
	}
	if first := text[:until(text, 0, blank)]; first == "" || len(first) >= 8 && passwordLike(first) {
		return false
	}
	sc.add(Span{i, i + len(strings.TrimRight(text, " \t"))})
	return true
}

// startsLine reports whether only indentation and list or diff marks precede i on its line.
func startsLine(s string, i int) bool {
	for n := 0; n < preview && oneOf(at(s, i-1), " \t-><\"'"); n++ {
		i--
	}
	return is(at(s, i-1), lineBreak) || at(s, i-1) == '+' && is(at(s, i-2), lineBreak) && strings.HasPrefix(s[i:], "  ")
}
