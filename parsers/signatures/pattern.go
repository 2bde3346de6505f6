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

// pattern is a regular expression that is compiled when a line first holds one
// of its literals. A log wakes a few dozen of the catalogue's many hundreds.
type pattern struct {
	source   string
	literals literals

	size int // of its program; known once it is validated

	once     sync.Once
	compiled *regexp.Regexp
}

type patterns []*pattern

func newPatterns(block patternLines) patterns {
	var ps patterns
	for line := range strings.Lines(string(block)) {
		if source := strings.TrimSpace(line); source != "" {
			ps = append(ps, &pattern{source: source, literals: requiredLiterals(source)})
		}
	}
	return ps
}

// lazily is newPatterns for a package variable, which must cost nothing at start-up.
func lazily(block patternLines) func() patterns {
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
	if len(p.source) > maxProgram {
		return fmt.Errorf("pattern `%.80s` is longer than %d bytes: split it", p.source, maxProgram)
	}
	tree, err := syntax.Parse(p.expanded(), syntax.Perl)
	if err != nil {
		return fmt.Errorf("pattern `%.80s`: %w; write it in RE2 syntax, with a backslash before literal punctuation", p.source, err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return fmt.Errorf("pattern `%.80s` is too complex: split it, or repeat with + in place of a count", p.source)
	}
	p.size = len(program.Inst)
	if p.regexp().MatchString("") {
		return fmt.Errorf("pattern `%.80s` matches the empty line: add some words of the message", p.source)
	}
	return nil
}

// find returns the first pattern that matches l, and the matched text followed
// by that of the pattern's groups.
func (ps patterns) find(l line) (*pattern, []string) {
	contains := func(literal string) bool { return strings.Contains(l.lower, literal) }
	for _, p := range ps {
		if p.literals.anyIn(contains) {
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
