// Package expect checks parts of a text, where a golden file would pin too much.
package expect

import (
	"strings"
	"testing"
)

// Shows fails the test for each of wanted that text lacks.
func Shows(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.10000s", part, text)
		}
	}
}

// Hides fails the test for each of unwanted that text holds.
func Hides(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("do not want %q in:\n%.10000s", part, text)
		}
	}
}
