package redact_test

import (
	"regexp"
	"strings"
	"testing"

	"pitcrew/parsers/redact"
)

// draws is how many sets of made-up values each template is tried with.
const draws = 20

var plain = redact.New(redact.Options{})

func TestLeakContexts(t *testing.T) {
	t.Parallel()
	word := regexp.MustCompile(`[A-Za-z]{3,}`)
	for n, template := range templates(t, "leaks.txt") {
		for seed := range draws {
			text, secrets := newFaker(uint64(n*draws + seed)).fill(template)
			got := plain.Text(text)
			if remains(got, secrets...) {
				t.Errorf("leaked: %q", got)
				break
			}
			if lost := missing(got, word.FindAllString(slot.ReplaceAllString(template, " "), -1)); lost != "" {
				t.Errorf("lost %q: %q", lost, got)
				break
			}
		}
	}
}

func missing(text string, words []string) string {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return word
		}
	}
	return ""
}

func TestDecoysSurvive(t *testing.T) {
	t.Parallel()
	for n, template := range templates(t, "decoys.txt") {
		for seed := range draws {
			text, _ := newFaker(uint64(n*draws + seed)).fill(template)
			if got := plain.Text(text); got != text {
				t.Errorf("changed: %q\n to %q", text, got)
				break
			}
		}
	}
}
