package llm

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// TestRealServer checks the plumbing against a running model server. The model
// should call tools and not think, with a window below 250,000 tokens.
func TestRealServer(t *testing.T) {
	opts := Options{
		URL:     os.Getenv("PITCREW_TEST_LLM_URL"),
		Model:   os.Getenv("PITCREW_TEST_LLM_MODEL"),
		Key:     os.Getenv("PITCREW_TEST_LLM_KEY"),
		Timeout: 4 * time.Minute,
	}
	if opts.URL == "" || opts.Model == "" {
		t.Skip("set PITCREW_TEST_LLM_URL and PITCREW_TEST_LLM_MODEL to try a real model server")
	}

	t.Run("schema", func(t *testing.T) {
		req := prompt(Fence("log", "$ go test\n--- FAIL: TestSum\nwant 4, got 5")+
			"\nAnswer in JSON: owner (developer or infrastructure) and a short cause.", causeSchema)
		answer := mustAsk(t, New(opts), req)
		t.Logf("%+v", answer)
		var got struct{ Owner, Cause string }
		if err := json.Unmarshal([]byte(answer.Text), &got); err != nil {
			t.Fatal(err)
		}
		if got.Owner != "developer" && got.Owner != "infrastructure" || got.Cause == "" || answer.Usage.Prompt == 0 || answer.Usage.Completion == 0 {
			t.Error("the answer breaks the schema or lacks usage")
		}
	})

	t.Run("tools", func(t *testing.T) {
		req := Request{Tools: []Tool{readTool}, Messages: []Message{{Role: User, Text: "Read the file go.mod and tell me the module's name."}}}
		c := New(opts)
		answer := mustAsk(t, c, req)
		t.Logf("%+v", answer)
		if len(answer.Calls) == 0 || answer.Calls[0].Name != readTool.Name || !strings.Contains(answer.Calls[0].Arguments, "go.mod") {
			t.Fatal("the model did not call the tool")
		}
		req.Messages = append(req.Messages,
			Message{Role: Assistant, Calls: answer.Calls[:1]},
			Message{Role: ToolResult, CallID: answer.Calls[0].ID, Text: Fence("read_file", "module lighthouse")})
		next := mustAsk(t, c, req)
		if t.Logf("%+v", next); next.Usage.Prompt <= answer.Usage.Prompt+answer.Usage.Completion {
			t.Error("the server did not show the model its call and the result")
		}
	})

	t.Run("cut off", func(t *testing.T) {
		opts := opts
		opts.MaxTokens = 4
		answer, err := New(opts).Ask(t.Context(), Request{Messages: []Message{{Role: User, Text: "Write a long story about a lighthouse."}}})
		t.Logf("%+v: %v", answer, err)
		wantError(t, err, ErrCutOff, "llm.max_tokens")
		if answer.Usage.Completion != 4+8 {
			t.Errorf("spent %d tokens, want 4 and then 8", answer.Usage.Completion)
		}
	})

	t.Run("overflow", func(t *testing.T) {
		_, err := New(opts).Ask(t.Context(), prompt(strings.Repeat("a b c d e\n", 50_000), causeSchema))
		t.Log(err)
		wantError(t, err, ErrOverflow, "context window")
	})
}

// TestRealEmbeddings checks the plumbing against a running embeddings server.
func TestRealEmbeddings(t *testing.T) {
	opts := Options{
		URL:   os.Getenv("PITCREW_TEST_EMBEDDINGS_URL"),
		Model: os.Getenv("PITCREW_TEST_EMBEDDINGS_MODEL"),
		Key:   os.Getenv("PITCREW_TEST_EMBEDDINGS_KEY"),
	}
	if opts.URL == "" || opts.Model == "" {
		t.Skip("set PITCREW_TEST_EMBEDDINGS_URL and PITCREW_TEST_EMBEDDINGS_MODEL to try a real embeddings server")
	}
	embedder := NewRouter(Plan{Models: map[string]Model{"real": {Options: opts}}}, nil, nil).Embedder("real", 0, 0)
	v, err := embedder.Embed(t.Context(), []string{
		"where do users sign in?", "check the password at login", "resize an image to a thumbnail", "", strings.Repeat("a[1]+", 1000),
	})
	if err != nil {
		t.Fatal(err)
	}
	near, far := dot(v[0], v[1]), dot(v[0], v[2])
	if t.Logf("%d dimensions; related %.2f, unrelated %.2f", len(v[0]), near, far); near <= far {
		t.Error("the unrelated text is nearer")
	}
}
