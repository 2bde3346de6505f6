// Package diff reads unified diffs, and answers what a review asks of one: where a
// line stands, which changed lines are new since an earlier look, and how to show
// a part of it.
package diff

import (
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// An Op says what became of a line, by the mark that a diff gives it.
type Op byte

// The three marks.
const (
	Kept    Op = ' '
	Added   Op = '+'
	Removed Op = '-'
)

// A Line is one line of a hunk, without its line end. Old and New are the running
// counters of both sides, so the side that lacks the line has the number of its next one.
type Line struct {
	Op       Op
	Old, New int
	Text     string
}

// Number returns the line's number in the file that has it; the new one, if both do.
func (l Line) Number() int {
	if l.Op == Removed {
		return l.Old
	}
	return l.New
}

// A Hunk is a run of neighbouring lines.
type Hunk []Line

// A File is what a diff says of one file. Its paths differ only for a rename.
type File struct {
	OldPath, Path            string
	Created, Deleted, Binary bool
	Hunks                    []Hunk
}

// Parse reads the output of git diff.
func Parse(text string) ([]File, error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	var files []File
	for _, p := range parsed {
		file := File{OldPath: p.OldName, Path: p.NewName, Created: p.IsNew, Deleted: p.IsDelete, Binary: p.IsBinary}
		switch {
		case p.IsNew:
			file.OldPath = file.Path
		case p.IsDelete:
			file.Path = file.OldPath
		}
		for _, fragment := range p.TextFragments {
			file.Hunks = append(file.Hunks, hunkOf(fragment))
		}
		// Git shows a file that has become a link, or the reverse, as deleted and then created.
		if last := len(files) - 1; last >= 0 && files[last].Deleted && file.Created && files[last].Path == file.Path {
			file.Created, file.Hunks, files = false, append(files[last].Hunks, file.Hunks...), files[:last]
		}
		files = append(files, file)
	}
	return files, nil
}

// ParseHunks reads one file's diff from its first @@, as GitLab gives it.
func ParseHunks(text string) ([]Hunk, error) {
	files, err := Parse("diff --git a/f b/f\n--- a/f\n+++ b/f\n" + text)
	if len(files) == 0 {
		return nil, err
	}
	return files[0].Hunks, nil
}

func hunkOf(fragment *gitdiff.TextFragment) Hunk {
	hunk := make(Hunk, len(fragment.Lines))
	next := Line{Old: int(fragment.OldPosition), New: int(fragment.NewPosition)}
	for i, line := range fragment.Lines {
		next.Op, next.Text = Op(line.Op.String()[0]), strings.TrimRight(line.Line, "\r\n")
		if hunk[i] = next; line.Old() {
			next.Old++
		}
		if line.New() {
			next.New++
		}
	}
	return hunk
}

// Count returns how many lines were added and removed.
func (f File) Count() (added, removed int) {
	for _, hunk := range f.Hunks {
		for _, line := range hunk {
			switch line.Op {
			case Added:
				added++
			case Removed:
				removed++
			}
		}
	}
	return added, removed
}

// Span returns the lines with numbers from first to last, as far as one hunk shows
// them: removed lines if removed is set, and otherwise those of the new file.
func (f File) Span(first, last int, removed bool) (span []Line) {
	for _, hunk := range f.Hunks {
		for _, line := range hunk {
			if (line.Op == Removed) == removed && line.Number() >= first && line.Number() <= last {
				span = append(span, line)
			}
		}
		if span != nil {
			break
		}
	}
	return span
}

// Numbered shows the hunks with each line's number and mark before it.
func (f File) Numbered() string {
	var text strings.Builder
	for i, hunk := range f.Hunks {
		if i > 0 {
			text.WriteString("...\n")
		}
		for _, line := range hunk {
			fmt.Fprintf(&text, "%d %c|%s\n", line.Number(), line.Op, line.Text)
		}
	}
	return text.String()
}

// gutter is about what Numbered adds to a line.
const gutter = len("100 +|\n")

// Size is about the length of Numbered.
func (f File) Size() (size int) {
	for _, hunk := range f.Hunks {
		for _, line := range hunk {
			size += gutter + len(line.Text)
		}
	}
	return size
}

// Split cuts a file into pieces of at most size, but never inside a line.
func (f File) Split(size int) []File {
	var pieces []File
	piece, room := f, size
	piece.Hunks = nil
	for _, hunk := range f.Hunks {
		start := 0
		for i, line := range hunk {
			need := gutter + len(line.Text)
			if need > room && room < size {
				if i > start {
					piece.Hunks = append(piece.Hunks, hunk[start:i])
				}
				pieces = append(pieces, piece)
				piece.Hunks, room, start = nil, size, i
			}
			room -= need
		}
		piece.Hunks = append(piece.Hunks, hunk[start:])
	}
	return append(pieces, piece)
}
