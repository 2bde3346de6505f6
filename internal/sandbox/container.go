package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/internal/config"
)

const (
	engineFailed   = 125 // the status with which Docker and Podman report their own failures
	enginePatience = time.Minute
	unifiedCgroups = "/sys/fs/cgroup/cgroup.controllers"
)

var (
	imageShape = regexp.MustCompile(`^[a-z0-9][\w./:@-]*$`)
	// Podman reads an image with such a name from the host's disk.
	imageOnDisk = regexp.MustCompile(`^(dir|oci|oci-archive|docker-archive|docker-daemon|containers-storage|ostree|sif|tarball):`)
)

func (s *Sandbox) checkEngine(ctx context.Context) error {
	if _, err := os.Stat(unifiedCgroups); err != nil && s.settings.Engine == config.Podman && os.Getuid() != 0 {
		return fmt.Errorf("%w: rootless Podman ignores limits on memory and processes without cgroups v2; turn those on, or set fix.sandbox.engine to bubblewrap", ErrUnavailable)
	}
	ctx, cancel := context.WithTimeout(ctx, enginePatience)
	defer cancel()
	if out, err := exec.CommandContext(ctx, s.settings.Engine, "ps", "--quiet").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: `%s ps` has failed (fix.sandbox.engine): %w %s", ErrUnavailable, s.settings.Engine, err, strings.TrimSpace(string(out)))
	}
	return nil
}

// image returns the image to use for one that a repository has named.
func (s *Sandbox) image(named string) (string, error) {
	allowed := len(s.settings.Images) == 0 || slices.ContainsFunc(s.settings.Images, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, named)
	})
	switch {
	case named == "" && s.settings.Image == "":
		return "", fmt.Errorf("%w: no image is named, and fix.sandbox.image is not set", ErrUnavailable)
	case named != "" && (!imageShape.MatchString(named) || imageOnDisk.MatchString(named)):
		return "", fmt.Errorf("%w: %q is not the name of an image in a registry", ErrUnavailable, named)
	case named != "" && !allowed:
		return "", fmt.Errorf("%w: the image %s is not among fix.sandbox.images", ErrUnavailable, named)
	}
	return cmp.Or(named, s.settings.Image), nil
}

func (s *Sandbox) container(ctx context.Context, l launch) (int, error) {
	name := "pitcrew-" + strings.ToLower(rand.Text())
	args, err := s.containerArgs(l, name)
	if err != nil {
		return 0, err
	}
	cmd := exec.CommandContext(ctx, s.settings.Engine, args...)
	cmd.WaitDelay, cmd.SysProcAttr = pipeDelay, &syscall.SysProcAttr{Setpgid: true}
	l.attach(cmd)
	err = cmd.Run()
	if ctx.Err() != nil { // the container outlives its client
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), enginePatience)
		defer cancel()
		_ = exec.CommandContext(patience, s.settings.Engine, "rm", "--force", name).Run() // it may never have been made
		return 0, context.Cause(ctx)
	}
	exit, ended := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0, nil
	case !ended || exit.ExitCode() == engineFailed || strings.Contains(l.err.complaint(), "OCI "):
		return 0, fmt.Errorf("%w: %s: %w %s", ErrUnavailable, s.settings.Engine, err, l.err.complaint())
	}
	return exit.ExitCode(), nil
}

func (s *Sandbox) containerArgs(l launch, name string) ([]string, error) {
	image, err := s.image(l.Image)
	if err != nil {
		return nil, err
	}
	memory := fmt.Sprint(s.settings.MemoryMiB, "m")
	args := []string{
		"run", "--rm", "--name", name, "--label", "pitcrew=sandbox", "--log-driver", "none", "--stop-timeout", "0",
		"--network", "none", "--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges",
		"--user", fmt.Sprint(os.Getuid(), ":", os.Getgid()),
		"--memory", memory, "--memory-swap", memory, "--pids-limit", fmt.Sprint(s.settings.Processes),
		"--workdir", l.At, "--entrypoint", l.Args[0],
	}
	if l.in != nil {
		args = append(args, "--interactive")
	}
	if s.settings.Engine == config.Podman {
		args = append(args, "--http-proxy=false")
		if os.Getuid() != 0 {
			args = append(args, "--userns", "keep-id")
		}
	}
	for _, m := range l.Mounts {
		if strings.Contains(m.Path+m.At, ":") {
			return nil, fmt.Errorf("%w: a container cannot be given %s, which has a colon in its name", ErrUnavailable, m.Path)
		}
		mode := "ro"
		if m.Writable {
			mode = "rw"
		}
		args = append(args, "--volume", m.Path+":"+m.At+":"+mode)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		args = append(args, "--env", name+"="+l.Env[name])
	}
	return append(append(args, image), l.Args[1:]...), nil
}
