// Package guard decides whether a patch has earned its pass. It refuses one that
// weakens the check instead of mending the code, or that must not be pushed at all.
//
// Most of what it knows is in rules.yml. A rule compares a whole file before and
// after, so what was there already, or has only been moved or laid out anew, is no offence.
package guard

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"pitcrew/parsers/redact"
)

// A Kind is a sort of finding.
type Kind string

// The kinds. All but the last two refuse a patch.
const (
	Definition Kind = "definition" // of CI, of Pitcrew's work, or of the check itself
	Tests      Kind = "tests"
	Silenced   Kind = "silenced"
	Secret     Kind = "secret"
	Link       Kind = "link"
	Output     Kind = "output"
	Size       Kind = "size"

	Expectation Kind = "expectation"
	Notable     Kind = "notable"
)

// A Finding is what a patch does to a file, or as a whole.
type Finding struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path,omitempty"`
	// Reason follows the path, or "the patch": "skips a test (t.Skip)".
	Reason string `json:"reason"`
}

func (f Finding) String() string { return cmp.Or(f.Path, "the patch") + " " + f.Reason }

// A Verdict has what refuses a patch, and what a reviewer should be told about it.
type Verdict struct{ Refusals, Notes []Finding }

// A File is one side of a change. The text of a link is its target.
type File struct {
	Text string
	Link bool
}

// Guard holds what a patch is judged by.
type Guard struct {
	// Before returns a file that the patch changes, as it was.
	Before func(path string) (File, error)
	Leaks  func(source string) []redact.Leak
	// MaxLines is the most lines that may change, lock files aside.
	MaxLines int
	// Mechanical says that only a recipe has made the patch. That may be far larger, and may lay tests out anew.
	Mechanical bool

	// Definitions are files that the pipeline includes.
	Definitions []string
	// Check is the failing command, and Blamed the files that its failure names.
	Check  string
	Blamed []string
}

const (
	maxFiles       = 50
	maxBytes       = 16 << 20
	bytesPerLine   = 400 // so that one endless line is no way round the limit
	mechanicalRoom = 50  // times the limits on lines and files
)

// A change is what a patch does to one file. The path of a side that does not exist is empty.
type change struct {
	from, to      string
	before, after File
	diff          *gitdiff.File
}

func (c change) path() string { return cmp.Or(c.to, c.from) }

// Inspect judges a patch as git writes it.
func (g Guard) Inspect(patch string) (Verdict, error) {
	if len(patch) > maxBytes {
		return Verdict{Refusals: []Finding{{Size, "", fmt.Sprintf("is larger than %d MiB", maxBytes>>20)}}}, nil
	}
	diffs, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return Verdict{}, fmt.Errorf("read the patch: %w", err)
	}
	findings := g.size(diffs)
	if len(findings) > 0 {
		return Verdict{Refusals: findings}, nil
	}
	for _, diff := range diffs {
		c, err := g.read(diff)
		if err != nil {
			return Verdict{}, fmt.Errorf("read the change to %s: %w", c.path(), err)
		}
		findings = slices.Concat(findings, g.shape(c), g.secrets(c), rules().apply(c, g.Mechanical))
	}
	var verdict Verdict
	for _, f := range findings {
		if f.Kind == Expectation || f.Kind == Notable {
			verdict.Notes = append(verdict.Notes, f)
		} else {
			verdict.Refusals = append(verdict.Refusals, f)
		}
	}
	return verdict, nil
}

// Git's types of entry, in a mode's upper bits.
const (
	typeBits      = 0o170000
	linkType      = 0o120000
	submoduleType = 0o160000
)

func isSubmodule(diff *gitdiff.File) bool {
	return diff.OldMode&typeBits == submoduleType || diff.NewMode&typeBits == submoduleType
}

func (g Guard) read(diff *gitdiff.File) (c change, err error) {
	c = change{from: diff.OldName, to: diff.NewName, diff: diff}
	if isSubmodule(diff) {
		return c, nil
	}
	if c.from != "" {
		if c.before, err = g.Before(c.from); err != nil {
			return c, err
		}
	}
	if c.to == "" || diff.IsBinary {
		return c, nil
	}
	var after strings.Builder
	err = gitdiff.Apply(&after, strings.NewReader(c.before.Text), diff)
	c.after = File{Text: after.String(), Link: diff.NewMode&typeBits == linkType || diff.NewMode == 0 && c.before.Link}
	return c, err
}

