package agent

import (
	"errors"
	"slices"
	"strings"

	"pitcrew/parsers/redact"
)

var (
	errMark = errors.New(redact.Mark + " stands for a value that is hidden from you, and cannot be written into a file; " +
		"change only the text before or after it")
	errUnveils = errors.New("this change would reveal a hidden value; leave the name and the quotes around " + redact.Mark + " as they are")
)

// A veiled text is a file as the model sees it, with what each mark stands for.
type veiled struct {
	original, shown string
	hidden          []string
	redact          func(string) string
}

// newVeiled relies on a mark never taking the place of a line break.
func newVeiled(original string, redactText func(string) string) (veiled, error) {
	v := veiled{original: original, shown: redactText(original), redact: redactText}
	rest := original
	for shown := range strings.SplitSeq(v.shown, "\n") {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		v.hidden = append(v.hidden, behindMarks(line, shown)...)
	}
	if len(v.hidden) != marks(v.shown) || fill(v.shown, v.hidden) != original {
		return v, errors.New("this file cannot be edited without harm to the values that are hidden in it")
	}
	return v, nil
}

func marks(text string) int { return strings.Count(text, redact.Mark) }

// behindMarks returns what stands in line where shown has marks.
func behindMarks(line, shown string) (hidden []string) {
	if marks(shown) == 0 {
		return nil
	}
	pieces := strings.Split(shown, redact.Mark)
	last := len(pieces) - 1
	line = strings.TrimSuffix(strings.TrimPrefix(line, pieces[0]), pieces[last])
	for _, piece := range pieces[1:last] {
		var value string
		value, line, _ = strings.Cut(line, piece)
		hidden = append(hidden, value)
	}
	return append(hidden, line)
}

// fill puts the values in the place of the marks, one for each.
func fill(shown string, values []string) string {
	var b strings.Builder
	for i, piece := range strings.Split(shown, redact.Mark) {
		if i > 0 {
			b.WriteString(values[i-1])
		}
		b.WriteString(piece)
	}
	return b.String()
}

// splice returns the original with shown[start:end] replaced. A mark in the
// replacement gets back the value that it stood for.
func (v veiled) splice(start, end int, replacement string) (string, error) {
	head, old, tail := v.shown[:start], v.shown[start:end], v.shown[end:]
	from, to := marks(head), len(v.hidden)-marks(tail)
	if to-from != marks(old) {
		return "", errMark // an end lies inside a mark
	}
	kept, ok := carryOver(old, replacement, v.hidden[from:to])
	shown, values := head+replacement+tail, slices.Concat(v.hidden[:from], kept, v.hidden[to:])
	if !ok || marks(shown) != len(values) {
		return "", errMark
	}
	edited := fill(shown, values)
	// A secret may be known only by its name, which the edit could take away.
	now := v.redact(edited)
	if now != shown && slices.ContainsFunc(values, func(value string) bool { return strings.Count(now, value) > strings.Count(shown, value) }) {
		return "", errUnveils
	}
	return edited, nil
}

// carryOver returns the values for the replacement's marks. Among several, each is
// known by what leads up to it on its line, so that moving lines cannot swap them.
func carryOver(old, replacement string, values []string) (kept []string, ok bool) {
	if len(values) == 1 && marks(replacement) == 1 {
		return values, true
	}
	known, values := leads(old), slices.Clone(values)
	for _, lead := range leads(replacement) {
		i := slices.Index(known, lead)
		if i < 0 {
			return nil, false
		}
		kept = append(kept, values[i])
		known, values = slices.Delete(known, i, i+1), slices.Delete(values, i, i+1)
	}
	// Of two marks with the same lead, it is not known which one was dropped.
	return kept, !slices.ContainsFunc(leads(replacement), func(lead string) bool { return slices.Contains(known, lead) })
}

func leads(text string) []string {
	pieces := strings.Split(text, redact.Mark)
	for i, piece := range pieces {
		pieces[i] = strings.Join(strings.Fields(piece[strings.LastIndexByte(piece, '\n')+1:]), "")
	}
	return pieces[:len(pieces)-1]
}
