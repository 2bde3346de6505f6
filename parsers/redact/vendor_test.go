package redact

import (
	"math/rand/v2"
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"
)

// The index is cut from the rule set's text without parsing it, so a new release may break it silently.
func TestVendorIndexMatchesTheRuleSet(t *testing.T) {
	t.Parallel()
	var set struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			SkipReport      bool
		}
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &set); err != nil || len(set.Rules) < 400 {
		t.Fatalf("%d rules, error %v", len(set.Rules), err)
	}
	indexed := map[[2]string]*regexp.Regexp{}
	for _, rules := range vendorRules() {
		for _, rule := range rules {
			indexed[[2]string{rule.id, rule.keyword}] = rule.pattern()
		}
	}
	for _, rule := range set.Rules {
		if rule.Path != "" || rule.SkipReport || hasAnyPrefix(rule.ID, "generic-", "curl-") {
			continue
		}
		for _, keyword := range rule.Keywords {
			if pattern := indexed[[2]string{rule.ID, strings.ToLower(keyword)}]; pattern == nil || pattern.String() != rule.Regex {
				t.Errorf("%s is not found by %q", rule.ID, keyword)
			}
		}
	}
}

// sample writes a random text that matches re.
func sample(b *strings.Builder, re *resyntax.Regexp, random *rand.Rand) {
	times := 1
	switch re.Op {
	case resyntax.OpLiteral:
		text := string(re.Rune)
		if re.Flags&resyntax.FoldCase != 0 {
			text = strings.ToLower(text)
		}
		b.WriteString(text)
	case resyntax.OpCharClass:
		for range 1000 {
			if c := rune(' ' + random.IntN(95)); inRanges(c, re.Rune) {
				b.WriteRune(c)
				break
			}
		}
	case resyntax.OpAlternate:
		sample(b, re.Sub[random.IntN(len(re.Sub))], random)
		return
	case resyntax.OpRepeat:
		times = re.Min
	case resyntax.OpPlus:
		times = 24
	case resyntax.OpStar, resyntax.OpQuest:
		times = 0
	default:
	}
	for range times {
		for _, sub := range re.Sub {
			sample(b, sub, random)
		}
	}
}

func inRanges(c rune, ranges []rune) bool {
	for bounds := range slices.Chunk(ranges, 2) {
		if bounds[0] <= c && c <= bounds[1] {
			return true
		}
	}
	return false
}

// Rules are tried on single words behind cheap tests, which must not hide the tokens that say
// themselves whose they are.
func TestVendorTokensGoWithoutContext(t *testing.T) {
	t.Parallel()
	r, tried := New(Options{}), map[string]bool{}
	for _, rules := range vendorRules() {
		for _, rule := range rules {
			pattern := rule.pattern()
			if pattern == nil {
				continue
			}
			tree, err := resyntax.Parse(pattern.String(), resyntax.Perl)
			if err != nil {
				t.Fatal(err)
			}
			var b strings.Builder
			sample(&b, tree, rand.New(rand.NewPCG(1, 2)))
			m := pattern.FindStringSubmatch(b.String())
			if m == nil {
				continue
			}
			token := m[min(1, len(m)-1)]
			if len(token) < 20 || !has(tail(token, 12), letter) || has(token, boundary) || !strings.HasPrefix(strings.ToLower(token), rule.keyword) || !pattern.MatchString(token) {
				continue
			}
			tried[rule.id] = true
			if got := r.Text("saw " + token + " here"); strings.Contains(got, tail(token, 12)) {
				t.Errorf("%s: %q", rule.id, got)
			}
		}
	}
	if len(tried) < 150 {
		t.Errorf("only %d rules were tried", len(tried))
	}
	t.Logf("%d rules tried", len(tried))
}

// BenchmarkFirstToken is what a process pays once, when it first meets a random word.
func BenchmarkFirstToken(b *testing.B) {
	for b.Loop() {
		for _, rule := range indexRules()["gl"] {
			if rule.keyword == "glpat-" {
				rule.pattern()
			}
		}
	}
}
