package modelsim_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"pitcrew/internal/sim/modelsim"
)

func TestDialects(t *testing.T) {
	const hello = `"messages":[{"role":"user","content":"hello"}]`
	long := `"messages":[{"role":"user","content":"` + strings.Repeat("word ", 200) + `"}]`
	tests := []struct {
		name    string
		dialect modelsim.Dialect
		fields  string
		status  int
		want    string
	}{
		{"OpenAI refuses both limits", modelsim.OpenAI, hello + `,"max_tokens":5,"max_completion_tokens":5`, 400, "at the same time"},
		{"OpenAI's JSON mode wants the word", modelsim.OpenAI, hello + `,"response_format":{"type":"json_object"}`, 400, "the word 'json'"},
		{"OpenAI names the overflow", modelsim.OpenAI, long, 400, `"code":"context_length_exceeded"`},
		{"vLLM counts the answer's room", modelsim.VLLM, hello + `,"max_tokens":100`, 400, "maximum context length is 100"},
		{"vLLM has its own reasoning field", modelsim.VLLM, hello, 200, `"reasoning":"Hmm."`},
		{"SGLang's errors are flat", modelsim.SGLang, long, 400, `"object":"error"`},
		{"SGLang prefers the newer limit", modelsim.SGLang, hello + `,"max_tokens":50,"max_completion_tokens":2`, 200, `"content":"A lo"`},
		{"llama.cpp wants content", modelsim.LlamaCpp, `"messages":[{"role":"user"}]`, 400, "must contain 'content'"},
		{"llama.cpp types the overflow", modelsim.LlamaCpp, long, 400, `"type":"exceed_context_size_error"`},
		{"llama.cpp gives the window", modelsim.LlamaCpp, long, 400, `"n_ctx":100`},
		{"llama.cpp takes no messages", modelsim.LlamaCpp, `"messages":[]`, 200, `"finish_reason":"stop"`},
		{"llama.cpp refuses an unknown format", modelsim.LlamaCpp, hello + `,"response_format":{"type":"x"}`, 400, "but got: x"},
		{"llama.cpp takes any limit", modelsim.LlamaCpp, hello + `,"max_tokens":9999`, 200, `"finish_reason":"stop"`},
		{"Ollama ignores the newer limit", modelsim.Ollama, hello + `,"max_completion_tokens":2`, 200, `"finish_reason":"stop"`},
		{"Ollama truncates in silence", modelsim.Ollama, long, 200, `"prompt_tokens":100,`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			m := modelsim.Start(modelsim.Options{Dialect: tt.dialect, Context: 100})
			defer m.Close()
			m.Script(func(modelsim.Request) modelsim.Reply {
				return modelsim.Reply{Reasoning: "Hmm.", Text: "A longer answer."}
			})

			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+modelsim.Path, strings.NewReader(`{"model":"small",`+tt.fields+`}`))
			if err != nil {
				t.Fatal(err)
			}
			response, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			if response.StatusCode != tt.status || !strings.Contains(string(body), tt.want) {
				t.Errorf("got %d %s, want %d with %s", response.StatusCode, body, tt.status, tt.want)
			}
		})
	}
}
