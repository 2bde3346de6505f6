// Package llm asks a language model behind an OpenAI-style chat endpoint:
// OpenAI, vLLM, SGLang, llama.cpp or Ollama.
//
// It has two layers. An endpoint turns one call into one completion and hides
// how servers differ. A Client decides what to do with the outcome: wait and
// repeat, allow more room, ask for a repair, or give up with an error that names
// the cause and the setting.
package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

const (
	defaultMaxTokens = 2048
	defaultTimeout   = 2 * time.Minute
)

// Options say which model to ask, and how.
type Options struct {
	// URL is the server's address, with or without /v1. One that ends in
	// /chat/completions is used as it stands. There is no default.
	URL   string
	Model string
	Key   string // empty for a server that wants none

	// TokenLimitField is "max_tokens" or "max_completion_tokens". When empty,
	// the first is sent until the server refuses it.
	TokenLimitField string
	// MaxTokens limits an answer, thinking included; 0 means 2048.
	MaxTokens int
	// Timeout limits one Ask, retries included; 0 means two minutes.
	Timeout time.Duration

	// HTTP carries the CA and the proxy. Its timeout and redirect policy are not used.
	HTTP *http.Client
	// Redact is applied to every message, answer and word from the server in an error.
	Redact func(string) string
}

// A Role says who speaks.
type Role string

// The roles. Some chat templates accept only one System message, placed first.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	// ToolResult answers a call. Each call needs one before the next turn.
	ToolResult Role = "tool"
)

// A Message is one turn of a conversation.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text"`
	// Calls are an Assistant's. CallID names the one that a ToolResult answers.
	Calls  []Call `json:"calls,omitempty"`
	CallID string `json:"call_id,omitempty"`
}

// A Request is a conversation for the model to continue.
type Request struct {
	Messages []Message
	// Schema is an optional JSON Schema. With it, Answer.Text is one JSON object
	// that has at least one of the schema's properties. Not every server enforces
	// a schema or shows it to the model: describe the fields in the prompt, and
	// check their values.
	Schema json.RawMessage
	// Tools may be called in place of an answer; Schema then binds only the answer.
	Tools []Tool
}

// Usage counts tokens. Cached is a part of Prompt.
type Usage struct{ Prompt, Cached, Completion int }

// Spent is what budgets count: all but the tokens that came from a cache.
func (u Usage) Spent() int { return u.Prompt - u.Cached + u.Completion }

// Add counts more on top of u.
func (u *Usage) Add(more Usage) {
	u.Prompt += more.Prompt
	u.Cached += more.Cached
	u.Completion += more.Completion
}

// An Answer is what the model said, without its thinking.
type Answer struct {
	Text string
	// Calls are to be carried out, so their arguments are as the model wrote them.
	// Redact what is shown of them.
	Calls []Call
	Model string  // as the server names it, or else as configured
	Usage Usage   // summed over attempts
	Cost  float64 // in the currency of the prices set, or 0
	Took  time.Duration
}

// An Exchange is a whole conversation and how it ended, for the record.
type Exchange struct {
	Prompt []Message
	Answer
	Err error
}

// A Client asks one model. It is safe for concurrent use.
type Client struct {
	endpoint  endpoint
	gate      gate
	model     string
	maxTokens int
	timeout   time.Duration
	pauses    []time.Duration // before each retry, unless the server asks for longer
}

// An endpoint speaks one wire protocol. Its errors are *failure or the context's.
type endpoint interface {
	complete(context.Context, call) (completion, error)
}

// A call is one redacted request to an endpoint.
type call struct {
	messages  []Message
	schema    json.RawMessage
	tools     []Tool
	maxTokens int
}

// A completion is an endpoint's reply. Beside an error it holds what there was.
type completion struct {
	text, model string
	calls       []Call
	usage       Usage
	cutOff      bool
}

// New returns a Client without contacting the server. Ask reports unusable options.
func New(opts Options) *Client {
	opts.Model, opts.Key = strings.TrimSpace(opts.Model), strings.TrimSpace(opts.Key)
	g := gate{key: opts.Key, redact: opts.Redact}
	return &Client{
		endpoint:  newOpenAI(opts, g),
		gate:      g,
		model:     opts.Model,
		maxTokens: cmp.Or(max(opts.MaxTokens, 0), defaultMaxTokens),
		timeout:   cmp.Or(max(opts.Timeout, 0), defaultTimeout),
		pauses:    []time.Duration{250 * time.Millisecond, time.Second},
	}
}

// Model returns the configured name of the model.
func (c *Client) Model() string { return c.model }
