package agent_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
)

// TestRealServer runs the loop with a real model. The model need not succeed, but the
// server must take every request, and one without tools must be named as such.
func TestRealServer(t *testing.T) {
	opts := llm.Options{
		URL: os.Getenv("PITCREW_TEST_LLM_URL"), Model: os.Getenv("PITCREW_TEST_LLM_MODEL"), Key: os.Getenv("PITCREW_TEST_LLM_KEY"),
		MaxTokens: 200, Timeout: 5 * time.Minute,
	}
	if opts.URL == "" || opts.Model == "" {
		t.Skip("set PITCREW_TEST_LLM_URL and PITCREW_TEST_LLM_MODEL to try a real model server")
	}
	tr := newTree(t, map[string]string{"app.conf": "host = web\nport = 80\n"})
	result, err := agent.Loop{
		Model: llm.New(opts), Tools: tr.tools, Redact: redactText, Limits: agent.Limits{Steps: 4},
		OnStep: func(s agent.Step) { t.Log(s.Call.Name, s.Call.Arguments) },
		Accept: func(context.Context, llm.Answer) (string, error) {
			if strings.Contains(tr.file("app.conf"), "port = 8080") {
				return "", nil
			}
			return "The port in app.conf is not 8080 yet.", nil
		},
	}.Run(t.Context(), []llm.Message{{Role: llm.User, Text: "In the file app.conf, change port = 80 to port = 8080."}})
	t.Logf("%d steps, %+v, file %q: %v", result.Steps, result.Usage, tr.file("app.conf"), err)
	if err != nil && !errors.Is(err, agent.ErrSteps) && (!errors.Is(err, llm.ErrNoTools) || len(result.Used) > 0) {
		t.Error(err)
	}
}
