package reviewer

import (
	"fmt"
	"strings"

	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

// Text returns the report for a terminal.
func (r Report) Text() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	plan := r.Verdict == ""
	switch {
	case plan && r.Tier == "":
		return strings.Join(r.Gaps, "\n")
	case plan:
		line("Plan: a %s review of %s.", r.Depth(), wording.Count(len(r.Files), "file"))
	case r.Override != nil:
		line("Passed: %s has broken the glass. %s", r.Override.By, r.Override.Reason)
	default:
		line("%s: %s.", r.Verdict.Title(), r.Grounds())
	}
	if r.Summary != "" {
		line("\n%s", r.Summary)
	}
	for _, f := range r.Findings {
		if r.Prominent(f) {
			line("\n%s", f.text())
		}
	}
	var weak, axes, order, checks, files []string
	for _, f := range r.Findings {
		if f.Status == Open && !r.Prominent(f) {
			weak = append(weak, fmt.Sprintf("%s %s  %s", f.Priority, f.Where(), f.Title))
		}
	}
	row := func(status Outcome, name, reason string) string {
		return strings.TrimSuffix(fmt.Sprintf("%-9s %s: %s", status, name, reason), ": ")
	}
	for _, axis := range r.Axes {
		axes = append(axes, fmt.Sprintf("%-11s %s", axis.Verdict, axis.Title()))
		for _, reason := range axis.Reasons {
			axes = append(axes, fmt.Sprintf("%13s %s", "", reason))
		}
	}
	for i, c := range r.ReadingOrder() {
		order = append(order, strings.TrimSuffix(fmt.Sprintf("%d. %s, %s", i+1, c.Title, Standing(c)), ", "))
		for _, name := range c.Files {
			order = append(order, "   "+name)
		}
	}
	for _, c := range r.Checks {
		checks = append(checks, row(c.Status, c.Name, c.Remark()))
	}
	for _, f := range r.Files {
		if f.Reason == "" {
			f.Reason = f.Summary
		}
		files = append(files, row(f.Status, f.Path, f.Reason))
	}
	list := func(title string, items []string) {
		if len(items) > 0 {
			line("\n%s:\n  %s", title, strings.Join(items, "\n  "))
		}
	}
	list("Unconfirmed, or below the threshold", weak)
	list("Incomplete", r.Gaps)
	list("Axes", axes)
	list("Reading order", order)
	list("Notes", r.Notes)
	list("Checks", checks)
	list("Files", files)
	if !plan && r.Tier != "" {
		line("\nA %s review: %s.", r.Depth(), r.Receipt)
	}
	return strings.TrimSpace(markdown.Printable(text.String()))
}

func (f Finding) text() string {
	lines := []string{fmt.Sprintf("%s %s  %s", f.Priority, f.Where(), f.Title), f.Detail}
	if f.Replacement != "" {
		lines = append(lines, "- "+strings.ReplaceAll(f.Code, "\n", "\n- "), "+ "+strings.ReplaceAll(f.Replacement, "\n", "\n+ "))
	}
	if f.Disagreement != "" {
		lines = append(lines, "The reviewers disagree: "+f.Disagreement)
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n   ")
}
