package stage

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
)

// A Program is the Host outside of tests.
type Program struct {
	mu       sync.Mutex
	cleanups []func()
	failure  error
}

// Perform runs play in a goroutine of its own, which Fatalf can end, and then cleans up.
// It returns the first failure.
func Perform(play func(*Program)) error {
	p := &Program{}
	var apart sync.WaitGroup
	apart.Go(func() { play(p) })
	apart.Wait()
	for _, cleanup := range slices.Backward(p.cleanups) {
		apart.Go(cleanup)
		apart.Wait()
	}
	return p.failure
}

// Helper does nothing.
func (p *Program) Helper() {}

// Output is the standard error stream.
func (p *Program) Output() io.Writer { return os.Stderr }

// Cleanup has cleanup called when the play has ended.
func (p *Program) Cleanup(cleanup func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, cleanup)
}

// Fatalf notes a failure, and ends the calling goroutine.
func (p *Program) Fatalf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure == nil {
		p.failure = fmt.Errorf(format, args...)
	}
	runtime.Goexit()
}

// TempDir returns a new folder that is removed at the end.
func (p *Program) TempDir() string {
	dir, err := os.MkdirTemp("", "pitcrew-stage-")
	if err != nil {
		p.Fatalf("%v", err)
	}
	p.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
