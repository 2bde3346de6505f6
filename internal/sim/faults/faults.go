// Package faults makes a simulated service misbehave on request, and counts
// the calls that reach it.
//
// Paths are matched as they were sent, so "group%2Fapp" is one segment. In a
// pattern, * stands for any part of one segment and ** for any number of
// segments. An empty method or pattern matches every call.
package faults

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// A Fault says which calls go wrong, and how. Its effects come in the order of
// its fields. With none of Hang, Drop and Status, the client gets the real answer.
type Fault struct {
	Method string
	Path   string // a pattern, such as "/api/v4/posts/*/patch"
	Skip   int    // matching calls to leave alone first
	Times  int    // calls to strike; 0 means all
	Every  int    // strikes only one in so many

	// After lets the service do the work first, so that only its answer is
	// late, lost or replaced. Such a fault never strikes a WebSocket upgrade.
	After bool

	Hook  func() // runs while the client waits
	Delay time.Duration
	Hang  bool // until the client leaves or the fault is removed
	Drop  bool // closes the connection; Go's client may repeat a GET by itself

	Status int
	Header http.Header
	Body   string
}

// An Injector stands in front of a handler. Its zero value is ready to use,
// also from several goroutines.
type Injector struct {
	mu    sync.Mutex
	armed []*armed
	calls map[call]int
}

type armed struct {
	Fault
	seen    int
	removed chan struct{}
}

type call struct{ method, path string }

func (c call) matches(method, pattern string) bool {
	return (method == "" || method == c.method) &&
		(pattern == "" || doublestar.MatchUnvalidated(pattern, c.path))
}

// Add arms a fault. Where several match a call, the oldest that is due strikes.
func (in *Injector) Add(f Fault) (remove func()) {
	mustBePattern(f.Path)
	a := &armed{Fault: f, removed: make(chan struct{})}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.armed = append(in.armed, a)
	return func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if i := slices.Index(in.armed, a); i >= 0 {
			in.armed = slices.Delete(in.armed, i, i+1)
			close(a.removed)
		}
	}
}

// Calls counts the matching calls since the last Reset, struck or not.
func (in *Injector) Calls(method, pattern string) int {
	mustBePattern(pattern)
	in.mu.Lock()
	defer in.mu.Unlock()
	total := 0
	for c, n := range in.calls {
		if c.matches(method, pattern) {
			total += n
		}
	}
	return total
}

// Reset forgets the calls so far. Faults stay armed until they are removed.
func (in *Injector) Reset() {
	in.mu.Lock()
	defer in.mu.Unlock()
	clear(in.calls)
}

// Wrap returns next with the faults applied and the calls counted.
func (in *Injector) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a := in.record(r); a != nil {
			a.strike(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// record counts a call and returns the fault that strikes it, if any.
func (in *Injector) record(r *http.Request) *armed {
	c := call{r.Method, r.URL.EscapedPath()}
	upgrade := strings.EqualFold(r.Header.Get("Upgrade"), "websocket")

	in.mu.Lock()
	defer in.mu.Unlock()
	if in.calls == nil {
		in.calls = map[call]int{}
	}
	in.calls[c]++
	for _, a := range in.armed {
		if !c.matches(a.Method, a.Path) || a.After && upgrade {
			continue
		}
		past, every := a.seen-a.Skip, max(a.Every, 1)
		a.seen++
		if past >= 0 && past%every == 0 && (a.Times == 0 || past/every < a.Times) {
			return a
		}
	}
	return nil
}

func (a *armed) strike(w http.ResponseWriter, r *http.Request, next http.Handler) {
	// net/http notices that a client has left only once the body is read.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	if a.After {
		done := httptest.NewRecorder()
		next.ServeHTTP(done, r)
		next = answer(done.Code, done.Header(), done.Body.String())
	}
	if a.Hook != nil {
		a.Hook()
	}
	a.pause(r)
	if a.Hang || a.Drop {
		panic(http.ErrAbortHandler)
	}
	if a.Status != 0 {
		next = answer(a.Status, a.Header, a.Body)
	}
	next.ServeHTTP(w, r)
}

func (a *armed) pause(r *http.Request) {
	var elapsed <-chan time.Time
	if !a.Hang {
		elapsed = time.After(a.Delay)
	}
	select {
	case <-elapsed:
	case <-a.removed:
	case <-r.Context().Done():
	}
}

func answer(status int, header http.Header, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), header)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// mustBePattern keeps a mistyped pattern from quietly matching nothing.
func mustBePattern(pattern string) {
	if !doublestar.ValidatePattern(pattern) {
		panic("faults: malformed path pattern " + pattern)
	}
}
