// Package chatsim is a Mattermost server for tests and the demo. The official
// client talks to it over loopback HTTP and WebSocket, and meets the refusals
// of Mattermost 11.4 as an account without admin rights would. A Go API plays
// the people:
//
//	mm := chatsim.Start(chatsim.Options{})
//	defer mm.Close()
//	bot, dev := mm.AddBot("pitcrew"), mm.AddUser("dev")
//	ci := mm.AddChannel("eng", "ci", bot, dev)
//	// Run the bot with mm.URL and bot.Token.
//	question := dev.Post(ci, "@pitcrew help")
//	answer, err := mm.WaitReply(ctx, question, "commands")
//
// Everything is safe for concurrent use. A step that the scene itself makes
// impossible, such as posting in a channel that the person is not in, panics.
// What depends on the bot, such as pressing its button, returns an error.
package chatsim

import (
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/faults"
)

// Options are the server's settings. The zero value has Mattermost's defaults.
type Options struct {
	TLS     bool
	SubPath string // such as "/chat"
	Version string // 11.4.0 by default

	// Now is the clock, time.Now by default. Each write takes at least a
	// millisecond of it, so that posts keep their order while it stands still.
	// It must not call the Server.
	Now func() time.Time

	PingInterval    time.Duration // 60 s by default
	PongTimeout     time.Duration // 100 s by default
	CallbackTimeout time.Duration // for buttons and slash commands; 30 s by default
	MaxPostSize     int           // in code points; 16,383 by default

	// AllowInternal lists the private hosts and CIDR ranges that buttons and
	// slash commands may call. A bot on loopback needs "127.0.0.1" here.
	AllowInternal []string

	RequireEmailVerification bool
	HideEmails               bool // ShowEmailAddress is off
	HideFullNames            bool // ShowFullName is off
	DirectWithinTeam         bool // RestrictDirectMessage is "team"
}

// A Server is a running Mattermost.
type Server struct {
	URL       string // with the sub-path
	SocketURL string // the same, with ws:// or wss://
	CACert    []byte // in PEM, with Options.TLS

	// Faults sees paths without the sub-path, such as "/api/v4/posts".
	Faults *faults.Injector

	opts      Options
	web       *httptest.Server
	callbacks *http.Client

	mu        sync.Mutex
	changed   chan struct{} // closed by the next change; nil while nobody waits
	closed    bool
	lastStamp int64
	users     index[*User] // by id and username
	tokens    map[string]*User
	keywords  map[string][]*User
	teams     index[*team]    // by id and name
	channels  index[*Channel] // by id and channelKey
	posts     map[string]*record
	pending   map[string]pendingPost
	files     map[string]*upload
	hooks     map[string]*responseHook
	sessions  map[string]*session
	sockets   map[*socket]bool
}

type index[T any] struct{ byID, byName map[string]T }

func newIndex[T any]() index[T] { return index[T]{map[string]T{}, map[string]T{}} }

func (ix index[T]) add(id, name string, value T) {
	if _, taken := ix.byName[name]; taken {
		panic("chatsim: the name " + name + " is taken")
	}
	ix.byID[id], ix.byName[name] = value, value
}

// Start runs a server with no users on a free loopback port.
func Start(opts Options) *Server {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.SubPath = strings.TrimSuffix("/"+strings.Trim(opts.SubPath, "/"), "/")
	opts.Version = cmp.Or(opts.Version, "11.4.0")
	opts.PingInterval = cmp.Or(opts.PingInterval, 60*time.Second)
	opts.PongTimeout = cmp.Or(opts.PongTimeout, 100*time.Second)
	opts.CallbackTimeout = cmp.Or(opts.CallbackTimeout, 30*time.Second)
	opts.MaxPostSize = cmp.Or(opts.MaxPostSize, model.PostMessageMaxRunesV2)

	s := &Server{
		Faults:    &faults.Injector{},
		opts:      opts,
		callbacks: callbackClient(opts),
		users:     newIndex[*User](),
		tokens:    map[string]*User{},
		keywords:  map[string][]*User{},
		teams:     newIndex[*team](),
		channels:  newIndex[*Channel](),
		posts:     map[string]*record{},
		pending:   map[string]pendingPost{},
		files:     map[string]*upload{},
		hooks:     map[string]*responseHook{},
		sessions:  map[string]*session{},
		sockets:   map[*socket]bool{},
	}
	s.web = httptest.NewUnstartedServer(http.StripPrefix(opts.SubPath, s.handler()))
	s.web.Config.ErrorLog = log.New(io.Discard, "", 0) // tests refuse the certificate on purpose
	if opts.TLS {
		s.web.StartTLS()
		s.CACert = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.web.Certificate().Raw})
	} else {
		s.web.Start()
	}
	s.URL = s.web.URL + opts.SubPath
	s.SocketURL = "ws" + strings.TrimPrefix(s.URL, "http")
	return s
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v4/websocket", s.serveSocket)
	mux.HandleFunc("POST /hooks/commands/{id}", s.serveResponseHook)
	mux.Handle("/api/v4/", http.StripPrefix("/api/v4", s.api()))
	faulty := s.Faults.Wrap(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { s.change()() }() // a waiter may be counting calls
		faulty.ServeHTTP(w, r)
	})
}

// Close stops the server and ends all connections.
func (s *Server) Close() {
	done := s.change()
	s.closed = true
	done()
	s.DropSockets()
	_ = s.web.Listener.Close() // so that no retry slips in and hangs on a fault
	s.web.CloseClientConnections()
	s.web.Close()
}

// Wait returns once ready does. It asks again after each change and each call
// to the server, and ready may use the Server.
func (s *Server) Wait(ctx context.Context, ready func() bool) error {
	for {
		s.mu.Lock()
		if s.changed == nil {
			s.changed = make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()

		if ready() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("waiting on Mattermost: %w", context.Cause(ctx))
		}
	}
}

// change locks the state. Its result wakes the waiters and unlocks.
func (s *Server) change() (done func()) {
	s.mu.Lock()
	return func() {
		if s.changed != nil {
			close(s.changed)
			s.changed = nil
		}
		s.mu.Unlock()
	}
}

// read locks the state. Its result unlocks.
func (s *Server) read() (done func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) now() int64 { return s.opts.Now().UnixMilli() }

// stamp is the time of a write.
func (s *Server) stamp() int64 {
	s.lastStamp = max(s.now(), s.lastStamp+1)
	return s.lastStamp
}

// must stops a scene that asks for something impossible.
func must(err *model.AppError) {
	if err != nil {
		panic("chatsim: " + err.Error())
	}
}
