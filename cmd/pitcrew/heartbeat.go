package main

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// heartbeat returns a printer of progress that also speaks up after each silence, since
// a model that thinks looks just like a program that hangs.
func heartbeat(out io.Writer, silence time.Duration) (progress func(string), stop func()) {
	var mu sync.Mutex
	last, ticker, done := time.Now(), time.NewTicker(silence), make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				mu.Lock()
				fmt.Fprintf(out, "Still working, %.0f s since the last word…\n", time.Since(last).Seconds())
				mu.Unlock()
			}
		}
	})
	progress = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		last = time.Now()
		ticker.Reset(silence)
		fmt.Fprintln(out, line)
	}
	return progress, func() {
		ticker.Stop()
		close(done)
		beating.Wait()
	}
}
