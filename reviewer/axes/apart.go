package axes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"time"
)

// Schemas that refer to each other can make the libraries recurse without end, which no
// Go program survives, or work for years. So each comparison gets a process of its own.
const (
	comparerName = "pitcrew-api-contract"
	maxStack     = 16 << 20
	maxHeap      = 1 << 30
)

// It is init, so that every program which can ask for a comparison can make one.
func init() {
	if len(os.Args) == 1 && os.Args[0] == comparerName {
		if err := beComparer(); err != nil {
			giveUp(err)
		}
		os.Exit(0)
	}
}

func beComparer() error {
	debug.SetMaxStack(maxStack)
	go watch(os.Getppid())
	var c comparison
	if err := json.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return err
	}
	o, err := c.run()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(o)
}

// watch ends the process if it grows too large, or if nobody waits for it any more.
func watch(parent int) {
	for range time.Tick(100 * time.Millisecond) {
		var memory runtime.MemStats
		if runtime.ReadMemStats(&memory); memory.HeapAlloc > maxHeap || os.Getppid() != parent {
			giveUp(fmt.Errorf("it takes over %d MiB of memory", maxHeap>>20))
		}
	}
}

func giveUp(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func (c comparison) runApart(ctx context.Context) (o outcome, err error) {
	self, selfErr := os.Executable()
	input, err := json.Marshal(c)
	if err := cmp.Or(selfErr, err); err != nil {
		return o, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env, cmd.Stdin = []string{comparerName}, []string{}, bytes.NewReader(input)
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		firstLine, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
		err = errors.New(cmp.Or(string(firstLine), exit.Error()))
	}
	if err != nil {
		return o, cmp.Or(context.Cause(ctx), err)
	}
	return o, json.Unmarshal(output, &o)
}
