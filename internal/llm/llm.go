// Package llm asks language models: those behind an OpenAI-style endpoint, such as
// vLLM, SGLang, llama.cpp and Ollama, and GigaChat.
//
// It has four layers. A server carries requests to one provider. An endpoint turns
// one call into one completion and hides how providers differ. A Client decides what
// to do with the outcome: wait and repeat, allow more room, ask for a repair, or give
// up with an error that names the cause and the setting. A Router gives each task a
// chain of clients, behind breakers and budgets.
package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

const (
	defaultMaxTokens = 2048
	defaultTimeout   = 2 * time.Minute
	defaultSilence   = time.Minute
)

// A Protocol is a provider's kind of API.
type Protocol string

// The protocols. The empty one is OpenAI.
const (
	OpenAI   Protocol = "openai"
	GigaChat Protocol = "gigachat"
)

// Options say which model to ask, and how.
type Options struct {
	// URL is the server's address, with or without /v1. One that ends in
	// /chat/completions is used as it stands. There is no default.
	URL   string
	Model string
	Key   string // empty for a server that wants none

	Protocol Protocol
	// AuthURL and Scope are for GigaChat, which gives tokens in exchange for Key.
	AuthURL, Scope string
	// Concurrency limits the requests at a time; 0 means as many as the protocol allows.
	Concurrency int

	// TokenLimitField is "max_tokens" or "max_completion_tokens". When empty,
	// the first is sent until the server refuses it.
	TokenLimitField string
	// MaxTokens limits an answer, thinking included; 0 means 2048.
	MaxTokens int
	// Timeout limits one Ask, retries included; 0 means two minutes.
	Timeout time.Duration
	// Silence is the longest pause in an answer that has begun; 0 means a minute.
	Silence time.Duration
	Price   Price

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

// A Price is what a million tokens cost. With no price of their own, cached ones cost as the prompt's.
type Price struct{ Prompt, Cached, Completion float64 }

func (p Price) of(u Usage) float64 {
	return (p.Prompt*float64(u.Prompt-u.Cached) + cmp.Or(p.Cached, p.Prompt)*float64(u.Cached) + p.Completion*float64(u.Completion)) / 1e6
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
	server    *server
	endpoint  *endpoint
	price     Price
	gate      gate
	model     string
	maxTokens int
	timeout   time.Duration
	pauses    []time.Duration // before each retry, unless the server asks for longer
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
	looping     bool // it ends in one piece of text, over and over
	written     int  // bytes, with the thinking
}

// New returns a Client without contacting the server. Ask reports unusable options.
func New(opts Options) *Client { return newClient(opts, newServer(opts)) }

func newClient(opts Options, s *server) *Client {
	opts.Model = strings.TrimSpace(opts.Model)
	return &Client{
		server:    s,
		endpoint:  newEndpoint(opts, s),
		price:     opts.Price,
		gate:      s.gate,
		model:     opts.Model,
		maxTokens: cmp.Or(max(opts.MaxTokens, 0), defaultMaxTokens),
		timeout:   cmp.Or(max(opts.Timeout, 0), defaultTimeout),
		pauses:    []time.Duration{250 * time.Millisecond, time.Second},
	}
}

// Model returns the configured name of the model.
func (c *Client) Model() string { return c.model }
