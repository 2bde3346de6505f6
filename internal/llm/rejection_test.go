package llm

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

func TestServerErrors(t *testing.T) {
	nested := func(message, code string) string {
		return `{"error":{"message":"` + message + `","type":"error","code":` + code + `}}`
	}
	tests := []struct {
		name    string
		fault   faults.Fault
		kind    error
		mention string
		calls   int
	}{
		{"nested", faults.Fault{Status: 500, Body: nested("out of memory", "null")}, ErrUnavailable, "(HTTP 500: out of memory)", 3},
		{"flat", faults.Fault{Status: 400, Body: `{"object":"error","message":"no template","code":400}`}, nil, "(HTTP 400: no template)", 1},
		{"bare string", faults.Fault{Status: 404, Body: `{"error":"model 'x' not found"}`}, nil, "check llm.model", 1},
		{"wrong path", faults.Fault{Status: 404, Body: `{"detail":"Not Found"}`}, nil, "Not Found); check llm.url", 1},
		{"proxy's page", faults.Fault{Status: 502, Body: "<html>Bad Gateway</html>"}, ErrUnavailable, "(HTTP 502)", 3},
		{"login page", faults.Fault{Status: 200, Body: "<html>Sign in</html>"}, nil, "llm.url", 1},
		{"no choices", faults.Fault{Status: 200, Body: `{"choices":[]}`}, nil, "llm.url", 1},
		{"error under 200", faults.Fault{Status: 200, Body: nested("upstream down", "502")}, ErrUnavailable, "upstream down", 3},
		{"loading", faults.Fault{Status: 503, Body: nested("Loading model", "503")}, ErrUnavailable, "Loading model", 3},
		{"long complaint", faults.Fault{Status: 400, Body: strings.Repeat("no\n", 9999)}, nil, "…", 1},
		{"key at the cut", faults.Fault{Status: 400, Body: strings.Repeat("x", 150) + testKey}, nil, "HTTP 400", 1},
		{"forbidden", faults.Fault{Status: 403, Body: nested(testKey[:12], "null")}, nil, "llm.key", 1},
		{"no credit", faults.Fault{Status: 429, Body: nested("Quota exceeded", `"insufficient_quota"`)}, nil, "out of credit", 1},
		{"token rate is no overflow", faults.Fault{Status: 429, Body: nested("Too many tokens per minute", "null")}, ErrUnavailable, "busy", 3},
		{"long wait", faults.Fault{Status: 429, Header: http.Header{"Retry-After": {"20"}}}, ErrUnavailable, "wait 20s", 1},
		{"endless wait", faults.Fault{Status: 503, Header: http.Header{"Retry-After": {"99999999999999999999"}}}, ErrUnavailable, "wait 24h", 1},
		{"overflow as 500", faults.Fault{Status: 500, Body: `{"error":{"message":"too big","type":"exceed_context_size_error"}}`}, ErrOverflow, "context window", 1},
		{"overflow naming the limit", faults.Fault{Status: 400, Body: nested("'max_tokens' is too large: 2048. This model's maximum context length is 4096 tokens", "400")}, ErrOverflow, "llm.max_tokens", 1},
		{"body too large", faults.Fault{Status: 413}, ErrOverflow, "HTTP 413", 1},
		{"limit too high", faults.Fault{Status: 400, Body: nested("max_tokens is too large: 99999", "null")}, nil, "lower llm.max_tokens", 1},
		{"filtered prompt", faults.Fault{Status: 400, Body: nested("Filtered", `"content_filter"`)}, ErrRefused, "content filter", 1},
		{"redirect", faults.Fault{Status: 307, Header: http.Header{"Location": {"/elsewhere"}}}, nil, "llm.url", 1},
		{"huge response", faults.Fault{Status: 200, Body: strings.Repeat(" ", maxResponse+1)}, ErrMalformed, "4 MiB", 1},
		{"dropped connection", faults.Fault{Drop: true}, ErrUnavailable, "llm.url", 3},
		{"aborted", faults.Fault{Status: 200, Body: `{"choices":[{"message":{"content":"Half"},"finish_reason":"abort"}]}`}, ErrUnavailable, "gave up", 3},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			m, c := start(t, modelsim.Options{}, Options{Key: testKey})
			m.Faults.Add(tt.fault)
			_, err := c.Ask(t.Context(), prompt("log", nil))
			wantError(t, err, tt.kind, tt.mention)
			if tt.kind == nil && (errors.Is(err, ErrOverflow) || errors.Is(err, ErrUnavailable)) {
				t.Errorf("%v would be tried again", err)
			}
			wantCalls(t, m, tt.calls)
		})
	}
}

