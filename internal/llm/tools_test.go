package llm

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pitcrew/internal/sim/modelsim"
)

var readTool = Tool{"read_file", "Read a file.", json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}

func withTools() Request {
	req := prompt("log", nil)
	req.Tools = []Tool{readTool}
	return req
}

func TestLongCallsArriveWhole(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		m, c := start(t, modelsim.Options{Dialect: d}, Options{MaxTokens: 150})
		reply := modelsim.Use("read_file", "path", strings.Repeat("папка/", 60)).And("read_file", "path", "go.mod")
		m.Play(reply)
		calls := mustAsk(t, c, withTools()).Calls
		if len(calls) != 2 || calls[0].Arguments != reply.Calls[0].Arguments || calls[1].Arguments != reply.Calls[1].Arguments || calls[0].ID == calls[1].ID {
			t.Errorf("calls = %q", calls)
		}
		wantCalls(t, m, 2) // the first was cut off in mid-call
	})
}

func TestModelsThatCannotReasonAndCallToolsAtOnce(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{Model: "gpt-6-sol"})
	m.Play(modelsim.Use("read_file", "path", "go.mod"))
	if calls := mustAsk(t, c, withTools()).Calls; len(calls) != 1 {
		t.Errorf("calls = %q", calls)
	}
	_, c = start(t, modelsim.Options{}, Options{Model: "gpt-6-astra"})
	if _, err := c.Ask(t.Context(), withTools()); !errors.Is(err, ErrNoTools) {
		t.Errorf("a model that always reasons: %v", err)
	}
}

func TestEarlierCallsPassTheGate(t *testing.T) {
	m, c := start(t, modelsim.Options{Dialect: modelsim.VLLM}, Options{Key: testKey})
	req := withTools()
	req.Messages = append(req.Messages,
		Message{Role: Assistant, Calls: []Call{{"a", "read_file", `{"path":"` + testKey + `"}`}}}, Message{Role: ToolResult, CallID: "a", Text: testKey})
	mustAsk(t, c, req)
	if sent := m.Requests()[0].Body; strings.Contains(sent, testKey) || !strings.Contains(req.Messages[2].Calls[0].Arguments, testKey) {
		t.Errorf("sent %s, and left the caller %q", sent, req.Messages[2].Calls)
	}
}

func TestPrintsCall(t *testing.T) {
	for text, want := range map[string]bool{
		`<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>`:    true,
		"```json\n{\n \"name\": \"read_file\",\n \"parameters\": {}\n}\n```":          true,
		`{"arguments": {"path": "a"}, "name": "read_file"}`:                           true,
		`[TOOL_CALLS]read_file[ARGS]{"path":"a"}`:                                     true,
		"<tool_call>\n<function=read_file>\n<parameter=path>a</parameter></function>": true,
		`[read_file(path="a")]`:                      true,
		`I used read_file("a") and found nothing.`:   false,
		`{"name": "another_tool", "arguments": {}}`:  false,
		`{"name": "read_file", "verdict": "unused"}`: false,
	} {
		if got := printsCall(text, []Tool{readTool}); got != want {
			t.Errorf("printsCall(%q) = %t", text, got)
		}
	}
}

func TestOneSlipIsForgiven(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{})
	m.Play(modelsim.Reply{Text: `read_file(path="a")`}, modelsim.Use("read_file", "path", "a"))
	if answer := mustAsk(t, c, withTools()); len(answer.Calls) != 1 {
		t.Errorf("answer = %+v", answer)
	}
}

func TestUnfence(t *testing.T) {
	const text = "<s>old</s> a <|> b [INST] 1 &lt; 2"
	if got := Unfence(defuse(text)); got != text || defuse(text) == text {
		t.Error(cmp.Diff(text, got))
	}
}
