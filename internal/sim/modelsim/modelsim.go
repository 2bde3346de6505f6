// Package modelsim is a scripted model server on loopback. It serves chat and
// embeddings as OpenAI, vLLM, SGLang, llama.cpp, Ollama or GigaChat does, and refuses
// or ignores what that server does.
//
// What it says is whatever the test wrote, even against a schema, so it tests
// plumbing and never the quality of an answer. A token is four bytes.
package modelsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pitcrew/internal/sim/faults"
)

// Where things are served, for faults.
const (
	Path           = "/v1/chat/completions"
	EmbeddingsPath = "/v1/embeddings"
	AuthPath       = "/api/v2/oauth" // GigaChat's, which is on another host in life
)

// Options describe the server. The zero value is OpenAI with any key and model.
type Options struct {
	Dialect Dialect
	Key     string // the only one accepted, if set; Ollama never checks
	Model   string // the only one served, if set; SGLang and llama.cpp answer to any name
	Context int    // the window in tokens; 0 means 4096 on Ollama and 32768 elsewhere

	// RefuseFormats lists types of response_format that are refused, as by an
	// older release or a gateway.
	RefuseFormats []string
	// NoTools is a server or model that is not set up for tools. SGLang then
	// prints calls as text, and the others refuse the request.
	NoTools bool
	// EmbeddingWindow is the most tokens in one text; 0 means 8192 on OpenAI and 512 elsewhere.
	EmbeddingWindow int
	// Scope is that of GigaChat's key; GIGACHAT_API_PERS, with one request at a time, unless given.
	Scope string
	// TokenLife is how long GigaChat's tokens last; 30 minutes unless given.
	TokenLife time.Duration
}

// A Message is one turn of a request.
type Message struct {
	Role, Text string
	Calls      []Call // an assistant's
	CallID     string // the call that a tool's message answers
}

// A Request is a call as it was sent.
type Request struct {
	Model               string
	Messages            []Message
	Temperature         *float64 // nil if not sent
	MaxTokens           int
	MaxCompletionTokens int
	ReasoningEffort     string
	Format              string // the type of response_format
	Schema              json.RawMessage
	Strict              bool
	Tools               []Tool
	Stream, StreamUsage bool

	Header http.Header
	Body   string
}

// Text joins all the messages.
func (r Request) Text() string {
	texts := make([]string, len(r.Messages))
	for i, m := range r.Messages {
		texts[i] = m.Text + printed(m.Calls)
	}
	return strings.Join(texts, "\n")
}

// A Reply is what the model would say with unlimited room.
type Reply struct {
	Text      string
	Reasoning string // spends tokens first; returned in the dialect's own field
	Calls     []Call
	Refusal   string
	Finish    string // overrides the finish reason; "length" also spends all the room

	// Pace is the pause before each piece of a streamed reply. Stall makes the model
	// fall silent after the first piece, while the server keeps the connection alive.
	Pace  time.Duration
	Stall bool
}

// A Server is a running simulator. It is safe for concurrent use.
type Server struct {
	URL    string // without /v1
	Faults *faults.Injector

	opts Options
	http *httptest.Server

	mu         sync.Mutex
	script     func(Request) Reply
	requests   []Request
	lastPrompt string
	embedded   [][]string
	tokens     map[string]time.Time // GigaChat's, with their expiry
	busy       atomic.Int64
}

// Start returns a server that answers "OK" until it is given a script.
func Start(opts Options) *Server {
	opts.Dialect = cmp.Or(opts.Dialect, OpenAI)
	if opts.Dialect == Ollama {
		opts.Context = cmp.Or(opts.Context, 4096)
	}
	opts.Context = cmp.Or(opts.Context, 32768)
	opts.Scope, opts.TokenLife = cmp.Or(opts.Scope, personalScope), cmp.Or(opts.TokenLife, 30*time.Minute)

	s := &Server{opts: opts, Faults: new(faults.Injector), tokens: map[string]time.Time{}}
	s.Say("OK")
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+Path, s.serveChat)
	mux.HandleFunc("POST "+EmbeddingsPath, s.serveEmbeddings)
	if opts.Dialect == GigaChat {
		mux.HandleFunc("POST "+AuthPath, s.serveToken)
	}
	if opts.Dialect == LlamaCpp {
		mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
			write(w, http.StatusNotFound, LlamaCpp.errorBody(&refusal{status: http.StatusNotFound, message: "File Not Found", kind: "not_found_error"}))
		})
	}
	s.http = httptest.NewServer(s.Faults.Wrap(mux))
	s.URL = s.http.URL
	return s
}

// Close stops the server and ends any call that hangs.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Say answers with each text in turn, and then repeats the last.
func (s *Server) Say(texts ...string) {
	replies := make([]Reply, len(texts))
	for i, text := range texts {
		replies[i].Text = text
	}
	s.Play(replies...)
}

// Play answers with each reply in turn, and then repeats the last:
//
//	s.Play(modelsim.Use("read_file", "path", "go.mod"), modelsim.Reply{Text: "Done."})
func (s *Server) Play(replies ...Reply) {
	var played atomic.Int64
	s.Script(func(Request) Reply { return nth(replies, int(played.Add(1))-1) })
}

// Turns is a script that plays the replies within each conversation, for several at once.
func Turns(replies ...Reply) func(Request) Reply {
	return func(req Request) Reply { return nth(replies, req.Turn()) }
}

func nth(replies []Reply, n int) Reply {
	if len(replies) == 0 {
		return Reply{}
	}
	return replies[min(n, len(replies)-1)]
}

// Script sets the model. It sees only the requests that the server accepts,
// after any truncation, and may be called from several goroutines.
func (s *Server) Script(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns the calls so far, refused ones included. A call that a fault
// answered is counted by Faults alone.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
