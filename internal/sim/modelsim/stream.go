package modelsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// pieceSize is how many characters one event carries.
const pieceSize = 64

// stream sends a completion as server-sent events, and calls leave before the last.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, req Request, answer completion, leave func()) {
	w.Header().Set("Content-Type", "text/event-stream")
	line := func(text string) {
		fmt.Fprint(w, text, "\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	send := func(usage object, choices ...object) {
		event := s.envelope(req, "chat.completion.chunk", choices...)
		if usage != nil {
			event["usage"] = usage
		}
		data, _ := json.Marshal(event)
		line("data: " + string(data))
	}
	wait := func(d time.Duration) (connected bool) {
		select {
		case <-time.After(d):
		case <-r.Context().Done():
		}
		return r.Context().Err() == nil
	}

	send(nil, object{"delta": object{"role": "assistant", "content": ""}})
	for _, delta := range s.deltas(req, answer.Reply) {
		if !wait(answer.Pace) {
			return
		}
		send(nil, object{"delta": delta, "finish_reason": nil})
		for answer.Stall && wait(10*time.Millisecond) {
			line(": keep-alive")
		}
	}
	leave()
	end := object{"delta": object{}, "finish_reason": answer.Finish}
	if s.opts.Dialect == GigaChat {
		send(answer.usage, end)
	} else if send(nil, end); req.StreamUsage {
		send(answer.usage)
	}
	line("data: [DONE]")
}

func (s *Server) deltas(req Request, reply Reply) (deltas []object) {
	for _, piece := range pieces(reply.Reasoning) {
		deltas = append(deltas, s.message(req, Reply{Reasoning: piece}))
	}
	for _, piece := range pieces(reply.Text) {
		deltas = append(deltas, s.message(req, Reply{Text: piece}))
	}
	dialect := s.opts.Dialect
	if reply.Refusal != "" || len(reply.Calls) > 0 && (dialect == Ollama || dialect == GigaChat) {
		return append(deltas, s.message(req, Reply{Refusal: reply.Refusal, Calls: reply.Calls})) // these come whole
	}
	for i, call := range dialect.calls(reply.Calls, len(req.Messages)) {
		call["function"] = object{"name": reply.Calls[i].Name, "arguments": ""}
		deltas = append(deltas, object{"tool_calls": []object{call}})
		for _, piece := range pieces(reply.Calls[i].Arguments) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return deltas
}

func pieces(text string) (list []string) {
	for piece := range slices.Chunk([]rune(text), pieceSize) {
		list = append(list, string(piece))
	}
	return list
}
