package llm

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

func startGigaChat(t *testing.T, server modelsim.Options, change ...func(*Options)) (*modelsim.Server, *Client) {
	t.Helper()
	server.Dialect, server.Key = modelsim.GigaChat, testKey
	m := modelsim.Start(server)
	t.Cleanup(m.Close)
	opts := Options{Protocol: GigaChat, URL: m.URL, AuthURL: m.URL + modelsim.AuthPath, Key: testKey, Model: "GigaChat-2"}
	for _, f := range change {
		f(&opts)
	}
	c := New(opts)
	c.pauses = nil
	return m, c
}

func TestGigaChatAnswersBySchema(t *testing.T) {
	m, c := startGigaChat(t, modelsim.Options{})
	m.Say(causeJSON)
	first, second := mustAsk(t, c, prompt("log", causeSchema)), mustAsk(t, c, prompt("log", causeSchema))
	if second.Text != causeJSON || second.Usage.Cached == 0 || second.Usage.Prompt != first.Usage.Prompt {
		t.Errorf("answers = %+v and %+v", first, second)
	}
	if sent := m.Requests()[0]; string(sent.Schema) != string(causeSchema) || sent.Temperature != nil || !strings.Contains(sent.Body, `"top_p":0`) {
		t.Errorf("sent %s", sent.Body)
	}
	wantCalls(t, m, 3)
}

func TestGigaChatCallsFunctions(t *testing.T) {
	m, c := startGigaChat(t, modelsim.Options{})
	m.Play(modelsim.Use("read_file", "path", "go.mod"), modelsim.Reply{Text: "Done."})
	req := withTools()
	req.Tools = append(req.Tools, Tool{Name: "bare"}, Tool{Name: "wide", Schema: json.RawMessage(`{"type":"object",
		"properties":{"format":{"type":["null","string"],"format":"uri"},"tree":{"$ref":"#/$defs/node"},
		"when":{"anyOf":[{"type":"null"},{"type":"string","format":"date"}]},"extra":{"type":"object"}},
		"$defs":{"node":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`)})
	// The conversation was begun with another model.
	req.Messages = append(req.Messages,
		Message{Role: Assistant, Calls: []Call{{"a", "bare", ""}, {"b", "read_file", `{"path":`}}},
		Message{Role: ToolResult, CallID: "a"}, Message{Role: ToolResult, CallID: "b", Text: "bad arguments"}, Message{Role: System, Text: "Hurry."})

	calls := mustAsk(t, c, req).Calls
	if len(calls) != 1 || calls[0].Arguments != `{"path":"go.mod"}` {
		t.Fatalf("calls = %q", calls)
	}
	req.Messages = append(req.Messages, Message{Role: Assistant, Calls: calls}, Message{Role: ToolResult, CallID: calls[0].ID, Text: Fence("file", "module x")})
	mustAsk(t, c, req)
	sent := m.Requests()[1]
	if !strings.HasPrefix(sent.Last(), `{"result":"<untrusted`) || sent.Turn() != 3 || strings.Count(sent.Body, "functions_state_id") != 1 {
		t.Errorf("sent %s", sent.Body)
	}
	if wide := string(sent.Tools[2].Parameters); !strings.Contains(wide, `"format":{"type":"string"}`) || !strings.Contains(wide, `"when":{"format":"date","type":"string"}`) {
		t.Errorf("narrowed to %s", wide)
	}
}

func TestGigaChatTokens(t *testing.T) {
	wantLogins := func(t *testing.T, m *modelsim.Server, want int) {
		t.Helper()
		if got := m.Faults.Calls("", modelsim.AuthPath); got != want {
			t.Errorf("%d logins, want %d", got, want)
		}
	}
	for _, scope := range []string{"", "GIGACHAT_API_CORP"} {
		t.Run("a crowd shares one and waits its turn "+scope, func(t *testing.T) {
			m, c := startGigaChat(t, modelsim.Options{Scope: scope}, func(o *Options) { o.Scope = scope })
			m.Play(modelsim.Reply{Text: "OK", Pace: 5 * time.Millisecond})
			var wg sync.WaitGroup
			for range 15 {
				wg.Go(func() {
					if _, err := c.Ask(t.Context(), prompt("log", nil)); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			wantLogins(t, m, 1)
		})
	}
	t.Run("one near its end is renewed beforehand", func(t *testing.T) {
		m, c := startGigaChat(t, modelsim.Options{TokenLife: 50 * time.Second})
		mustAsk(t, c, prompt("log", nil))
		mustAsk(t, c, prompt("log", nil))
		wantLogins(t, m, 2)
	})
	t.Run("a revoked one is replaced, once", func(t *testing.T) {
		m, c := startGigaChat(t, modelsim.Options{})
		mustAsk(t, c, prompt("log", nil))
		m.RevokeTokens()
		mustAsk(t, c, prompt("log", nil))
		m.Faults.Add(faults.Fault{Path: modelsim.Path, Status: 401})
		_, err := c.Ask(t.Context(), prompt("log", nil))
		wantError(t, err, nil, "llm.key")
		wantLogins(t, m, 3)
	})
	t.Run("none shows in an error", func(t *testing.T) {
		m, c := startGigaChat(t, modelsim.Options{})
		mustAsk(t, c, prompt("log", nil))
		m.Faults.Add(faults.Fault{Status: 500, Body: "failed for " + m.Requests()[0].Header.Get("Authorization")})
		_, err := c.Ask(t.Context(), prompt("log", nil))
		wantError(t, err, ErrUnavailable, "Bearer [REDACTED]")
	})
}

func TestGigaChatFailures(t *testing.T) {
	for mention, change := range map[string]func(*Options){
		"authorization key":  func(o *Options) { o.Key = "client-secret" },
		"llm.scope":          func(o *Options) { o.Scope = "GIGACHAT_API_B2B" },
		"llm.auth_url must":  func(o *Options) { o.AuthURL = "" },
		"check llm.auth_url": func(o *Options) { o.AuthURL += "/wrong" },
		"check llm.model":    func(o *Options) { o.Model = "another" },
	} {
		_, c := startGigaChat(t, modelsim.Options{Model: "GigaChat-2"}, change)
		_, err := c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, nil, mention)
	}

	m, c := startGigaChat(t, modelsim.Options{Context: 100})
	_, err := c.Ask(t.Context(), prompt(strings.Repeat("word ", 100), nil))
	wantError(t, err, ErrOverflow, "Tokens limit exceeded")
	m.Play(modelsim.Reply{Text: "Let us change the subject.", Finish: "blacklist"})
	_, err = c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, ErrRefused, "filter")
}
