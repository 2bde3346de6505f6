package modelsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const bytesPerToken = 4

func tokens(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }

// object is a JSON object on its way out.
type object = map[string]any

func (s *Server) serveChat(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	read := decode
	if s.opts.Dialect == GigaChat {
		read = decodeGigaChat
	}
	req, refused := read(body)
	req.Header, req.Body = r.Header.Clone(), string(body)
	leave, crowded := s.enter()
	defer leave()
	s.mu.Lock()
	s.requests = append(s.requests, req)
	script := s.script
	s.mu.Unlock()

	if refused = cmp.Or(crowded, refused, s.check(req)); refused != nil {
		write(w, refused.status, s.opts.Dialect.errorBody(refused))
		return
	}
	if s.opts.Dialect == Ollama {
		req.Messages = truncate(req, s.opts.Context)
	}
	answer := s.complete(req, script(req))
	if req.Stream {
		s.stream(w, r, req, answer, leave)
		return
	}
	whole := s.envelope(req, "chat.completion", object{"message": s.message(req, answer.Reply), "finish_reason": answer.Finish})
	whole["usage"] = answer.usage
	leave()
	write(w, http.StatusOK, whole)
}

func write(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func decode(body []byte) (Request, *refusal) {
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
		Tools         []struct{ Function Tool }
		Stream        bool
		StreamOptions struct {
			IncludeUsage bool `json:"include_usage"`
		} `json:"stream_options"`
		Temperature         *float64
		MaxTokens           int    `json:"max_tokens"`
		MaxCompletionTokens int    `json:"max_completion_tokens"`
		ReasoningEffort     string `json:"reasoning_effort"`
		ResponseFormat      struct {
			Type       string
			JSONSchema struct {
				Schema json.RawMessage
				Strict bool
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	err := json.Unmarshal(body, &wire)
	req := Request{
		Model: wire.Model, Temperature: wire.Temperature, ReasoningEffort: wire.ReasoningEffort,
		MaxTokens: wire.MaxTokens, MaxCompletionTokens: wire.MaxCompletionTokens,
		Format: wire.ResponseFormat.Type, Schema: wire.ResponseFormat.JSONSchema.Schema, Strict: wire.ResponseFormat.JSONSchema.Strict,
		Stream: wire.Stream, StreamUsage: wire.StreamOptions.IncludeUsage,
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

// A completion is as much of a reply as was written, with Finish set.
type completion struct {
	Reply
	usage object
}

// complete fits a reply into the room that the request and the window leave.
func (s *Server) complete(req Request, reply Reply) completion {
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
		if dialect == GigaChat {
			finish, reply.Calls = cmp.Or(reply.Finish, "function_call"), reply.Calls[:1]
		}
	}
	spent := tokens(reply.Reasoning + reply.Text + printed(reply.Calls))
	if spent > room || finish == "length" {
		finish, spent = "length", room
		reply.Reasoning = head(reply.Reasoning, room*bytesPerToken)
		reply.Text = head(reply.Text, room*bytesPerToken-len(reply.Reasoning))
		reply.Calls = dialect.cutShort(reply.Calls)
	}

	reply.Finish = finish

	shared := min(s.sharedTokens(req.prompt()), max(0, prompt-1))
	usage := object{"completion_tokens": spent}
	if cached, reported := dialect.cached(shared); reported {
		usage["prompt_tokens_details"] = object{"cached_tokens": cached}
	}
	if dialect == GigaChat && req.Header.Get("X-Session-ID") != "" {
		usage["precached_prompt_tokens"], prompt = shared, prompt-shared
	}
	usage["prompt_tokens"], usage["total_tokens"] = prompt, prompt+spent
	return completion{reply, usage}
}

// message is a reply, or a piece of one, in the dialect's fields.
func (s *Server) message(req Request, reply Reply) object {
	dialect, message := s.opts.Dialect, object{"role": "assistant", "content": reply.Text}
	switch {
	case reply.Refusal != "":
		message["content"], message["refusal"] = nil, reply.Refusal
	case len(reply.Calls) > 0 && dialect == GigaChat:
		message["function_call"] = object{"name": reply.Calls[0].Name, "arguments": json.RawMessage(reply.Calls[0].Arguments)}
		message["functions_state_id"] = fmt.Sprintf("00000000-0000-4000-8000-%012d", len(req.Messages))
	case len(reply.Calls) > 0:
		message["tool_calls"] = dialect.calls(reply.Calls, len(req.Messages))
		if reply.Text == "" && dialect != Ollama {
			message["content"] = nil
		}
	}
	if field := dialect.reasoningField(); field != "" && reply.Reasoning != "" {
		message[field] = reply.Reasoning
	}
	return message
}

func (s *Server) envelope(req Request, kind string, choices ...object) object {
	body := object{"id": "chatcmpl-sim", "object": kind, "model": cmp.Or(s.opts.Model, req.Model), "choices": append([]object{}, choices...)}
	if s.opts.Dialect == Ollama {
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
