package publish

import (
	"fmt"
	"strings"

	"pitcrew/parsers/wording"
	"pitcrew/reviewer"
	"pitcrew/reviewer/axes"
)

// maxDiagrams keeps the summary short, and within what GitLab draws unasked.
const maxDiagrams = 3

// axes says each verdict in one line, and below it the reasons that no finding gives.
func (b *Board) axes(report reviewer.Report) string {
	var verdicts, reasons []string
	for _, axis := range report.Axes {
		if report.WithoutModel() && axis.Verdict == axis.Coverage {
			continue // the note on the model says why, once
		}
		verdict := string(axis.Verdict)
		if axis.Verdict == axes.Fail {
			verdict = "**" + verdict + "**"
		}
		if axis.Coverage != "" && len(axis.Reasons) > 0 && axis.Verdict == axis.Coverage {
			verdict += " (" + b.prose(axis.Reasons[0]) + ")"
		} else if axis.Coverage == "" && axis.Verdict != axes.Pass {
			for _, reason := range axis.Reasons {
				reasons = append(reasons, fmt.Sprintf("%s: %s", axis.Name, b.prose(reason)))
			}
		}
		verdicts = append(verdicts, axis.Title()+": "+verdict)
	}
	return paragraphs(strings.Join(verdicts, " · "), bullets(reasons))
}

// readingOrder lists the cohorts, the one on which most depends first.
func (b *Board) readingOrder(report reviewer.Report) string {
	cohorts := report.ReadingOrder()
	var texts []string
	drawn, listed := 0, 0
	for i, c := range cohorts {
		if listed >= maxListed {
			texts = append(texts, "And "+wording.Count(len(cohorts)-i, "more group")+".")
			break
		}
		files := make([]string, len(c.Files))
		for n, name := range c.Files {
			files[n] = b.code(name)
		}
		listed += len(files)
		texts = append(texts, strings.TrimSuffix(fmt.Sprintf("**%d.** %s, %s", i+1, b.code(c.Title), reviewer.Standing(c)), ", "), bullets(files))
		if c.Diagram != "" && drawn < maxDiagrams {
			texts, drawn = append(texts, "```mermaid\n"+b.Redact(c.Diagram)+"```"), drawn+1
		}
	}
	return folded("Reading order: "+wording.Count(len(cohorts), "group"), paragraphs(texts...))
}
