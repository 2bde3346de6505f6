package evidence

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"pitcrew/parsers/trace"
)

// Read reads a log to its end and reports on its failure.
func Read(log io.Reader, opts Options) (Report, error) {
	var r Report
	var texts []string
	var numbers []int
	secrets := opts.Redactor.Log()
	sum, err := trace.Read(log, func(l *trace.Line) {
		text := strings.ToValidUTF8(string(l.Text), "?")
		secrets.Learn([]byte(text + "\n"))
		if l.Kind == trace.Ending {
			r.Ending = opts.Redactor.Text(text)
		} else if !l.Section.CanFail() {
			return
		} else {
			r.Section = l.Section.String()
		}
		if l.Kind == trace.Command {
			r.Command = opts.Redactor.Text(trace.CommandText(text))
		}
		texts, numbers = append(texts, text), append(numbers, l.Number)
		if len(texts) > 300 {
			texts, numbers = texts[1:], numbers[1:]
		}
	})
	if err != nil {
		return r, err
	}
	r.Empty, r.Succeeded, r.Debug = len(texts) == 0, sum.Succeeded, sum.Debug
	room := cmp.Or(opts.Budget, DefaultBudget)
	for i, text := range slices.Backward(secrets.Lines(texts)) {
		if room -= len(text) + 1; room < 0 {
			break
		}
		line := Line{numbers[i], text}
		r.Lines = slices.Insert(r.Lines, 0, line)
		r.Excerpt = text + "\n" + r.Excerpt
		if lower := strings.ToLower(text); text != r.Ending && len(r.Shown) < 10 && (strings.Contains(lower, "error") || strings.Contains(lower, "fail")) {
			r.Shown = slices.Insert(r.Shown, 0, line)
		}
	}
	r.Suspects = r.Shown
	return r, nil
}