func TestWrongKeyOrModel(t *testing.T) {
	for _, d := range []modelsim.Dialect{modelsim.OpenAI, modelsim.VLLM, modelsim.SGLang, modelsim.LlamaCpp} {
		m, c := start(t, modelsim.Options{Dialect: d, Key: "another"}, Options{Key: testKey})
		_, err := c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, nil, "check llm.key")
		wantCalls(t, m, 1)
	}
	for _, d := range []modelsim.Dialect{modelsim.OpenAI, modelsim.VLLM, modelsim.Ollama} {
		m, c := start(t, modelsim.Options{Dialect: d, Model: "another"}, Options{})
		_, err := c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, nil, "does not have that model")
		wantCalls(t, m, 1)
	}
}

func TestWrongPath(t *testing.T) {
	eachDialect(t, func(t *testing.T, d modelsim.Dialect) {
		_, c := start(t, modelsim.Options{Dialect: d}, Options{URL: "/api"})
		_, err := c.Ask(t.Context(), prompt("log", causeSchema))
		wantError(t, err, nil, "check llm.url")
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{})
	m.Faults.Add(faults.Fault{Times: 1, Status: 429, Header: http.Header{"Retry-After": {"0.2"}}})
	if answer := mustAsk(t, c, prompt("log", nil)); answer.Took < 200*time.Millisecond {
		t.Errorf("asked again after %s", answer.Took)
	}

	m, c = start(t, modelsim.Options{}, Options{Timeout: 5 * time.Second})
	m.Faults.Add(faults.Fault{Status: 429, Header: http.Header{"Retry-After": {"6"}}})
	_, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, ErrUnavailable, "wait 6s")
}

func TestWaitsShareOneBudget(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{})
	m.Faults.Add(faults.Fault{Times: 1, Status: 429, Header: http.Header{"Retry-After": {"0.1"}}})
	m.Faults.Add(faults.Fault{Times: 1, Status: 429, Header: http.Header{"Retry-After": {"15"}}})
	_, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, ErrUnavailable, "wait 15s")
}

func TestStoppedServer(t *testing.T) {
	m, c := start(t, modelsim.Options{}, Options{URL: "/v1?key=" + testKey})
	m.Close()
	_, err := c.Ask(t.Context(), prompt("log", nil))
	wantError(t, err, ErrUnavailable, "llm.url")
}

func TestGivenClientCarriesTheCA(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":[{"type":"text","text":"In parts."}]},"finish_reason":null}]}`)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	_, err := New(Options{URL: server.URL, Model: "small"}).Ask(t.Context(), prompt("log", nil))
	wantError(t, err, nil, "ca_file")

	trusting := server.Client()
	trusting.Timeout = time.Nanosecond // meant for quicker services
	if got := mustAsk(t, New(Options{URL: server.URL, Model: "small", HTTP: trusting}), prompt("log", nil)).Text; got != "In parts." {
		t.Errorf("text = %q", got)
	}
}

func TestUnusableOptions(t *testing.T) {
	m, _ := start(t, modelsim.Options{}, Options{})
	for setting, opts := range map[string]Options{
		"llm.url":               {Model: "small"},
		"llm.model":             {URL: m.URL},
		"llm.key":               {URL: m.URL, Model: "small", Key: testKey + "\n" + testKey},
		"llm.token_limit_field": {URL: m.URL, Model: "small", TokenLimitField: "tokens"},
	} {
		_, err := New(opts).Ask(t.Context(), prompt("log", nil))
		wantError(t, err, nil, setting+" must")
	}
	wantCalls(t, m, 0)
}

func TestChatURL(t *testing.T) {
	const host = "https://llm.example.test"
	for typed, want := range map[string]string{
		"":                       "/v1/chat/completions",
		"/":                      "/v1/chat/completions",
		"/v1":                    "/v1/chat/completions",
		"/v1/":                   "/v1/chat/completions",
		"/vllm":                  "/vllm/v1/chat/completions",
		"/v1beta/openai/":        "/v1beta/openai/chat/completions",
		"/v1/chat/completions":   "/v1/chat/completions",
		"/api/chat/completions/": "/api/chat/completions",
		"/v1?api-version=2":      "/v1/chat/completions?api-version=2",
	} {
		if got := address(" "+host+typed+"\n", chatPath).String(); got != host+want {
			t.Errorf("chatURL(%q) = %q, want %q", host+typed, got, host+want)
		}
	}
	for _, typed := range []string{"", "llm.example.test:8080", "ftp://llm.example.test", "http://"} {
		if got := address(typed, chatPath); got != nil {
			t.Errorf("chatURL(%q) = %q, want nil", typed, got)
		}
	}
}
