package reviewer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"pitcrew/internal/llm"
	"pitcrew/parsers/diff"
	"pitcrew/parsers/wording"
)

// A Response is the reviewer's part in the thread of a finding.
type Response struct {
	// Text is empty where the thread needs no reply.
	Text string `json:"text,omitempty"`
	// Withdrawn is set where the person was right, and the finding was not.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

type consideration struct{ Stance, Reply string }

func (c consideration) whole() bool {
	return c.Stance == "silent" || slices.Contains([]string{"stands", "withdrawn", "answered"}, c.Stance) && c.Reply != ""
}

// Respond considers what people have said about a finding.
func (r Reviewer) Respond(ctx context.Context, change Change, f Finding, thread []Remark) (Response, error) {
	if r.Models == nil {
		return Response{}, errors.New("no model is configured")
	}
	change.Anew = true
	w, err := r.begin(ctx, change, Report{})
	if err != nil {
		return Response{}, err
	}
	defer w.close()
	ctx, cancel := context.WithTimeout(ctx, r.settings.Timeout)
	defer cancel()
	if !w.report.Quick {
		if err := w.equip(ctx); err != nil {
			return Response{}, err
		}
	}
	var shown part
	if file := w.byPath[f.Path]; file != nil && file.Status == Planned {
		w.parts = split([]diff.File{file.fresh}, w.settings.PartTokens*bytesPerToken, nil)
		shown = w.parts[w.partOf(f.Place)]
	}
	q := question{step: "reply", role: llm.Judge, shared: w.shared(shown, nil), schema: "reply"}
	q.task = render("reply", struct {
		Finding  string
		Criteria []Check
		Thread   []document
	}{f.brief(), w.criteriaOf(&f), w.remarks(thread)})
	c, err := ask[consideration](ctx, w, q)
	if err != nil || c.Stance == "silent" {
		return Response{}, err
	}
	// What code has found, only a person may wave through.
	return Response{Text: wording.Clip(strings.TrimSpace(c.Reply), 2000), Withdrawn: c.Stance == "withdrawn" && !f.Certain}, nil
}
