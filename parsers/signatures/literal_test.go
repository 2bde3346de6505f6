package signatures

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRequiredLiterals(t *testing.T) {
	for expr, want := range map[string]literals{
		`No space left`:             {"no space left"},
		`colou?r scheme`:            {"r scheme"},
		`^%{file}:%{line}: error`:   {": error"},
		`(?P<file>\S+\.java):\d+`:   {".java"},
		`(?:refused|timed out): \d`: {"refused", "timed out"},
		`(?:very long )?cart`:       {"cart"},
		`(?i)[(|]a{2,3}\(x\)`:       {"(x)"},
		`fatal|\d+`:                 nil,
		`\x41BC`:                    nil,
		`нет места?`:                {"нет мест"},
	} {
		if got := requiredLiterals(expr); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", expr, got, want)
		}
	}
}

// The literals only save work: they never hide a line that the pattern matches.
func TestLiteralsNeverHideAMatch(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(most) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	matches := 0
	for range 40_000 {
		expr := join(8, "a", "a", "b", "B", "é", "ab", "?", "*", "+", "|", "(", "(?:", "(?P<n>", "(?i)", ")", ")", "{0,2}", "{", "}", "[a|]", "[]b]", `\(`, `\b`, ".")
		compiled, err := regexp.Compile(expr)
		if err != nil {
			continue
		}
		required := requiredLiterals(expr)
		for range 10 {
			l := newLine(join(5, "a", "a", "b", "b", "B", "é", "(", "{", "}", "|", "]"))
			if !compiled.MatchString(l.text) {
				continue
			}
			var grams gramSet
			grams.add(l.lower)
			if matches++; !required.anyIn(func(s string) bool { return strings.Contains(l.lower, s) && grams.mayContain(s) }) {
				t.Fatalf("`%s` matches %q, which holds none of %q", expr, l.text, required)
			}
		}
	}
	if matches < 10_000 {
		t.Errorf("only %d matches were tried", matches)
	}
}
