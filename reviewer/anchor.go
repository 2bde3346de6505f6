package reviewer

import (
	"context"
	"slices"
	"strings"

	"pitcrew/parsers/diff"
	"pitcrew/parsers/lazy"
	"pitcrew/parsers/redact"
)

// source returns the redacted lines of a file at the head, or nil.
func (w *work) source(ctx context.Context, path string) []string {
	lines, known := w.sources[path]
	if !known {
		// A file that cannot be read anchors nothing, which is all that follows from it.
		contents, _ := w.read(ctx, w.change.Head, []string{path})
		lines = w.lines(contents[path])
		w.sources[path] = lines
	}
	return lines
}

// locate finds quoted code in a file, among its present lines and those that the
// change has removed. Models miscount, so the claimed line only picks among several
// finds. exact is set if whole lines were quoted.
func (w *work) locate(ctx context.Context, path, quote string, claimed int) (place Place, exact bool) {
	place = Place{Path: path, Line: max(claimed, 0), EndLine: max(claimed, 0), Code: quote, Digest: digest(squeeze(quote)), Adrift: true}
	var wanted []string
	for line := range strings.Lines(quote) {
		if line = squeeze(line); line != "" {
			wanted = append(wanted, line)
		}
	}
	if wanted == nil {
		return place, false
	}
	var best []diff.Line
	for _, run := range w.runs(ctx, path) {
		for start := range run {
			found, whole := match(run[start:], wanted)
			if found != nil && (best == nil || better(found[0], whole, best[0], exact, claimed)) {
				best, exact = found, whole
			}
		}
	}
	if best == nil {
		return place, false
	}
	place = Place{Path: path, Line: best[0].Number(), EndLine: best[len(best)-1].Number(), Removed: best[0].Op == diff.Removed, Code: textOf(best)}
	place.Digest, place.Symbol = digest(squeeze(place.Code)), symbolAt(w.source(ctx, path), best[0].New)
	if f := w.byPath[path]; f != nil {
		place.Anchor = anchorIn(f.raw, place)
	}
	return place, exact
}

// runs returns the stretches of a file that a quote may come from.
func (w *work) runs(ctx context.Context, path string) (runs [][]diff.Line) {
	source := w.source(ctx, path)
	present := make([]diff.Line, len(source))
	for i, text := range source {
		present[i] = diff.Line{Op: diff.Kept, New: i + 1, Text: text}
	}
	runs = append(runs, present)
	f := w.byPath[path]
	if f == nil || f.Status == Skipped || f.Status == Trivial {
		return runs
	}
	for _, hunk := range f.whole.Hunks {
		runs = append(runs, slices.DeleteFunc(slices.Clone(hunk), func(l diff.Line) bool { return l.Op != diff.Removed }))
		if source == nil { // too large to read whole
			runs = append(runs, slices.DeleteFunc(slices.Clone(hunk), func(l diff.Line) bool { return l.Op == diff.Removed }))
		}
	}
	return runs
}

// shortestPart keeps a quote such as "x" from fitting inside any line.
const shortestPart = 4

// match returns the lines at the start of run that spell wanted, blank ones aside.
// The first and the last may be quoted in part.
func match(run []diff.Line, wanted []string) (found []diff.Line, whole bool) {
	next, whole := 0, true
	for i, line := range run {
		text, want := squeeze(line.Text), wanted[next]
		switch outer := next == 0 || next == len(wanted)-1; {
		case text == "" && i > 0:
			continue
		case text == want:
		case outer && len(want) >= shortestPart && strings.Contains(text, want):
			whole = false
		default:
			return nil, false
		}
		if next++; next == len(wanted) {
			return run[:i+1], whole
		}
	}
	return nil, false
}

// better prefers the very line that was claimed, then whole lines, then the nearer.
func better(a diff.Line, aWhole bool, b diff.Line, bWhole bool, claimed int) bool {
	fromA, fromB := distance(a.Number(), claimed), distance(b.Number(), claimed)
	if aWhole != bWhole && (fromA == 0) == (fromB == 0) {
		return aWhole
	}
	return fromA < fromB
}

func distance(a, b int) int { return max(a-b, b-a) }

// anchorIn returns as much of a place as the diff shows, or nil.
func anchorIn(f diff.File, place Place) *Anchor {
	span := f.Span(place.Line, place.EndLine, place.Removed)
	if span == nil {
		return nil
	}
	anchor := &Anchor{OldPath: f.OldPath, First: span[0], Last: span[len(span)-1]}
	anchor.First.Text, anchor.Last.Text = "", ""
	return anchor
}

// gutter is the number and mark that the prompt and the tools put before a line.
var gutter = lazy.Regexp(`(?m)^ *\d+(?: [-+ ]\||\t|\|)`)

// anchor places a finding by its quote, and keeps its replacement only if applying it blindly is safe.
func (w *work) anchor(ctx context.Context, f *Finding, quote string) {
	path := f.Path
	unnumbered, _, _ := strings.Cut(path, ":")
	for _, spelled := range []string{strings.TrimPrefix(path, "./"), strings.TrimPrefix(path, "/"), strings.TrimPrefix(path, "b/"), unnumbered} {
		if w.byPath[path] == nil && w.byPath[spelled] != nil {
			path = spelled
		}
	}
	place, exact := w.locate(ctx, path, quote, f.Line)
	if bare := gutter().ReplaceAllString(quote, ""); place.Adrift && bare != quote {
		place, exact = w.locate(ctx, path, bare, f.Line)
	}
	f.Place, f.Replacement = place, strings.Trim(f.Replacement, "\r\n")
	indented := func(s string) bool { return strings.TrimLeft(s, " \t") != s }
	if !exact || f.Removed || f.Replacement == f.Code || indented(f.Code) && !indented(f.Replacement) ||
		strings.Contains(f.Code+f.Replacement, redact.Mark) || gutter().MatchString(f.Replacement) {
		f.Replacement = ""
	}
}

// definition fits the line that opens a function or a type in most languages.
var definition = lazy.Regexp(`\b(?:func|fun|fn|def|defp|function|sub|class|struct|interface|trait|impl|enum|module|type)\s+(?:\([^)]*\)\s*)?([\w.]+)` +
	`|(\w+)\s*[=:]\s*(?:async\s*)?(?:function\b|\([^)]*\)[^=]*=>)` +
	`|^\s*(?:(?:public|private|protected|static|async)\s+)+(?:[\w<>\[\],?]+\s+)*(\w+)\s*\(`)

// symbolAt names the innermost definition around a line, going by indentation.
func symbolAt(source []string, line int) string {
	depth := -1
	for _, text := range slices.Backward(source[:min(line, len(source))]) {
		body := strings.TrimLeft(text, " \t")
		if indent := len(text) - len(body); body != "" && (depth < 0 || indent < depth) {
			if names := definition().FindStringSubmatch(text); names != nil {
				return names[1] + names[2] + names[3]
			}
			depth = indent
		}
	}
	return ""
}
