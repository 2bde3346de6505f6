package evidence

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pitcrew/parsers/redact"
	"pitcrew/parsers/trace"
)

const (
	emptyNote = "The log is empty: the job printed nothing, or its log was erased."
	cutNote   = "The runner cut the log at its size limit, so the end, and perhaps the real error, is missing. " +
		"Make the job print less, or raise the runner's output_limit."
	greenNote = "The last green run could not be read, so it was not compared."
)

// Read reads a log to its end and reports on its failure.
func Read(log io.Reader, opts Options) (Report, error) {
	if opts.Redactor == nil {
		return Report{}, errors.New("evidence: Options.Redactor is required")
	}
	if opts.Budget < 0 {
		return Report{}, fmt.Errorf("the budget is %d characters: it must be above zero", opts.Budget)
	}
	var report Report
	s := &sieve{secrets: opts.Redactor.Log(), current: new(page)}
	if opts.Green != nil {
		var err error
		if s.green, err = readTemplates(opts.Green); err != nil {
			report.Notes = append(report.Notes, greenNote)
		}
	}
	job, err := trace.Read(log, s.add)
	if err != nil {
		return Report{}, err
	}
	report.Empty, report.Succeeded, report.Debug = s.lines == 0, job.Succeeded, job.Debug
	if report.Empty {
		report.Notes = append(report.Notes, emptyNote)
	}
	if job.Cut {
		report.Notes = append(report.Notes, cutNote)
	}
	if lines := s.finish(); len(lines) > 0 {
		r := rank(lines, s.green, job.Succeeded)
		r.describe(&report, s.secrets, cmp.Or(opts.Budget, DefaultBudget), s.lines, job.Checkout)
	}
	return report, nil
}

// describe chooses lines first and redacts only those, which is what keeps redaction affordable.
func (r *ranking) describe(report *Report, secrets *redact.Log, budget, total int, checkout string) {
	ranked := r.ranked()
	suspects, shown, causes := ranked[:min(len(ranked), maxSuspects)], r.shown(ranked), r.causes()
	command := r.last(func(l *line) bool { return l.kind == trace.Command && l.step == r.lines[r.ends[0]].step })
	ending := r.last(func(l *line) bool { return l.kind == trace.Ending })

	r.setValues(budget)
	for n, i := range shown {
		r.lines[i].value = max(r.lines[i].value, mustHave/float64(n+1))
	}
	candidates := r.byValue()
	width := r.widths(candidates, budget)
	// Redaction changes lengths, so a quarter more than the budget goes through it.
	candidates = r.fit(candidates, budget+min(budget/4, DefaultBudget), func(l *line) int { return min(len(l.text), width(l)) })

	needed := slices.Concat(candidates, suspects, shown, command, ending)
	for _, i := range slices.Concat(suspects, causes) {
		needed = append(append(needed, r.message(i)...), i, max(0, r.placeOf(i)))
	}
	r.redact(secrets, needed)

	report.Section = r.section.String()
	for _, i := range command {
		report.Command = clip(trace.CommandText(r.lines[i].safe), suspectWidth)
	}
	for _, i := range ending {
		report.Ending = clip(strings.TrimSpace(r.lines[i].safe), roomyWidth)
	}
	for _, i := range suspects {
		report.Suspects = append(report.Suspects, Line{r.lines[i].number, clip(r.lines[i].safe, roomyWidth)})
	}
	report.Excerpt, report.Lines = r.excerpt(candidates, budget, total, width)
	report.Shown = r.show(shown)
	report.Locations = r.locations(suspects, shown, checkout)
	report.Fingerprint = r.fingerprint(causes, checkout)
}

// last returns the index of the last line that matches, or nothing.
func (r *ranking) last(matches func(*line) bool) []int {
	for i := range slices.Backward(r.lines) {
		if matches(&r.lines[i]) {
			return []int{i}
		}
	}
	return nil
}
