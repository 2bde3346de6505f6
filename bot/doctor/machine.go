package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"pitcrew/internal/queue"
	"pitcrew/internal/sandbox"
)

func (e *exam) machine(ctx context.Context) {
	e.report("Cache", cache(string(e.Config.CacheDir)))
	if files := len(e.Config.Explain.Signatures); files > 0 {
		f := ok("all files (%d) are sound", files)
		if err := e.Signatures(e.services); err != nil {
			f = failed("%v", err).mend("explain.signatures", "Correct the file, or take it off the list.")
		}
		e.report("Signatures", f)
	}
	e.check(ctx, "Sandbox", e.sandbox)
}

// cache asks whether a folder can be written to, or made, without making it.
func cache(dir string) Finding {
	existing := dir
	info, err := os.Stat(existing)
	for errors.Is(err, fs.ErrNotExist) && filepath.Dir(existing) != existing {
		existing = filepath.Dir(existing)
		info, err = os.Stat(existing)
	}
	if err == nil && !info.IsDir() {
		err = unix.ENOTDIR
	} else if err == nil {
		err = unix.Access(existing, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return failed("%s cannot be written to: %v", dir, err).mend("cache_dir", "Name a folder that Pitcrew's user may write to.")
	}
	return ok("%s", dir)
}

func (e *exam) sandbox(ctx context.Context) Finding {
	fix, queues := e.Config.Fix, e.Config.Queues
	switch {
	case !fix.Enabled:
		return skipped("fix.enabled is off")
	case len(queues) > 0 && !slices.Contains(queues, queue.Fix.Name):
		return skipped("this server leaves the fix queue to others")
	}
	if err := sandbox.New(fix.Sandbox).Check(ctx); err != nil {
		return failed("%v", err).mend("fix.sandbox.engine",
			"Give the sandbox what docs/deploy.md lists for your way of running Pitcrew, or set fix.enabled to false.")
	}
	return ok("%s works", fix.Sandbox.Engine)
}
