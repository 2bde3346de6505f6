package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const superviseEvery = 50 * time.Millisecond

// supervise holds a bubblewrap sandbox to its limits until ctx ends, and then kills its first
// process, which takes all others with it. Control groups would need rights that
// an ordinary user lacks, and rlimits count each process apart and spare root.
func (s *Sandbox) supervise(ctx context.Context, first int, stop context.CancelCauseFunc) {
	process, err := os.FindProcess(first) // a handle, which no later process with that id answers to
	if err != nil {
		stop(err)
		return
	}
	defer func() { _, _ = process.Kill(), process.Release() }() // it may have ended already
	ticker := time.NewTicker(superviseEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch tasks, memory := measure(fmt.Sprintf("/proc/%d/root", first)); {
		case tasks > s.settings.Processes:
			stop(limit(fmt.Sprintf("it started more than %d processes and threads (fix.sandbox.processes)", s.settings.Processes)))
		case memory>>20 > s.settings.MemoryMiB:
			stop(limit(fmt.Sprintf("it used more than %d MiB of memory (fix.sandbox.memory_mib)", s.settings.MemoryMiB)))
		}
	}
}

// measure adds up what the processes in a sandbox's own /proc use.
func measure(root string) (tasks, memory int) {
	if _, err := os.Stat(root + ownDir); err != nil {
		return 0, 0 // its root is still the host's
	}
	var shm syscall.Statfs_t
	if syscall.Statfs(root+"/dev", &shm) == nil {
		memory = int(shm.Blocks-shm.Bfree) * int(shm.Bsize)
	}
	entries, _ := os.ReadDir(root + "/proc") // processes come and go
	for _, entry := range entries {
		if _, err := strconv.Atoi(entry.Name()); err != nil {
			continue
		}
		status, _ := os.ReadFile(filepath.Join(root, "proc", entry.Name(), "status"))
		for line := range strings.Lines(string(status)) {
			name, value, _ := strings.Cut(line, ":")
			n, _ := strconv.Atoi(strings.Trim(value, " \t\nkB"))
			switch name {
			case "Threads":
				tasks += n
			case "RssAnon", "RssShmem", "VmSwap":
				memory += n << 10
			}
		}
	}
	return tasks, memory
}
