package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/reviewer"
	"pitcrew/reviewer/reviewtest"
)

// A codingAgent is the SDK's client, with `pitcrew mcp` as its server.
type codingAgent struct {
	*mcp.ClientSession
	t        testing.TB
	progress chan string
}

func (sh shell) codingAgent(t testing.TB) codingAgent {
	t.Helper()
	progress := make(chan string, 100)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			select {
			case progress <- r.Params.Message:
			default: // a benchmark reads none
			}
		},
	}).Connect(t.Context(), &mcp.CommandTransport{Command: sh.command(t, "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return codingAgent{session, t, progress}
}

// call returns a tool's text, and wants it to be an error or not.
func (c codingAgent) call(tool, arguments string, wantError bool) string {
	c.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken("1")
	result, err := c.CallTool(c.t.Context(), params)
	if err != nil {
		c.t.Fatal(err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != wantError || (result.StructuredContent == nil) != wantError {
		c.t.Fatalf("%s %s: error %v: %s", tool, arguments, result.IsError, text)
	}
	return text
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMCPExplainsAsTheCommandDoes(t *testing.T) {
	t.Parallel()
	// A name that looks like a flag is a name all the same.
	own, log := rand.Text(), tempFile(t, "--job.log", compileTrace)
	sh := shell{dir: filepath.Dir(log), env: []string{"PITCREW_GITLAB_TOKEN=" + own}}
	client, want := sh.codingAgent(t), explained(t, sh, log)
	if list, err := client.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 2 {
		t.Fatal(list, err)
	}
	for _, c := range [][3]string{
		{"explain", `{}`, "either source or log"},
		{"explain", `{"source": "a", "log": "b"}`, "either source or log"},
		{"explain", `{"source": "` + own + `"}`, "cannot read [REDACTED]"},
		{"explain", `{"file": "a"}`, "file"},
		{"review", `{"folder": "https://gitlab.example.com/a/b/-/merge_requests/1"}`, "a checkout on this machine"},
		{"review", `{"depth": "deep"}`, "must be auto"},
		{"review", `{}`, "git"},
	} {
		if got := client.call(c[0], c[1], true); !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	inline, _ := json.Marshal(explainArguments{Log: compileTrace})
	for _, arguments := range []string{`{"source": "--job.log"}`, string(inline)} {
		if diff := cmp.Diff(want, fromJSON[explanation](t, client.call("explain", arguments, false))); diff != "" {
			t.Error(diff)
		}
	}
	if err := client.Close(); err != nil {
		t.Errorf("it does not end with its input: %v", err)
	}
	shell{env: []string{"PITCREW_LLM_URL=nowhere"}}.run(t, "mcp").want(t, 2, "PITCREW_LLM_URL")
}

func TestMCPReviewsUncommittedWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, args := range []string{"init", "-c user.name=dev -c user.email=dev@example.com commit --allow-empty --message Start"} {
		if out, err := exec.CommandContext(t.Context(), need.Program(t, "git"), append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "cart.py"), []byte("def mean(prices):\n    return sum(prices) / len(prices)\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var cfg config.Config
	model := reviewtest.Start(t, modelsim.Options{})
	model.Serve(&cfg)
	model.Follow(reviewtest.Script{Claims: []reviewtest.Claim{{Priority: "P1", Path: "cart.py", Line: 2, Quote: "return sum(prices) / len(prices)"}}})
	client := shell{dir: dir, env: []string{"PITCREW_LLM_URL=" + string(cfg.LLM.URL), "PITCREW_LLM_MODEL=" + cfg.LLM.Model}}.codingAgent(t)

	for _, arguments := range []string{`{"base": "HEAD", "plan": true}`, `{"base": "HEAD", "no_model": true}`} {
		if report := fromJSON[reviewer.Report](t, client.call("review", arguments, false)); len(report.Files) != 1 || len(model.Steps()) > 0 {
			t.Errorf("%s: %+v, after asking for %q", arguments, report, model.Steps())
		}
	}
	report := fromJSON[reviewer.Report](t, client.call("review", `{"base": "HEAD", "depth": "lite"}`, false))
	if report.Verdict != reviewer.Hold || report.Tier != config.Lite || len(report.Findings) != 1 || report.Findings[0].Path != "cart.py" {
		t.Fatalf("%+v", report)
	}
	if line := <-client.progress; line == "" {
		t.Error("the progress is empty")
	}
}
