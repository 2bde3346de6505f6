package wording_test

import (
	"strings"
	"testing"

	"pitcrew/parsers/wording"
)

func TestWording(t *testing.T) {
	names := []string{"a", "b", "c"}
	for _, c := range []struct{ got, want string }{
		{wording.Count(0, "file"), "0 files"},
		{wording.Count(1, "file"), "1 file"},
		{wording.Some(names, 2), "a, b and 1 more"},
		{strings.Join(wording.Capped(names, 1), "|"), "a|and 2 more"},
		{wording.Some(names, 3), "a, b, c"}, // which Capped has left as they were
		{wording.OneLine(" a\r\n\tb "), "a b"},
		{wording.PlainLine("a\x1b\u202e\u00a0b\n"), "a b"},
		{wording.Clip("сбой", 4), "сбой"},
		{wording.Clip("сбой", 3), "сб…"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestCapital(t *testing.T) {
	for text, want := range map[string]string{"": "", "no model": "No model", "ёлка": "Ёлка"} {
		if got := wording.Capital(text); got != want {
			t.Errorf("Capital(%q) = %q", text, got)
		}
	}
}
