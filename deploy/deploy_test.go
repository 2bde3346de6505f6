// Package deploy_test checks each way of installing Pitcrew with that way's own tool.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/need"
)

// try returns what a program has printed, and with an error its complaint too.
func try(t *testing.T, dir, program string, args ...string) (string, error) {
	t.Helper()
	var complaint strings.Builder
	cmd := exec.CommandContext(t.Context(), need.Program(t, program), args...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	out, err := cmd.Output()
	if err != nil {
		return string(out) + complaint.String(), err
	}
	return string(out), nil
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	out, err := try(t, dir, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return out
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// load reads settings as the server would.
func load(t *testing.T, settings string, environment map[string]string) config.Config {
	t.Helper()
	var environ []string
	for name, value := range environment {
		environ = append(environ, name+"="+value)
	}
	cfg, err := config.Load(write(t, filepath.Join(t.TempDir(), config.DefaultFile), settings), environ)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
