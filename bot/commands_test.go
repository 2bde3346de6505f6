package bot

import (
	"strings"
	"testing"
)

// A command's arguments are the end of what was typed, and are the same after its plain name.
func FuzzCutWords(f *testing.F) {
	f.Add("`Testers\u00a0 ADD: @one, @two`")
	f.Add("testers add please!")
	f.Fuzz(func(t *testing.T, text string) {
		const name = "testers add"
		rest, fits := cutWords(text, name)
		if !strings.Contains(text, rest) || !fits && rest != "" {
			t.Errorf("%q leaves %q", text, rest)
		}
		if again, ok := cutWords(name+" "+rest, name); !ok || again != rest && !strings.HasSuffix(rest, "`") {
			t.Errorf("%q leaves %q, and that %q", text, rest, again)
		}
	})
}
