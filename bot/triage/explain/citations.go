package explain

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"pitcrew/parsers/evidence"
	"pitcrew/parsers/wording"
)

// What a person is shown of the log.
const (
	shownLines = 10
	shownChars = 2000
	// shortestQuote keeps a model from citing "error" and matching anything.
	shortestQuote = 8
)

// shown returns the lines for an answer, in log order: those that it rests on, and
// as many of the others as fit.
func shown(cited, others []evidence.Line) []evidence.Line {
	lines, room := []evidence.Line{}, shownChars
	for _, line := range slices.Concat(cited, others) {
		if at := indexOf(others, line); at >= 0 {
			line = others[at] // already clipped around what matters
		} else {
			line.Text = wording.Clip(line.Text, 2*shownChars/shownLines)
		}
		size := utf8.RuneCountInString(line.Text)
		if line.Text != "" && size <= room && len(lines) < shownLines && !slices.Contains(lines, line) {
			lines, room = append(lines, line), room-size-1
		}
	}
	slices.SortStableFunc(lines, func(a, b evidence.Line) int { return cmp.Compare(a.Number, b.Number) })
	return lines
}

// findQuotes returns the excerpt's lines that the quotes come from.
func findQuotes(quotes []string, excerpt []evidence.Line) []evidence.Line {
	var found []evidence.Line
	for quote := range strings.SplitSeq(strings.Join(quotes, "\n"), "\n") {
		quote = gist(quote)
		at := slices.IndexFunc(excerpt, func(line evidence.Line) bool {
			text := gist(line.Text)
			return quote != "" && text == quote || len(quote) >= shortestQuote && strings.Contains(text, quote)
		})
		if at >= 0 {
			found = append(found, excerpt[at])
		}
	}
	return found
}

// indexOf finds a line of the log among lines, however each is clipped.
func indexOf(lines []evidence.Line, line evidence.Line) int {
	return slices.IndexFunc(lines, func(l evidence.Line) bool { return l.Number == line.Number })
}

// gist drops what models change when they copy a line: spacing, letter case, and the marks around it.
func gist(s string) string {
	return strings.Trim(strings.ToLower(wording.OneLine(s)), " .…`\"'")
}
