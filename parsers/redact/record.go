package redact

import "strings"

// labelled reports whether the text before a name introduces it with one of the labels, as in
// "name: DB_PASSWORD" or "--name /prod/db/password".
func labelled(before string, labels ...string) bool {
	before = tail(before, 64)
	end := len(before)
	if at(before, end-1) == '/' {
		end = skipBack(before, end, nameByte|base64ey)
	}
	for end > 0 && oneOf(before[end-1], " \\\"':=>") {
		end--
	}
	for _, label := range labels {
		if at(before, end-1)|0x20 == label[len(label)-1] && hasSuffixFold(before[:end], label) {
			return true
		}
	}
	return false
}

// paired handles a name that is itself the value of a field, as in {"name": …, "value": …}.
func (sc *scanner) paired(start, end int, level strength) bool {
	s := sc.text
	if strings.HasSuffix(lineBefore(s, start, preview), `form-data; name="`) {
		sc.below(end, level)
		return true
	}
	if sc.field(end, level) {
		return true
	}
	before := tail(s[:start], preview)
	open := strings.LastIndexAny(before, "{}<")
	return open >= 0 && before[open] != '}' && at(before, open+1) != '/' && strings.Contains(before[open:], "value") &&
		sc.field(start-len(before)+open, level)
}

// field looks for the field that holds the value, in the record that goes on at from.
func (sc *scanner) field(from int, level strength) bool {
	ahead, _, _ := strings.Cut(head(sc.text[from:], preview), "}")
	for start, word := range runs(ahead, nameByte) {
		tag := at(ahead, start-1) == '<'
		if hasSuffixFold(word, "value") || word == "default" || word == "--secret-string" || tag && word == "string" {
			end := from + start + len(word)
			i, tie := separator(sc.text, from+start, end)
			if tie == colon {
				tie = entry
			}
			if i > end && tie != loose {
				return sc.assigned(i, level, tie)
			}
		}
		if at(ahead, start-1) != '/' && (hasSuffixFold(word, "name") || hasSuffixFold(word, "key")) {
			break
		}
	}
	return false
}

// cookies removes the values in a Cookie or Set-Cookie header that could be a session's, and
// reports whether there is such a header.
func (sc *scanner) cookies(from int) bool {
	if from < sc.cookiesEnd {
		return false
	}
	s := sc.text
	from = skipAny(s, from, "\\\"':=>[ ")
	if end := skip(s, from, nameByte); at(s, end) != '=' || is(at(s, end+1), boundary) || at(s, end+1) == '=' {
		return false
	}
	sc.cookiesEnd = until(s, from, lineBreak|quote)
	for pair := range strings.SplitSeq(s[from:sc.cookiesEnd], ";") {
		name, text, _ := strings.Cut(pair, "=")
		text = strings.TrimRight(text[:until(text, 0, blank)], "]},")
		if !has(strings.TrimSpace(name), blank) && len(text) >= 12 && chosen(text) {
			sc.add(Span{from + len(name) + 1, from + len(name) + 1 + len(text)})
		}
		from += len(pair) + 1
	}
	return true
}

// translated finds the values after "password:" in other languages.
func (sc *scanner) translated() {
	for _, word := range occurrences(sc.text, vocabulary.translations...) {
		if strings.HasPrefix(sc.text[word.End:], "：") {
			sc.assigned(skip(sc.text, word.End+len("："), blank), certain, loose)
		} else if i, _ := separator(sc.text, word.Start, word.End); i > word.End {
			sc.assigned(i, certain, loose)
		}
	}
}
