package signatures

import (
	"iter"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// line is a line of the log, prepared for matching.
type line struct {
	source      evidence.Line
	text, lower string // without indentation and the prefixes of wrapping tools
	rank        int    // its place among the suspects; unranked if it is none
	aside       bool   // printed before or after the command that failed
}

const (
	endingRank = -1 // the runner's closing line outranks every suspect
	unranked   = 1 << 20
)

func newLine(text string) line { return line{text: text, lower: strings.ToLower(text), rank: unranked} }

// leads reports whether l is one of the best suspects.
func (l line) leads() bool { return l.rank != endingRank && l.rank < leading }

var (
	// wrapper is what a tool puts before the lines of another that it runs: BuildKit, Compose, mock,
	// Turborepo, pnpm, Maven, Ant, Terraform's frame, and the marks of other CI systems.
	wrapper = lazily(`
		^(?:#\d+ (?:\d+\.\d+ )?|\d+\.\d{1,3} |[a-z][\w-]*[-_]\d+ +\| |DEBUG(?: util\.py:\d+)?: |[\w@/-]+:(?:build|test|lint|typecheck): |\S+ (?:build|test|lint|typecheck): |\[(?:INFO|info|javac|exec|junit)\] |│|##\[error\])
	`)
	// echo is a command, a line of source code or a passed test: what it says did not happen.
	echo = lazily(`
		^(?:\$ |\++ |echo |>? *\d+ *[|│] |##\[group\]Run |(?:Step|STEP) \d+/\d+ ?: |\[[\w -]*\d+/\d+\] RUN |✓|✔|√|--- PASS|=== RUN|ok \d|\[ +OK \]|PASS )
		\.\.\. ok$
		\sPASSED\b
	`)
	// cleanUp starts what a CI system does once the job has failed.
	cleanUp = []string{"Running after_script", "Running after script", "Uploading artifacts for failed job", "Saving cache for failed job", "Cleaning up project directory", "Cleaning up file based variables", "Post job cleanup"}
)

// excerpt is the lines of a report, in log order.
type excerpt struct {
	lines     []line
	end       int // the index of the failing command's last line, or -1 if there are no lines
	command   line
	locations []evidence.Location
	grams     gramSet
}

func newExcerpt(report evidence.Report) *excerpt {
	ranks := map[int]int{}
	for rank, suspect := range slices.Backward(report.Suspects) {
		ranks[suspect.Number] = rank
	}
	sources := sourceLines(report)
	from, to := commandSpan(sources, report.Command)
	x := &excerpt{lines: make([]line, 0, len(sources)), end: -1, command: newLine(report.Command), locations: report.Locations}
	for i, source := range sources {
		l := newLine(strings.TrimSpace(source.Text))
		if _, prefix := wrapper().find(l); prefix != nil {
			l = newLine(strings.TrimSpace(l.text[len(prefix[0]):]))
		}
		if l.text == "" || echo().match(l) {
			continue
		}
		l.source = source
		if rank, ok := ranks[source.Number]; ok {
			l.rank = rank
		}
		if isEnding(source, report) {
			l.rank = endingRank
		} else if l.aside = i < from || i >= to; !l.aside {
			x.end = len(x.lines)
		}
		x.lines = append(x.lines, l)
		x.grams.add(l.lower)
	}
	if x.end < 0 {
		x.end = len(x.lines) - 1
	}
	return x
}

// sourceLines returns all the lines that a report holds. A small budget may
// leave a suspect or the closing line out of the excerpt.
func sourceLines(report evidence.Report) []evidence.Line {
	lines := slices.Concat(report.Lines, report.Suspects)
	slices.SortStableFunc(lines, func(a, b evidence.Line) int { return a.Number - b.Number })
	lines = slices.CompactFunc(lines, func(a, b evidence.Line) bool { return a.Number == b.Number })
	if report.Ending != "" && !slices.ContainsFunc(lines, func(l evidence.Line) bool { return isEnding(l, report) }) {
		lines = append(lines, evidence.Line{Text: report.Ending})
	}
	return lines
}

func isEnding(l evidence.Line, report evidence.Report) bool {
	return report.Ending != "" && strings.TrimSpace(l.Text) == strings.TrimSpace(report.Ending)
}

// commandSpan returns the range of the lines that the failing command may have printed.
func commandSpan(lines []evidence.Line, command string) (from, to int) {
	for i, l := range lines {
		switch {
		case command != "" && (l.Text == "$ "+command || l.Text == "##[group]Run "+command):
			from = i
		case slices.ContainsFunc(cleanUp, func(start string) bool { return strings.HasPrefix(l.Text, start) }):
			return from, i
		}
	}
	return from, len(lines)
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
