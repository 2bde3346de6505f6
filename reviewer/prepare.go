package reviewer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pitcrew/parsers/diff"
	"pitcrew/parsers/textfile"
)

// margin is how many lines around a fresh one a later review shows.
const margin = 10

// A file is a changed file as the review sees it.
type file struct {
	FileResult
	// raw is the diff as it came, and whole the same, redacted.
	raw, whole diff.File
	// fresh is the part of whole that no earlier review has seen, with freshLines changed lines.
	fresh      diff.File
	freshLines int
}

// prepare drops the noise, redacts the rest, and works out what is new in it.
func (w *work) prepare(ctx context.Context) error {
	var names, oldNames []string
	for _, changed := range w.change.Files {
		f := &file{raw: changed, whole: changed, FileResult: FileResult{Path: changed.Path, Status: Skipped, Summary: describe(changed)}}
		if f.Reason = w.policy.noise(changed); f.Reason == "" {
			names, oldNames = append(names, changed.Path), append(oldNames, changed.OldPath)
		}
		w.files, w.byPath[f.Path] = append(w.files, f), f
	}
	before, err := w.read(ctx, w.change.Base, oldNames)
	if err != nil {
		return err
	}
	after, err := w.read(ctx, w.change.Head, names)
	if err != nil {
		return err
	}
	for _, f := range w.files {
		if f.Reason == "" {
			w.admit(f, before[f.raw.OldPath], after[f.Path])
		}
	}
	return nil
}

func (w *work) read(ctx context.Context, revision string, names []string) (map[string][]byte, error) {
	t, err := w.tree(ctx, revision)
	if err != nil {
		return nil, err
	}
	return t.read(ctx, names)
}

// admit decides, by its content, whether a model is to read a file.
func (w *work) admit(f *file, before, after []byte) {
	// A stamp that the change itself adds to a file does not hide the file.
	isGenerated := w.change.Generated[f.Path] // the forge goes by the new stamp too
	if f.raw.Deleted && stamped(before) || stamped(after) {
		isGenerated = f.raw.Created || stamped(before)
	}
	if isGenerated && !paths().Migration.Match(f.Path) {
		f.Reason = generated
		return
	}
	if f.Reason = triviality(f.raw); f.Reason != "" {
		f.Status = Trivial
		return
	}
	w.sources[f.Path] = w.lines(after)
	if _, removed := f.raw.Count(); removed == 0 {
		before = nil
	}
	f.whole = w.redacted(f.raw, w.lines(before), w.sources[f.Path])
	f.Status, f.fresh = Planned, f.whole
	added, removed := f.whole.Count()
	f.freshLines = added + removed
	if seen, known := w.previous.Seen[f.Path]; known && !w.change.Anew {
		if f.fresh, f.freshLines = f.whole.Since(seen, margin); f.freshLines == 0 {
			f.Status, f.Reason = Reviewed, "unchanged since it was reviewed"
		}
	}
}

// lines redacts a file as a whole, since a few lines from the middle of a key do not show what they are.
func (w *work) lines(content []byte) []string {
	if content == nil {
		return nil
	}
	text := w.redactor.Text(textfile.Decode(content))
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// redacted takes the text of a diff's lines from the redacted files, where those are known.
func (w *work) redacted(raw diff.File, before, after []string) diff.File {
	clean := raw
	clean.Hunks = make([]diff.Hunk, len(raw.Hunks))
	for h, hunk := range raw.Hunks {
		clean.Hunks[h] = slices.Clone(hunk)
		var own []string
		for i, line := range hunk {
			source, at := after, line.Number()-1
			if line.Op == diff.Removed {
				source = before
			}
			if at >= len(source) {
				if own == nil {
					own = w.lines([]byte(textOf(hunk)))
				}
				source, at = own, i
			}
			clean.Hunks[h][i].Text = source[at]
		}
	}
	return clean
}

func textOf(lines []diff.Line) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
	}
	return strings.Join(texts, "\n")
}

// triviality says why a file's change cannot alter what it does, or returns "".
// Indentation can, so only line ends and blank lines pass.
func triviality(f diff.File) string {
	if len(f.Hunks) == 0 {
		return "no line changed"
	}
	for _, hunk := range f.Hunks {
		var before, after []string
		for _, line := range hunk {
			text := strings.TrimRight(line.Text, " \t")
			if text != "" && line.Op != diff.Added {
				before = append(before, text)
			}
			if text != "" && line.Op != diff.Removed {
				after = append(after, text)
			}
		}
		if !slices.Equal(before, after) {
			return ""
		}
	}
	return "only blank lines and line ends changed"
}

// describe sums a file's change up until a model has.
func describe(f diff.File) string {
	added, removed := f.Count()
	what := "Changed"
	switch {
	case f.Created:
		what = "New"
	case f.Deleted:
		what = "Deleted"
	case f.OldPath != f.Path:
		what = "Renamed from " + f.OldPath
	}
	if added+removed == 0 {
		return what
	}
	return fmt.Sprintf("%s, +%d -%d", what, added, removed)
}
