package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// system is what programs need of the host. The rest of /etc is left out, since
// registries' credentials and private keys live there.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.*", "/etc/ld-musl-*", "/etc/localtime", "/etc/os-release", "/etc/debian_version",
	"/etc/protocols", "/etc/services", "/etc/mime.types", "/etc/fonts",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates", "/etc/crypto-policies",
	"/etc/pki/ca-trust", "/etc/pki/java", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem",
	"/etc/java*", "/etc/maven/m2.conf", "/etc/maven/logging", "/etc/php", "/etc/python3*", "/etc/perl",
	"/etc/nginx/mime.types", "/etc/nginx/*_params", "/etc/nginx/fastcgi.conf", "/etc/containers/policy.json",
}

// madeUp are the files of /etc that the sandbox has its own of.
var madeUp = map[string]string{
	"passwd":      "root:x:0:0::/:/bin/sh\nsandbox:x:1000:1000::" + Home + ":/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
	"group":       "root:x:0:\nsandbox:x:1000:\nnogroup:x:65534:\n",
	"hosts":       "127.0.0.1 localhost sandbox\n::1 localhost\n",
	"resolv.conf": "",
}

func (s *Sandbox) bubblewrap(ctx context.Context, l launch) (int, error) {
	args, err := bubblewrapArgs(l)
	if err != nil {
		return 0, err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	// The sandbox dies with the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Not ctx, which is served below: it must end the sandbox's first process, and not only bubblewrap.
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "bwrap", args...)
	cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = []string{}, []*os.File{reporter}, pipeDelay
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us to handle
	l.attach(cmd)
	err = cmd.Start()
	reporter.Close()
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%w: bubblewrap is not installed. Install the package bubblewrap, or set fix.sandbox.engine to docker or podman", ErrUnavailable)
	} else if err != nil {
		return 0, err
	}

	var report struct {
		First  int  `json:"child-pid"`
		Status *int `json:"exit-code"` // only if the command was started
	}
	decoder := json.NewDecoder(reports)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if decoder.Decode(&report) == nil {
		go s.supervise(ctx, report.First, stop)
	}
	_ = cmd.Wait() // the report says more
	for err == nil && report.Status == nil {
		err = decoder.Decode(&report)
	}
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case report.Status == nil:
		return 0, fmt.Errorf("%w: %s. Bubblewrap needs user namespaces: see docs/sandbox.md", ErrUnavailable, l.err.complaint())
	}
	return *report.Status, nil
}

func (l launch) attach(cmd *exec.Cmd) {
	cmd.Stdout, cmd.Stderr = l.out, l.err
	if l.in != nil {
		cmd.Stdin = l.in
	}
}

func bubblewrapArgs(l launch) ([]string, error) {
	args := []string{
		"--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--hostname", "sandbox",
		"--die-with-parent", "--new-session", "--json-status-fd", "3",
		"--proc", "/proc", "--dev", "/dev", "--dir", ownDir, "--symlink", "/tmp", "/var/tmp",
	}
	for _, pattern := range system {
		paths, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, path := range paths {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	for name, content := range madeUp {
		path := filepath.Join(l.scratch, name)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return nil, err
		}
		args = append(args, "--ro-bind", path, "/etc/"+name)
	}
	for _, m := range l.Mounts {
		option := "--ro-bind"
		if m.Writable {
			option = "--bind"
		}
		args = append(args, option, m.Path, m.At)
	}
	// As options, so that a variable such as LD_PRELOAD has no hold on bubblewrap itself.
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		args = append(args, "--setenv", name, l.Env[name])
	}
	// Through a shell, so that a missing program is the command's failure and not the sandbox's.
	return append(append(args, "--remount-ro", "/", "--chdir", l.At, "--", "/bin/sh", "-c", `exec "$@"`, "sh"), l.Args...), nil
}
