package redact

import "strings"

// A scanner collects the credentials of one text. Every rule looks a bounded way around the word
// that set it off, or notes how far it read, so that the time is linear whatever the text.
type scanner struct {
	text  string
	kind  Kind // of the rule at work
	found []finding

	valueEnd, commandEnd, cookiesEnd, manifestEnd, blockEnd int
}

// A finding is a credential's place, and what gave it away.
type finding struct {
	Span
	kind Kind
	rule string
}

// guess is the kind of what only its looks and its company give away.
const guess Kind = ""

// scan applies every rule to s.
func scan(s string) []finding {
	sc := scanner{text: s}
	for start, word := range runs(s, nameByte) {
		sc.word(start, start+len(word))
	}
	sc.addresses()
	sc.orphanedKeys()
	sc.kind = guess
	sc.translated()
	sc.tables()
	sc.unnamed()
	return append(sc.found, vendorTokens(s)...)
}

// skim applies the rules that are fast enough for a whole log: those that a cue or an @ sets off.
func skim(s string) []finding {
	sc := scanner{text: s}
	sieve := cueSieve()
	for i := sieve.next(s, 0); i < len(s); {
		// Whichever way the cue lies in the four bytes, the second or third belongs to its word.
		if i++; !is(s[i], nameByte) {
			i++
		}
		start, end := skipBack(s, i, nameByte), skip(s, i, nameByte)
		if start < end {
			sc.word(start, end)
		}
		i = sieve.next(s, max(end-1, i))
	}
	sc.addresses()
	return sc.found
}

// word applies the rules that begin at a name.
func (sc *scanner) word(start, end int) {
	word := sc.text[start:end]
	sc.kind = NamedCredential
	switch next := at(sc.text, end); {
	case start < sc.valueEnd:
		return
	case next == '/':
		if plays(word, roleHook) {
			sc.webhook(start, end)
		}
		return
	case next == ' ':
		if strings.HasSuffix(word, "--BEGIN") || word == "BEGIN" {
			sc.keyBlock(end)
		} else if strings.EqualFold(word, "identified") {
			sc.sqlPassword(end)
		} else if name, _, _ := strings.Cut(word, "."); programs[name] != nil {
			sc.command(programs[name], start, end)
		}
	case is(next, quote) && at(sc.text, end+1) == ',' && oneOf(at(sc.text, start-2), "[(") && programs[word] != nil:
		sc.command(programs[word], start, end)
	case next == ':' && len(word) > 8 && strings.HasPrefix(word, "bot") && all(word[3:], digit): // Telegram
		sc.kind = URLCredential
		if token := sc.text[end+1 : skip(sc.text, end+1, nameByte)]; opaque(token) {
			sc.add(Span{end + 1, end + 1 + len(token)})
		}
	case !is(next, quote|divider|lineBreak|blank) && next != '*':
		return
	}
	sc.kind = NamedCredential
	sc.named(start, end)
}

func (sc *scanner) add(span Span) {
	if span.Start < span.End {
		sc.found = append(sc.found, finding{Span: span, kind: sc.kind})
	}
}

// sqlPassword handles IDENTIFIED [WITH plugin] BY 'password'.
func (sc *scanner) sqlPassword(from int) {
	line := lineAfter(sc.text, from, 64)
	for start, word := range fields(line, blank) {
		if strings.EqualFold(word, "by") {
			i, tie := from+skip(line, start+len(word), blank), loose
			if is(at(sc.text, i), quote) {
				tie = literal
			}
			sc.assigned(i, certain, tie)
		}
	}
}
