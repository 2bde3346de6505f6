package signatures

import (
	"iter"
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// excerpt is the lines of a report, in log order.
type excerpt struct {
	lines     []line
	end       int // the index of the failing command's last line, or -1 if there are no lines
	command   line
	echoed    bool // the CI system named the command, which is surer than a shell's trace
	locations []evidence.Location
	grams     gramSet
}

func newExcerpt(report evidence.Report) *excerpt {
	ranks := map[int]int{}
	for rank, suspect := range slices.Backward(report.Suspects) {
		ranks[suspect.Number] = rank
	}
	sources := sourceLines(report)
	from, to := commandSpan(sources, report)
	passed := inPassedTests(sources)
	x := &excerpt{lines: make([]line, 0, len(sources)), end: -1, command: newLine(report.Command), locations: report.Locations}
	x.echoed = report.Command != "" && (report.Section != "" || len(sources) > 0 && echoes(sources[from], report.Command))
	block, command := 0, ""
	for i, source := range sources {
		l := unwrapped(source.Text)
		if startsWithAny(l.text, boundaries) {
			block++
		}
		if strings.HasPrefix(l.text, "$ ") {
			command = l.text
		}
		if l.text == "" || echo().match(l) {
			continue
		}
		l.source, l.block, l.command = source, block, command
		if rank, ok := ranks[source.Number]; ok {
			l.rank = rank
		}
		if isEnding(source, report) {
			l.rank = endingRank
		} else if l.aside = i < from || i >= to || passed[i]; !l.aside {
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

// inPassedTests marks the output of tests that passed: between a start and an
// OK, as Go and GoogleTest print it, or indented below a PASS, as Jest does.
func inPassedTests(lines []evidence.Line) []bool {
	passed := make([]bool, len(lines))
	start, belowPass := -1, false
	for i, l := range lines {
		text := strings.TrimSpace(l.Text)
		switch {
		case startsWithAny(text, []string{"=== RUN", "[ RUN "}):
			start = i
		case start >= 0 && startsWithAny(text, []string{"--- PASS", "[       OK ]"}) && l.Number-lines[start].Number == i-start:
			for ; start < i; start++ {
				passed[start] = true
			}
			start = -1
		case startsWithAny(text, []string{"--- FAIL", "[  FAILED"}):
			start = -1
		}
		belowPass = strings.HasPrefix(text, "PASS ") || belowPass && strings.HasPrefix(l.Text, "  ") && l.Number-lines[i-1].Number <= closeReach
		passed[i] = belowPass
	}
	return passed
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

func echoes(l evidence.Line, command string) bool {
	return command != "" && (l.Text == "$ "+command || l.Text == "##[group]Run "+command)
}

// commandSpan returns the range of the lines that the failing command may have printed.
func commandSpan(lines []evidence.Line, report evidence.Report) (from, to int) {
	if _, ok := runnerSteps[report.Section]; ok || report.Section == "after_script" {
		return 0, len(lines)
	}
	inside := 0 // a line that is known to be the command's
	if len(report.Suspects) > 0 {
		inside = slices.IndexFunc(lines, func(l evidence.Line) bool { return l.Number == report.Suspects[0].Number })
	}
	for i, l := range lines {
		if echoes(l, report.Command) {
			from, inside = i, i
		}
	}
	if n := slices.IndexFunc(lines[inside:], func(l evidence.Line) bool { return startsWithAny(l.Text, cleanUp) }); n >= 0 {
		return from, inside + n
	}
	return from, len(lines)
}

// Directions in which to look from a line.
const (
	up   = -1
	down = +1
)

// from yields the lines of its block within reach of line i in one direction, nearest first.
func (x *excerpt) from(i, direction, reach int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for j := i + direction; j >= 0 && j < len(x.lines) && x.lines[j].block == x.lines[i].block && x.distance(i, j) <= reach; j += direction {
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
