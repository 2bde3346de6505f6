// Package git is the one place where Pitcrew runs the git program.
//
// Every [Repo] is a bare repository that Pitcrew made itself: a project's in
// the [Cache], or a temporary one that borrows the objects of a [Local]
// checkout. Git runs with that repository's configuration and no other, so no
// hook, filter or helper of the machine, the user or the code is ever started.
// Working folders are plain folders, and their index is kept elsewhere.
//
// A revision is the id of a commit or, wherever only files matter, of a tree.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	// ErrNotFound means that a revision, file or merge base does not exist.
	ErrNotFound = errors.New("not found")
	// ErrTooLarge means that one of this package's limits was passed.
	ErrTooLarge = errors.New("too large")
)

const (
	maxOutput    = 256 << 20 // of one command: a diff, a listing or a file
	maxComplaint = 4 << 10
)

// Repo is a bare repository of Pitcrew's own. It is safe for concurrent use.
type Repo struct {
	dir     string
	release func() error
	partial bool // borrows from a partial clone, which lacks some objects
}

// Close gives the repository up: a cached one may then be evicted, and a temporary one is removed.
func (r *Repo) Close() error { return r.release() }

// command is one run of git.
type command struct {
	dir     string
	args    []string
	config  []string // "key=value", passed in the environment, where other users cannot read it
	env     []string
	input   string
	partial bool
}

func (r *Repo) git(args ...string) command {
	return command{dir: r.dir, args: args, partial: r.partial, env: []string{
		"GIT_DIR=" + r.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1",
	}}
}

func (c command) reading(input string) command {
	c.input = input
	return c
}

// in gives the command a working folder and an index file.
func (c command) in(folder, index string) command {
	c.dir, c.env = folder, append(slices.Clip(c.env), "GIT_WORK_TREE="+folder, "GIT_INDEX_FILE="+index)
	return c
}

func (c command) process(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", c.args...)
	cmd.Dir, cmd.Stdin = c.dir, strings.NewReader(c.input)
	config := append([]string{
		"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.quotePath=false", "protocol.allow=never",
	}, c.config...)
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1",
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", fmt.Sprint("GIT_CONFIG_COUNT=", len(config)),
	}, c.env...)
	for i, setting := range config {
		key, value, _ := strings.Cut(setting, "=")
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	// The signal reaches git's helpers too, and is one that lets them remove their lock files.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// run returns what the command printed, also when it failed.
func (c command) run(ctx context.Context) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	out := &capped{room: maxOutput, full: func() {
		stop(fmt.Errorf("%w: more than %d MiB of output", ErrTooLarge, maxOutput>>20))
	}}
	complaint := &capped{room: maxComplaint, full: func() {}}
	cmd := c.process(ctx)
	cmd.Stdout, cmd.Stderr = out, complaint
	err := cmd.Run()
	return out.text.String(), c.explain(ctx, err, complaint.text.String())
}

// line is run for a command that prints one line.
func (c command) line(ctx context.Context) (string, error) {
	out, err := c.run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// list is run for a command that ends each entry with a zero byte.
func (c command) list(ctx context.Context) ([]string, error) {
	out, err := c.run(ctx)
	if err != nil || out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
}

func (c command) explain(ctx context.Context, err error, complaint string) error {
	if ctx.Err() != nil {
		return fmt.Errorf("git %s: %w", c.args[0], context.Cause(ctx))
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("install git 2.32 or later: %w", err)
	}
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		if complaint = strings.TrimSpace(complaint); c.partial && strings.Contains(complaint, "unable to read") {
			complaint += "; this is a partial clone: get the rest with `git fetch --refetch --no-filter`"
		}
		return &failure{c.args[0], exit.ExitCode(), complaint}
	}
	return err
}

// failure is a command that ran and did not succeed.
type failure struct {
	verb      string
	status    int
	complaint string
}

func (f *failure) Error() string {
	if f.complaint == "" {
		return fmt.Sprintf("git %s: exit status %d", f.verb, f.status)
	}
	return fmt.Sprintf("git %s: %s", f.verb, f.complaint)
}

// saidNo tells git's answer "no", which is exit status 1, from a real failure.
func saidNo(err error) bool {
	f, failed := errors.AsType[*failure](err)
	return failed && f.status == 1
}

// capped keeps the start of what is written to it.
type capped struct {
	text strings.Builder
	room int
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	kept := min(len(p), c.room)
	c.text.Write(p[:kept])
	if c.room -= kept; kept < len(p) {
		c.full()
	}
	return len(p), nil
}

// zeroEnded is input for a command's -z option.
func zeroEnded(entries []string) string {
	var b strings.Builder
	for _, entry := range entries {
		b.WriteString(entry)
		b.WriteByte(0)
	}
	return b.String()
}

// create makes a bare repository in an existing folder.
func create(ctx context.Context, dir, objectFormat string) error {
	_, err := (&Repo{dir: dir}).git("init", "--quiet", "--bare", "--template=", "--object-format="+objectFormat).run(ctx)
	return err
}
