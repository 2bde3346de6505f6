package evidence

import (
	"bytes"
	"slices"
)

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isWord(c byte) bool   { return isLetter(c) || isDigit(c) || c == '_' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }

// isJoiner reports whether c ties words into a path, a flag or a qualified name.
func isJoiner(c byte) bool { return c == '-' || c == '/' || c == '.' || c == '\\' }

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func hasSuffix(b []byte, suffix string) bool {
	return len(b) >= len(suffix) && string(b[len(b)-len(suffix):]) == suffix
}

func contains(b []byte, part string) bool { return bytes.Contains(b, []byte(part)) }

func countLetters(b []byte) int {
	n := 0
	for _, c := range b {
		if isLetter(c) || c >= 0xc3 && c != 0xe2 { // 0xe2 starts arrows, ticks and box drawing
			n++
		}
	}
	return n
}

// byteAt reads the edges of a text as line ends.
func byteAt(b []byte, i int) byte {
	if uint(i) < uint(len(b)) {
		return b[i]
	}
	return '\n'
}

func skipDigits(b []byte, i int) int {
	for i < len(b) && isDigit(b[i]) {
		i++
	}
	return i
}

func skipWord(b []byte, i int) int {
	for i < len(b) && isWord(b[i]) {
		i++
	}
	return i
}

func skipBlanks(b []byte, i int) int {
	for i < len(b) && isBlank(b[i]) {
		i++
	}
	return i
}

// prefixLength measures what a wrapper puts before each line of the tool that
// it runs: a time, a BuildKit step, a level such as [INFO], a container's name.
func prefixLength(text []byte) int {
	at := 0
	for range 3 {
		n := onePrefix(text[at:])
		if n == 0 || at+n >= len(text) {
			break
		}
		at += n
	}
	return at
}

var taskNames = []string{"build:", "test:", "lint:", "typecheck:"}

func onePrefix(b []byte) int {
	const longest = 48
	b = b[:min(len(b), longest)]
	word, _, spaced := bytes.Cut(b, []byte(" "))
	switch {
	case hasPrefix(b, "##[error]"):
		return len("##[error]")
	case hasPrefix(b, "│ "), hasPrefix(b, "┃ "), hasPrefix(b, "# "): // a frame, or a comment of TAP
		return len(word) + 1
	case !spaced || len(word) < 2:
		return 0
	case word[0] == '[':
		if end := bytes.Index(b, []byte("] ")); end > 0 && (isClock(b[1:end]) || isQuietLevel(b[1:end])) {
			return end + 2
		}
	case word[0] == '#' && isDigit(word[1]): // "#12 3.456 "
		if seconds, _, ok := bytes.Cut(b[len(word)+1:], []byte(" ")); ok && isClock(seconds) {
			return len(word) + len(seconds) + 2
		}
	case isDigit(word[0]) && len(word) >= len("00:00:00") && isClock(word) && bytes.Count(word, []byte(":")) != 1, string(word) == "remote:":
		return len(word) + 1
	case isQuietLevel(word): // "DEBUG util.py:459: "
		if end := bytes.Index(b, []byte(": ")); end > 0 && isDigit(b[end-1]) {
			return end + 2
		}
	case hasSuffix(word, ":") && slices.Contains(taskNames, string(word[bytes.IndexByte(word, ':')+1:])): // "web:build: "
		return len(word) + 1
	case isLetter(word[0]): // "web-1  | "
		if bar := skipBlanks(b, len(word)); hasPrefix(b[bar:], "| ") {
			return bar + 2
		}
	}
	return 0
}

// isClock accepts dates, times and other numbers with punctuation.
func isClock(b []byte) bool {
	return len(b) > 2 && len(bytes.Trim(b, "0123456789:.,-/TZ% ")) == 0
}

func isQuietLevel(b []byte) bool {
	return string(b) == "INFO" || string(b) == "info" || string(b) == "DEBUG"
}

// isSnippet recognises quoted source ("12 | x = 1") and the marks that point into it ("^~~~").
func isSnippet(body []byte) bool {
	body = bytes.TrimLeft(body, "> ")
	rest := body[skipBlanks(body, skipDigits(body, 0)):]
	return hasPrefix(rest, "|") && len(rest) < len(body) || hasPrefix(body, "| ") && body[len(body)-1] != '|' ||
		hasPrefix(rest, "│") || hasPrefix(body, "^-") || hasPrefix(body, "^^") || hasPrefix(body, "^~") || hasPrefix(body, "l.") && isDigit(byteAt(body, 2)) ||
		len(bytes.Trim(body, "^~| ")) == 0
}

// isCode recognises a statement that is quoted without a line number.
func isCode(body []byte) bool {
	return hasSuffix(body, ");") || hasSuffix(body, ") {") || hasSuffix(body, `")`) && !contains(body, ": ") || hasPrefix(body, "//")
}

// isField recognises "Title:     …", a name and a value in aligned columns.
func isField(body []byte) bool {
	end := skipWord(body, 0)
	return end > 1 && hasPrefix(body[end:], ":  ")
}

// isCommandLine recognises the echo of a command by its flags.
func isCommandLine(body []byte) bool {
	return len(body) > 80 && bytes.Count(body, []byte(" -"))-bytes.Count(body, []byte(" - ")) >= 6
}

// withoutCaretColours removes colour codes whose escape character was saved
// as "^[". They are printable, so they stay in the excerpt, but they must not hide a cue.
func withoutCaretColours(text []byte) []byte {
	if bytes.IndexByte(text, '^') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte("^[["))
		plain = append(plain, before...)
		if !found {
			return plain
		}
		if text = bytes.TrimLeft(after, "0123456789;"); isLetter(byteAt(text, 0)) {
			text = text[1:]
		}
	}
}

// template hashes a line without its blanks and its words that hold digits,
// so that lines which differ in numbers, hashes and times are the same.
func template(text []byte) uint64 {
	const prime = 0x100000001b3
	hash, beforeWord, numeric := uint64(prime), uint64(prime), false
	for _, c := range text {
		switch {
		case isDigit(c):
			hash, numeric = beforeWord, true
		case !isLetter(c):
			if !isBlank(c) {
				hash = (hash ^ uint64(c)) * prime
			}
			beforeWord, numeric = hash, false
		case !numeric:
			hash = (hash ^ uint64(c)) * prime
		}
	}
	return hash ^ hash>>32
}

// opening hashes the first word of a line, with all numbers alike.
func opening(text []byte) uint32 {
	var hash uint32
	for _, c := range text[:min(len(text), 8)] {
		if c <= ' ' || isDigit(c) {
			break
		}
		hash = hash*31 + uint32(c)
	}
	return hash
}
