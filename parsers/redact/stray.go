package redact

import "strings"

// strays finds the generated words of a line that keep the company of credentials.
func (sc *scanner) strays(from int, line string) {
	for start, word := range fields(line, boundary|divider) {
		word, _, _ = strings.Cut(strings.TrimRight(word, "."), "@")
		if stray(line, start, word) {
			sc.add(Span{from + start, from + skipAny(head(line, start+len(word)+2), start+len(word), "=")})
		}
		if len(word) >= 40 && all(word, tokenByte) {
			continue // the pieces of base64 are no words
		}
		for i, part := range runs(word, ^(base64ey | joiner)) {
			if strayPassword(line, start+i, part) {
				sc.add(Span{from + start + i, from + start + i + len(part)})
			}
		}
	}
}

// stray reports whether a word is generated, has no harmless label, and stands where credentials
// do: near a telling word, in a command, or in a variable.
func stray(line string, start int, word string) bool {
	if len(word) < minOpaque || !generated(word) || harmless(word) || qualified(word) || hasAnyPrefix(word, "_Z", "__Z", "//", "AAAAB3Nza", "AAAAC3Nza") ||
		strings.Contains(word, "%") || word[0] == '-' && at(line, start-1) != '=' {
		return false
	}
	for i, part := range runs(word, alnum) {
		if len(part) < len(word) && (i == 0 && plays(strings.TrimRight(part, "0123456789"), roleAbout) ||
			len(part) >= 4 && len(word) < 40+len(part) && (i == 0 || strings.Contains(word, "/")) && (wordy(part) || len(part) >= 8 && !random(part))) {
			return false // sha512-…, a path, or a name with a random suffix
		}
	}
	before := lineBefore(line, start, 80)
	if describes(before) {
		return false
	}
	return len(word) >= 20 && (handedOver(before) || traced(line)) || strongestIn(before) > none || concerns(before) ||
		strongestIn(lineAfter(line, start+len(word), 40)) >= likely
}

// strayPassword reports whether a word that stands by itself is a generated password, in a line
// about signing in.
func strayPassword(line string, start int, word string) bool {
	if !generatedPassword(word) || strings.Contains(word, "%") {
		return false
	}
	left, right := at(line, start-1), at(line, start+len(word))
	if !is(left, boundary) && !oneOf(left, "/:") || !is(right, boundary) && !oneOf(right, "/,)") {
		return false
	}
	before := lineBefore(line, start, preview)
	return !describes(before) && concerns(before)
}

// describes reports whether a text ends in the label of something harmless, such as "request id".
func describes(before string) bool {
	rest, label := lastWord(before)
	if plays(label, roleLink) {
		rest, label = lastWord(rest)
	}
	if _, qualifier := lastWord(rest); plays(label, roleName) {
		return plays(qualifier, roleNotKey|roleNotSecret)
	}
	return plays(label, roleAbout) && !strings.EqualFold(label, "user")
}

// handedOver reports whether a text ends in a variable, a flag, a URL's parameter or a custom
// header that awaits its value.
func handedOver(before string) bool {
	before = strings.TrimRight(before, `"'`)
	lead := strings.TrimRight(before, "=: ")
	start := skipBack(lead, len(lead), nameByte)
	switch name := lead[start:]; before[len(lead):] {
	case "=":
		return has(name, upper) && !has(name, lower) || at(name, 0) == '-' || oneOf(at(lead, start-1), "?&")
	case " ":
		return at(name, 0) == '-' && has(name, letter)
	case ":", ": ":
		return hasAnyPrefix(name, "X-", "x-")
	}
	return false
}
