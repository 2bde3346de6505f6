package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/need"
)

func bubblewrap(t *testing.T, change func(*config.Sandbox)) *Sandbox {
	t.Helper()
	need.Program(t, "bwrap")
	settings := config.Default().Fix.Sandbox
	if change != nil {
		change(&settings)
	}
	return New(settings)
}

func shell(dir, script string) Command {
	return Command{Args: []string{"bash", "-ec", script}, Dir: dir, Network: true}
}

func run(t *testing.T, s *Sandbox, c Command) (Result, string) {
	t.Helper()
	var out strings.Builder
	result, err := s.Run(t.Context(), c, &out)
	if err != nil {
		t.Fatal(err)
	}
	return result, out.String()
}

func passes(t *testing.T, s *Sandbox, c Command) string {
	t.Helper()
	result, out := run(t, s, c)
	if !result.Passed() {
		t.Fatalf("%+v:\n%s", result, out)
	}
	return out
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
}

// checkWalls holds any engine to what docs/sandbox.md promises.
func checkWalls(t *testing.T, s *Sandbox) {
	t.Helper()
	dir, home, outside := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "outside")
	write(t, outside, "the host's")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	c := shell(dir, fmt.Sprintf(`
		echo made > made; echo kept > ~/kept; echo gone > /tmp/gone
		[ ! -e %q ] || echo "sees the host's file"
		[ -z "$HOST_ONLY" ] || echo "sees the host's environment"
		if (: > /usr/pitcrew-test) 2>/dev/null; then echo "writes to the system"; fi
		if (: < /dev/tcp/%s) 2>/dev/null; then echo "reaches the host's port"; fi
		echo "$GIVEN in $PWD"`, outside, strings.Replace(server.Listener.Addr().String(), ":", "/", 1)))
	c.Home, c.Env = home, map[string]string{"GIVEN": "given"}
	if out := passes(t, s, c); out != "given in /build\n" {
		t.Errorf("the command says:\n%s", out)
	}
	c.Args, c.ReadOnly = shell("", `[ -e made ]; [ -e ~/kept ]; [ ! -e /tmp/gone ]; (: > more) 2>/dev/null || exit 3`).Args, true
	if result, out := run(t, s, c); result.Status != 3 {
		t.Errorf("the second command: %+v\n%s", result, out)
	}
}

func TestACommandSeesOnlyItsOwn(t *testing.T) {
	t.Setenv("HOST_ONLY", "set")
	checkWalls(t, bubblewrap(t, nil))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	for setting, test := range map[string]struct {
		script string
		change func(*config.Sandbox)
	}{
		"timeout":    {"sleep 600", func(s *config.Sandbox) { s.Timeout = 200 * time.Millisecond }},
		"output_mib": {"head -c 3000000 /dev/zero", func(s *config.Sandbox) { s.OutputMiB = 1 }},
		"processes":  {"for i in $(seq 60); do sleep 600 & done; wait", func(s *config.Sandbox) { s.Processes = 32 }},
		// No one of them is over the limit.
		"memory_mib": {"for i in 1 2 3; do dd if=/dev/zero bs=30M count=1 | sleep 600 & done; wait", func(s *config.Sandbox) { s.MemoryMiB = 64 }},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			result, out := run(t, bubblewrap(t, test.change), shell(t.TempDir(), test.script))
			if result.Passed() || !strings.Contains(result.Limit, "fix.sandbox."+setting) || len(out) > 1<<20 {
				t.Errorf("%+v, with %d bytes of output", result, len(out))
			}
		})
	}
}

// checkCancel has a detached child hold a lock, which is free again only once that child is dead.
func checkCancel(t *testing.T, s *Sandbox) {
	t.Helper()
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	output, sink := io.Pipe()
	go func() {
		_, _ = output.Read(make([]byte, 100))
		cancel()
	}()
	if _, err := s.Run(ctx, shell(dir, `setsid flock lock sh -c 'echo locked; sleep 600' & wait`), sink); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	lock, err := os.Open(filepath.Join(dir, "lock"))
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		t.Errorf("the child lives on: %v", err)
	}
}

func TestCancellingEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	checkCancel(t, bubblewrap(t, nil))
}

func TestWhatACommandLeavesRunningDoesNotHoldItUp(t *testing.T) {
	t.Parallel()
	passes(t, bubblewrap(t, nil), shell(t.TempDir(), "sleep 600 &"))
}

