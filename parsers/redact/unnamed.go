package redact

import (
	"encoding/base64"
	"strings"
)

// unnamed finds the credentials that no name is tied to, by their form or their company.
func (sc *scanner) unnamed() {
	above := ""
	for from, line := range fields(sc.text, lineBreak) {
		trimmed := strings.TrimSpace(line)
		if !has(trimmed, blank) && printed(trimmed, above) {
			start := from + strings.Index(line, trimmed)
			sc.add(Span{start, start + len(trimmed)})
		}
		sc.placed(from, line)
		sc.strays(from, line)
		if trimmed != "" {
			above = trimmed
		}
	}
}

// printed reports whether a line of one word is the credential that the line above asked for.
func printed(word, above string) bool {
	if len(above) > 2*preview || !chosen(word) || strings.ContainsAny(strings.TrimRight(word, "="), "=:,\"'(<") {
		return false
	}
	level := strongestIn(above)
	if traced(above) && mentions(above, rolePrinter) || strings.HasSuffix(above, ":") {
		return level >= likely || level == possible && generated(word)
	}
	return level >= likely && generated(word)
}

// traced reports whether a line is a command, as the runner or a shell's trace prints it.
func traced(line string) bool { return hasAnyPrefix(line, "$ ", "+ ", "++ ", "+++ ") }

// placed finds the credentials that a common flag or a file format gives away.
func (sc *scanner) placed(from int, line string) {
	previous := ""
	for start, word := range fields(line, boundary) {
		if i := credentialIn(word, previous); i >= 0 && !strings.Contains(line[:min(start, preview)], "mkdir") {
			sc.add(Span{from + start + i, from + start + len(strings.TrimRight(word, `\,;`))})
		}
		previous = word
	}
}

// credentialIn returns where the credential that ends a word begins, or -1.
func credentialIn(word, previous string) int {
	switch {
	case len(word) < 8:
		return -1
	case previous == "-p" || previous == "<<<":
		if chosen(word) && has(word, upper) && has(word, lower) && !strings.ContainsAny(word, "/.:=,") {
			return 0
		}
	case (previous == "-t" || previous == "-k") && len(word) == 36 && strings.Count(word, "-") == 4 && all(word, hexDigit|joiner):
		return 0 // a UUID as a token
	case previous == "--user" || previous == "-a" || at(previous, 0) == '-' && all(previous[1:], letter) && strings.HasSuffix(previous, "u"):
		if _, password, _ := strings.Cut(word, ":"); chosen(password) && !strings.HasPrefix(password, "//") {
			return len(word) - len(password)
		}
	}
	if name, pair, _ := strings.Cut(word, "="); strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__") {
		if strings.Count(pair, ":") == 1 && !harmless(pair) {
			return len(name) + 1 // Bundler names a server's user:password after the server
		}
	}
	if i := strings.IndexByte(word, '$'); i >= 0 && len(word)-i > 24 &&
		hasAnyPrefix(word[i+1:], "1$", "2a$", "2b$", "2y$", "5$", "6$", "y$", "apr1$", "argon2") {
		return i // a password's hash, which can be cracked
	}
	if strings.Count(word, ":") >= 4 { // .pgpass: host:port:database:user:password
		f := strings.SplitN(word, ":", 5)
		name := func(s string) bool { return s == "*" || is(at(s, 0), letter) && all(s, nameByte) && !all(s, hexDigit) }
		if (f[1] == "*" || len(f[1]) >= 4 && all(f[1], digit)) && (name(f[2]) || f[2] == "db") && name(f[3]) && !path(f[0]) && !harmless(f[4]) {
			return len(word) - len(f[4])
		}
	}
	return -1
}

// encoded finds base64 that hides a credential, as judged by telling, or a user:password pair.
func encoded(s string, telling func(plain string) bool) []Span {
	var spans []Span
	for start, word := range runs(s, tokenByte) {
		plain, ok := unbase64(word)
		if !ok {
			continue
		}
		if login(strings.TrimSpace(plain)) || telling(plain) {
			end := start + len(word)
			spans = append(spans, Span{start, skipAny(head(s, end+2), end, "=")})
		}
	}
	return spans
}

// unbase64 decodes s if it is base64 of printable text, though perhaps cut short.
func unbase64(s string) (string, bool) {
	if s = strings.TrimRight(s, "="); len(s) < 11 || !has(s, upper) {
		return "", false
	}
	if len(s)%4 == 1 {
		s = s[:len(s)-1]
	}
	alphabet := base64.RawStdEncoding
	if strings.ContainsAny(s, "-_") {
		alphabet = base64.RawURLEncoding
	}
	plain, err := alphabet.DecodeString(s)
	for _, c := range plain {
		if c > '~' || c < ' ' && !oneOf(c, "\t\r\n") {
			return "", false
		}
	}
	return strings.TrimSuffix(string(plain), "\n"), err == nil
}
