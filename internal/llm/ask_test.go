package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/parsers/lazy"
)

var causeSchema = json.RawMessage(`{"type":"object","properties":{"owner":{"type":"string","enum":["developer","infrastructure"]},` +
	`"cause":{"type":"string","maxLength":80}},"required":["owner","cause"],"additionalProperties":false}`)

const causeJSON = `{"owner":"developer","cause":"A test failed."}`

var testKey = strings.Repeat("k3y", 8)

// start returns a simulator and a client for it that hardly pauses.
func start(t *testing.T, server modelsim.Options, opts Options) (*modelsim.Server, *Client) {
	t.Helper()
	m := modelsim.Start(server)
	t.Cleanup(m.Close)
	opts.URL = m.URL + opts.URL
	if opts.Model == "" {
		opts.Model = "small"
	}
	c := New(opts)
	c.pauses = []time.Duration{time.Millisecond, time.Millisecond}
	return m, c
}

func prompt(text string, schema json.RawMessage) Request {
	return Request{Messages: []Message{{Role: System, Text: "Explain the log."}, {Role: User, Text: text}}, Schema: schema}
}

func mustAsk(t *testing.T, c *Client, req Request) Answer {
	t.Helper()
	answer, err := c.Ask(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func wantError(t *testing.T, err, kind error, mention string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
		t.Fatalf("error = %v, want kind %v mentioning %q", err, kind, mention)
	}
	if text := err.Error(); len(text) > 350 || strings.Contains(text, "\n") || strings.Contains(text, testKey[:8]) {
		t.Errorf("the error is long or holds the key: %q", text)
	}
}

func wantCalls(t *testing.T, m *modelsim.Server, want int) {
	t.Helper()
	if got := m.Faults.Calls("", ""); got != want {
		t.Errorf("%d calls, want %d", got, want)
	}
}

func eachDialect(t *testing.T, test func(*testing.T, modelsim.Dialect)) {
	for _, d := range modelsim.Dialects() {
		t.Run(string(d), func(t *testing.T) { test(t, d) })
	}
}

func TestEveryServerWorksUnconfigured(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		m, c := start(t, modelsim.Options{Dialect: d, Key: testKey}, Options{Key: testKey + "\r\n"})
		m.Script(func(modelsim.Request) modelsim.Reply { return modelsim.Reply{Reasoning: "Hmm.", Text: causeJSON} })

		answer := mustAsk(t, c, prompt("", causeSchema))
		if answer.Text != causeJSON || answer.Model != "small" || answer.Usage.Prompt == 0 || answer.Usage.Completion == 0 || answer.Took <= 0 {
			t.Errorf("answer = %+v", answer)
		}
		wantCalls(t, m, 1)
		sent := m.Requests()[0]
		if sent.Temperature == nil || *sent.Temperature != 0 || sent.MaxTokens != defaultMaxTokens || string(sent.Schema) != string(causeSchema) {
			t.Errorf("sent %s", sent.Body)
		}
	})
}

func TestReasoningModelNames(t *testing.T) {
	for _, name := range []string{"o1-mini", "o3", "o4-mini", "gpt-5", "gpt-6-sol"} {
		t.Run(name+" on OpenAI is learnt once", func(t *testing.T) {
			m, c := start(t, modelsim.Options{}, Options{Model: name})
			mustAsk(t, c, prompt("log", nil))
			mustAsk(t, c, prompt("log", nil))
			wantCalls(t, m, 4)
			if sent := m.Requests()[3]; sent.Temperature != nil || sent.MaxCompletionTokens != defaultMaxTokens {
				t.Errorf("sent %s", sent.Body)
			}
		})
		t.Run(name+" on Ollama is just a name", func(t *testing.T) {
			m, c := start(t, modelsim.Options{Dialect: modelsim.Ollama, Model: name}, Options{Model: name})
			mustAsk(t, c, prompt("log", nil))
			if sent := m.Requests()[0]; sent.Temperature == nil || sent.MaxTokens == 0 {
				t.Errorf("sent %s", sent.Body)
			}
		})
	}
}

func TestConfiguredTokenLimitFieldIsKept(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{TokenLimitField: "max_completion_tokens", MaxTokens: 77})
	mustAsk(t, c, prompt("log", nil))
	if sent := m.Requests()[0]; sent.MaxTokens != 0 || sent.MaxCompletionTokens != 77 {
		t.Errorf("sent %s", sent.Body)
	}

	_, c = start(t, modelsim.Options{}, Options{TokenLimitField: "max_tokens", Model: "o3"})
	_, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, nil, "llm.token_limit_field")
}

