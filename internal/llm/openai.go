package llm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/sashabaranov/go-openai"
)

const (
	fieldMaxTokens           = "max_tokens"
	fieldMaxCompletionTokens = "max_completion_tokens"
	chatPath                 = "/chat/completions"
)

//go:embed data/schema.txt
var schemaPrompt string

// A format is a way to ask for JSON, from the most to the least binding.
type format int

const (
	bySchema format = iota
	byJSONMode
	byPromptAlone
)

// A dialect is the way of asking that a server accepts. The zero value suits
// most; the rest is learnt from refusals, never guessed from the model's name,
// which a self-hosted server or a gateway is free to choose.
type dialect struct {
	completionTokens bool // the limit goes in max_completion_tokens
	noTemperature    bool
	format           format
}

// openAI is the endpoint for servers that follow OpenAI's chat completions.
type openAI struct {
	opts    Options
	address *url.URL
	invalid error // what is wrong with opts
	http    http.Client
	gate    gate

	mu       sync.Mutex
	dialects map[requestKind]dialect
}

// A requestKind has a dialect of its own, as a server may take one schema and refuse another.
type requestKind struct {
	schema string
	tools  bool
}

func newOpenAI(opts Options, g gate) *openAI {
	o := &openAI{opts: opts, gate: g, address: chatURL(opts.URL), dialects: map[requestKind]dialect{}}
	if opts.HTTP != nil {
		o.http.Transport = opts.HTTP.Transport
	}
	// A redirect would hand the prompt to an address that nobody configured.
	o.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	switch {
	case o.address == nil:
		o.invalid = fail(nil, "llm.url must be the model server's address, starting with http:// or https://")
	case opts.Model == "":
		o.invalid = fail(nil, "llm.model must name the model to ask")
	case strings.ContainsFunc(opts.Key, unicode.IsControl):
		o.invalid = fail(nil, "llm.key must be one line, without control characters")
	case !slices.Contains([]string{"", fieldMaxTokens, fieldMaxCompletionTokens}, opts.TokenLimitField):
		o.invalid = fail(nil, "llm.token_limit_field must be %s, %s or unset", fieldMaxTokens, fieldMaxCompletionTokens)
	}
	return o
}

var versionSegment = lazyRegexp(`/v\d+(?:alpha|beta)?\d*(?:/|$)`)

// chatURL completes an address as people type it, or returns nil.
func chatURL(typed string) *url.URL {
	u, err := url.Parse(strings.TrimSpace(typed))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if strings.HasSuffix(u.Path, chatPath) {
		return u
	}
	if !versionSegment().MatchString(u.Path) {
		u.Path += "/v1"
	}
	u.Path += chatPath
	return u
}

func (o *openAI) complete(ctx context.Context, c call) (completion, error) {
	if o.invalid != nil {
		return completion{}, o.invalid
	}
	kind := requestKind{string(c.schema), len(c.tools) > 0}
	o.mu.Lock()
	d := o.dialects[kind]
	o.mu.Unlock()
	d.completionTokens = d.completionTokens || o.opts.TokenLimitField == fieldMaxCompletionTokens

	if len(c.tools) > 0 {
		d.format = byPromptAlone // servers refuse a format beside tools, or drop one of the two
	}

	for {
		response, err := o.post(ctx, d.request(c), !d.noTemperature)
		if r, ok := errors.AsType[*rejection](err); ok {
			if o.adapt(&d, c, r) {
				continue
			}
			r.withTools = len(c.tools) > 0
			err = r.explain(o.gate)
		}
		if err != nil {
			return completion{}, err
		}
		o.mu.Lock()
		o.dialects[kind] = d
		o.mu.Unlock()
		return o.read(response, c)
	}
}

// adapt drops from d what the server objects to. Each step goes one way, so
// there are at most four.
func (o *openAI) adapt(d *dialect, c call, r *rejection) bool {
	switch r.cause() {
	case causeTokenField:
		if d.completionTokens || o.opts.TokenLimitField != "" {
			return false
		}
		d.completionTokens = true
	case causeTemperature:
		if d.noTemperature {
			return false
		}
		d.noTemperature = true
	case causeFormat, causeBadRequest: // gateways do not always say what they dislike
		if len(c.schema) == 0 || d.format == byPromptAlone {
			return false
		}
		d.format++
	default:
		return false
	}
	return true
}

// request leaves the model and the temperature to the exchange.
func (d dialect) request(c call) openai.ChatCompletionRequest {
	var req openai.ChatCompletionRequest
	if d.completionTokens {
		req.MaxCompletionTokens = c.maxTokens
	} else {
		req.MaxTokens = c.maxTokens //nolint:staticcheck // deprecated by OpenAI, but the only one that Ollama reads
	}
	for _, m := range c.messages {
		// go-openai omits empty content, which llama.cpp and Ollama refuse.
		message := openai.ChatCompletionMessage{Role: string(m.Role), Content: cmp.Or(m.Text, " "), ToolCallID: m.CallID}
		for _, call := range m.Calls {
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.object()},
			})
		}
		req.Messages = append(req.Messages, message)
	}
	for _, tool := range c.tools {
		req.Tools = append(req.Tools, openai.Tool{
			Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema},
		})
	}
	if len(c.schema) == 0 {
		return req
	}

	switch d.format {
	case bySchema:
		req.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: c.schema, Strict: true},
		}
		return req
	case byJSONMode:
		req.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	// Joined to the first message, as some templates take only one from the system.
	if len(req.Messages) > 0 {
		req.Messages[0].Content += "\n\n" + schemaPrompt + string(c.schema)
	}
	return req
}

func (o *openAI) read(response openai.ChatCompletionResponse, c call) (completion, error) {
	choice := response.Choices[0]
	reply := completion{
		text:   choice.Message.Content,
		model:  shorten(o.gate.text(response.Model), 200),
		usage:  Usage{Prompt: response.Usage.PromptTokens, Completion: response.Usage.CompletionTokens},
		cutOff: choice.FinishReason == openai.FinishReasonLength,
	}
	if details := response.Usage.PromptTokensDetails; details != nil {
		reply.usage.Cached = details.CachedTokens
	}
	var parts strings.Builder
	for _, part := range choice.Message.MultiContent {
		parts.WriteString(part.Text)
	}
	reply.text += parts.String()
	for _, call := range choice.Message.ToolCalls {
		reply.calls = append(reply.calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}

	switch {
	case choice.Message.Refusal != "":
		reply.text = choice.Message.Refusal
		return reply, fail(ErrRefused, "%v (%s); try another llm.model", ErrRefused, o.gate.quote(reply.text))
	case choice.FinishReason == openai.FinishReasonContentFilter:
		return reply, fail(ErrRefused, "the server's content filter withheld the answer; try another llm.model")
	case choice.FinishReason == "abort", choice.FinishReason == "error":
		return reply, fail(ErrUnavailable, "the model server gave up in mid-answer; check the server at llm.url")
	case truncated(c.messages, reply.usage.Prompt, response.SystemFingerprint == "fp_ollama"):
		return reply, fail(ErrOverflow, "the model server read only %d tokens of the prompt; give the model a larger context window (OLLAMA_CONTEXT_LENGTH on Ollama)", reply.usage.Prompt)
	}
	return reply, nil
}
