package reviewer

import (
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/parsers/diff"
)

// A scan is a check that needs no model. It costs nothing, so it reads all of the
// diff every time, lock files and generated ones too.
type scan struct {
	name string
	// find gets one hunk's side of the new file, as it came.
	find func(w *work, path string, lines []diff.Line) []Finding
}

// SecretsCheck is the name of the check for added credentials.
const SecretsCheck = "secrets"

var scans = []scan{{SecretsCheck, (*work).findSecrets}, {"conflict-markers", (*work).findConflicts}}

func (w *work) scan(s scan) []Finding {
	var found []Finding
	for _, f := range w.files {
		if f.Reason == vendored {
			continue // others' examples and test keys
		}
		for _, hunk := range f.raw.Hunks {
			lines := slices.DeleteFunc(slices.Clone(hunk), func(l diff.Line) bool { return l.Op == diff.Removed })
			for _, finding := range s.find(w, f.Path, lines) {
				finding.Check, finding.Certain, finding.Status = s.name, true, Open
				finding.Kind, finding.Priority, finding.Effort = "bug", config.P0, "small"
				finding.Path, finding.Anchor = f.Path, anchorIn(f.raw, finding.Place)
				found = append(found, finding)
			}
		}
	}
	return found
}

// spanning returns the place of lines, without their text.
func spanning(lines []diff.Line) Place {
	return Place{Line: lines[0].New, EndLine: lines[len(lines)-1].New, Digest: digest(squeeze(textOf(lines)))}
}

func (w *work) findSecrets(_ string, lines []diff.Line) (found []Finding) {
	leaks := w.redactor.Leaks(textOf(lines))
	for i := 0; i < len(leaks); i++ {
		leak := leaks[i]
		if lines[leak.Line-1].Op != diff.Added {
			continue
		}
		// The lines of a key, like a column of passwords, are one finding.
		for i+1 < len(leaks) && leaks[i+1].Line == leaks[i].Line+1 && leaks[i+1].String() == leak.String() && lines[leaks[i].Line].Op == diff.Added {
			i++
		}
		found = append(found, Finding{
			Category: "security", Confidence: 0.9, Place: spanning(lines[leak.Line-1 : leaks[i].Line]),
			Title:  fmt.Sprintf("This adds %s", leak),
			Detail: "Whoever can read the repository can use it. Revoke it, since removing the line leaves it in the history, and read its successor from a CI/CD variable or a secret store.",
		})
	}
	return found
}

// findConflicts reports each conflict from its first marker to its last. A line of
// equals signs alone is none: it also underlines headings.
func (*work) findConflicts(path string, lines []diff.Line) (found []Finding) {
	marks := func(line diff.Line, sign string) bool {
		rest, marked := strings.CutPrefix(line.Text, strings.Repeat(sign, 7))
		return marked && line.Op == diff.Added && (rest == "" || rest[0] == ' ')
	}
	example := false // inside a fence in prose
	for i := 0; i < len(lines); i++ {
		if strings.HasPrefix(lines[i].Text, "```") && paths().Prose.Match(path) {
			example = !example
		}
		opens := marks(lines[i], "<")
		if !opens && !marks(lines[i], ">") || example || paths().Patch.Match(path) {
			continue
		}
		first := i
		if opens {
			i += max(slices.IndexFunc(lines[i:], func(l diff.Line) bool { return marks(l, ">") }), 0)
		}
		found = append(found, Finding{
			Category: "correctness", Confidence: 1, Place: spanning(lines[first : i+1]),
			Title:  "A merge conflict is left unresolved",
			Detail: "These are git's conflict markers. Keep what should stay of both sides, and delete the marker lines.",
		})
	}
	return found
}
