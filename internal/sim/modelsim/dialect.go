package modelsim

import (
	"cmp"
	"net/http"
	"slices"
)

// A Dialect is the server to imitate, as launched with default flags.
type Dialect string

// The dialects. On OpenAI, a model named o1…, o3…, o4…, gpt-5… or gpt-6… is a
// reasoning model, which refuses max_tokens and any temperature but 1.
// A gpt-6 takes tools only with its reasoning off, which gpt-6-astra does not allow.
const (
	OpenAI   Dialect = "openai"
	VLLM     Dialect = "vllm"
	SGLang   Dialect = "sglang"
	LlamaCpp Dialect = "llama.cpp"
	Ollama   Dialect = "ollama"
	GigaChat Dialect = "gigachat"
)

// Dialects lists those that speak OpenAI's protocol: all but GigaChat.
func Dialects() []Dialect { return []Dialect{OpenAI, VLLM, SGLang, LlamaCpp, Ollama} }

// limit is the token limit that the server reads, or 0.
func (d Dialect) limit(req Request) int {
	if d == Ollama || d == GigaChat {
		return req.MaxTokens
	}
	return cmp.Or(req.MaxCompletionTokens, req.MaxTokens)
}

func (d Dialect) reasoningField() string {
	switch d {
	case VLLM, Ollama:
		return "reasoning"
	case SGLang, LlamaCpp:
		return "reasoning_content"
	default:
		return ""
	}
}

// cached is how many of the tokens shared with the last prompt count as cached.
func (d Dialect) cached(shared int) (n int, reported bool) {
	switch {
	case d == LlamaCpp:
		return shared, true
	case d == OpenAI && shared >= 1024:
		return shared - shared%128, true
	default:
		return 0, d == OpenAI
	}
}

func (d Dialect) errorBody(r *refusal) object {
	kind := cmp.Or(r.kind, "invalid_request_error")
	switch d {
	case VLLM:
		if r.status == http.StatusUnauthorized {
			return object{"error": r.message}
		}
		return object{"error": object{"message": r.message, "type": cmp.Or(r.kind, "BadRequestError"), "param": nil, "code": r.status}}
	case SGLang:
		if r.status == http.StatusUnauthorized {
			return object{"error": r.message}
		}
		return object{"object": "error", "message": r.message, "type": "BadRequestError", "param": nil, "code": r.status}
	case GigaChat:
		return object{"status": r.status, "message": r.message}
	case LlamaCpp:
		body := object{"message": r.message, "type": kind, "code": r.status}
		if r.window > 0 {
			body["n_prompt_tokens"], body["n_ctx"] = r.prompt, r.window
		}
		return object{"error": body}
	default:
		return object{"error": object{"message": r.message, "type": kind, "param": orNull(r.param), "code": orNull(r.code)}}
	}
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// truncate does what Ollama does to a prompt that is too long: it drops the
// oldest messages but the system's and the last, and then cuts the text's start.
func truncate(req Request, window int) []Message {
	req.Messages = slices.Clone(req.Messages)
	for tokens(req.prompt()) > window {
		oldest := slices.IndexFunc(req.Messages[:len(req.Messages)-1], func(m Message) bool { return m.Role != "system" })
		if oldest < 0 {
			break
		}
		req.Messages = slices.Delete(req.Messages, oldest, oldest+1)
	}
	excess := max(0, len(req.prompt())-window*bytesPerToken)
	for i, m := range req.Messages {
		cut := min(excess, len(m.Text))
		req.Messages[i].Text, excess = m.Text[cut:], excess-cut
	}
	return req.Messages
}
