// Package wording fits numbers, lists and foreign text into a sentence. It makes
// nothing inert: that is the job of package markdown.
package wording

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Count says how many there are of a thing, as "1 file" or "2 files".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// Some names the first n of a list, and counts the rest.
func Some(names []string, n int) string {
	if len(names) <= n {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:n], ", "), len(names)-n)
}

// Capped returns the first n items, and one more that counts the rest.
func Capped(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(items[:n:n], fmt.Sprintf("and %d more", len(items)-n))
}

// OneLine returns the words of text, with one space between them.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// PlainLine is OneLine that also takes whatever does not print for a space.
func PlainLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// Clip shortens text to at most n characters, the last of which then marks the cut.
func Clip(text string, n int) string {
	last := 0
	for i := range text {
		if n--; n < 0 {
			return text[:last] + "…"
		}
		last = i
	}
	return text
}

// Capital returns text with its first letter in upper case.
func Capital(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
