package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
	"pitcrew/reviewer"
)

const (
	// maxListed bounds each list of the summary.
	maxListed = 60
	// maxSuggested is how many lines above its own a suggestion may replace.
	maxSuggested = 100
)

// Foreign text reaches a note only through these three.
func (b *Board) prose(s string) string    { return markdown.Prose(b.Redact(s)) }
func (b *Board) document(s string) string { return markdown.Document(b.Redact(s)) }
func (b *Board) code(s string) string     { return markdown.Code(b.Redact(s)) }

func (b *Board) linkTo(note *gitlab.Note) string { return fmt.Sprint(b.WebURL, "#note_", note.ID) }

func (b *Board) order(text string) string { return markdown.Code("@" + b.Me.Username + " " + text) }

func short(commit string) string { return markdown.Code(commit[:min(len(commit), 8)]) }

// paragraphs joins those that are not empty.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func folded(title, body string) string {
	if body == "" {
		return ""
	}
	return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
}

func bullets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "- " + strings.Join(wording.Capped(items, maxListed), "\n- ")
}

func (b *Board) threadText(f reviewer.Finding) string {
	var prompt string
	if f.FixPrompt != "" {
		prompt = markdown.Block(b.Redact(fmt.Sprintf("In %s: %s", f.Where(), f.FixPrompt)))
	}
	credit := "Found by " + b.prose(f.Check)
	if len(f.ConfirmedBy) > 0 {
		credit += ", confirmed by " + b.prose(strings.Join(f.ConfirmedBy, " and "))
	}
	facts := fmt.Sprintf("%s · %s · %s effort", credit, f.Category, f.Effort)
	if f.Confidence < 1 {
		facts += fmt.Sprintf(" · %.0f%% sure", f.Confidence*100)
	}
	return paragraphs(
		fmt.Sprintf("**%s %s:** %s", f.Priority, f.Kind, b.prose(f.Title)),
		b.document(f.Detail), b.suggestion(f), b.disagreement(f), folded("Prompt for a coding agent", prompt),
		"<sub>"+facts+`. Reply if you disagree, or "won't fix" to close it.</sub>`,
	)
}

// suggestion offers the replacement for one click, if it can stand in a note exactly as it is.
func (b *Board) suggestion(f reviewer.Finding) string {
	lines, above := f.Replacement, f.EndLine-f.Line
	if lines == "" {
		return ""
	}
	if f.Anchor.First.New != f.Line || f.Anchor.Last.New != f.EndLine || above > maxSuggested ||
		markdown.Printable(b.Redact(lines)) != lines || mayRun(lines) || strings.Contains(lines, "```") {
		return markdown.Block(b.Redact(lines))
	}
	return fmt.Sprintf("```suggestion:-%d+0\n%s\n```", above, lines)
}

func (b *Board) disagreement(f reviewer.Finding) string {
	if f.Disagreement == "" {
		return ""
	}
	return "**The reviewers disagree:** " + b.prose(f.Disagreement)
}

func (b *Board) closingText(f reviewer.Finding, report reviewer.Report) string {
	switch {
	case f.Status == reviewer.Dismissed:
		return "Noted. I will not raise this again unless it gets worse."
	case f.Status != reviewer.Fixed:
		return "Withdrawn. " + b.prose(f.Why)
	case f.Check == reviewer.SecretsCheck:
		return fmt.Sprintf("Gone in %s. Earlier commits still hold it, so revoke it if you have not.", short(report.Head))
	}
	return strings.TrimSpace(fmt.Sprintf("Fixed in %s. %s", short(report.Head), b.prose(f.Why)))
}

