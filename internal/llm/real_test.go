package llm

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// TestRealServer checks the plumbing against a running model server. The model
// should be an instruct model that does not think, with a window below 250,000 tokens.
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
