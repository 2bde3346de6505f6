package signatures

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// line is a line of the log, prepared for matching.
type line struct {
	source      evidence.Line
	text, lower string // without indentation and the prefixes of wrapping tools
	rank        int    // its place among the suspects; unranked if it is none
}

const (
	endingRank = -1 // the runner's closing line outranks every suspect
	unranked   = 1 << 20
)

var (
	// wrapper is what a tool puts before the lines of another that it runs: BuildKit,
	// Compose, mock, Turborepo, pnpm, Terraform's frame, and the marks of other CI systems.
	wrapper = regexp.MustCompile(`^(?:#\d+ (?:\d+\.\d+ )?|\d+\.\d{1,3} |[a-z][\w-]*[-_]\d+ +\| |DEBUG(?: util\.py:\d+)?: |` +
		`[\w@/-]+:(?:build|test|lint|typecheck): |\S+ (?:build|test|lint|typecheck): |│|##\[error\])`)
	// echo is a command or a line of source code: what it says did not happen.
	echo = regexp.MustCompile(`^(?:\$ |\++ |>? *\d+ *[|│] |##\[group\]Run |(?:Step|STEP) \d+/\d+ ?: |\[[\w -]*\d+/\d+\] RUN |✓|✔|--- PASS|=== RUN)`)
)

// excerpt is the lines of a report, in log order.
type excerpt struct {
	lines []line
	grams gramSet
}

func newExcerpt(report evidence.Report) *excerpt {
	ranks := map[int]int{}
	for rank, suspect := range slices.Backward(report.Suspects) {
		ranks[suspect.Number] = rank
	}
	// A small budget may leave a suspect out of the excerpt.
	sources := slices.Concat(report.Lines, report.Suspects)
	slices.SortStableFunc(sources, func(a, b evidence.Line) int { return a.Number - b.Number })
	sources = slices.CompactFunc(sources, func(a, b evidence.Line) bool { return a.Number == b.Number })
	ending := strings.TrimSpace(report.Ending)
	isEnding := func(l evidence.Line) bool { return ending != "" && strings.TrimSpace(l.Text) == ending }
	if ending != "" && !slices.ContainsFunc(sources, isEnding) {
		sources = append(sources, evidence.Line{Text: ending})
	}

	x := &excerpt{lines: make([]line, 0, len(sources))}
	for _, source := range sources {
		text := strings.TrimSpace(source.Text)
		text = strings.TrimSpace(text[len(wrapper.FindString(text)):])
		if text == "" || echo.MatchString(text) {
			continue
		}
		rank, ok := ranks[source.Number]
		if isEnding(source) {
			rank = endingRank
		} else if !ok {
			rank = unranked
		}
		l := line{source: source, text: text, lower: strings.ToLower(text), rank: rank}
		x.lines = append(x.lines, l)
		x.grams.add(l.lower)
	}
	return x
}

// Directions in which to look from a line.
const (
	up   = -1
	down = +1
)

// from yields the lines within reach of line i in one direction, nearest first.
func (x *excerpt) from(i, direction, reach int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for j := i + direction; j >= 0 && j < len(x.lines) && x.distance(i, j) <= reach; j += direction {
			if !yield(x.lines[j]) {
				return
			}
		}
	}
}

// around returns line i and those within reach of it: first below, then above.
func (x *excerpt) around(i, reach int) []line {
	return slices.AppendSeq(slices.AppendSeq([]line{x.lines[i]}, x.from(i, down, reach)), x.from(i, up, reach))
}

// distance counts the lines of the log between two of the excerpt.
func (x *excerpt) distance(i, j int) int {
	a, b := x.lines[i].source.Number, x.lines[j].source.Number
	if a == 0 || b == 0 { // a closing line that came without its number
		return max(i-j, j-i)
	}
	return max(a-b, b-a)
}

// gramSet holds the hashes of a text's runs of four bytes. It rules out nearly
// every absent literal in a few steps, whatever the length of the text.
type gramSet [1 << 16]bool

func gram(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * 0x9E3779B1 >> 16
}

func (g *gramSet) add(text string) {
	for ; len(text) >= 4; text = text[1:] {
		g[gram(text)] = true
	}
}

func (g *gramSet) mayContain(literal string) bool {
	for ; len(literal) >= 4; literal = literal[1:] {
		if !g[gram(literal)] {
			return false
		}
	}
	return true
}
