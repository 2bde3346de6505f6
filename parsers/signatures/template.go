package signatures

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxValue is the most characters that a sentence takes from one capture.
const maxValue = 160

var (
	slot = regexp.MustCompile(`\{(\w+)\}`)
	// part is a slot, or a phrase in square brackets that stands only if its slots can be filled.
	part = regexp.MustCompile(`\[[^\[\]]*\{\w+\}[^\[\]]*\]|\{\w+\}`)
)

// values holds the text that a signature captured, by name.
type values map[string]string

// fill puts the values into a template. What comes from the log is never read
// as a template itself.
func (v values) fill(template string) string {
	return oneLine(part.ReplaceAllStringFunc(template, func(phrase string) string {
		complete := true
		if phrase[0] == '[' {
			phrase = phrase[1 : len(phrase)-1]
		}
		phrase = slot.ReplaceAllStringFunc(phrase, func(token string) string {
			value := v[token[1:len(token)-1]]
			complete = complete && value != ""
			return quotable(value)
		})
		if !complete {
			return ""
		}
		return phrase
	}))
}

func (v values) fillEach(templates []string) []string {
	var filled []string
	for _, template := range templates {
		if text := v.fill(template); text != "" {
			filled = append(filled, text)
		}
	}
	return filled
}

// quotable makes text from a log fit inside a sentence.
func quotable(text string) string {
	text = oneLine(strings.ReplaceAll(text, `\"`, `"`))
	if runes := []rune(text); len(runes) > maxValue {
		text = string(runes[:maxValue])
		if space := strings.LastIndexByte(text, ' '); space > maxValue/2 {
			text = text[:space]
		}
		return text + " […]"
	}
	return strings.TrimRight(text, ".,:;! ")
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
}

func validateTemplate(template string, captured []string) error {
	if utf8.RuneCountInString(template) > maxSentence {
		return fmt.Errorf("%.40q… is too long: keep it to %d characters", template, maxSentence)
	}
	for _, m := range slot.FindAllStringSubmatch(template, -1) {
		if !slices.Contains(captured, m[1]) {
			return fmt.Errorf("no pattern captures %s: put %%%[1]s or (?P<%s>…) in one", m[0], m[1])
		}
	}
	return nil
}
