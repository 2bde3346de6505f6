package reviewer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"pitcrew/internal/config"
	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

// Who confirms a finding, beside the checks.
const (
	coordinator = "coordinator"
	anchorCheck = "anchor check"
)

// docketSize is how many findings the coordinator rules on in one answer.
const docketSize = 12

// A docket is the findings of one part that are put before the coordinator together.
type docket struct {
	part     int
	findings []*Finding

	judgement
	err error
}

type judgement struct{ Rulings []ruling }

func (j judgement) whole() bool { return len(j.Rulings) > 0 }

type ruling struct {
	ID, Reasoning, Ruling, Category, Priority string
	DuplicateOf                               string `json:"duplicate_of"`
	Confidence                                number
}

// take adds a check's finding to the report, unless an earlier one stands for it.
// Two checks that find fault of one kind with the same lines confirm each other.
func (w *work) take(f Finding) {
	if w.repeats(f) {
		return
	}
	w.add(f)
	added := &w.report.Findings[len(w.report.Findings)-1]
	for i := range len(w.report.Findings) - 1 {
		other := &w.report.Findings[i]
		switch {
		case other.Status != Open || other.Category != f.Category || !other.overlaps(f.Place):
		case other.Criterion && f.Criterion && other.Check != f.Check: // one line may break two rules
		case other.Certain && (f.Adrift || other.Line <= f.Line && f.EndLine <= other.EndLine):
			merge(other, added)
			return
		case i >= w.earlier && other.Digest == f.Digest && (other.Check != f.Check || other.Title == f.Title):
			if f.Priority < other.Priority {
				other, added = added, other
			}
			merge(other, added)
			return
		}
	}
}

// add gives a finding its id. The same fault made again after a fix is a new finding.
func (w *work) add(f Finding) {
	for f.ID = f.identity(); w.ids[f.ID]; {
		f.ID = digest(f.ID)
	}
	w.report.Findings, w.ids[f.ID] = append(w.report.Findings, f), true
}

// merge lets kept stand for a duplicate, and records where their authors differ.
func merge(kept, duplicate *Finding) {
	duplicate.Status, duplicate.Why = Duplicate, "The same as "+kept.ID+"."
	for _, by := range append(slices.Clip(duplicate.ConfirmedBy), duplicate.Check) {
		kept.confirm(by)
	}
	if !kept.Certain && kept.Check != duplicate.Check && (apart(kept.Priority, duplicate.Priority) || (kept.Kind == "bug") != (duplicate.Kind == "bug")) {
		kept.disagree("%s sees a %s %s, %s a %s %s.", kept.Check, kept.Priority, kept.Kind, duplicate.Check, duplicate.Priority, duplicate.Kind)
	}
}

// apart reports whether two priorities differ by more than a shade.
func apart(a, b config.Priority) bool { return distance(int(a[1]), int(b[1])) >= 2 }

func (f *Finding) disagree(format string, args ...any) {
	f.Disagreement = strings.TrimSpace(f.Disagreement + " " + fmt.Sprintf(format, args...))
}

// judge has the coordinator rule on each open finding that it has not ruled on yet.
func (w *work) judge(ctx context.Context) {
	dockets := w.dockets()
	if w.report.Quick {
		for _, d := range dockets {
			for _, f := range d.findings {
				f.confirm(anchorCheck)
			}
		}
		return
	}
	var group errgroup.Group
	group.SetLimit(w.settings.Parallel)
	for _, d := range dockets {
		group.Go(func() error {
			w.hearDocket(ctx, d)
			return nil
		})
	}
	_ = group.Wait() // each docket holds its own error
	result := CheckResult{Name: coordinator, Status: Completed}
	for _, d := range dockets {
		if d.err != nil {
			result.Status, result.Reason = Failed, w.redactor.Text(d.err.Error())
			w.gap("The coordinator failed, so findings are left unconfirmed: %v.", d.err)
			w.fail(w.parts[d.part], errors.New("the coordinator failed"))
			continue
		}
		w.apply(d)
	}
	if len(dockets) > 0 {
		w.report.Checks = append(w.report.Checks, result)
	}
}

