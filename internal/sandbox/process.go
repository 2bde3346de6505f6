package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

// A Process is a command that lives on, such as a language server. Writing goes to
// its standard input, and reading comes from its standard output.
type Process struct {
	io.Reader
	io.Writer
	stop func()
}

// Start starts a command, which runs until it ends, ctx does, or Close is called. Only the
// limits on memory and processes apply. If it fails, reading gives an error that says why.
func (s *Sandbox) Start(ctx context.Context, c Command) (*Process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer stdin.Close()
		defer context.AfterFunc(ctx, func() { stdout.CloseWithError(ctx.Err()) })()
		stderr := &meter{to: io.Discard, room: math.MaxInt}
		result, err := s.run(ctx, c, streams{in: stdin, out: stdout, err: stderr})
		if result.Limit != "" {
			err = errors.New("the sandbox has ended " + c.Args[0] + ": " + result.Limit)
		} else if err == nil && result.Status != 0 {
			err = fmt.Errorf("%s has ended with status %d: %s", c.Args[0], result.Status, stderr.complaint())
		}
		stdout.CloseWithError(err)
	}()
	return &Process{Reader: output, Writer: input, stop: func() {
		cancel()
		<-ended
		input.Close()
	}}, nil
}

// Close ends the process with all that it has started, and waits for that.
func (p *Process) Close() error {
	p.stop()
	return nil
}
