package redact

import "strings"

// A syntax is the way in which a value is tied to its name.
type syntax int

const (
	loose   syntax = iota // mere neighbours: a sentence, a table, a call
	spaced                // name = value, as in source code
	colon                 // name: value in running text
	entry                 // name: value as a whole line
	tight                 // name=value
	literal               // NAME=value, --name value, <name>value: never source code
)

// separator reads what ties the name at s[start:end] to a value, and returns where that begins. It
// returns end if no value can follow.
func separator(s string, start, end int) (int, syntax) {
	closed := skipAny(head(s, end+6), end, "\\\"']*`")
	i := skip(head(s, closed+preview), closed, blank)
	c, next := at(s, i), at(s, i+1)
	after := func(n int) int { return skip(head(s, i+preview), i+n, blank) }
	switch {
	case c == ':' && oneOf(next, "-=") && at(s, start-1) == '{':
		return i + 2, literal // ${NAME:-default}
	case c == ':' && s[start:end] == "pass" && !is(next, boundary):
		return i + 1, literal // OpenSSL
	case strings.HasPrefix(s[i:], ":STRING="):
		return i + len(":STRING="), literal // CMake
	case c == ':' && (next == ':' || next == '?' || next == '+' && at(s, start-1) == '{'):
		return end, loose
	case c == '=' && next == '=', c == ':' && next == '=' && has(s[start:end], lower):
		if !is(at(s, after(2)), quote) {
			return end, loose // only source code compares or declares like this
		}
		if c == ':' {
			return after(2), spaced
		}
		return after(2), loose
	case c == '=' && next == '>', c == '-' && next == '>', next == '=' && oneOf(c, ":?+"):
		return after(2), spaced
	case c == '=' && i > closed:
		return after(1), spaced
	case c == '=' && is(next, blank|lineBreak):
		return end, loose
	case c == '=' && (s[start] == '-' || !has(s[start:end], lower) || oneOf(at(s, start-1), "?&")):
		return i + 1, literal
	case c == '=':
		return i + 1, tight
	case c == ':':
		return after(1), colon
	case c == '>' && i == end && oneOf(at(s, start-1), "<:"), c == '>' && closed > end && i == closed:
		return i + 1, literal
	case s[start] == '-' && c == ',' && closed > end && s[end] != '`':
		return skip(head(s, i+preview), i+1, blank|lineBreak), literal // a list of arguments
	case s[start] == '-' && is(c, lineBreak) && strings.HasSuffix(strings.TrimRight(tail(s[:start], 3), `"'`), "- "):
		return skipAny(head(s, i+preview), i, "\r\n -"), literal // the same in YAML
	case c == ',' && (closed > end || at(s, start-1) == '{'), c == '(' && is(next, quote), c == '|':
		return after(1), loose
	case at(s, start-1) == '<' && i > end && strings.Contains(lineAfter(s, i, preview), `">`):
		return i + strings.Index(s[i:], `">`) + 2, literal // an element with attributes
	case i == closed && closed > end && at(s, closed-1) == ']':
		return i, loose // ##vso[task.setvariable variable=token]value
	case i == closed:
		return end, loose
	case s[start] == '-' && c == '\\' && next == '\n':
		return after(2), literal
	case s[start] == '-' && c != '-':
		return i, literal
	}
	return i, loose
}

// unwrap passes what dumps and declarations put before a value, such as Some(, string(16) or str =.
func unwrap(s string, i int) int {
	near := head(s, i+32)
	for j := i; j < len(near); {
		end := skip(near, j, letter)
		switch {
		case is(near[j], quote):
			return j
		case end > j && plays(near[j:end], roleWrapper):
			if j = end; hasSuffixFold(near[:end], "cdata") {
				return min(end+1, len(s))
			}
		case oneOf(near[j], "([<!&@$") && j == i, j > i && oneOf(near[j], " ([<!)=:?0123456789"):
			j++
		default:
			j = len(near)
		}
	}
	if text := readValue(s, i, preview).text; oneOf(at(text, 0), "[{") && oneOf(text[len(text)-1], "]}") && !harmless(text) {
		return i + 1 // a list, as Go prints headers, or ODBC's braces
	}
	return i
}
