package guard

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"pitcrew/parsers/lazy"
	"pitcrew/parsers/wording"
)

//go:embed rules.yml
var rulesFile string

// A rulebook is rules.yml, whose head explains it.
type rulebook struct {
	Groups map[string]words `yaml:"groups"`
	Rules  []rule           `yaml:"rules"`
}

type rule struct {
	Kind     Kind    `yaml:"kind"`
	Reason   string  `yaml:"reason"`
	Files    words   `yaml:"files"`
	When     string  `yaml:"when"`
	Handmade bool    `yaml:"handmade"`
	Added    pattern `yaml:"added"`
	Lost     pattern `yaml:"lost"`
	Changed  pattern `yaml:"changed"`
	Fewer    pattern `yaml:"fewer"`
}

type words []string

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(strings.ToLower(string(text)))
	return nil
}

// A pattern is one alternative on each line.
type pattern []*regexp.Regexp

func (p *pattern) UnmarshalText(text []byte) error {
	for line := range strings.Lines(string(text)) {
		alternative, err := regexp.Compile("(?m)" + strings.TrimSpace(line))
		if err != nil {
			return err
		}
		*p = append(*p, alternative)
	}
	return nil
}

func (p pattern) matches(text string) (all []string) {
	for _, alternative := range p {
		all = append(all, alternative.FindAllString(text, -1)...)
	}
	return all
}

// beyond returns a match that text has more often than other has.
func (p pattern) beyond(text, other string) string {
	matches := p.matches(text)
	if len(matches) == 0 {
		return ""
	}
	known := map[string]int{}
	for _, match := range p.matches(other) {
		known[squeeze(match)]++
	}
	for _, match := range matches {
		if known[squeeze(match)]--; known[squeeze(match)] < 0 {
			return match
		}
	}
	return ""
}

var rules = sync.OnceValue(func() *rulebook {
	var book rulebook
	decoder := yaml.NewDecoder(strings.NewReader(rulesFile))
	decoder.KnownFields(true)
	if err := decoder.Decode(&book); err != nil {
		panic("rules.yml: " + err.Error())
	}
	return &book
})

// in reports whether a file belongs to a group.
func (b *rulebook) in(group, path string) bool { return b.covers(b.Groups[group], path) }

func (b *rulebook) covers(files words, path string) bool {
	return path != "" && slices.ContainsFunc(files, func(pattern string) bool {
		if group, named := strings.CutPrefix(pattern, "@"); named {
			return b.in(group, path)
		}
		return doublestar.MatchUnvalidated("**/"+pattern, strings.ToLower(path))
	})
}

func (b *rulebook) apply(c change, mechanical bool) (findings []Finding) {
	for _, r := range b.Rules {
		if r.Handmade && mechanical || r.When == "new" && c.from == c.to || r.When == "old" && c.from == "" ||
			!b.covers(r.Files, c.from) && !b.covers(r.Files, c.to) {
			continue
		}
		if quote, broken := r.broken(c); broken && (r.When != "new" || b.covers(r.Files, c.to)) {
			reason := r.Reason
			if quote != "" {
				reason = fmt.Sprintf("%s (%s)", reason, wording.Clip(wording.OneLine(quote), 60))
			}
			findings = append(findings, Finding{r.Kind, c.path(), reason})
		}
	}
	return findings
}

// broken reports whether a change to one of the rule's files breaks it, and what shows that.
func (r rule) broken(c change) (quote string, broken bool) {
	before, after := c.before.Text, c.after.Text
	switch {
	case r.Added != nil:
		quote = r.Added.beyond(after, before)
	case r.Lost != nil:
		quote = r.Lost.beyond(withoutComments(before), withoutComments(after))
	case r.Changed != nil:
		if quote = r.Changed.beyond(after, before); quote == "" {
			quote = r.Changed.beyond(before, after)
		}
	case r.Fewer != nil:
		return "", len(r.Fewer.matches(withoutComments(after))) < len(r.Fewer.matches(withoutComments(before)))
	default:
		return "", true
	}
	return quote, quote != ""
}

// comments finds those that start a line, in most languages, and strings that stand in for one.
var comments = lazy.Regexp(`(?m)^[ \t]*(?://.*|#(?:[^\[\n].*)?$|(?s:/\*.*?\*/|""".*?"""|'''.*?'''|<!--.*?-->))|[ \t](?://|#)[ \t].*`)

func withoutComments(text string) string {
	return comments().ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")
}
