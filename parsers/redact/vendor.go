package redact

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"
)

// A vendorRule is one rule of betterleaks. Decoding and compiling them all would take longer than
// explaining a log, so that waits until one of a rule's keywords occurs near a random word.
type vendorRule struct {
	id, keyword string
	pattern     func() *regexp.Regexp // nil for a rule that is left out
}

var vendorRules = sync.OnceValue(indexRules)

// indexRules files the rules under the first two bytes of each of their keywords.
func indexRules() map[string][]vendorRule {
	index := map[string][]vendorRule{}
	for table := range strings.SplitSeq(config.DefaultConfig, "\n[[rules]]\n") {
		_, list, _ := strings.Cut(table, "\nkeywords = [")
		list, _, _ = strings.Cut(list, "]")
		_, id, _ := strings.Cut(table, `id = "`)
		id, _, _ = strings.Cut(id, `"`)
		pattern := sync.OnceValue(func() *regexp.Regexp { return compileRule(table) })
		for n, keyword := range strings.Split(list, `"`) {
			if n%2 == 1 {
				index[head(keyword, 2)] = append(index[head(keyword, 2)], vendorRule{id, keyword, pattern})
			}
		}
	}
	return index
}

// compileRule returns nil for the rules that find no token by its shape: those for certain files,
// those for a credential's harmless companions, and the generic ones, whose work this package does
// with more care for the text around. A test holds that every rule decodes and compiles.
func compileRule(table string) *regexp.Regexp {
	var rule struct {
		ID, Regex, Path string
		SkipReport      bool
	}
	err := toml.Unmarshal([]byte(table), &rule)
	if err != nil || rule.Path != "" || rule.SkipReport || hasAnyPrefix(rule.ID, "generic-", "curl-") {
		return nil
	}
	pattern, _ := regexp.Compile(rule.Regex)
	return pattern
}

// vendorTokens tries the rules on one random word at a time. That keeps their cost linear, and
// keeps a vendor's name from condemning a commit hash that stands near it.
func vendorTokens(s string) []finding {
	var found []finding
	for start, word := range fields(s, boundary|divider) {
		if len(word) < 14 || !randomPart(word) {
			continue
		}
		word = strings.TrimRight(word, ".")
		end, tried := start+len(word), map[*regexp.Regexp]bool{}
		for i, rule := range rulesIn(s, start-len(lineBefore(s, start, 40)), end) {
			pattern := rule.pattern()
			if i == start && cutToken(word, rule.keyword, pattern) {
				found = append(found, finding{Span: Span{start, skip(s, start+len(rule.keyword), nameByte)}, kind: guess})
			}
			if i <= start && !has(s[i:start], boundary) {
				if n := punctuatedToken(s[i:], pattern); i+n > start && (i < start || i+n > end) {
					found = append(found, finding{Span{i, i + n}, VendorToken, rule.id})
				}
			}
			if !tried[pattern] {
				tried[pattern] = true
				for _, span := range tokenMatches(word, pattern) {
					found = append(found, finding{Span{start + span.Start, start + span.End}, VendorToken, rule.id})
				}
			}
		}
	}
	return found
}

func randomPart(word string) bool {
	for _, part := range runs(word, alnum) {
		if len(part) >= 8 && random(part) || len(part) >= 24 || len(part) >= 20 && !has(part, lower) {
			return true
		}
	}
	return has(word, upper) && random(word)
}

// rulesIn yields the rules whose keywords occur in s[from:to], and where.
func rulesIn(s string, from, to int) iter.Seq2[int, vendorRule] {
	return func(yield func(int, vendorRule) bool) {
		folded := []byte(s[from:to])
		for i, c := range folded {
			if is(c, upper) {
				folded[i] += 'a' - 'A'
			}
		}
		index, text := vendorRules(), string(folded)
		for i := 0; i+2 <= len(text); i++ {
			for _, rule := range index[text[i:i+2]] {
				if strings.HasPrefix(text[i:], rule.keyword) && rule.pattern() != nil && !yield(from+i, rule) {
					return
				}
			}
		}
	}
}

// punctuatedToken returns the length of the token that begins s, for the few with a : or = inside.
func punctuatedToken(s string, pattern *regexp.Regexp) int {
	s = head(s, 2*preview)
	if s = s[:until(s, 0, boundary)]; !has(s, divider) {
		return 0
	}
	// A rule's first group, if it has one, is the token without its surroundings.
	m := pattern.FindStringSubmatchIndex(s)
	if len(m) > 2 {
		m = m[2:]
	}
	if m == nil || m[0] != 0 || strings.Contains(s, "://") {
		return 0
	}
	return m[1]
}

func tokenMatches(word string, pattern *regexp.Regexp) []Span {
	var spans []Span
	for _, m := range pattern.FindAllStringIndex(word, -1) {
		if text := word[m[0]:m[1]]; randomPart(text) {
			// A URL keeps all but its last part, and a token may be longer than its rule knows.
			if strings.Contains(text[:skip(text, 0, nameByte)], ".com") {
				m[0] += strings.LastIndexByte(text, '/') + 1
			}
			if len(spans) == 0 || m[1] > spans[len(spans)-1].End {
				spans = append(spans, Span{m[0], skip(word, m[1], nameByte)})
			}
		}
	}
	return spans
}

// cutToken reports whether a word is a vendor's prefix and something generated: a token that was
// cut short, or one of a newer length.
func cutToken(word, keyword string, pattern *regexp.Regexp) bool {
	prefix, rest := word[:len(keyword)], word[len(keyword):skip(word, len(keyword), nameByte)]
	return len(prefix) >= 4 && len(rest) >= minFragment && strings.Contains(pattern.String(), prefix) && !path(word) &&
		strings.ContainsAny(prefix, "-_") && has(rest, upper) && has(rest, lower) && random(rest)
}
