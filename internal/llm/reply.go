package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"pitcrew/parsers/wording"
)

const (
	// maxStream allows for the envelope around every token.
	maxStream = 64 << 20
	// maxReplyCalls bounds the work on a model stuck in a loop.
	maxReplyCalls = 256
)

// A chunk is a whole response or one event of a stream, in either protocol. The
// library's own types would lose some servers' thinking and all of GigaChat's calls.
type chunk struct {
	Model       string
	Fingerprint string `json:"system_fingerprint"`
	Choices     []struct {
		Message, Delta part
		Finish         string `json:"finish_reason"`
	}
	Usage *struct {
		openai.Usage
		Precached int `json:"precached_prompt_tokens"` // GigaChat's, not counted in the prompt's
	}
	Error, Message json.RawMessage // of a failure
}

type part struct {
	Content            content
	Refusal, Reasoning string
	ReasoningContent   string `json:"reasoning_content"`
	ToolCalls          []struct {
		Index    *int
		ID       string
		Function function
	} `json:"tool_calls"`
	FunctionCall *function `json:"function_call"`
	StateID      string    `json:"functions_state_id"`
}

type function struct {
	Name      string
	Arguments json.RawMessage // JSON in a string, or from some servers the object itself
}

// content is a string, or a list of parts with text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct{ Text content }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, p := range parts {
		*c += p.Text
	}
	return nil
}

// A reply is put together from chunks.
type reply struct {
	text, refusal              strings.Builder
	calls                      []*growingCall
	model, fingerprint, finish string
	stateID                    string
	usage                      Usage
	written                    int
	watch                      loopWatch
}

type growingCall struct {
	index     int
	id, name  string
	arguments strings.Builder
}

// read takes a stream or, from a server that ignores the wish for one, a whole
// response. It calls progress whenever the model has written more.
func (r *reply) read(s *server, response *http.Response, progress func()) error {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		body, err := s.readAll(response, maxResponse)
		if err != nil {
			return err
		}
		var whole chunk
		if json.Unmarshal(body, &whole) != nil || len(whole.Choices) == 0 {
			return newRejection(response, body)
		}
		r.add(whole)
		return nil
	}

	lines := bufio.NewScanner(io.LimitReader(response.Body, maxStream))
	lines.Buffer(nil, maxResponse)
	for lines.Scan() {
		field, data, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		if data = bytes.TrimSpace(data); len(data) == 0 || string(field) != "data" && string(field) != "error" {
			continue
		}
		if string(data) == "[DONE]" {
			return nil
		}
		var event chunk
		if json.Unmarshal(data, &event) != nil || plain(event.Error)+plain(event.Message) != "" {
			failure := newRejection(response, data)
			if failure.status == http.StatusOK {
				failure.status = http.StatusInternalServerError
			}
			return failure
		}
		before := r.written
		if r.add(event); r.written > maxResponse {
			return tooLarge(maxResponse)
		} else if r.watch.looping && r.finish == "" {
			r.finish = "length" // where it would end; hanging up stops the server
			return nil
		} else if r.written > before {
			progress()
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLarge(maxResponse)
	} else if r.finish == "" {
		return s.unreachable(cmp.Or(lines.Err(), io.ErrUnexpectedEOF))
	}
	return nil
}

func (r *reply) add(c chunk) {
	r.model, r.fingerprint = cmp.Or(c.Model, r.model), cmp.Or(c.Fingerprint, r.fingerprint)
	if u := c.Usage; u != nil {
		r.usage = Usage{Prompt: max(0, u.PromptTokens+u.Precached), Cached: u.Precached, Completion: max(0, u.CompletionTokens)}
		if u.PromptTokensDetails != nil {
			r.usage.Cached = u.PromptTokensDetails.CachedTokens
		}
		r.usage.Cached = min(max(0, r.usage.Cached), r.usage.Prompt)
	}
	if len(c.Choices) == 0 {
		return
	}
	r.finish = cmp.Or(c.Choices[0].Finish, r.finish)
	for _, p := range []part{c.Choices[0].Message, c.Choices[0].Delta} {
		r.text.WriteString(string(p.Content))
		r.refusal.WriteString(p.Refusal)
		r.written += len(p.Content) + len(p.Refusal) + max(len(p.Reasoning), len(p.ReasoningContent))
		r.watch.see(cmp.Or(p.Reasoning, p.ReasoningContent) + string(p.Content))
		r.stateID = cmp.Or(p.StateID, r.stateID)
		for _, call := range p.ToolCalls {
			r.addCall(call.Index, call.ID, call.Function)
		}
		if p.FunctionCall != nil && len(p.ToolCalls) == 0 {
			r.addCall(nil, "", *p.FunctionCall)
		}
	}
}

// addCall starts a call or goes on with one. Some servers number no calls, and
// some give all the same number.
func (r *reply) addCall(index *int, id string, f function) {
	var call *growingCall
	for _, earlier := range slices.Backward(r.calls) {
		if index == nil || earlier.index == *index {
			call = earlier
			break
		}
	}
	if call == nil || f.Name != "" && call.name != "" && (index == nil || id != "" && id != call.id) {
		if len(r.calls) == maxReplyCalls {
			return
		}
		call = &growingCall{index: *cmp.Or(index, new(0))}
		r.calls = append(r.calls, call)
	}
	arguments := plain(f.Arguments)
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, f.Name)
	call.arguments.WriteString(arguments)
	r.written += len(f.Name) + len(arguments)
}

func (r *reply) completion(g gate) completion {
	c := completion{
		text: cmp.Or(r.refusal.String(), r.text.String()), model: wording.Clip(g.text(r.model), 200),
		usage: r.usage, cutOff: r.finish == "length", looping: r.watch.looping, written: r.written,
	}
	for _, call := range r.calls {
		c.calls = append(c.calls, Call{ID: cmp.Or(call.id, r.stateID), Name: call.name, Arguments: call.arguments.String()})
	}
	return c
}

// fault reports what is wrong with a reply that came in full.
func (r *reply) fault(c call, g gate) error {
	switch {
	case r.refusal.Len() > 0:
		return fail(ErrRefused, "%v (%s); try another llm.model", ErrRefused, g.quote(r.refusal.String()))
	case r.finish == "content_filter", r.finish == "blacklist":
		return fail(ErrRefused, "the server's content filter withheld the answer; try another llm.model")
	case r.finish == "abort", r.finish == "error":
		return fail(ErrUnavailable, "the model server gave up in mid-answer; check the server at llm.url")
	case truncated(c.messages, r.usage.Prompt, r.fingerprint == "fp_ollama"):
		return fail(ErrOverflow, "the model server read only %d tokens of the prompt; give the model a larger context window (OLLAMA_CONTEXT_LENGTH on Ollama)", r.usage.Prompt)
	}
	return nil
}
