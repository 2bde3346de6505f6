package redact

import (
	"iter"
	"strings"
)

// A class is a set of kinds of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	blank     // space and tab
	lineBreak // also NUL, which stands for "outside the text"
	quote
	joiner   // joins the words of a name
	base64ey // the punctuation of the base64 alphabets
	divider  // ends a word of running text or of a data structure
	hexDigit

	letter    = lower | upper
	alnum     = letter | digit
	nameByte  = alnum | joiner
	tokenByte = alnum | base64ey
	boundary  = blank | lineBreak | quote
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		blank: " \t", lineBreak: "\r\n\x00", quote: "\"'`", joiner: "_-.", base64ey: "+/_-",
		divider: ",;:=&|?()[]{}<>\\", hexDigit: "0123456789abcdefABCDEF",
	} {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	return table
}()

func is(b byte, c class) bool { return classes[b]&c != 0 }

// at returns s[i], or NUL outside s.
func at(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

func oneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

// skip returns the first index from i whose byte is not of class c.
func skip(s string, i int, c class) int {
	for i < len(s) && is(s[i], c) {
		i++
	}
	return i
}

// skipBack returns where the bytes of class c that end at i begin.
func skipBack(s string, i int, c class) int {
	for i > 0 && is(s[i-1], c) {
		i--
	}
	return i
}

func skipAny(s string, i int, set string) int {
	for i < len(s) && oneOf(s[i], set) {
		i++
	}
	return i
}

// until returns the first index from i whose byte is of class c, or the end.
func until(s string, i int, c class) int {
	for i < len(s) && !is(s[i], c) {
		i++
	}
	return i
}

func all(s string, c class) bool { return skip(s, 0, c) == len(s) }
func has(s string, c class) bool { return until(s, 0, c) < len(s) }

func head(s string, n int) string { return s[:min(n, len(s))] }
func tail(s string, n int) string { return s[max(0, len(s)-n):] }

// lineBefore returns up to n bytes that precede i on its line.
func lineBefore(s string, i, n int) string {
	s = tail(s[:i], n)
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// lineAfter returns up to n bytes from i on its line.
func lineAfter(s string, i, n int) string {
	s = head(s[i:], n)
	return s[:until(s, 0, lineBreak)]
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func hasSuffixFold(s, suffix string) bool { return strings.EqualFold(tail(s, len(suffix)), suffix) }

// runs yields the longest stretches of bytes of class c.
func runs(s string, c class) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := until(s, 0, c); start < len(s); {
			end := skip(s, start, c)
			if !yield(start, s[start:end]) {
				return
			}
			start = until(s, end, c)
		}
	}
}

// fields yields the stretches between bytes of class c.
func fields(s string, c class) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := skip(s, 0, c); start < len(s); {
			end := until(s, start, c)
			if !yield(start, s[start:end]) {
				return
			}
			start = skip(s, end, c)
		}
	}
}

// linesAfter yields the lines, other than empty ones, that follow the one that holds i.
func linesAfter(s string, i int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		from := until(s, i, lineBreak)
		for start, line := range fields(s[from:], lineBreak) {
			if !yield(from+start, line) {
				return
			}
		}
	}
}
