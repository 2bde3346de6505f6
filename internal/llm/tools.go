package llm

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pitcrew/parsers/lazy"
)

// ToolsRemedy says what an operator can do about ErrNoTools.
const ToolsRemedy = "choose an llm.model that is trained for tools, and start its server with tool calling on"

//go:embed data/call.txt
var callPrompt string

// A Tool is something that the model may ask to have done.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of the arguments, which are an object
}

// A Call is the model's request to use a tool. The name may be invented, and the
// arguments may not even be JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// object returns the arguments as they can be sent back: servers parse those of
// earlier calls, and refuse the whole conversation for a malformed one.
func (c Call) object() string {
	if !strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") || !json.Valid([]byte(c.Arguments)) {
		return "{}"
	}
	return c.Arguments
}

// Redacted returns a copy with redact applied to the text and the calls.
func (m Message) Redacted(redact func(string) string) Message {
	m.Text, m.Calls = redact(m.Text), slices.Clone(m.Calls)
	for i, call := range m.Calls {
		m.Calls[i] = call.Redacted(redact)
	}
	return m
}

// Redacted returns a copy with redact applied. Valid arguments stay valid.
func (c Call) Redacted(redact func(string) string) Call {
	c.Name, c.Arguments = redact(c.Name), RedactAnswer(c.Arguments, redact)
	// Only as a whole does the text show a value that its key gives away.
	if whole := redact(c.Arguments); json.Valid([]byte(whole)) {
		c.Arguments = whole
	}
	return c
}

// HasCalls reports whether a conversation proves that its model can call tools.
func HasCalls(messages []Message) bool {
	return slices.ContainsFunc(messages, func(m Message) bool { return len(m.Calls) > 0 })
}

// identified gives each call an id of its own: some servers send none, or the
// same one every turn.
func identified(calls []Call, earlier []Message) []Call {
	taken := map[string]bool{"": true}
	for _, m := range earlier {
		for _, call := range m.Calls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		for n := len(taken); taken[calls[i].ID]; n++ {
			calls[i].ID = fmt.Sprintf("call%05d", n) // Mistral's templates want nine letters and digits
		}
		taken[calls[i].ID] = true
	}
	return calls
}

// The ways in which chat templates write a call. The one group that matches is the tool's name.
var printedCall = lazy.Regexp(`(?m)["'](?:name|tool|function|action)["']\s*:\s*["']([\w.-]+)["']\s*,\s*["'](?:arguments|parameters|args|action_input)["']` +
	`|["'](?:arguments|parameters)["']\s*:\s*\{.*\}\s*,\s*["']name["']\s*:\s*["']([\w.-]+)` +
	`|(?:<function=|<invoke name="|<tool_call>\s*|\[TOOL_CALLS\]|to=functions\.|tool▁sep｜>)([\w-]+)` +
	`|^\[?(\w+)\((?:\w+=|["'{]).*\)\]?$`)

// printsCall reports whether text holds a call that the server did not parse.
func printsCall(text string, tools []Tool) bool {
	if len(tools) == 0 {
		return false
	}
	for _, match := range printedCall().FindAllStringSubmatch(text, maxCandidates) {
		name := strings.Join(match[1:], "")
		if slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == name }) {
			return true
		}
	}
	return false
}
