package reviewer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"pitcrew/internal/config"
)

// A Verdict says what should happen to a change.
type Verdict string

// From mild to strict.
const (
	Ship  Verdict = "ship"
	Hold  Verdict = "hold"
	Block Verdict = "block"
)

// Title returns the verdict as a reader sees it.
func (v Verdict) Title() string {
	return map[Verdict]string{Ship: "Ship", Hold: "Hold", Block: "Block"}[v]
}

// blockFrom is the confidence at which a confirmed P0 blocks.
const blockFrom = 0.7

// Decide works the verdict out from the open findings, the gaps and the gated axes, and
// from nothing else but an override. Call it again whenever any of those has changed.
//
// The confidence of a Block or a Hold is the chance that any finding behind it is
// right, so one for gaps alone has none. That of a Ship falls with its surest open finding.
func (r *Report) Decide() {
	doubt := map[Verdict]float64{Block: 1, Hold: 1}
	verdicts, surest := map[Verdict]bool{}, 0.0
	for _, f := range r.Open() {
		verdicts[f.asks()] = true
		doubt[f.asks()] *= 1 - f.Confidence
		surest = max(surest, f.Confidence)
	}
	r.weighFindings()
	for _, axis := range r.Axes {
		if verdicts[axis.asks()] = true; axis.asks() == Block {
			doubt[Block] = 0 // code has found it
		}
	}
	r.Complete = len(r.Gaps) == 0
	switch {
	case r.Override != nil:
		r.Verdict, r.Confidence = Ship, 0
	case verdicts[Block]:
		r.Verdict, r.Confidence = Block, 1-doubt[Block]
	case verdicts[Hold] || !r.Complete:
		r.Verdict, r.Confidence = Hold, 1-doubt[Hold]
	default:
		r.Verdict, r.Confidence = Ship, 1-surest/4
	}
	r.Confidence = math.Round(r.Confidence*100) / 100
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Priority, b.Priority), byPlace(a.Place, b.Place))
	})
}

// asks returns the verdict that an open finding asks for.
func (f Finding) asks() Verdict {
	switch {
	case f.Priority == config.P0 && f.Confirmed() && f.Confidence >= blockFrom:
		return Block
	case f.Priority <= config.P1:
		return Hold
	}
	return Ship
}

// Grounds says in a few words what the verdict rests on: "1 P0 and 2 P2 open".
func (r Report) Grounds() string {
	open := map[config.Priority]int{}
	for _, f := range r.Open() {
		open[f.Priority]++
	}
	var counts []string
	for _, priority := range []config.Priority{config.P0, config.P1, config.P2, config.P3} {
		if open[priority] > 0 {
			counts = append(counts, fmt.Sprint(open[priority], " ", priority))
		}
	}
	grounds := "no open findings"
	if counts != nil {
		grounds = strings.Join(counts, ", ") + " open"
	}
	for _, axis := range r.Axes {
		switch {
		case axis.asks() == Block:
			grounds += fmt.Sprintf("; %s fails", axis.Name)
		case axis.asks() == Hold && axis.Pending:
			grounds += fmt.Sprintf("; %s is still to come", axis.Name)
		case axis.asks() == Hold:
			grounds += fmt.Sprintf("; %s is %s", axis.Name, axis.Verdict)
		}
	}
	if !r.Complete {
		grounds += "; the review is incomplete"
	}
	return grounds
}

// Unreviewed returns the report for a head that could not be reviewed, or need not
// be. It keeps the findings and the memory, and is never complete.
func (r Report) Unreviewed(version Version, why string) Report {
	next := blank(version)
	next.Tier, next.Threshold, next.Summary, next.Seen, next.Gaps = r.Tier, r.Threshold, r.Summary, r.Seen, []string{why}
	if version.Branch != r.Branch {
		next.Seen = nil
	}
	for _, f := range r.Findings {
		f.Anchor = nil // it was one in another diff
		next.Findings = append(next.Findings, f)
	}
	next.Decide()
	return next
}

// blank has its lists empty rather than nil, for those who read it as JSON.
func blank(version Version) Report {
	return Report{Version: version, Checks: []CheckResult{}, Files: []FileResult{}, Findings: []Finding{}, Cohorts: []Cohort{}, Axes: []Axis{}}
}
