package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/internal/sim/need"
)

func TestWithoutBubblewrapTheDemoSaysHowToGetItAndGoesOn(t *testing.T) {
	onlyGit := t.TempDir()
	if err := os.Symlink(need.Program(t, "git"), filepath.Join(onlyGit, "git")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", onlyGit)
	var out strings.Builder
	if err := run(&out, []string{"fix"}, nil); err != nil || !strings.Contains(out.String(), "apt install bubblewrap") {
		t.Errorf("%v:\n%s", err, &out)
	}
}
