package gitlabsim

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// condition is the expression of an `if`.
type condition func(variables) bool

var conditionToken = regexp.MustCompile(`\$\{?\w+\}?|"[^"]*"|'[^']*'|/(?:\\.|[^/\\])*/[ims]*|null|[=!][=~]|&&|\|\||\S`)

func (c *condition) UnmarshalYAML(node *yaml.Node) error {
	p := conditionParser{tokens: conditionToken.FindAllString(node.Value, -1)}
	if *c = p.either(); p.broken || len(p.tokens) > 0 {
		return invalidConfig("invalid expression syntax: %s", node.Value)
	}
	return nil
}

type conditionParser struct {
	tokens []string
	broken bool
}

// take consumes and returns the next token if it is one of those given.
func (p *conditionParser) take(wanted ...string) (token string) {
	if len(p.tokens) > 0 && slices.Contains(wanted, p.tokens[0]) {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *conditionParser) either() condition {
	left := p.both()
	if p.take("||") == "" {
		return left
	}
	right := p.either()
	return func(v variables) bool { return left(v) || right(v) }
}

func (p *conditionParser) both() condition {
	left := p.comparison()
	if p.take("&&") == "" {
		return left
	}
	right := p.both()
	return func(v variables) bool { return left(v) && right(v) }
}

func (p *conditionParser) comparison() condition {
	if p.take("(") != "" {
		inner := p.either()
		p.broken = p.take(")") == "" || p.broken
		return inner
	}
	left := p.operand()
	operator := p.take("==", "!=", "=~", "!~")
	if operator == "" {
		return func(v variables) bool { return left(v).text != "" }
	}
	right, wanted := p.operand(), operator[0] == '='
	if operator[1] == '~' {
		return func(v variables) bool { return matchesLiteral(right(v).text, left(v).text) == wanted }
	}
	return func(v variables) bool { return (left(v) == right(v)) == wanted }
}

// operandValue tells an empty string from null.
type operandValue struct {
	text string
	set  bool
}

func (p *conditionParser) operand() func(variables) operandValue {
	var token string
	if len(p.tokens) > 0 {
		token = p.take(p.tokens[0])
	}
	var fixed operandValue
	switch {
	case token == "null":
	case len(token) < 2 || !strings.ContainsAny(token[:1], `$"'/`):
		p.broken = true
	case token[0] == '$':
		return func(v variables) (value operandValue) {
			value.text, value.set = v[strings.Trim(token, "${}")]
			return value
		}
	case token[0] == '/':
		fixed = operandValue{token, true}
	default:
		fixed = operandValue{token[1 : len(token)-1], true}
	}
	return func(variables) operandValue { return fixed }
}

// matchesLiteral tests text against a pattern written as /this/i. Anything else matches nothing.
func matchesLiteral(literal, text string) bool {
	end := strings.LastIndexByte(literal, '/')
	if end < 1 || literal[0] != '/' {
		return false
	}
	matched, _ := regexp.MatchString("(?"+literal[end+1:]+":"+literal[1:end]+")", text)
	return matched
}
