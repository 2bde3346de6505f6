package signatures

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// maxProgram bounds the work of a pattern for each character of a line.
const maxProgram = 1000

// shapes are the placeholders, %{name}, that match more or less than a word.
var shapes = map[string]string{
	"file":    `(?:\b[A-Za-z]:)?[^\s:'"(),<>|=\[\]` + "`" + `]+`,
	"line":    `\d+`,
	"message": `.+`,
}

const wordShape = `[^\s'"‘’` + "`" + `]*[^\s'"‘’.,:;` + "`" + `]`

var placeholder = regexp.MustCompile(`%\{\w+\}`)

// pattern is a regular expression that is compiled when a line first holds its
// literal. A log wakes a few dozen of the catalogue's many hundreds.
type pattern struct {
	source  string
	literal string // lower-case text that is part of every match; may be empty

	once     sync.Once
	compiled *regexp.Regexp
}

type patterns []*pattern

func newPatterns(block string) patterns {
	var ps patterns
	for line := range strings.Lines(block) {
		if source := strings.TrimSpace(line); source != "" {
			ps = append(ps, &pattern{source: source, literal: requiredLiteral(source)})
		}
	}
	return ps
}

// lazily is newPatterns for a package variable, which must cost nothing at start-up.
func lazily(block string) func() patterns {
	return sync.OnceValue(func() patterns { return newPatterns(block) })
}

func (p *pattern) expanded() string {
	return placeholder.ReplaceAllStringFunc(p.source, func(token string) string {
		name := token[2 : len(token)-1]
		shape, ok := shapes[name]
		if !ok {
			shape = wordShape
		}
		return "(?P<" + name + ">" + shape + ")"
	})
}

// regexp must be called only on a valid pattern. Tests validate the built-in ones.
func (p *pattern) regexp() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.expanded()) })
	return p.compiled
}

func (p *pattern) validate() error {
	tree, err := syntax.Parse(p.expanded(), syntax.Perl)
	if err != nil {
		return fmt.Errorf("pattern `%s`: %w; write it in RE2 syntax, with a backslash before literal punctuation", p.source, err)
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return fmt.Errorf("pattern `%s` is too complex: split it, or repeat with + in place of a count", p.source)
	}
	if p.regexp().MatchString("") {
		return fmt.Errorf("pattern `%s` matches the empty line: add some words of the message", p.source)
	}
	return nil
}

// find returns the first pattern that matches l, and the matched text followed
// by that of the pattern's groups.
func (ps patterns) find(l line) (*pattern, []string) {
	for _, p := range ps {
		if strings.Contains(l.lower, p.literal) {
			if groups := p.regexp().FindStringSubmatch(l.text); groups != nil {
				return p, groups
			}
		}
	}
	return nil, nil
}

func (ps patterns) match(l line) bool {
	p, _ := ps.find(l)
	return p != nil
}
