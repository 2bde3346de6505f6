package reviewer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

// Compliance is a criterion's verdict.
type Compliance string

// From the least to the most telling.
const (
	NotApplicable Compliance = "not applicable"
	Satisfied     Compliance = "satisfied"
	Unsatisfied   Compliance = "unsatisfied"
)

var compliances = []Compliance{NotApplicable, Satisfied, Unsatisfied}

// UnmarshalText leaves a verdict empty that is none of the three, however they are spelled.
func (c *Compliance) UnmarshalText(text []byte) error {
	said := Compliance(strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(strings.TrimSpace(string(text)))))
	if *c = ""; slices.Contains(compliances, said) {
		*c = said
	}
	return nil
}

const (
	// Of a criterion's steps, closingSteps are kept back: for condensing when the others
	// have run out, and for the verdict, each of them twice.
	closingSteps = 10
	verdictSteps = 2
	maxEvidence  = 1500
)

// A dossier is what an agent has learnt, condensed.
type dossier struct {
	Evidence []struct {
		Item  number
		Found string
	}
}

func (d dossier) whole() bool { return d.Evidence != nil }

// An item is one point of a checklist, with its evidence.
type item struct {
	Number         int
	Text, Evidence string
}

// fill returns a checklist with the evidence for each item, and the numbers of those that have none.
func (d dossier) fill(checklist []string) (items []item, lacking []string) {
	for i, text := range checklist {
		it := item{Number: i + 1, Text: text}
		for _, e := range d.Evidence {
			if int(e.Item) == it.Number {
				it.Evidence = wording.Clip(strings.TrimSpace(it.Evidence+"\n"+e.Found), maxEvidence)
			}
		}
		if items = append(items, it); it.Evidence == "" {
			lacking = append(lacking, strconv.Itoa(it.Number))
		}
	}
	return items, lacking
}

// A conclusion is a criterion's answer.
type conclusion struct{ inspection }

// A violation that is not placed is no verdict.
func (c conclusion) whole() bool {
	return c.Verdict != "" && (c.Verdict != Unsatisfied || len(c.Findings) > 0 && c.inspection.whole())
}

// investigate holds a part to a criterion. An agent gathers evidence for a checklist and
// condenses it. The verdict is then given afresh, from that and the diff, without all
// that was read along the way.
func (w *work) investigate(ctx context.Context, s *sifted, q question, p part) (inspection, error) {
	checklist := s.Checklist
	if len(checklist) == 0 {
		checklist = []string{"Is the criterion met?"}
	}
	brief := struct {
		Check
		Files []string
		Items []item
	}{Check: s.Check}
	brief.Items, _ = dossier{}.fill(checklist)
	for _, piece := range p {
		if s.files[piece.Path] {
			brief.Files = append(brief.Files, piece.Path)
		}
	}
	if brief.Files == nil { // the other half of a part that did not fit
		return inspection{Verdict: NotApplicable}, nil
	}

	left, objected, answered := w.settings.CriterionSteps-closingSteps, false, q.answered
	q.task, q.schema, q.insist = render("investigate", brief), "evidence", true
	q.steps = func() int { return max(left, 1) }
	q.answered = func() {
		if left--; answered != nil {
			answered()
		}
	}
	q.accept = func(_ context.Context, answer llm.Answer) (string, error) {
		var d dossier
		_ = json.Unmarshal([]byte(answer.Text), &d) // or else all items lack evidence
		if _, lacking := d.fill(checklist); lacking != nil && !objected {
			objected = true
			return render("lacking", lacking), nil
		}
		return "", nil
	}
	evidence, err := ask[dossier](ctx, w, q)
	if err != nil {
		return inspection{}, err
	}

	var lacking []string
	brief.Items, lacking = evidence.fill(checklist)
	q.task, q.schema, q.accept, q.steps = render("verdict", brief), "verdict", nil, func() int { return verdictSteps }
	c, err := ask[conclusion](ctx, w, q)
	switch {
	case err != nil:
		return inspection{}, fmt.Errorf("it gave no verdict: %w", err)
	case c.Verdict == Satisfied && lacking != nil:
		return inspection{}, fmt.Errorf("it was called satisfied with no evidence for item %s of its checklist", strings.Join(lacking, ", "))
	case c.Verdict != Unsatisfied:
		c.Findings = nil
	}
	return c.inspection, nil
}

// conclude keeps the most telling of a criterion's verdicts on the parts.
func (w *work) conclude(c Check, answer inspection) {
	if r := w.result(c.Name); slices.Index(compliances, answer.Verdict) > slices.Index(compliances, r.Verdict) {
		r.Verdict, r.Reason = answer.Verdict, oneLine(answer.Reasoning, 300)
	}
	// What the repository lacked may have been added far from where the finding stands.
	for _, f := range w.report.Findings[:w.earlier] {
		if c.Scope == RepositoryScope && answer.Verdict == Satisfied && f.Check == c.Name {
			w.hear(f.ID, "fixed", answer.Reasoning)
		}
	}
}
