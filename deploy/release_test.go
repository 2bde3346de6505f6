package deploy_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAReleaseWorksWithNothingButItsBinary(t *testing.T) {
	t.Parallel()
	dist, name := t.TempDir(), "pitcrew_v1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH
	const reuse = "GOFLAGS=-trimpath=false -tags=" // or all that the other tests have compiled is compiled again
	run(t, "..", "make", "release", "VERSION=v1.2.3", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, reuse)
	run(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")
	run(t, dist, "tar", "--extract", "--file", name+".tar.gz")
	read(t, filepath.Join(dist, name, "deploy/systemd/pitcrew.service"))

	work := t.TempDir()
	write(t, filepath.Join(work, "job.log"), "$ make\ncp: error writing '/cache/app.tar': No space left on device\n")
	write(t, filepath.Join(work, "pitcrew.db"), "")
	// The root is empty: there is no checkout, no C library and no table of time zones.
	bare := []string{"--ro-bind", filepath.Join(dist, name, "pitcrew"), "/pitcrew", "--bind", work, "/work", "--chdir", "/work", "--clearenv", "/pitcrew"}
	for args, want := range map[string]string{"version": "pitcrew v1.2.3\n", "explain --json job.log": `"owner": "infrastructure"`, "stats --json": "{"} {
		if got := run(t, "", "bwrap", append(bare, strings.Fields(args)...)...); !strings.Contains(got, want) {
			t.Errorf("%s: %s", args, got)
		}
	}

	// A review takes git, and all the built-in checks.
	run(t, work, "git", "init", "--quiet")
	run(t, work, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--allow-empty", "--message", "Start")
	write(t, filepath.Join(work, "auth/login.go"), "package auth\n")
	if plan := run(t, work, filepath.Join(dist, name, "pitcrew"), "review", "--plan", "--base", "HEAD"); !strings.Contains(plan, "security") {
		t.Error(plan)
	}
}

func TestInstallBringsTheCompletions(t *testing.T) { // alone, since another test builds bin/pitcrew too
	root := filepath.Join(t.TempDir(), "staging area")
	run(t, "..", "make", "install", "DESTDIR="+root, "PREFIX=~/tools", "VERSION=v1.2.3")
	prefix := filepath.Join(root, os.Getenv("HOME"), "tools")
	if got := run(t, root, filepath.Join(prefix, "bin/pitcrew"), "version"); got != "pitcrew v1.2.3\n" {
		t.Error(got)
	}
	for _, file := range []string{"bash-completion/completions/pitcrew", "zsh/site-functions/_pitcrew", "fish/vendor_completions.d/pitcrew.fish"} {
		path := filepath.Join(prefix, "share", file)
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o644 || !strings.Contains(read(t, path), "__complete") {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}
