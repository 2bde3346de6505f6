package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asProgram makes the test binary run as pitcrew itself, which saves building it.
const asProgram = "RUN_AS_PITCREW=1"

func TestMain(m *testing.M) {
	if slices.Contains(os.Environ(), asProgram) {
		main()
		return
	}
	os.Exit(m.Run())
}

// A shell is where a user runs pitcrew: an empty folder unless dir is set, and no
// PITCREW_ variables but those in env.
type shell struct {
	dir   string
	env   []string
	stdin io.Reader
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (sh shell) command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Stdin = sh.dir, sh.stdin
	if cmd.Dir == "" {
		cmd.Dir = t.TempDir()
	}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PITCREW_") })
	cmd.Env = slices.Concat(inherited, []string{asProgram, "PITCREW_CACHE_DIR=" + t.TempDir()}, sh.env)
	return cmd
}

// run runs pitcrew to its end.
func (sh shell) run(t testing.TB, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := sh.command(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// want checks the exit status, and that each text was printed on either stream.
func (o outcome) want(t testing.TB, status int, texts ...string) outcome {
	t.Helper()
	printed := o.stdout + o.stderr
	if o.status != status {
		t.Fatalf("exit status %d, want %d:\n%s", o.status, status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			t.Errorf("want %q in:\n%s", text, printed)
		}
	}
	return o
}

// tempFile returns the path of a new file.
func tempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWrongUseSaysWhatToDo(t *testing.T) {
	t.Parallel()
	shell{}.run(t, "explian").want(t, 2, "Did you mean", "explain")
	shell{}.run(t, "explain", "--jsno").want(t, 2, "unknown flag", "pitcrew explain --help")
	shell{}.run(t, "serve").want(t, 2, "gitlab.url (PITCREW_GITLAB_URL) is not set", "mattermost.token (PITCREW_MATTERMOST_TOKEN) is not set")
	shell{}.run(t, "serve", "--config", tempFile(t, "pitcrew.yml", "gitlab:\n  tokn: x\n")).want(t, 2, "line 2", `nearest valid key is "gitlab.token"`)
}
