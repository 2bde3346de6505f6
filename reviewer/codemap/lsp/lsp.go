// Package lsp asks a language server who uses a symbol. A server may run the
// repository's code, so it runs in the sandbox, with no network and a read-only
// checkout, and what it says is foreign text.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os/exec"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"pitcrew/internal/sandbox"
)

// maxOutput bounds all that a server says in one session.
const maxOutput = 256 << 20

// ErrNotInstalled means that the sandbox has no such program.
var ErrNotInstalled = errors.New("not installed")

// A Server says how to run a language server.
type Server struct {
	Command []string
	Env     map[string]string
	Options map[string]any // its initializationOptions
	// Ready, if set, is in the line that it logs once it knows all files.
	Ready string
	// Open says that it may search only the files that were opened.
	Open bool
}

// Installed reports whether it is worth starting. Only that tells what an image holds.
func (s Server) Installed(box *sandbox.Sandbox) bool {
	if len(s.Command) == 0 {
		return false
	}
	_, err := exec.LookPath(s.Command[0])
	return err == nil || box.UsesImages()
}

// A Session is a running server.
type Session struct {
	conn  *jsonrpc2.Conn
	ended context.Context // its cause says why the server is gone
	// KnowsCalls says whether it answers [Session.Calls].
	KnowsCalls bool
}

// Start runs the server on a checkout until ctx ends or the session is closed.
func (s Server) Start(ctx context.Context, box *sandbox.Sandbox, dir string) (*Session, error) {
	process, err := box.Start(ctx, sandbox.Command{Args: s.Command, Dir: dir, ReadOnly: true, Env: s.Env})
	if err != nil {
		return nil, err
	}
	ended, end := context.WithCancelCause(ctx)
	ready := make(chan struct{})
	isReady := sync.OnceFunc(func() { close(ready) })
	if s.Ready == "" {
		isReady()
	}
	// The handler has a goroutine of its own: a reply must not keep the server's output from being read.
	handler := jsonrpc2.AsyncHandler(jsonrpc2.HandlerWithError(func(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
		if r.Method == "window/logMessage" && r.Params != nil && strings.Contains(string(*r.Params), s.Ready) {
			isReady()
		}
		return nil, nil
	}))
	stream := jsonrpc2.NewBufferedStream(pipe{process, io.LimitReader(process, maxOutput), end}, jsonrpc2.VSCodeObjectCodec{})
	session := &Session{conn: jsonrpc2.NewConn(ctx, stream, handler, jsonrpc2.SetLogger(log.New(io.Discard, "", 0))), ended: ended}
	if err = session.initialize(s.Options); err == nil {
		select {
		case <-ready:
			return session, nil
		case <-ended.Done():
			err = context.Cause(ended)
		}
	}
	session.Close()
	process.Close()
	if strings.Contains(err.Error(), "status 127") { // the shell's "not found"
		err = fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	return nil, err
}

// A pipe keeps the reason why a server's output ended, which the connection would only log.
type pipe struct {
	*sandbox.Process
	output io.Reader
	end    context.CancelCauseFunc
}

func (p pipe) Read(into []byte) (int, error) {
	n, err := p.output.Read(into)
	if errors.Is(err, io.EOF) {
		p.end(errors.New("it ended before it had answered"))
	} else if err != nil {
		p.end(err)
	}
	return n, err
}

func (p pipe) Close() error {
	p.end(errors.New("it does not speak the protocol")) // unless the cause is known by now
	return p.Process.Close()
}

// Close ends the server, and waits for that.
func (s *Session) Close() { _ = s.conn.Close() }

// Err says why the server is gone, or returns nil.
func (s *Session) Err() error { return context.Cause(s.ended) }

type object = map[string]any

func (s *Session) initialize(options object) error {
	var reply struct {
		Capabilities struct{ CallHierarchyProvider json.RawMessage }
	}
	err := s.call("initialize", object{
		"processId": nil, "rootUri": uri(""), "workspaceFolders": []object{{"uri": uri(""), "name": "checkout"}},
		"initializationOptions": options,
		"capabilities": object{"textDocument": object{
			"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true}, "references": object{}, "callHierarchy": object{},
		}},
	}, &reply)
	if err != nil {
		return err
	}
	provider := string(reply.Capabilities.CallHierarchyProvider)
	s.KnowsCalls = provider != "" && provider != "false" && provider != "null"
	return s.notify("initialized", object{})
}

func (s *Session) call(method string, params object, reply any) error {
	return s.explain(s.conn.Call(s.ended, method, params, reply))
}

func (s *Session) notify(method string, params object) error {
	return s.explain(s.conn.Notify(s.ended, method, params))
}

// explain tells a refusal from a broken connection, whose cause arrives with the end of the output.
func (s *Session) explain(err error) error {
	if refusal, refused := errors.AsType[*jsonrpc2.Error](err); refused {
		return errors.New(refusal.Message)
	}
	if _, malformed := errors.AsType[*json.UnmarshalTypeError](err); err == nil || malformed {
		return err
	}
	<-s.ended.Done()
	return s.Err()
}