func (w *work) dockets() (dockets []*docket) {
	if w.Models == nil || len(w.checks) == 0 {
		return nil
	}
	var waiting []*Finding
	for i := range w.report.Findings {
		f := &w.report.Findings[i]
		if f.Status == Open && !f.Certain && f.Ruling == "" && (i >= w.earlier || !f.Confirmed() && !f.Adrift) {
			waiting = append(waiting, f)
		}
	}
	// Duplicates are neighbours, and must meet in one docket.
	slices.SortStableFunc(waiting, func(a, b *Finding) int { return byPlace(a.Place, b.Place) })
	filling := map[int]*docket{}
	for _, f := range waiting {
		part := w.partOf(f.Place)
		d := filling[part]
		if d == nil || len(d.findings) >= docketSize && !d.findings[len(d.findings)-1].overlaps(f.Place) {
			d = &docket{part: part}
			filling[part], dockets = d, append(dockets, d)
		}
		d.findings = append(d.findings, f)
	}
	return dockets
}

func (w *work) hearDocket(ctx context.Context, d *docket) {
	briefs := make([]string, len(d.findings))
	for i, f := range d.findings {
		briefs[i] = fmt.Sprintf("%s\nFound by %s, who reasoned: %s", f.brief(), strings.Join(append([]string{f.Check}, f.ConfirmedBy...), " and "), f.Reasoning)
	}
	q := question{step: coordinator, role: llm.Judge, shared: w.shared(w.parts[d.part], w.earlierFor(d.part)), schema: "judge"}
	q.task = render("judge", struct {
		Findings, Categories []string
		Criteria             []Check
	}{briefs, categories, w.criteriaOf(d.findings...)})
	if w.report.Tier == config.Trivial {
		q.role = llm.Review // enough for ten lines, and its cache is warm
	}
	w.tell("%s: weighing %s", coordinator, wording.Count(len(d.findings), "finding"))
	if d.judgement, d.err = ask[judgement](ctx, w, q); errors.Is(d.err, llm.ErrOverflow) {
		q.shared = w.shared(nil, nil) // it has the quotes, and the tools
		d.judgement, d.err = ask[judgement](ctx, w, q)
	}
}

// apply carries the rulings out. A finding that has none stays as it is.
func (w *work) apply(d *docket) {
	for _, r := range d.Rulings {
		at := slices.IndexFunc(d.findings, func(f *Finding) bool { return f.ID == r.ID })
		if at < 0 || d.findings[at].Ruling != "" {
			continue
		}
		f := d.findings[at]
		f.Ruling = wording.Clip(strings.TrimSpace(r.Ruling+": "+r.Reasoning), 1000)
		switch kept := w.report.Find(r.DuplicateOf); strings.ToLower(r.Ruling) {
		case "confirmed":
			f.amend(r)
		case "refuted":
			f.Status, f.Why = Refuted, oneLine(r.Reasoning, 500)
			if f.Confirmed() {
				f.disagree("%s and %s found it, and the coordinator refuted it.", f.Check, strings.Join(f.ConfirmedBy, " and "))
			}
		case "duplicate":
			if kept != nil && kept != f && kept.Status == Open {
				d.fold(f, kept)
			}
		}
	}
}

// fold makes one finding of two. Nothing grave may vanish behind something mild, nor what
// is well quoted behind what is not.
func (d *docket) fold(duplicate, kept *Finding) {
	if kept.Adrift && !kept.Confirmed() && !duplicate.Adrift {
		merge(duplicate, kept)
		duplicate.Priority = min(duplicate.Priority, kept.Priority)
		if at := slices.IndexFunc(d.Rulings, func(r ruling) bool { return r.ID == kept.ID && strings.EqualFold(r.Ruling, "confirmed") }); at >= 0 {
			duplicate.amend(d.Rulings[at])
		}
		return
	}
	if merge(kept, duplicate); kept.Ruling == "" {
		kept.Priority = min(kept.Priority, duplicate.Priority)
	}
}

// amend confirms a finding, in the category and at the priority that the coordinator sees.
func (f *Finding) amend(r ruling) {
	f.confirm(coordinator)
	claimed := f.Priority
	if !f.Criterion {
		_ = f.Priority.UnmarshalText([]byte(r.Priority))
		_ = config.Choose(&f.Category, r.Category, categories...)
	}
	if r.Confidence > 0 {
		f.Confidence = r.Confidence.share()
	}
	if apart(claimed, f.Priority) {
		f.disagree("%s sees a %s, the coordinator a %s.", f.Check, claimed, f.Priority)
	}
}
