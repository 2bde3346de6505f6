// Package gitlabsim is a stateful GitLab Community Edition for tests and the
// demo. The official client talks to it over loopback HTTP and meets GitLab's
// permissions, pagination and refusals; repositories are real git, served over
// HTTP, and a project's jobs really run: on [Project.RunPipeline], or on every
// push under [Settings.RunsPipelines].
//
// The Go methods set the stage. They are safe for concurrent use, do not check
// roles, and panic when asked for something that cannot exist. The exported
// fields of what they return never change, but for [Project.Rename].
//
// GitLab ignores a parameter that it does not know. The simulator answers 400
// to one that it does not implement, so that no filter is silently left out.
package gitlabsim

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pitcrew/internal/sim/faults"
)

// Options describe the installation. The zero value is a current release at
// the root of a plain HTTP server.
type Options struct {
	SubPath       string           // such as "/gitlab"
	TLS           bool             // see [Server.CertificatePEM]
	Version       string           // default 19.3.0; before 19.2 there is no /trigger_jobs
	ManyReviewers bool             // as in the paid tiers; otherwise a merge request has one reviewer and one assignee
	NoLocalHooks  bool             // the API refuses webhooks to loopback, as GitLab does until an admin allows them
	Now           func() time.Time // default time.Now
}

// Server is a running GitLab.
type Server struct {
	URL    string // including the sub-path, without a final slash
	Faults *faults.Injector

	options Options
	http    *httptest.Server
	stopped atomic.Pointer[time.Time] // the clock, once it has been set
	ctx     context.Context           // ends with Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu       sync.Mutex // guards everything below and all that hangs from it
	dir      string
	lastID   struct{ user, group, project, pipeline, job, mergeRequest, note, other int64 }
	users    directory[*User]
	tokens   map[string]*User
	groups   directory[*group]
	projects directory[*Project]

	formerPaths map[string]*Project // in lower case
}

// Start serves an empty GitLab on a loopback port.
func Start(options Options) *Server {
	if options.Version == "" {
		options.Version = "19.3.0"
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.SubPath = strings.TrimSuffix(path.Clean("/"+options.SubPath), "/")

	s := &Server{Faults: new(faults.Injector), options: options, tokens: map[string]*User{}, formerPaths: map[string]*Project{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	// The ranges lie apart, so that one kind of id used for another finds nothing.
	ids := &s.lastID
	ids.user, ids.group, ids.project, ids.pipeline, ids.job = 10, 50, 100, 5000, 9000
	ids.mergeRequest, ids.note, ids.other = 20000, 70000, 300

	s.http = httptest.NewUnstartedServer(s.Faults.Wrap(s.routes()))
	if options.TLS {
		s.http.StartTLS()
	} else {
		s.http.Start()
	}
	s.URL = s.http.URL + options.SubPath
	return s
}

// Close stops the server, its jobs and its webhooks, and removes the repositories.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.http.CloseClientConnections()
	s.http.Close()
	s.workers.Wait()

	defer s.lock()()
	_ = os.RemoveAll(s.dir) // a leftover in the temporary folder is harmless
}

// HTTPClient returns a client that trusts the server's certificate.
func (s *Server) HTTPClient() *http.Client { return s.http.Client() }

// CertificatePEM returns the certificate of a server started with TLS.
func (s *Server) CertificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw})
}

// Now reads the server's clock.
func (s *Server) Now() time.Time {
	if t := s.stopped.Load(); t != nil {
		return *t
	}
	return s.options.Now()
}

// SetTime stops the clock at t.
func (s *Server) SetTime(t time.Time) { s.stopped.Store(&t) }

// Advance moves the clock on by d and stops it there.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.SetTime(s.Now().Add(d))
}

// lock takes the server's one lock and returns its release.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// spawn starts background work that Close waits for. The caller holds the lock.
func (s *Server) spawn(work func()) {
	if s.ctx.Err() == nil {
		s.workers.Go(work)
	}
}

// await blocks until done is closed or the server is.
func (s *Server) await(done <-chan struct{}) {
	select {
	case <-done:
	case <-s.ctx.Done():
	}
}

// sequence runs background tasks one after the other, in the order given.
type sequence struct{ last chan struct{} }

// add queues a task. The caller holds the lock; the task does not.
func (q *sequence) add(s *Server, task func()) {
	previous, done := q.last, make(chan struct{})
	q.last = done
	s.spawn(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		task()
	})
}

// wait blocks until the tasks queued so far have ended.
func (q *sequence) wait(s *Server) {
	s.mu.Lock()
	last := q.last
	s.mu.Unlock()
	if last != nil {
		s.await(last)
	}
}

// tempDir makes a folder that Close removes.
func (s *Server) tempDir() string {
	if s.dir == "" {
		s.dir = must(os.MkdirTemp("", "gitlabsim-"))
	}
	return must(os.MkdirTemp(s.dir, ""))
}

func (s *Server) since(major, minor int) bool {
	var haveMajor, haveMinor int
	must(fmt.Sscanf(s.options.Version, "%d.%d", &haveMajor, &haveMinor))
	return haveMajor > major || haveMajor == major && haveMinor >= minor
}

func next(last *int64) int64 {
	*last++
	return *last
}

func require(ok bool, format string, args ...any) {
	if !ok {
		panic("gitlabsim: " + fmt.Sprintf(format, args...))
	}
}

func must[T any](value T, err error) T {
	require(err == nil, "%v", err)
	return value
}
