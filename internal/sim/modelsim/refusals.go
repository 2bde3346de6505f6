package modelsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A refusal is an error before it is put in a dialect's envelope.
type refusal struct {
	status                     int
	message, kind, param, code string
	prompt, window             int // of llama.cpp's overflow
}

func badRequest(param, code, format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, param: param, code: code, message: fmt.Sprintf(format, args...)}
}

func (s *Server) check(req Request) *refusal {
	for _, check := range []func(Request) *refusal{s.checkKey, s.checkModel, s.checkSampling, s.checkFormat, s.checkTools, s.checkCalls, s.checkLength} {
		if r := check(req); r != nil {
			return r
		}
	}
	return nil
}

func (s *Server) checkKey(req Request) *refusal {
	key := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
	if s.opts.Dialect == GigaChat {
		return s.checkToken(key)
	}
	if s.opts.Key == "" || key == s.opts.Key || s.opts.Dialect == Ollama {
		return nil
	}
	r := &refusal{status: http.StatusUnauthorized, message: "Unauthorized"}
	switch s.opts.Dialect {
	case OpenAI:
		r.code = "invalid_api_key"
		r.message = fmt.Sprintf("Incorrect API key provided: %s****%s.", head(key, 8), key[max(0, len(key)-4):])
	case LlamaCpp:
		r.kind, r.message = "authentication_error", "Invalid API Key"
	}
	return r
}

func (s *Server) checkModel(req Request) *refusal {
	if s.opts.Model == "" || req.Model == s.opts.Model {
		return nil
	}
	r := &refusal{status: http.StatusNotFound, message: fmt.Sprintf("The model `%s` does not exist.", req.Model)}
	switch s.opts.Dialect {
	case OpenAI:
		r.code = "model_not_found"
	case VLLM:
		r.kind = "NotFoundError"
	case GigaChat:
		r.message = "No such model"
	case Ollama:
		r.kind, r.message = "not_found_error", fmt.Sprintf("model '%s' not found", req.Model)
	default:
		return nil
	}
	return r
}

func (s *Server) checkSampling(req Request) *refusal {
	reasons := slices.ContainsFunc([]string{"o1", "o3", "o4", "gpt-5", "gpt-6"}, func(prefix string) bool {
		return strings.HasPrefix(req.Model, prefix)
	})
	switch {
	case s.opts.Dialect != OpenAI:
	case req.MaxTokens > 0 && req.MaxCompletionTokens > 0:
		return badRequest("max_tokens", "invalid_parameter_combination", "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported.")
	case reasons && req.MaxTokens > 0:
		return badRequest("max_tokens", "unsupported_parameter", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
	case reasons && req.Temperature != nil && *req.Temperature != 1:
		return badRequest("temperature", "unsupported_value", "Unsupported value: 'temperature' does not support %g with this model. Only the default (1) value is supported.", *req.Temperature)
	}
	return nil
}

func (s *Server) checkFormat(req Request) *refusal {
	switch {
	case slices.Contains(s.opts.RefuseFormats, req.Format):
		return badRequest("response_format", "", "Invalid parameter: 'response_format' of type '%s' is not supported with this model.", req.Format)
	case s.opts.Dialect != Ollama && !slices.Contains([]string{"", "text", "json_object", "json_schema"}, req.Format):
		return badRequest("response_format", "", `response_format type must be one of "text" or "json_object", but got: %s`, req.Format)
	case s.opts.Dialect != OpenAI:
	case req.Format == "json_object" && !strings.Contains(strings.ToLower(req.Text()), "json"):
		return badRequest("messages", "", "'messages' must contain the word 'json' in some form, to use 'response_format' of type 'json_object'.")
	case req.Strict:
		var root schema
		if json.Unmarshal(req.Schema, &root) != nil || root.Properties == nil || !root.strict() {
			return badRequest("response_format", "", "Invalid schema for response_format: every object must require all its properties and set 'additionalProperties' to false.")
		}
	}
	return nil
}

// schema is the part of JSON Schema that OpenAI's strict mode has rules about.
type schema struct {
	Properties           map[string]schema
	Required             []string
	AdditionalProperties json.RawMessage
	Items                *schema
}

func (s schema) strict() bool {
	for name, property := range s.Properties {
		if string(s.AdditionalProperties) != "false" || !slices.Contains(s.Required, name) || !property.strict() {
			return false
		}
	}
	return s.Items == nil || s.Items.strict()
}

func (s *Server) checkLength(req Request) *refusal {
	dialect, window := s.opts.Dialect, s.opts.Context
	prompt, limit := tokens(req.prompt()), dialect.limit(req)
	switch {
	case len(req.Messages) == 0 && dialect != LlamaCpp:
		return badRequest("messages", "empty_array", "'messages' must not be empty")
	case dialect == Ollama:
	case dialect == GigaChat:
		if prompt >= window {
			return tooManyTokens(0, prompt, window)
		}
	case dialect == LlamaCpp:
		if prompt >= window {
			r := badRequest("", "", "request (%d tokens) exceeds the available context size (%d tokens), try increasing it", prompt, window)
			r.kind, r.prompt, r.window = "exceed_context_size_error", prompt, window
			return r
		}
	case dialect == SGLang && prompt >= window:
		return badRequest("", "", "The input (%d tokens) is longer than the model's context length (%d tokens).", prompt, window)
	case dialect == SGLang && prompt+limit > window:
		return badRequest("", "", "Requested token count exceeds the model's maximum context length of %d tokens. You requested a total of %d tokens.", window, prompt+limit)
	case prompt+limit > window:
		return badRequest("messages", "context_length_exceeded", "This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).", window, prompt+limit, prompt, limit)
	}
	return nil
}