func checkConversation(t *testing.T, s *Sandbox) {
	t.Helper()
	p, err := s.Start(t.Context(), Command{Args: []string{"sh", "-c", `read a; echo "got $a"; read a; echo broken >&2; exit 4`}, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	answers := bufio.NewReader(p)
	fmt.Fprintln(p, "one")
	if line, err := answers.ReadString('\n'); line != "got one\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	fmt.Fprintln(p, "two")
	if _, err := answers.ReadString('\n'); err == nil || !strings.Contains(err.Error(), "status 4: broken") {
		t.Errorf("got %v", err)
	}
}

func TestALongLivedProcessCanBeTalkedTo(t *testing.T) {
	t.Parallel()
	s := bubblewrap(t, nil)
	checkConversation(t, s)
	unread, err := s.Start(t.Context(), Command{Args: []string{"yes"}, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := unread.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	unread.Close()
}

func TestWithoutBubblewrapNothingRuns(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := New(config.Default().Fix.Sandbox).Check(t.Context()); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "Install the package bubblewrap") {
		t.Errorf("got %v", err)
	}
}

func TestToolchainsInAHomeAreFoundWithoutTheRestOfIt(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	shown := []string{
		".nvm/versions/node/v20/bin/node", ".nvm/versions/node/v20/lib/node_modules/npm/cli.js", "sdk/go/bin/go", "sdk/go/pkg/tool/vet", "sdk/go/src/fmt/print.go",
		".pyenv/shims/python", ".pyenv/versions/3.12/bin/python", ".cargo/bin/cargo", ".rustup/toolchains/stable/bin/rustc",
		".local/share/pipx/venvs/ruff/bin/ruff", ".local/share/pipx/venvs/ruff/pyvenv.cfg", ".local/share/pipx/venvs/ruff/lib/ruff.py", "go/bin/gopls",
	}
	hidden := []string{".cargo/credentials.toml", ".npmrc", ".nvm/versions/node/v20/etc/npmrc", ".local/share/notes", "go/pkg/mod/private/a.go", "go/src/a.go", "notes/plan"}
	for _, name := range append(shown, hidden...) {
		write(t, filepath.Join(home, name), "")
	}
	write(t, filepath.Join(home, ".local/bin/other"), "")
	if err := os.Symlink(filepath.Join(home, ".local/share/pipx/venvs/ruff/bin/ruff"), filepath.Join(home, ".local/bin/ruff")); err != nil {
		t.Fatal(err)
	}
	path := strings.ReplaceAll("~:~/notes:.:~/.nvm/versions/node/v20/bin:~/sdk/go/bin:~/.pyenv/shims:~/.cargo/bin:~/.local/bin:~/go/bin:~/missing/bin:/usr/bin", "~", home)
	s := bubblewrap(t, nil)
	s.toolchains = func() toolchains {
		return findToolchains(func(name string) string { return map[string]string{"HOME": home, "PATH": path}[name] })
	}
	seen := passes(t, s, shell(t.TempDir(), "find "+home))
	for _, name := range shown {
		if !strings.Contains(seen, name+"\n") {
			t.Errorf("%s is missing", name)
		}
	}
	for _, name := range hidden {
		if strings.Contains(seen, name) {
			t.Errorf("%s is shown", name)
		}
	}
}

func TestThisMachinesToolchainsWork(t *testing.T) {
	t.Parallel()
	s := bubblewrap(t, nil)
	for _, command := range []string{"go version", "node --version", "python3 --version", "rustfmt --version", "java --version", "git --version"} {
		args := strings.Fields(command)
		outside, err := exec.CommandContext(t.Context(), args[0], args[1:]...).Output()
		if err != nil {
			continue
		}
		if inside := passes(t, s, Command{Args: args, Dir: t.TempDir()}); !strings.Contains(inside, string(outside)) {
			t.Errorf("%s: %q inside, %q outside", command, inside, outside)
		}
	}
}

// Root runs the tests of this package once more as an ordinary user.
func TestAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	if os.Getuid() != 0 {
		return // as all the others have run
	}
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	program, _ := io.ReadAll(self)
	dir := t.TempDir()
	write(t, filepath.Join(dir, "test"), string(program))
	if err := os.Chmod(filepath.Dir(dir), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "test"), "-test.run=SeesOnly|Limits|Cancelling|LongLived|Proxy")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin:" + filepath.Dir(need.Program(t, "bwrap")), "PITCREW_TEST_NO_SKIP=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
