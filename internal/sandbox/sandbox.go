// Package sandbox runs a repository's code where it can harm nothing: under
// bubblewrap, or in a Docker or Podman container. There is no way round it.
//
// A command sees one folder, a private home and /tmp, and the system and its
// toolchains read-only. It has a network of its own, from which only the proxy
// leads out, and it ends together with all that it has started.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pitcrew/internal/config"
)

// Places inside the sandbox.
const (
	Workdir = "/build"
	Home    = "/home/sandbox"
	ownDir  = "/.pitcrew"
)

// ErrUnavailable means that no command can run, or none in this image. Its text has the remedy.
var ErrUnavailable = errors.New("no sandbox")

// A Command is a program to run in the sandbox.
type Command struct {
	Args []string
	// Dir is the folder that it works in, and At where it sees that folder: Workdir unless given.
	Dir, At  string
	ReadOnly bool
	// Home is a folder that is its home, to keep caches between commands. Without it, the home is thrown away.
	Home   string
	Mounts []Mount
	Env    map[string]string
	// Image is for containers. Without it, the operator's is used.
	Image string
	// Network gives it the proxy to the operator's package hosts.
	Network bool
}

// A Mount shows a path of the host inside, read-only unless Writable, and at the same place unless At is given.
type Mount struct {
	Path, At string
	Writable bool
}

// A Result says how a command ended.
type Result struct {
	Status int
	// Limit says which limit ended it, if one did: "it ran for more than 10m0s (fix.sandbox.timeout)".
	Limit string
	// Refused are the hosts that it asked the proxy for in vain.
	Refused []string
}

// Passed reports whether the command succeeded.
func (r Result) Passed() bool { return r.Status == 0 && r.Limit == "" }

// A limit is why the sandbox has ended a command.
type limit string

func (l limit) Error() string { return string(l) }

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	settings   config.Sandbox
	toolchains func() toolchains
}

// New returns a sandbox without looking at the machine; see [Sandbox.Check].
func New(settings config.Sandbox) *Sandbox {
	return &Sandbox{settings: settings, toolchains: sync.OnceValue(func() toolchains { return findToolchains(os.Getenv) })}
}

// UsesImages reports whether commands run in an image, and not among the host's toolchains.
func (s *Sandbox) UsesImages() bool { return s.settings.Engine != config.Bubblewrap }

// Check returns [ErrUnavailable] if this machine cannot run the sandbox.
func (s *Sandbox) Check(ctx context.Context) error {
	if s.UsesImages() {
		return s.checkEngine(ctx)
	}
	dir, err := os.MkdirTemp("", "pitcrew-probe-")
	if err != nil {
		return err
	}
	defer Remove(dir)
	_, err = s.Run(ctx, Command{Args: []string{"true"}, Dir: dir}, io.Discard)
	return err
}

// Run runs a command to its end, and writes all that it prints to output. That it
// fails, or meets a limit, is no error.
func (s *Sandbox) Run(ctx context.Context, c Command, output io.Writer) (Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.settings.Timeout,
		limit(fmt.Sprintf("it ran for more than %s (fix.sandbox.timeout)", s.settings.Timeout)))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &meter{to: output, room: s.settings.OutputMiB << 20, full: func() {
		stop(limit(fmt.Sprintf("it printed more than %d MiB (fix.sandbox.output_mib)", s.settings.OutputMiB)))
	}}
	return s.run(ctx, c, streams{out: out, err: out})
}

// streams are a command's input, which may be nil, and its outputs.
type streams struct {
	in  *os.File
	out io.Writer
	err *meter
}

// A launch is a command with all that the sandbox has added to it.
type launch struct {
	Command
	streams
	scratch string
}

func (s *Sandbox) run(ctx context.Context, c Command, std streams) (result Result, err error) {
	l := launch{Command: c, streams: std}
	if l.scratch, err = os.MkdirTemp("", "pitcrew-box-"); err != nil {
		return result, err
	}
	defer Remove(l.scratch)
	if err := s.furnish(&l); err != nil {
		return result, err
	}
	if c.Network {
		p, err := s.connect(ctx, &l)
		if err != nil {
			return result, err
		}
		defer func() { result.Refused = p.close() }()
	}
	engine := s.bubblewrap
	if s.UsesImages() {
		engine = s.container
	}
	result.Status, err = engine(ctx, l)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err == nil && std.err.room < 0 { // it was quick enough to end by itself
		err = context.Cause(ctx)
	}
	if reached, ok := errors.AsType[limit](err); ok {
		return Result{Status: -1, Limit: string(reached)}, nil
	}
	return result, err
}

// furnish completes the mounts and the environment. Nothing is ever mounted below a
// folder that an earlier command could write, where a link might lead it astray.
func (s *Sandbox) furnish(l *launch) error {
	tmp := filepath.Join(l.scratch, "tmp")
	l.At, l.Home = cmp.Or(l.At, Workdir), cmp.Or(l.Home, filepath.Join(l.scratch, "home"))
	if err := errors.Join(os.Mkdir(tmp, 0o700), os.MkdirAll(l.Home, 0o700)); err != nil {
		return err
	}
	mounts := []Mount{{Path: tmp, At: "/tmp", Writable: true}}
	env := map[string]string{"LANG": "C.UTF-8", "TERM": "dumb", "USER": "sandbox"}
	if s.UsesImages() { // images point these at folders that are read-only here
		env["GOPATH"], env["CARGO_HOME"] = Home+"/go", Home+"/.cargo"
	} else {
		mounts = append(mounts, s.toolchains().mounts...)
		maps.Copy(env, s.toolchains().env)
	}
	for _, path := range s.settings.Mounts {
		mounts = append(mounts, Mount{Path: string(path)})
	}
	mounts = append(mounts, l.Mounts...)
	mounts = append(mounts, Mount{Path: l.Home, At: Home, Writable: true}, Mount{Path: l.Dir, At: l.At, Writable: !l.ReadOnly})
	for i, m := range mounts {
		path, err := filepath.Abs(m.Path)
		if err != nil {
			return err
		}
		mounts[i].Path, mounts[i].At = path, cmp.Or(m.At, path)
	}
	maps.Copy(env, l.Env)
	maps.Copy(env, s.settings.Env)
	env["HOME"], env["TMPDIR"] = Home, "/tmp"
	setProxy(env, "")
	maps.DeleteFunc(env, func(name, value string) bool {
		return name == "" || strings.Contains(name, "=") || strings.Contains(name+value, "\x00")
	})
	l.Mounts, l.Env = mounts, env
	return nil
}

// pipeDelay is how long output is waited for after a command has ended.
const pipeDelay = 5 * time.Second

// Remove deletes a folder in which commands have run, whatever permissions they have left.
func Remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what still resists is only litter
}
