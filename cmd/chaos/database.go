package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/wait"
)

// A database is a server that scripts/with-services has started for this run alone.
type database struct {
	name, script string
	process      *os.Process
	// crash ends it without a chance to save anything.
	crash syscall.Signal
}

func ownDatabases(host stage.Host) []*database {
	folder := os.Getenv("PITCREW_TEST_SERVERS")
	if folder == "" {
		host.Fatalf("it restarts databases, so it needs its own: run `make chaos`")
	}
	// PostgreSQL passes SIGQUIT on to its other processes, which SIGKILL would leave behind.
	databases := []*database{{name: "postgres", crash: syscall.SIGQUIT}, {name: "mongod", crash: syscall.SIGKILL}}
	for _, d := range databases {
		var pid int
		text, err := os.ReadFile(filepath.Join(folder, d.name+".pid"))
		if err == nil {
			_, err = fmt.Sscan(string(text), &pid)
		}
		if err == nil {
			d.process, err = os.FindProcess(pid)
		}
		if err != nil {
			host.Fatalf("find %s: %v", d.name, err)
		}
		d.script = filepath.Join(folder, d.name+".start")
		host.Cleanup(func() { d.end(context.Background(), syscall.SIGINT) })
	}
	return databases
}

func (d *database) end(ctx context.Context, signal syscall.Signal) {
	if d.process.Signal(signal) == nil {
		until(ctx, func() bool { return d.process.Signal(syscall.Signal(0)) != nil })
	}
}

func (d *database) restart(ctx context.Context, outage time.Duration) error {
	d.end(ctx, d.crash)
	wait.For(ctx, outage)
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "bash", d.script)
	if err := cmd.Start(); err != nil {
		return err
	}
	d.process = cmd.Process
	go cmd.Wait() //nolint:errcheck // one that does not start shows as lost effects
	return nil
}
