package modelsim

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

const bytesPerToken = 4

func tokens(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// object is a JSON object on its way out.
type object = map[string]any

func (s *Server) serveChat(w http.ResponseWriter, r *http.Request) {
	req, refused := decode(r)
	s.mu.Lock()
	s.requests = append(s.requests, req)
	script := s.script
	s.mu.Unlock()

	if refused = cmp.Or(refused, s.check(req)); refused != nil {
		write(w, refused.status, s.opts.Dialect.errorBody(refused))
		return
	}
	if s.opts.Dialect == Ollama {
		req.Messages = truncate(req, s.opts.Context)
	}
	write(w, http.StatusOK, s.completion(req, script(req)))
}

func write(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func decode(r *http.Request) (Request, *refusal) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Request{}, badRequest("", "", "%v", err)
	}
	var wire struct {
		Model    string
		Messages []struct {
			Role       string
			Content    *string
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
		Tools               []struct{ Function Tool }
		Temperature         *float64
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		ResponseFormat      struct {
			Type       string
			JSONSchema struct {
				Schema json.RawMessage
				Strict bool
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	err = json.Unmarshal(body, &wire)
	req := Request{
		Model: wire.Model, Temperature: wire.Temperature,
		MaxTokens: wire.MaxTokens, MaxCompletionTokens: wire.MaxCompletionTokens,
		Format: wire.ResponseFormat.Type, Schema: wire.ResponseFormat.JSONSchema.Schema, Strict: wire.ResponseFormat.JSONSchema.Strict,
		Header: r.Header.Clone(), Body: string(body),
	}
	for _, m := range wire.Messages {
		message := Message{Role: m.Role, CallID: m.ToolCallID}
		if m.Content != nil {
			message.Text = *m.Content
		} else if len(m.ToolCalls) == 0 {
			return req, badRequest("messages", "", "All non-assistant messages must contain 'content'")
		}
		for _, call := range m.ToolCalls {
			message.Calls = append(message.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
		}
		req.Messages = append(req.Messages, message)
	}
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, tool.Function)
	}
	if err != nil {
		return req, badRequest("", "", "%v", err)
	}
	return req, nil
}

// completion fits a reply into the room that the request and the window leave.
func (s *Server) completion(req Request, reply Reply) object {
	dialect, prompt := s.opts.Dialect, tokens(req.prompt())
	room := s.opts.Context - prompt
	if dialect == Ollama {
		room = 10 * s.opts.Context // it shifts the window and goes on
	}
	room = min(room, cmp.Or(dialect.limit(req), room))

	if s.opts.NoTools || len(req.Tools) == 0 {
		reply.Text, reply.Calls = reply.Text+printed(reply.Calls), nil // nothing parses them
	}
	finish := cmp.Or(reply.Finish, "stop")
	if len(reply.Calls) > 0 {
		finish = cmp.Or(reply.Finish, "tool_calls")
	}
	spent := tokens(reply.Reasoning + reply.Text + printed(reply.Calls))
	if spent > room || finish == "length" {
		finish, spent = "length", room
		reply.Reasoning = head(reply.Reasoning, room*bytesPerToken)
		reply.Text = head(reply.Text, room*bytesPerToken-len(reply.Reasoning))
		reply.Calls = cutShort(reply.Calls)
	}

	message := object{"role": "assistant", "content": reply.Text}
	if len(reply.Calls) > 0 {
		message["tool_calls"] = dialect.calls(reply.Calls, len(req.Messages))
		if reply.Text == "" && dialect != Ollama {
			message["content"] = nil
		}
	}
	if reply.Refusal != "" {
		message["content"], message["refusal"] = nil, reply.Refusal
	}
	if field := dialect.reasoningField(); field != "" && reply.Reasoning != "" {
		message[field] = reply.Reasoning
	}
	usage := object{"prompt_tokens": prompt, "completion_tokens": spent, "total_tokens": prompt + spent}
	if cached, reported := dialect.cached(min(s.sharedTokens(req.prompt()), max(0, prompt-1))); reported {
		usage["prompt_tokens_details"] = object{"cached_tokens": cached}
	}
	body := object{
		"id": "chatcmpl-sim", "object": "chat.completion", "model": cmp.Or(s.opts.Model, req.Model), "usage": usage,
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
	}
	if dialect == Ollama {
		body["system_fingerprint"] = "fp_ollama"
	}
	return body
}

func head(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// sharedTokens measures the start that a prompt shares with the one before it.
// Its last token is read anew in any case.
func (s *Server) sharedTokens(prompt string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := 0
	for n < min(len(prompt), len(s.lastPrompt)) && prompt[n] == s.lastPrompt[n] {
		n++
	}
	s.lastPrompt = prompt
	return n / bytesPerToken
}
