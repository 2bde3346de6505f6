package reviewer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer/codemap"
)

// A Report is the outcome of a review, and the memory of the next one. All text in
// it is redacted. The zero Report is that of a change never reviewed.
type Report struct {
	Verdict    Verdict `json:"verdict,omitempty"`
	Confidence float64 `json:"confidence"`
	Complete   bool    `json:"complete"`
	// Gaps say why a review is not complete; Notes are remarks that do not make it so.
	Gaps     []string  `json:"gaps,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	Override *Override `json:"override,omitempty"`

	Version
	Tier config.Depth `json:"tier,omitempty"`
	// Quick is set where the change went to the model in one request without tools.
	Quick     bool            `json:"quick,omitempty"`
	Threshold config.Priority `json:"threshold,omitempty"`
	// Summary says what the change does.
	Summary string `json:"summary,omitempty"`

	Checks   []CheckResult `json:"checks"`
	Files    []FileResult  `json:"files"`
	Findings []Finding     `json:"findings"`
	Cohorts  []Cohort      `json:"cohorts"`
	Axes     []Axis        `json:"axes"`
	Receipt  Receipt       `json:"receipt"`

	// Seen holds, by path, the changed lines that every check has completed.
	Seen map[string]diff.Marks `json:"seen,omitempty"`
}

const noModel = "No model was asked, so only the checks that need none have run; llm.url and llm.model set one."

// WithoutModel reports whether only the checks that need none have run.
func (r Report) WithoutModel() bool { return slices.Contains(r.Gaps, noModel) }

// A Version is one state of a change: the revisions compared, and the branch that it is meant for, if known.
type Version struct {
	Base   string `json:"base"`
	Head   string `json:"head"`
	Branch string `json:"branch,omitempty"`
}

// An Override is a person's breaking of the glass, which passes one head.
type Override struct {
	By     string `json:"by"`
	Reason string `json:"reason,omitempty"`
}

// Outcome is how far a check or a file has got.
type Outcome string

// The outcomes.
const (
	Planned   Outcome = "planned"
	Completed Outcome = "completed" // of a check
	Reviewed  Outcome = "reviewed"  // of a file
	Trivial   Outcome = "trivial"   // of a file that has nothing for a model to read
	Scanned   Outcome = "scanned"   // of a file that only the checks without a model have read
	Skipped   Outcome = "skipped"
	Failed    Outcome = "failed"
)

// A CheckResult says how one check went.
type CheckResult struct {
	Name   string  `json:"name"`
	Status Outcome `json:"status"`
	// Verdict is a criterion's, once it has completed.
	Verdict Compliance `json:"verdict,omitempty"`
	Reason  string     `json:"reason,omitempty"`
}

// Remark returns the verdict and the reason, as far as there are any.
func (c CheckResult) Remark() string {
	return strings.Trim(string(c.Verdict)+": "+c.Reason, ": ")
}

// A FileResult says what was done with one changed file.
type FileResult struct {
	Path    string  `json:"path"`
	Status  Outcome `json:"status"`
	Reason  string  `json:"reason"`
	Summary string  `json:"summary"`
}

// A Cohort is a group of changed files that are best read together.
type Cohort = codemap.Cohort

// ReadingOrder returns the cohorts, unless they neither group nor rank anything.
func (r Report) ReadingOrder() []Cohort {
	tells := func(c Cohort) bool { return len(c.Files) > 1 || c.Dependents > 0 && len(r.Cohorts) > 1 }
	if !slices.ContainsFunc(r.Cohorts, tells) {
		return nil
	}
	return r.Cohorts
}

// Standing says what a cohort's rank rests on, if anything.
func Standing(c Cohort) string {
	switch {
	case c.ByFolder:
		return "grouped by folder, since no symbols are known"
	case c.Dependents > 0:
		return "used by " + wording.Count(c.Dependents, "other file")
	}
	return ""
}

// A Receipt says what the last round has cost.
type Receipt struct {
	Models []string `json:"models,omitempty"`
	// Structure counts the changed files by what has mapped them: a language server, or tree-sitter.
	Structure map[string]int `json:"structure,omitempty"`
	// Criteria is nil where none were sifted.
	Criteria *Sieve `json:"criteria,omitempty"`
	// Tools counts the calls of each, and Read lists the files that they opened.
	Tools            map[string]int `json:"tools,omitempty"`
	Read             []string       `json:"read,omitempty"`
	PromptTokens     int            `json:"prompt_tokens"`
	CachedTokens     int            `json:"cached_tokens"`
	CompletionTokens int            `json:"completion_tokens"`
	Cost             float64        `json:"cost"`
	TookMillis       int64          `json:"took_ms"`
}

// Tokens returns all the tokens that were sent and received.
func (r Receipt) Tokens() int { return r.PromptTokens + r.CompletionTokens }

// String says it in one line.
func (r Receipt) String() string {
	facts := []string{fmt.Sprintf("%d tokens", r.Tokens())}
	if r.CachedTokens > 0 {
		facts[0] += fmt.Sprintf(" (%d cached)", r.CachedTokens)
	}
	if len(r.Models) > 0 {
		facts[0] += " of " + strings.Join(r.Models, " and ")
	}
	if r.Cost > 0 {
		facts = append(facts, fmt.Sprintf("cost %.4f", r.Cost))
	}
	for _, tool := range slices.Sorted(maps.Keys(r.Tools)) {
		facts = append(facts, fmt.Sprintf("%s ×%d", tool, r.Tools[tool]))
	}
	for _, source := range slices.Sorted(maps.Keys(r.Structure)) {
		facts = append(facts, fmt.Sprintf("%s mapped by %s", wording.Count(r.Structure[source], "file"), source))
	}
	if c := r.Criteria; c != nil {
		facts = append(facts, fmt.Sprintf("%d of %s of a criterion and a file sifted out", c.Removed, wording.Count(c.Pairs, "pair")))
	}
	return strings.Join(append(facts, fmt.Sprintf("%.1f s", (time.Duration(r.TookMillis)*time.Millisecond).Seconds())), ", ")
}

// Depth returns the tier, or Quick where that was not used.
func (r Report) Depth() config.Depth {
	if r.Quick {
		return config.Quick
	}
	return r.Tier
}

// Prominent reports whether a finding is put before the author. The other open ones are folded.
func (r Report) Prominent(f Finding) bool {
	return f.Status == Open && (f.Certain || f.Confirmed() && f.Priority <= r.Threshold)
}

// Open returns the findings that count for the verdict.
func (r Report) Open() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Status != Open })
}

// Find returns the finding with an id, or nil.
func (r Report) Find(id string) *Finding {
	if i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.ID == id }); i >= 0 {
		return &r.Findings[i]
	}
	return nil
}