func TestRefusedFormats(t *testing.T) {
	for want, refused := range map[string][]string{"json_object": {"json_schema"}, "": {"json_schema", "json_object"}} {
		eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
			m, c := start(t, modelsim.Options{Dialect: d, RefuseFormats: refused}, Options{})
			m.Say("Here it is:\n```json\n" + causeJSON + "\n```")
			for range 2 {
				if got := mustAsk(t, c, prompt("log", causeSchema)).Text; got != causeJSON {
					t.Errorf("text = %q", got)
				}
			}
			wantCalls(t, m, len(refused)+2)
			if sent := m.Requests()[len(refused)]; sent.Format != want || strings.Count(sent.Text(), string(causeSchema)) != 1 {
				t.Errorf("sent %s", sent.Body)
			}
		})
	}
}

func TestOneRefusedSchemaDoesNotWeakenAnother(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{})
	m.Say(causeJSON)
	mustAsk(t, c, prompt("log", json.RawMessage(`{"type":"object","properties":{"cause":{"type":"string"}}}`)))
	mustAsk(t, c, prompt("log", causeSchema))

	var formats []string
	for _, sent := range m.Requests() {
		formats = append(formats, sent.Format)
	}
	if want := []string{"json_schema", "json_object", "json_schema"}; !slices.Equal(formats, want) {
		t.Errorf("formats = %q, want %q", formats, want)
	}
}

func TestCutOff(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		m, c := start(t, modelsim.Options{Dialect: d}, Options{MaxTokens: 10})
		m.Say(causeJSON) // 12 tokens
		if answer := mustAsk(t, c, prompt("log", causeSchema)); answer.Text != causeJSON || answer.Usage.Completion != 10+12 {
			t.Errorf("with more room: %+v", answer)
		}

		m.Say(strings.Repeat("word ", 100))
		answer, err := c.Ask(t.Context(), prompt("log", nil))
		wantError(t, err, ErrCutOff, "raise llm.max_tokens")
		if len(answer.Text) != 80 || answer.Usage.Completion != 10+20 || errors.Is(err, ErrOverflow) {
			t.Errorf("cut twice: %+v, %v", answer, err)
		}

		m.Script(func(modelsim.Request) modelsim.Reply {
			return modelsim.Reply{Reasoning: strings.Repeat("hmm ", 100), Text: causeJSON}
		})
		_, err = c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, ErrCutOff, "llm.max_tokens")
		wantCalls(t, m, 6)
	})
}

func TestCutOffByTheWindow(t *testing.T) {
	long := strings.Repeat("word ", 200)

	m, c := start(t, modelsim.Options{Dialect: modelsim.VLLM, Context: 100}, Options{MaxTokens: 60})
	m.Say(long)
	answer, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, ErrCutOff, "no room")
	if answer.Text == "" {
		t.Error("the cut-off text is lost")
	}

	m, c = start(t, modelsim.Options{Dialect: modelsim.LlamaCpp, Context: 100}, Options{})
	m.Say(long)
	_, err = c.Ask(t.Context(), prompt(long[:300], nil))
	wantError(t, err, ErrOverflow, "context window")
}

func TestOverflow(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		m, c := start(t, modelsim.Options{Dialect: d, Context: 4096}, Options{})
		m.Say(causeJSON)
		const line = "npm ERR! code E404 in src/app.js:12\n"
		_, err := c.Ask(t.Context(), prompt(strings.Repeat(line, 1000), causeSchema))
		wantError(t, err, ErrOverflow, "context window")
		wantCalls(t, m, 1)
		mustAsk(t, c, prompt(strings.Repeat(line, 200), causeSchema))
	})
}

func TestOllamaDropsAnOldMessage(t *testing.T) {
	_, c := start(t, modelsim.Options{Dialect: modelsim.Ollama}, Options{})
	req := prompt(strings.Repeat("a long log ", 2000), nil)
	req.Messages = append(req.Messages, Message{Role: Assistant, Text: "A test failed."}, Message{Role: User, Text: "Which?"})
	_, err := c.Ask(t.Context(), req)
	wantError(t, err, ErrOverflow, "OLLAMA_CONTEXT_LENGTH")
}

func TestMalformedAnswerGetsOneRepair(t *testing.T) {
	m, c := start(t, modelsim.Options{Dialect: modelsim.LlamaCpp}, Options{})
	m.Say("The test failed.", causeJSON, "I prefer prose.")
	if answer := mustAsk(t, c, prompt("log", causeSchema)); answer.Text != causeJSON || answer.Usage.Cached == 0 {
		t.Errorf("answer = %+v", answer)
	}
	if turns := m.Requests()[1].Messages; len(turns) != 4 || turns[2].Text != "The test failed." || turns[3].Role != "user" {
		t.Errorf("repair = %q", turns)
	}

	answer, err := c.Ask(t.Context(), prompt("log", causeSchema))
	wantError(t, err, ErrMalformed, "llm.model")
	if answer.Text != "I prefer prose." {
		t.Errorf("text for the record = %q", answer.Text)
	}
	wantCalls(t, m, 4)
}

