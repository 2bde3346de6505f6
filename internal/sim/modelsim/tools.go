package modelsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// A Tool is one that a request offers.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// A Call is a use of a tool. A script may leave out the ID, and write any arguments, even broken ones.
type Call struct{ ID, Name, Arguments string }

// Use returns a reply that calls one tool. The arguments are names and values in turn.
func Use(tool string, arguments ...any) Reply { return Reply{}.And(tool, arguments...) }

// And adds another call to the same reply.
func (r Reply) And(tool string, arguments ...any) Reply {
	fields := object{}
	for pair := range slices.Chunk(arguments, 2) {
		fields[fmt.Sprint(pair[0])] = pair[1]
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	r.Calls = append(slices.Clip(r.Calls), Call{Name: tool, Arguments: string(encoded)})
	return r
}

// Turn counts the model's earlier replies in this conversation.
func (r Request) Turn() int {
	turn := 0
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			turn++
		}
	}
	return turn
}

// Last returns the text of the last message, such as a tool's result.
func (r Request) Last() string {
	if len(r.Messages) == 0 {
		return ""
	}
	return r.Messages[len(r.Messages)-1].Text
}

// Offers reports whether the request has a tool of this name.
func (r Request) Offers(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == tool })
}

// prompt is all that the model reads. Templates put the tools first.
func (r Request) prompt() string {
	var b strings.Builder
	for _, tool := range r.Tools {
		b.WriteString(tool.Name + tool.Description + string(tool.Parameters))
	}
	return b.String() + r.Text()
}

// printed is how a model writes calls before a parser takes them out.
func printed(calls []Call) string {
	var b strings.Builder
	for _, call := range calls {
		fmt.Fprintf(&b, "<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>", call.Name, call.Arguments)
	}
	return b.String()
}

// cutShort leaves half a call, except where arguments must parse to be sent at all.
func (d Dialect) cutShort(calls []Call) []Call {
	if len(calls) == 0 || d == Ollama || d == GigaChat {
		return nil
	}
	first := calls[0]
	first.Arguments = head(first.Arguments, len(first.Arguments)/2)
	return []Call{first}
}

func (d Dialect) calls(calls []Call, position int) []object {
	var list []object
	for i, call := range calls {
		id := orNull(cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", position, i)))
		if d == SGLang {
			id = orNull(call.ID) // optional in its types
		}
		list = append(list, object{"index": i, "id": id, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
	}
	return list
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func (s *Server) checkTools(req Request) *refusal {
	switch dialect := s.opts.Dialect; {
	case len(req.Tools) == 0:
	case dialect == OpenAI && slices.ContainsFunc(req.Tools, func(t Tool) bool { return !toolName.MatchString(t.Name) }):
		return badRequest("tools", "invalid_value", "Invalid 'tools[].function.name': string does not match pattern.")
	case dialect == OpenAI && strings.HasPrefix(req.Model, "gpt-6") && req.ReasoningEffort != "none":
		return badRequest("reasoning_effort", "", "Function tools with reasoning_effort are not supported for %s in /v1/chat/completions.", req.Model)
	case dialect == OpenAI && req.Model == "gpt-6-astra":
		return badRequest("reasoning_effort", "unsupported_value", "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
	case dialect == LlamaCpp && strings.HasPrefix(req.Format, "json"):
		return badRequest("", "", "Cannot use custom grammar constraints with tools.")
	case !s.opts.NoTools, dialect == SGLang, dialect == GigaChat:
	case dialect == VLLM:
		return badRequest("", "", `"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set`)
	case dialect == LlamaCpp:
		return &refusal{status: http.StatusInternalServerError, kind: "server_error", message: "tools param requires --jinja flag"}
	case dialect == Ollama:
		return badRequest("", "", "%s does not support tools", req.Model)
	default:
		return badRequest("tools", "unsupported_parameter", "Unsupported parameter: 'tools' is not supported with this model.")
	}
	return nil
}

// checkCalls wants one result for each earlier call. Self-hosted servers also
// parse the arguments, to hand them to the chat template.
func (s *Server) checkCalls(req Request) *refusal {
	var open []string
	unanswered := func() *refusal {
		return badRequest("messages", "", "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")
	}
	for _, m := range req.Messages {
		switch at := slices.Index(open, m.CallID); {
		case m.Role == "tool" && (at < 0 || m.CallID == ""):
			return badRequest("messages", "", "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
		case m.Role == "tool":
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return unanswered()
		}
		for _, call := range m.Calls {
			if s.opts.Dialect != OpenAI && !json.Valid([]byte(call.Arguments)) {
				return badRequest("messages", "", "invalid tool call arguments")
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return unanswered()
	}
	return nil
}
