package llm

import (
	"encoding/json"
	"strings"

	"pitcrew/parsers/lazy"
	"pitcrew/parsers/redact"
	"pitcrew/parsers/wording"
)

// minKeyLength tells a credential from a stand-in such as "ollama" or "EMPTY",
// which is an ordinary word in a prompt.
const minKeyLength = 8

// A gate redacts all text on its way to or from a model.
type gate struct {
	key    string
	redact func(string) string
}

func (g gate) text(s string) string {
	if len(g.key) >= minKeyLength {
		s = g.withoutKey(s)
	}
	if g.redact != nil {
		s = g.redact(s)
	}
	return s
}

func (g gate) withoutKey(s string) string {
	if g.key == "" {
		return s
	}
	return strings.ReplaceAll(s, g.key, redact.Mark)
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// redactJSON redacts each string of a valid document by itself. Redacting the whole
// text would miss a secret written with escapes, and could eat a closing quote.
func redactJSON(document string, redact func(string) string) string {
	return jsonString().ReplaceAllStringFunc(document, func(literal string) string {
		var value string
		_ = json.Unmarshal([]byte(literal), &value) // a literal of a valid document
		clean := redact(value)
		if clean == value {
			return literal
		}
		encoded, _ := json.Marshal(clean)
		return string(encoded)
	})
}

// RedactAnswer applies redact to what a model wrote, so that JSON stays valid.
func RedactAnswer(text string, redact func(string) string) string {
	if json.Valid([]byte(text)) {
		return redactJSON(text, redact)
	}
	return redact(text)
}

// quote makes foreign words fit for an error: redacted first, then one short line.
func (g gate) quote(s string) string {
	return wording.Clip(wording.PlainLine(g.text(g.withoutKey(s))), 160)
}