func TestRefusals(t *testing.T) {
	for _, reply := range []modelsim.Reply{{Refusal: "I cannot help."}, {Text: causeJSON, Finish: "content_filter"}} {
		m, c := start(t, modelsim.Options{}, Options{})
		m.Script(func(modelsim.Request) modelsim.Reply { return reply })
		_, err := c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, ErrRefused, "llm.model")
		wantCalls(t, m, 1)
	}
}

func TestEverythingPassesTheGate(t *testing.T) {
	// This rule runs to the end of the line, so it would break JSON taken as a whole.
	rule := lazy.Regexp(`hunter.*`)
	m, c := start(t, modelsim.Options{}, Options{Key: testKey, Redact: func(s string) string { return rule().ReplaceAllString(s, "***") }})

	m.Say(`{"cause":"saw \u0068unter2","owner":"` + testKey + `"}`)
	req := prompt(testKey+" hunter2", causeSchema)
	if got, want := mustAsk(t, c, req).Text, `{"cause":"saw ***","owner":"[REDACTED]"}`; got != want {
		t.Errorf("JSON = %s, want %s", got, want)
	}
	if req.Messages[1].Text != testKey+" hunter2" {
		t.Error("the caller's messages were changed")
	}

	m.Say("saw hunter2")
	for _, schema := range []json.RawMessage{nil, causeSchema} {
		if answer, _ := c.Ask(t.Context(), prompt("log", schema)); answer.Text != "saw ***" {
			t.Errorf("text = %q", answer.Text)
		}
	}
	for _, sent := range m.Requests() {
		if strings.Contains(sent.Body, "hunter") || strings.Contains(sent.Body, testKey) {
			t.Errorf("sent %s", sent.Body)
		}
	}

	m.Faults.Add(faults.Fault{Status: 400, Body: "bad " + testKey + " and hunter2"})
	_, err := c.Ask(t.Context(), req)
	wantError(t, err, nil, "bad [REDACTED] and ***")
}

func TestTimeoutAndCancellation(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{Timeout: 30 * time.Millisecond})
	m.Faults.Add(faults.Fault{Hang: true})
	_, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, context.DeadlineExceeded, "llm.timeout")

	m, c = start(t, modelsim.Options{}, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m.Faults.Add(faults.Fault{Hook: cancel, Hang: true})
	_, err = c.Ask(ctx, prompt("log", nil))
	wantError(t, err, context.Canceled, "stopped")
}

func TestConcurrentQuestionsLearnTogether(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{Model: "o3"})
	m.Script(func(r modelsim.Request) modelsim.Reply { return modelsim.Reply{Text: r.Messages[1].Text} })
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			want := fmt.Sprint("log ", i)
			if answer, err := c.Ask(t.Context(), prompt(want, nil)); answer.Text != want {
				t.Errorf("got %q, %v; want %q", answer.Text, err, want)
			}
		})
	}
	wg.Wait()
}

// counting returns n words, none of them twice.
func counting(n int) (text string) {
	for i := range n {
		text += fmt.Sprint(i, " ")
	}
	return text
}

func TestAModelThatRepeatsItselfIsStopped(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		for _, turn := range []string{`\t`, "Check the line again. ", counting(150)} {
			m, c := start(t, modelsim.Options{Dialect: d}, Options{})
			loop := `{"cause":"` + strings.Repeat(turn, 20_000/len(turn))
			m.Say(loop, causeJSON, loop)
			if answer := mustAsk(t, c, prompt("log", causeSchema)); answer.Text != causeJSON || answer.Usage.Completion > 1000 {
				t.Errorf("after a loop of %q: %+v", turn, answer)
			}
			if again := m.Requests()[1].Text(); !strings.Contains(again, loopPrompt) || strings.Contains(again, turn) {
				t.Errorf("it was asked again with %q", again)
			}
			_, err := c.Ask(t.Context(), prompt("log", causeSchema))
			wantError(t, err, ErrCutOff, "repeating itself")
		}
	})
}

func TestWhatOnlyLooksLikeALoopIsTaken(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{})
	for said, want := range map[string]string{
		causeJSON + strings.Repeat("\n", 5000):                            causeJSON,
		`{"cause":"` + strings.Repeat("=", 400) + counting(500) + `"}`:    "",
		`{"cause":"` + strings.Repeat(counting(100), loopTurns-1) + `."}`: "",
	} {
		m.Say(said)
		if answer := mustAsk(t, c, prompt("log", causeSchema)); answer.Text != cmp.Or(want, said) {
			t.Errorf("got %q", answer.Text)
		}
	}
	wantCalls(t, m, 3)
}
