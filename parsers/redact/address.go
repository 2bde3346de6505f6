package redact

import (
	"iter"
	"strings"
)

// atWords yields the words of s that have an @ inside.
func atWords(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for from := 0; ; {
			i := strings.IndexByte(s[from:], '@')
			if i < 0 {
				return
			}
			start := from + i
			for start > from && !is(s[start-1], boundary) {
				start--
			}
			from = until(s, from+i, boundary)
			if !yield(start, s[start:from]) {
				return
			}
		}
	}
}

// addresses finds the credentials before the @ of URLs and connection strings.
func (sc *scanner) addresses() {
	sc.kind = URLCredential
	for start, word := range atWords(sc.text) {
		if !strings.Contains(word, ":") {
			continue
		}
		first, rest, isURL := strings.Cut(word, "://")
		sc.schemeless(start, first)
		for start += len(first); isURL; start += len(first) {
			start += len("://")
			first, rest, isURL = strings.Cut(rest, "://")
			sc.userinfo(start, first)
		}
	}
}

// userinfo handles what follows a URL's scheme. A password may hold an unescaped @, / or #.
func (sc *scanner) userinfo(start int, address string) {
	end := strings.IndexByte(address, '@')
	if end < 0 {
		return
	}
	user, password, _ := strings.Cut(address[:end], ":")
	if port := skip(password, 0, digit); strings.ContainsAny(user, "/?;") || port > 0 && oneOf(at(password, port), "/?;,") {
		return
	}
	host := address[end:]
	if i := strings.IndexAny(host, "/?,;"); i >= 0 {
		host = host[:i]
	}
	end += strings.LastIndexByte(host, '@')
	if colon := strings.IndexByte(address[:end], ':'); colon >= 0 {
		if password = address[colon+1 : end]; !placeholder(password) && !reference(password) {
			sc.add(Span{start + colon + 1, start + end})
		}
	}
	if opaque(user) && !reference(user) && (len(password) < minOpaque || !random(password)) {
		sc.add(Span{start, start + len(user)}) // a token in the user's place
	}
}

// schemeless handles user:password@host, as Go's MySQL driver writes it, and Oracle's user/password@host.
func (sc *scanner) schemeless(start int, word string) {
	end := strings.LastIndexByte(word, '@')
	if end < 0 || hasAnyPrefix(word[end+1:], "sha256:", "sha512:", "npm:") {
		return
	}
	sure, from := hasAnyPrefix(word[end+1:], "tcp(", "unix("), strings.IndexByte(word[:end], ':')+1
	if i := strings.Index(word[:end], "jdbc:oracle:"); i >= 0 {
		sure, from = true, strings.IndexByte(word[:end], '/')+1
	}
	if slash := strings.IndexByte(word[:end], '/'); from == 0 && generatedPassword(word[slash+1:end]) {
		from = slash + 1
	}
	password := word[from:end]
	if from > 0 && (sure && !placeholder(password) && !reference(password) ||
		is(at(word, end+1), letter) && chosen(password) && !strings.ContainsAny(password, "/:.=") && !strings.HasSuffix(word[:from], "mailto:")) {
		sc.add(Span{start + from, start + end})
	}
}

// webhook removes the random parts of a URL's path after a word such as "hooks".
func (sc *scanner) webhook(start, end int) {
	s := sc.text
	if at(s, start-1) != '/' {
		return
	}
	sc.kind = URLCredential
	rest := head(s[end:], 2*preview)
	for i, part := range runs(rest[:until(rest, 0, boundary|divider)], nameByte) {
		if plays(part, rolePage) {
			return
		}
		if len(part) < 20 || path(part) || !opaque(part) {
			continue
		}
		before := lineBefore(s, start, preview)
		if url := before[strings.LastIndexAny(before, " \"'")+1:]; !strings.Contains(url, "/-/") &&
			(strings.Contains(url, "://") || s[start:end] == "hooks" && len(part) == 26) {
			sc.add(Span{end + i, end + i + len(part)})
		}
	}
}

// emails finds the addresses of people: not remotes, logins, versions or file names.
func emails(s string) []Span {
	var spans []Span
	for offset, word := range atWords(s) {
		for _, sign := range occurrences(word, "@") {
			start := sign.Start
			for start > 0 && (is(word[start-1], nameByte) || word[start-1] == '+') {
				start--
			}
			start = min(until(word, start, alnum), sign.Start)
			domain := strings.TrimRight(word[sign.End:skip(word, sign.End, nameByte)], "._-")
			end := sign.End + len(domain)
			remote := at(word, end) == ':' && end+1 < len(word) || inUserinfo(word[:start]) || oneOf(at(word, start-1), `$\`) || at(word, end) == '('
			if start < sign.Start && !remote && mailDomain(domain) && !plays(word[start:sign.Start], roleMailbox) {
				spans = append(spans, Span{offset + start, offset + end})
			}
		}
	}
	return spans
}

// inUserinfo reports whether s ends between a URL's scheme and its host.
func inUserinfo(s string) bool {
	s = tail(s, preview)
	i := strings.LastIndex(s, "//")
	return i >= 0 && !strings.ContainsAny(s[i+2:], "/?,;")
}

func mailDomain(domain string) bool {
	dot := strings.LastIndexByte(domain, '.')
	top := domain[dot+1:]
	return dot > 0 && len(top) >= 2 && all(top, letter) && !plays(top, roleExtension) && !number(domain) &&
		domain != "openssh.com" && domain != "libssh.org" // these name ciphers
}
