package reviewer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/parsers/diff"
)

// A Finding is one thing wrong with a change. None is ever deleted: its Status says
// what became of it.
type Finding struct {
	// ID comes from the path, the symbol, the code and the category when the finding
	// is first made, and then stays.
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Check is the author. A Certain finding was made by code and needs no confirmation.
	Check   string `json:"check"`
	Certain bool   `json:"certain,omitempty"`
	// Criterion is set where the author is one, which then fixes the priority and the category.
	Criterion bool `json:"criterion,omitempty"`

	Reasoning  string          `json:"reasoning,omitempty"`
	Kind       string          `json:"kind"`
	Priority   config.Priority `json:"priority"`
	Category   string          `json:"category"`
	Effort     string          `json:"effort"`
	Confidence float64         `json:"confidence"`
	Title      string          `json:"title"`
	Detail     string          `json:"detail"`

	Place
	// Replacement is exactly what should stand in place of the lines, if that is known.
	Replacement string `json:"replacement,omitempty"`
	FixPrompt   string `json:"fix_prompt,omitempty"`

	// ConfirmedBy names the other checks, or the coordinator, that agree.
	ConfirmedBy  []string `json:"confirmed_by,omitempty"`
	Disagreement string   `json:"disagreement,omitempty"`
	// Ruling is the coordinator's reasoning, and Why is the reason for a Status other than Open.
	Ruling string `json:"ruling,omitempty"`
	Why    string `json:"why,omitempty"`
}

// A Place is where a finding stands in the head that was last reviewed.
type Place struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	// Removed is set where the lines are the old file's, which the change has removed.
	Removed bool   `json:"removed,omitempty"`
	Symbol  string `json:"symbol,omitempty"`
	// Code is the source of the lines, redacted. A secret's is left out.
	Code string `json:"code,omitempty"`
	// Digest stands for the code, whatever its spacing.
	Digest string `json:"digest,omitempty"`
	// Adrift is set where the code is not in the file: misquoted, or changed since.
	Adrift bool `json:"adrift,omitempty"`
	// Anchor is nil for lines that the diff does not show.
	Anchor *Anchor `json:"anchor,omitempty"`
}

// An Anchor is a place inside the diff. Its lines have no text.
type Anchor struct {
	OldPath string    `json:"old_path"`
	First   diff.Line `json:"first"`
	Last    diff.Line `json:"last"`
}

// Status is what has become of a finding.
type Status string

// Only an Open finding counts for the verdict.
const (
	Open      Status = "open"
	Duplicate Status = "duplicate" // of another, which stands for it
	Refuted   Status = "refuted"   // by the coordinator, or withdrawn in its thread
	Fixed     Status = "fixed"
	Resolved  Status = "resolved"  // a person has resolved its thread
	Dismissed Status = "dismissed" // a person has answered that it stays as it is
)

// The values that a model may give a finding.
var (
	kinds      = []string{"bug", "suggestion", "recommendation", "question", "ticket"}
	categories = []string{"correctness", "security", "performance", "tests", "architecture", "maintainability", "documentation", "release", "standards"}
	efforts    = []string{"small", "medium", "large"}
)

// Confirmed reports whether anyone but its author vouches for the finding.
func (f Finding) Confirmed() bool { return f.Certain || len(f.ConfirmedBy) > 0 }

// Settled reports whether a person has closed the finding.
func (f Finding) Settled() bool { return f.Status == Resolved || f.Status == Dismissed }

// confirm takes nobody's word for a finding whose quote is not in the file.
func (f *Finding) confirm(by string) {
	if by != f.Check && !f.Adrift && !slices.Contains(f.ConfirmedBy, by) {
		f.ConfirmedBy = append(slices.Clip(f.ConfirmedBy), by)
	}
}

func (f Finding) identity() string { return digest(f.Path, f.Symbol, f.Digest, f.Category) }

// Where names the place for a reader, as "cart/total.go:12-14".
func (p Place) Where() string {
	switch {
	case p.Line == 0:
		return p.Path
	case p.EndLine > p.Line:
		return fmt.Sprintf("%s:%d-%d", p.Path, p.Line, p.EndLine)
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

func (p Place) overlaps(other Place) bool {
	return p.Path == other.Path && p.Removed == other.Removed && p.Line <= other.EndLine && other.Line <= p.EndLine
}

func byPlace(a, b Place) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) }

func digest(parts ...string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// squeeze drops all spacing, which formatters and models change at will.
func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }
