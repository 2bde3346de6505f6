package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
)

const (
	formatCheck = `test -z "$(gofmt -l .)"`
	untidyGo    = "package shop\nvar  Tax=19\n"
	tidyGo      = "package shop\n\nvar Tax = 19\n"
)

// brokenCheckout returns a shell in a checkout whose files are not committed yet.
func brokenCheckout(t testing.TB, files map[string]string) shell {
	t.Helper()
	need.Program(t, "bwrap")
	dir := filepath.Join(t.TempDir(), "my shop")
	err := exec.CommandContext(t.Context(), need.Program(t, "git"), "init", "--quiet", dir).Run()
	for name, text := range files {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return shell{dir: dir}
}

func (sh shell) wantFile(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(sh.dir, name)); string(got) != want {
		t.Errorf("%s is %q, want %q: %v", name, got, want, err)
	}
}

func (o outcome) fixReport(t *testing.T) (report fixReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil {
		t.Fatalf("%v:\n%s", err, o.stdout)
	}
	return report
}

func TestFixPrintsAPatchAndOnlyApplyTouchesFiles(t *testing.T) {
	t.Parallel()
	sh := brokenCheckout(t, map[string]string{"cart/tax.go": untidyGo, "other/tax.go": untidyGo})
	printed := sh.run(t, "fix", "--command", "echo 1 > litter; "+formatCheck, "cart").want(t, 0, "Trying the recipe gofmt", "Fixed (recipe: gofmt)", "--apply")
	sh.wantFile(t, "cart/tax.go", untidyGo)
	sh.wantFile(t, "cart/litter", "")
	apply := exec.CommandContext(t.Context(), "git", "apply", "--check")
	apply.Dir, apply.Stdin = sh.dir, strings.NewReader(printed.stdout)
	if out, err := apply.CombinedOutput(); err != nil {
		t.Errorf("git apply: %s", out)
	}

	report := sh.run(t, "fix", "--json", "--apply", "--command", formatCheck, "cart").want(t, 0).fixReport(t)
	if report.Status != "fixed" || report.By != "recipe: gofmt" || report.Patch != printed.stdout || !report.Applied {
		t.Errorf("%+v", report)
	}
	sh.wantFile(t, "cart/tax.go", tidyGo)
	sh.wantFile(t, "other/tax.go", untidyGo)
	if report := sh.run(t, "fix", "--json", "--command", formatCheck, "cart").want(t, 0).fixReport(t); report.Status != "already-passing" || report.Patch != "" {
		t.Errorf("%+v", report)
	}
}

func TestFixAsksTheModelUnlessToldNotTo(t *testing.T) {
	t.Parallel()
	need.Program(t, "python3")
	const broken = "\ufeffrate = 19\r\nprint(rat)\r\n"
	sh := brokenCheckout(t, map[string]string{"tax.py": broken})
	model := modelsim.Start(modelsim.Options{})
	defer model.Close()
	model.Play(modelsim.Use("replace_text", "path", "tax.py", "old_text", "19\nprint(rat)", "new_text", "19\nprint(rate)").And("run_check"))
	sh.env = []string{"PITCREW_LLM_URL=" + model.URL, "PITCREW_LLM_MODEL=script"}

	report := sh.run(t, "fix", "--no-model", "--json", "--apply", "--command", "python3 tax.py").want(t, 1).fixReport(t)
	if report.Status != "not-fixed" || !strings.Contains(report.Reason, "no model") || report.Patch != "" || len(model.Requests()) > 0 {
		t.Errorf("%+v", report)
	}
	sh.wantFile(t, "tax.py", broken)
	sh.run(t, "fix", "--apply", "--command", "python3 tax.py").want(t, 0, "Fixed (model: script)", "The patch is applied.")
	sh.wantFile(t, "tax.py", strings.Replace(broken, "(rat)", "(rate)", 1))
}

func TestFixTakesInstalledDependenciesAlongButNoOtherIgnoredFile(t *testing.T) {
	t.Parallel()
	sh := brokenCheckout(t, map[string]string{".gitignore": "node_modules\n.env\n", ".env": "MODE=local\n", "node_modules/.bin/lint": "#!/bin/sh\ntest ! -e .env\n"})
	sh.run(t, "fix", "--command", "node_modules/.bin/lint").want(t, 0, "passes as it is")
}

func TestFixSaysWhyItCannotRun(t *testing.T) {
	t.Parallel()
	sh := brokenCheckout(t, map[string]string{"tax.go": untidyGo})
	sh.run(t, "fix").want(t, 2, "--command 'npm run build'")
	sh.run(t, "fix", "--command", "npm", "run", "build").want(t, 2, "in quotes")
	sh.run(t, "fix", "--command", "true", "nowhere").want(t, 2, "nowhere")
	sh.run(t, "fix", "--command", "true", "tax.go").want(t, 2, "is a file")
	shell{}.run(t, "fix", "--command", "true").want(t, 2, "git init")
	sh.run(t, "fix", "--command", "no-such-tool build").want(t, 2, "no-such-tool is not installed")
	brokenCheckout(t, map[string]string{".pitcrew.yml": "fix:\n  recipes: [{name: half}]\n"}).run(t, "fix", "--command", "false").want(t, 2, "fix.recipes")

	sh.env = []string{"PATH=" + t.TempDir()}
	if err := os.Symlink(need.Program(t, "git"), filepath.Join(strings.TrimPrefix(sh.env[0], "PATH="), "git")); err != nil {
		t.Fatal(err)
	}
	sh.run(t, "fix", "--command", "echo ran > ran.txt").want(t, 2, "Install the package bubblewrap")
	sh.wantFile(t, "ran.txt", "")
}

func TestAFixOutlivesAServerThatIsKilledInTheSandbox(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	need.Program(t, "python3")
	in := install(t, stage.Options{Patience: 2 * time.Minute})
	model := modelsim.Start(modelsim.Options{})
	defer model.Close()
	model.Play(modelsim.Use("run_shell", "command", "sleep 600"))
	in.env = append(in.env, "PITCREW_PEOPLE_MAP={dev: dev}", "PITCREW_POLL_INTERVAL=1s", "PITCREW_LLM_URL="+model.URL, "PITCREW_LLM_MODEL=script")
	project := in.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", in.Maintainer.GitLab, "Start", gitlabsim.Files{
		".gitlab-ci.yml": "test:\n  script: [python3 -B -m unittest]\n", "tax.py": "RATE = 16\n",
		"test_tax.py": "import tax, unittest\nclass T(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(tax.RATE, 19)\n",
	})
	job := project.RunPipeline("main", in.Dev.GitLab).Job("test")
	project.Configure(func(settings *gitlabsim.Settings) { settings.RunsPipelines = true })

	in.serve()
	answer := in.Reply(in.Dev.Post(in.Channel, job.URL()), "@pitcrew fix")
	in.Dev.Reply(answer, "@pitcrew fix")
	working := in.Reply(answer, "The model is at step 1")
	_ = in.end(syscall.SIGKILL) // it is no clean end
	model.Play(modelsim.Use("replace_text", "path", "tax.py", "old_text", "16", "new_text", "19").And("run_check"))
	in.serve()
	if fixed := in.Reply(answer, "**Fixed:**"); fixed.ID != working.ID || len(project.MergeRequests()) != 1 || len(project.Branches()) != 2 {
		t.Errorf("branches %v:\n%s", project.Branches(), in.Chat.Transcript(answer))
	}
}