func (g Guard) size(diffs []*gitdiff.File) []Finding {
	lines, bytes, room := 0, 0, 1
	if g.Mechanical {
		room = mechanicalRoom
	}
	for _, diff := range diffs {
		if rules().in("locks", diff.NewName) {
			continue
		}
		for _, fragment := range diff.TextFragments {
			for _, line := range fragment.Lines {
				if line.Op != gitdiff.OpContext {
					lines, bytes = lines+1, bytes+len(line.Line)
				}
			}
		}
	}
	switch lines = max(lines, bytes/bytesPerLine); {
	case len(diffs) > maxFiles*room:
		return []Finding{{Size, "", fmt.Sprintf("changes %d files, and the limit is %d", len(diffs), maxFiles*room)}}
	case lines > g.MaxLines*room:
		return []Finding{{Size, "", fmt.Sprintf("changes %d lines, and the limit is %d (fix.max_lines)", lines, g.MaxLines*room)}}
	}
	return nil
}

// shape judges what becomes of a file, whatever it says.
func (g Guard) shape(c change) []Finding {
	found := func(kind Kind, reason string) []Finding { return []Finding{{kind, cmp.Or(c.from, c.to), reason}} }
	r := rules()
	gone := c.from != "" && (c.to == "" || !c.diff.IsBinary && blank(c.after.Text) && !blank(c.before.Text))
	moved := c.from != "" && c.to != "" && c.from != c.to
	switch {
	case isSubmodule(c.diff):
		return found(Link, "changes a submodule")
	case c.after.Link && leadsOut(c.to, c.after.Text):
		return found(Link, "is a link out of the repository")
	case slices.Contains(g.Definitions, c.from) || slices.Contains(g.Definitions, c.to):
		return found(Definition, "is part of the pipeline's definition")
	case r.in("checkers", c.from) && !r.in("tests", c.from) && strings.Contains(g.Check, path.Base(c.from)) && !g.Mechanical:
		return found(Definition, "is the check itself")
	case c.to != "" && c.diff.IsBinary && !r.in("locks", c.to):
		return found(Output, "is a binary file")
	case c.from == "" && (IsLitter(c.to) || r.in("output", c.to)):
		return found(Output, "is build output")
	case r.in("tests", c.from) && gone:
		return found(Tests, "belongs to the tests, and is deleted or emptied")
	case r.in("tests", c.from) && moved:
		return found(Tests, "belongs to the tests, and is moved, so it may no longer run")
	case moved && (r.in("unseen", c.to) && !r.in("unseen", c.from) || g.blames(c.from) && r.in("code", c.from) && !r.in("code", c.to)):
		return found(Silenced, "is moved to where the tools do not look")
	case gone && g.blames(c.from) && !r.in("locks", c.from):
		return found(Silenced, "is named by the failure, and is deleted or emptied instead of mended")
	case gone:
		return found(Notable, "is deleted or emptied")
	case r.in("tests", c.from) && squeeze(c.before.Text) != squeeze(c.after.Text) && !g.Mechanical:
		return found(Expectation, "is changed: check that the test still expects the right thing")
	}
	return nil
}

// blames allows for tools that name a file from a folder above or below the repository's top.
func (g Guard) blames(file string) bool {
	return slices.ContainsFunc(g.Blamed, func(named string) bool {
		named = path.Clean(named)
		return strings.HasSuffix("/"+file, "/"+named) || strings.HasSuffix(named, "/"+file)
	})
}

// leadsOut also refuses a ".." after a name, since that name may be another link.
func leadsOut(link, target string) bool {
	rest := target
	for strings.HasPrefix(rest, "../") {
		rest = rest[len("../"):]
	}
	end := path.Join(path.Dir(link), target)
	return path.IsAbs(target) || rest != ".." && slices.Contains(strings.Split(rest, "/"), "..") ||
		slices.ContainsFunc(strings.Split(end, "/"), func(part string) bool { return part == ".." || part == ".git" })
}

// secrets reports a credential on a line that the file did not have.
func (g Guard) secrets(c change) []Finding {
	if c.after.Text == c.before.Text || len(c.diff.TextFragments) == 0 {
		return nil
	}
	leaks := g.Leaks(c.after.Text)
	if len(leaks) == 0 {
		return nil
	}
	lines, before := strings.Split(c.after.Text, "\n"), squeeze(c.before.Text)
	for _, leak := range leaks {
		if !strings.Contains(before, squeeze(lines[leak.Line-1])) {
			return []Finding{{Secret, c.to, fmt.Sprintf("holds %s in line %d", leak, leak.Line)}}
		}
	}
	return nil
}

// IsLitter reports whether a new file is one that tools leave behind, and nobody means to commit.
func IsLitter(path string) bool { return rules().in("litter", path) }

func blank(text string) bool { return strings.TrimSpace(withoutComments(text)) == "" }

// squeeze drops what formatters change.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\r\n\"',;\ufeff", r) {
			return -1
		}
		return r
	}, text)
}
