package reviewer

import (
	"cmp"
	"encoding/json"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

// A claim is a finding as a model words it.
type claim struct {
	Reasoning, Kind, Priority, Category, Effort string
	Title, Detail, Path, Quote, Replacement     string
	Confidence, Line                            number
	FixPrompt                                   string `json:"fix_prompt"`
}

// finding holds a claim to the values and sizes that a finding may have.
func (c claim) finding(author Check) Finding {
	pick := func(said, fallback string, choices []string) string {
		_ = config.Choose(&fallback, said, choices...)
		return fallback
	}
	f := Finding{
		Status: Open, Check: author.Name, Priority: config.P1, Confidence: c.Confidence.share(),
		Kind: pick(c.Kind, kinds[0], kinds), Category: pick(c.Category, author.Category, categories), Effort: pick(c.Effort, efforts[0], efforts),
		Title: oneLine(cmp.Or(c.Title, c.Detail, c.Reasoning), 150), Detail: wording.Clip(strings.TrimSpace(c.Detail), 1500),
		Reasoning: wording.Clip(c.Reasoning, 2000), FixPrompt: wording.Clip(strings.TrimSpace(c.FixPrompt), 1000),
		Place: Place{Path: oneLine(c.Path, 500), Line: int(c.Line)}, Replacement: llm.Unfence(c.Replacement),
	}
	_ = f.Priority.UnmarshalText([]byte(c.Priority)) // one that cannot be read must not let the change ship
	if f.Criterion = author.isCriterion(); f.Criterion {
		f.Priority, f.Category = author.Priority, author.Category
	}
	return f
}

func oneLine(text string, limit int) string {
	return wording.Clip(wording.OneLine(text), limit)
}

// number is a figure from a model, which may have put it in quotes. Anything else is 0.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	var figure json.Number
	if json.Unmarshal(data, &figure) == nil {
		value, _ := figure.Float64()
		*n = number(value)
	}
	return nil
}

// share reads a confidence, which some models give in per cent. With none it is even.
func (n number) share() float64 {
	if n > 1 {
		n /= 100
	}
	return cmp.Or(min(max(float64(n), 0), 1), 0.5)
}