func (b *Board) summaryText(state State, warnings []string) string {
	report := state.Report
	if name := state.Glass.Refused; name != "" {
		warnings = append(warnings, fmt.Sprintf("%s has asked to break the glass, which takes the %s role.", b.prose(name), gitlab.RoleName(b.GlassRole())))
	}
	banner := map[Phase]string{
		Running: fmt.Sprintf("**Reviewing %s…** This note will have the result.", short(b.SHA)),
		Held:    fmt.Sprintf("**The review of %s is ready, and held.** A Developer can publish it with %s.", short(b.SHA), b.order("publish")),
		Behind:  fmt.Sprintf("**%s is not reviewed,** since %s. A member can ask with %s.", short(b.SHA), b.prose(state.Why), b.order("review")),
	}[state.Phase]
	if report.Head == "" {
		return paragraphs(banner, bullets(warnings))
	}
	headline := fmt.Sprintf("**%s:** %s.", report.Verdict.Title(), report.Grounds())
	if o := report.Override; o != nil {
		headline = fmt.Sprintf("**Passed:** %s has broken the glass for %s. %s", b.prose(o.By), short(report.Head), b.prose(o.Reason))
	} else if state.Phase != Final {
		headline = fmt.Sprintf("Before that, at %s: %s", short(report.Head), headline)
	}
	for _, gap := range report.Gaps {
		warnings = append(warnings, b.prose(gap))
	}

	var prominent, weak, closed []string
	for _, f := range report.Findings {
		switch {
		case report.Prominent(f):
			prominent = append(prominent, b.item(f, report))
		case f.Status == reviewer.Open:
			weak = append(weak, b.item(f, report))
		case f.Status != reviewer.Duplicate:
			closed = append(closed, strings.TrimSpace(fmt.Sprintf("%s, %s. %s %s", b.heading(f, report), f.Status, b.prose(f.Why), b.disagreement(f))))
		}
	}
	again := "reviews it all again."
	if state.Unfinished(b.Version()) {
		again = "tries again what is missing."
	}
	next := b.order("review") + " " + again + " " + state.RunLink
	if report.WithoutModel() {
		next = state.RunLink // asking again would change nothing
	}
	if state.Releaser != "" {
		next = fmt.Sprintf("Published by %s. %s", b.prose(state.Releaser), next)
	}
	return paragraphs(
		banner, strings.TrimSpace(headline), bullets(prominent), b.axes(report), section("To note:", warnings),
		folded(wording.Count(len(weak), "finding")+" unconfirmed or below the threshold", bullets(weak)),
		folded(wording.Count(len(closed), "closed finding"), bullets(closed)),
		b.readingOrder(report), b.receipt(report), small(next),
	)
}

func small(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "<sub>" + text + "</sub>"
}

func section(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return title + "\n" + bullets(items)
}

// heading links a finding to its thread, or else to its lines.
func (b *Board) heading(f reviewer.Finding, report reviewer.Report) string {
	where := b.code(f.Where())
	if t, posted := b.threads[f.ID]; posted {
		where = markdown.Link(where, b.linkTo(t.Notes[0]))
	} else if commit := report.Head; !f.Adrift && f.Status == reviewer.Open {
		if f.Removed {
			commit = report.Base
		}
		where = markdown.Link(where, b.GitLab.FileURL(b.Project, commit, f.Path, f.Line))
	}
	return fmt.Sprintf("**%s** %s (%s)", f.Priority, b.prose(f.Title), where)
}

// item lists an open finding, with all that its thread would say if it has none.
func (b *Board) item(f reviewer.Finding, report reviewer.Report) string {
	if _, posted := b.threads[f.ID]; posted {
		return strings.TrimSpace(b.heading(f, report) + " " + b.disagreement(f))
	}
	doubt := ""
	if !f.Confirmed() {
		doubt = "Not confirmed. "
	}
	var replacement, prompt string
	if f.Replacement != "" {
		replacement = markdown.Block(b.Redact(f.Replacement))
	}
	if f.FixPrompt != "" {
		prompt = "To mend it: " + b.prose(f.FixPrompt)
	}
	text := paragraphs(b.heading(f, report), b.prose(f.Detail), replacement, prompt, b.disagreement(f),
		fmt.Sprintf("<sub>%sFound by %s. %s closes it.</sub>", doubt, b.prose(f.Check), b.order("dismiss "+f.ID)))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", "\n  "), "\n  \n", "\n\n")
}

func (b *Board) receipt(report reviewer.Report) string {
	if len(report.Checks) == 0 {
		return ""
	}
	outcome := func(name string, status reviewer.Outcome, reason string) string {
		if reason == "" {
			return fmt.Sprintf("%s %s", name, status)
		}
		return fmt.Sprintf("%s %s (%s)", name, status, b.prose(reason))
	}
	var checks, files, read, notes, tally []string
	for _, c := range report.Checks {
		checks = append(checks, outcome(b.code(c.Name), c.Status, c.Remark()))
	}
	// What was not read comes first, in case the list is cut.
	for _, status := range []reviewer.Outcome{reviewer.Failed, reviewer.Skipped, reviewer.Scanned, reviewer.Reviewed, reviewer.Trivial} {
		before := len(files)
		for _, f := range report.Files {
			if f.Status == status {
				files = append(files, outcome(b.code(f.Path), f.Status, f.Reason)+": "+b.prose(f.Summary))
			}
		}
		if len(files) > before {
			tally = append(tally, fmt.Sprint(len(files)-before, " ", status))
		}
	}
	for _, path := range report.Receipt.Read {
		read = append(read, b.code(path))
	}
	for _, note := range report.Notes {
		notes = append(notes, b.prose(note))
	}
	facts := fmt.Sprintf("A %s review of %s: %s.", report.Depth(), short(report.Head), b.prose(report.Receipt.String()))
	if report.Confidence > 0 {
		facts += fmt.Sprintf(" The verdict is %.0f%% sure.", report.Confidence*100)
	}
	return folded("Receipt: "+wording.Count(len(report.Files), "file")+", "+cmp.Or(strings.Join(tally, ", "), "none read"),
		paragraphs(facts, bullets(notes), section("Checks:", checks), section("Files:", files), section("Also read:", read)))
}
