package reviewer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pitcrew/parsers/diff"
)

// nearby is how many lines a rewritten fault may have moved, and still be the same one.
const nearby = 20

// A mending is what this review has learnt of an earlier finding.
type mending struct {
	// gone is set where its code has left the file, or its file the change.
	gone bool
	// stands is a check's word that it is still there, and fixed one's reason why it is not.
	stands bool
	fixed  string
}

// carryOver takes the earlier findings into the report, at the places where their code is now.
func (w *work) carryOver(ctx context.Context) {
	was := map[string]FileResult{}
	for _, f := range w.previous.Files {
		was[f.Path] = f
	}
	var arrived []string // one of which a renamed file must be
	for _, f := range w.files {
		if before, known := was[f.Path]; !known && f.Status != Skipped {
			arrived = append(arrived, f.Path)
		} else if f.Status == Reviewed {
			f.Summary = before.Summary
		}
	}
	for _, f := range w.previous.Findings {
		if !f.Certain && f.Status != Fixed && f.Status != Duplicate {
			w.follow(ctx, &f, arrived)
		}
		w.report.Findings, w.ids[f.ID] = append(w.report.Findings, f), true
	}
	w.earlier = len(w.report.Findings)
}

func (w *work) follow(ctx context.Context, f *Finding, arrived []string) {
	candidates := []string{f.Path}
	if w.source(ctx, f.Path) == nil {
		candidates = append(candidates, arrived...)
	}
	for _, path := range candidates {
		// A common line, such as "return nil", may well stand elsewhere in the file.
		if place, exact := w.locate(ctx, path, f.Code, f.Line); exact && place.Removed == f.Removed && place.Symbol == f.Symbol {
			if place.Code != f.Code {
				f.Replacement = ""
			}
			w.mended[f.ID] = mending{gone: f.Anchor != nil && w.byPath[path] == nil}
			f.Place = place
			return
		}
	}
	// What was adrift before has gone only if its file has changed again.
	changed := w.byPath[f.Path] == nil && w.previous.Seen[f.Path] != nil || slices.ContainsFunc(w.parts, func(p part) bool { return p.has(f.Path) })
	w.mended[f.ID] = mending{gone: !f.Adrift || changed}
	f.Adrift, f.Anchor, f.Replacement = true, nil, ""
}

// takeCertain matches all that a scan has found against what it found before.
func (w *work) takeCertain(check string, found []Finding) {
	waiting := map[string][]int{}
	for i, f := range w.report.Findings[:w.earlier] {
		if f.Certain && f.Check == check && f.Status != Fixed {
			waiting[f.Digest] = append(waiting[f.Digest], i)
		}
	}
	// The same code in the same file comes first; in another, it is a file renamed.
	for _, sameFile := range []bool{true, false} {
		found = slices.DeleteFunc(found, func(f Finding) bool {
			at := slices.IndexFunc(waiting[f.Digest], func(i int) bool { return !sameFile || w.report.Findings[i].Path == f.Path })
			if at >= 0 {
				w.report.Findings[waiting[f.Digest][at]].Place = f.Place
				waiting[f.Digest] = slices.Delete(waiting[f.Digest], at, at+1)
			}
			return at >= 0
		})
	}
	for _, left := range waiting {
		for _, i := range left {
			f := &w.report.Findings[i]
			if f.Adrift, f.Anchor = true, nil; f.Status == Open {
				f.Status = Fixed
			}
		}
	}
	for _, f := range found {
		w.add(f)
	}
}

// repeats reports whether an earlier finding stands for f, however f is worded.
func (w *work) repeats(f Finding) bool {
	for i := range w.earlier {
		e := &w.report.Findings[i]
		near := e.overlaps(f.Place)
		if e.Adrift {
			near = e.Path == f.Path && e.Symbol == f.Symbol && e.Category == f.Category && distance(e.Line, f.Line) <= nearby
		}
		if !near || e.Certain || e.Status == Fixed || e.Status == Duplicate {
			continue
		}
		// A model that only changes its mind has not found anything worse.
		changed, graver := e.Adrift && e.Digest != f.Digest || w.touched(f.Place), f.Priority < e.Priority
		same := !changed && (e.Settled() || !graver)
		if e.Category == f.Category {
			w.hear(e.ID, "stands", "")
			same = !changed || !graver && e.Status != Refuted
		}
		if !same {
			continue
		}
		if e.Adrift {
			e.Place, e.Replacement = f.Place, f.Replacement
			if !e.Adrift && !e.Confirmed() {
				e.Ruling = "" // it could not be confirmed while it was misquoted
			}
		}
		if e.Category == f.Category {
			e.confirm(f.Check)
		}
		return true
	}
	return false
}

// touched reports whether any line of a place has changed since it was reviewed.
func (w *work) touched(place Place) bool {
	seen, known := w.previous.Seen[place.Path]
	if f := w.byPath[place.Path]; known && f != nil {
		fresh, _ := f.whole.Since(seen, 0)
		return fresh.Span(place.Line, place.EndLine, place.Removed) != nil
	}
	return false
}

// hear takes a check's word on an earlier finding.
func (w *work) hear(id, status, reasoning string) {
	m := w.mended[id]
	switch strings.ToLower(status) {
	case "stands":
		m.stands = true
	case "fixed":
		m.fixed = cmp.Or(m.fixed, oneLine(reasoning, 500), "A check has found it mended.")
	}
	w.mended[id] = m
}

// closeFixed closes what a check says is fixed or what has gone, unless any says
// that it stands, or any that should have looked has failed.
func (w *work) closeFixed() {
	if w.Models == nil || w.previous.Head == w.change.Head && w.previous.Complete {
		return
	}
	for i := range w.earlier {
		f := &w.report.Findings[i]
		m := w.mended[f.ID]
		failed := len(w.report.Gaps) > 0
		if file := w.byPath[f.Path]; file != nil && len(w.parts) > 0 && w.parts[w.partOf(f.Place)].has(f.Path) {
			failed = file.Status != Reviewed
		}
		failed = failed || f.Criterion && w.broken() // its own may be among those
		if f.Status == Open && !f.Certain && !failed && !m.stands && (m.gone || m.fixed != "") {
			f.Status, f.Why = Fixed, m.fixed
		}
	}
}

// broken reports whether any check cannot be read.
func (w *work) broken() bool {
	return slices.ContainsFunc(w.policy.checks, func(c Check) bool { return c.fault != nil && !w.skips(c.Name) })
}

// remember notes the lines that need no review again. Those of a file that has failed
// still do, as do all while a check cannot be read.
func (w *work) remember() {
	w.report.Seen = map[string]diff.Marks{}
	broken := w.broken()
	for _, f := range w.files {
		if seen, known := w.previous.Seen[f.Path]; f.Status == Reviewed && !broken {
			w.report.Seen[f.Path] = f.whole.Marks()
		} else if known && !w.change.Anew {
			w.report.Seen[f.Path] = seen
		}
	}
}
