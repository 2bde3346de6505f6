package signatures

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"pitcrew/parsers/wording"
)

// maxValue is the most characters that a sentence takes from one capture.
const maxValue = 160

var (
	slot = regexp.MustCompile(`\{(\w+)\}`)
	// part is a phrase in square brackets, which stands only if its slots can be filled, a code span, or a slot.
	part      = regexp.MustCompile(`\[[^\[\]]*\{\w+\}[^\[\]]*\]|\x60[^\x60]*\x60|\{\w+\}`)
	shellWord = regexp.MustCompile(`^[\w./@][\w./@:=+-]*$`)
)

// values holds the text that a signature captured, by name.
type values map[string]string

// fill puts the values into a template. What comes from the log is never read
// as a template itself.
func (v values) fill(template string) string {
	return wording.PlainLine(part.ReplaceAllStringFunc(template, func(phrase string) string {
		optional, complete := phrase[0] == '[', true
		if optional {
			phrase = phrase[1 : len(phrase)-1]
		}
		phrase = slot.ReplaceAllStringFunc(phrase, func(token string) string {
			name := token[1 : len(token)-1]
			complete = complete && v[name] != ""
			if !strings.Contains(phrase, "`") {
				return quotable(v[name])
			}
			return typable(name, v[name])
		})
		if optional && !complete {
			return ""
		}
		return phrase
	}))
}

// typable returns a value for a command that the reader may copy. One that a
// shell would read as more than a word gives way to its name in capitals.
func typable(name, value string) string {
	if name == commandValue || len(value) <= maxValue && shellWord.MatchString(value) {
		return wording.PlainLine(value)
	}
	return strings.ToUpper(name)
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
	text = wording.PlainLine(strings.ReplaceAll(text, `\"`, `"`))
	if runes := []rune(text); len(runes) > maxValue {
		text = string(runes[:maxValue])
		if space := strings.LastIndexByte(text, ' '); space > maxValue/2 {
			text = text[:space]
		}
		return text + " […]"
	}
	return strings.TrimRight(text, ".,:;! ")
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
