package syntax

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sizes in bytes. The largest chunk fits the window of a small embeddings model.
const (
	MaxChunk = 1600
	overlap  = 200
)

// Lines is a text that can be cut by line numbers.
type Lines struct {
	text   string
	starts []int // of each line, and the end of the text
}

// Split finds the lines of a text.
func Split(text string) Lines {
	starts := make([]int, 1, strings.Count(text, "\n")+2)
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return Lines{text, starts}
}

// Count returns the number of lines.
func (l Lines) Count() int { return len(l.starts) - 1 }

// Text returns as much of a span as there is.
func (l Lines) Text(s Span) string {
	first, last := max(s.First, 1), min(s.Last, l.Count())
	if first > last {
		return ""
	}
	return l.text[l.starts[first-1]:l.starts[last]]
}

// Line returns one line with its end.
func (l Lines) Line(n int) string { return l.Text(Span{n, n}) }

func (l Lines) size(first, last int) int { return len(l.Text(Span{first, last})) }

// windows cuts a span into chunks that overlap, so that what one cuts in two is whole in the next.
func (l Lines) windows(s Span) (chunks []Span) {
	for first := s.First; first <= s.Last; {
		last := first
		for last < s.Last && l.size(first, last+1) <= MaxChunk {
			last++
		}
		chunks = append(chunks, Span{first, last})
		next := last + 1
		for last < s.Last && next-1 > first && l.size(next-1, last) <= overlap && l.size(next-1, last+1) <= MaxChunk {
			next--
		}
		first = next
	}
	return chunks
}

// trim takes blank lines off the ends of chunks, and drops those that have no others.
func (l Lines) trim(chunks []Span) []Span {
	kept := chunks[:0]
	for _, c := range chunks {
		for c.First <= c.Last && strings.TrimSpace(l.Line(c.First)) == "" {
			c.First++
		}
		for c.First <= c.Last && strings.TrimSpace(l.Line(c.Last)) == "" {
			c.Last--
		}
		if c.First <= c.Last {
			kept = append(kept, c)
		}
	}
	return kept
}

func byLines(source string) Outline {
	lines := Split(source)
	return Outline{Chunks: lines.trim(lines.windows(Span{1, lines.Count()}))}
}

// Words yields each run of letters, digits and underscores, with its offset.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for i, r := range text {
			switch {
			case inWord(r):
				if start < 0 {
					start = i
				}
			case start >= 0:
				if !yield(start, text[start:i]) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, text[start:])
		}
	}
}

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// LastName returns the name that an expression ends in, without sigils and type
// arguments: Cart of *shop.Cart[T], empty of empty?.
func LastName(expression string) (offset int, name string) {
	if cut := strings.IndexAny(expression, "<["); cut >= 0 {
		expression = expression[:cut]
	}
	for offset, name = range Words(expression) { //nolint:revive // the last one is wanted
	}
	return offset, name
}
