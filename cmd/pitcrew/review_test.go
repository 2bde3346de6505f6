package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer/reviewtest"
)

const soundCart = "package cart\n\nfunc Total(prices []int) (total int) {\n\tfor _, price := range prices {\n\t\ttotal += price\n\t}\n\treturn total\n}\n"

var (
	brokenCart = strings.Replace(soundCart, "+=", "-=", 1)
	findsMinus = reviewtest.Script{Summary: "Changes the sum.", Claims: []reviewtest.Claim{
		{Title: "Subtracts each price", Path: "cart.go", Quote: "\t\ttotal -= price", Replacement: "\t\ttotal += price"},
	}}
)

// printedReview is what --json promises, by its names there.
type printedReview struct {
	Verdict, Tier string
	Complete      bool
	Checks        []struct{ Name, Status string }
	Files         []struct{ Path, Status, Reason string }
	Findings      []struct {
		Status, Path string
		Line         int
	}
	Cohorts []struct{ Files []string }
	Axes    []struct{ Name, Verdict string }
}

func reviewJSON(t *testing.T, sh shell, status int, args ...string) (got printedReview) {
	t.Helper()
	printed := sh.run(t, append([]string{"review", "--json"}, args...)...).want(t, status).stdout
	if err := json.Unmarshal([]byte(printed), &got); err != nil || got.Checks == nil || got.Files == nil || got.Findings == nil || got.Cohorts == nil || got.Axes == nil {
		t.Fatalf("%v, or a list is missing:\n%s", err, printed)
	}
	return got
}

func (r printedReview) want(t *testing.T, text string) {
	t.Helper()
	if got := fmt.Sprint(r.Verdict, " ", r.Tier, " ", r.Complete, " ", r.Files, " ", r.Findings); got != text {
		t.Errorf("got  %s\nwant %s", got, text)
	}
}

// A topic is a checkout on a branch that has left main, and a scripted model.
type topic struct {
	shell
	t     testing.TB
	model *reviewtest.Model
}

func newTopic(t testing.TB) topic {
	model := reviewtest.Start(t, modelsim.Options{})
	c := topic{shell{dir: t.TempDir(), env: []string{"PITCREW_LLM_URL=" + model.URL, "PITCREW_LLM_MODEL=scripted", "CI_MERGE_REQUEST_IID="}}, t, model}
	c.git("init", "-q", "-b", "main")
	c.commit("cart.go", soundCart)
	c.git("checkout", "-q", "-b", "topic")
	return c
}

func (c topic) git(args ...string) string {
	c.t.Helper()
	out, err := exec.CommandContext(c.t.Context(), "git", append([]string{"-C", c.dir, "-c", "user.name=dev", "-c", "user.email=dev@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (c topic) write(name, content string) {
	c.t.Helper()
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c topic) commit(name, content string) {
	c.write(name, content)
	c.git("add", name)
	c.git("commit", "-q", "-m", "Change "+name)
}

func TestReviewABranch(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.run(t, "review").want(t, 0, "Ship", "Nothing has changed")
	c.commit("cart.go", brokenCart)
	c.commit("go.sum", "x\n")
	// What main has gained since is no part of the change.
	c.git("checkout", "-q", "main")
	c.commit("later.go", "package cart\n")
	c.git("checkout", "-q", "topic")
	reviewJSON(t, c.shell, 0).want(t, "ship trivial true [{cart.go reviewed } {go.sum skipped lock file}] []")

	c.model.Follow(findsMinus)
	reviewJSON(t, shell{env: c.env}, 1, c.dir).want(t, "hold trivial true [{cart.go reviewed } {go.sum skipped lock file}] [{open cart.go 5}]")
	got := c.run(t, "review", "--base", "main").want(t, 1, "P1 cart.go:5  Subtracts each price", "+ \t\ttotal += price")
	if !strings.HasPrefix(got.stdout, "Hold: 1 P1 open.") || !strings.Contains(got.stderr, "general: done") {
		t.Errorf("the report belongs on stdout, and progress on stderr: %+v", got)
	}
}

func TestReviewUncommittedWork(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.commit(".gitignore", "*.log\n")
	c.write("cart.go", strings.ReplaceAll(brokenCart, "\n", "\r\n"))
	c.write("staged.go", "package cart\n")
	c.git("add", "staged.go")
	c.write("über new.go", "\ufeffpackage cart\n")
	c.write("ignored.log", "x\n")
	c.model.Follow(findsMinus)
	before := c.git("status", "--porcelain")
	reviewJSON(t, c.shell, 1, "--base", "HEAD", "--depth", "Quick").
		want(t, "hold lite true [{cart.go reviewed } {staged.go reviewed } {über new.go reviewed }] [{open cart.go 5}]")
	if after := c.git("status", "--porcelain"); after != before || len(c.model.Requests()) != 1 {
		t.Errorf("asked %v, and left:\n%s", c.model.Steps(), after)
	}
	reviewJSON(t, c.shell, 1, "--head", "HEAD", "--no-model").want(t, "hold trivial false [{.gitignore scanned no model}] []")
}

func TestReviewPlanAsksNoModel(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.write("login.go", "package cart\n")
	c.write("app.min.js", "x\n")
	c.run(t, "review", "--plan").want(t, 0, "Plan: a full review of 2 files", "planned   security", "skipped   app.min.js: minified")
	reviewJSON(t, c.shell, 0, "--plan").want(t, " full false [{app.min.js skipped minified} {login.go planned }] []")
	if calls := c.model.Faults.Calls("", ""); calls > 0 {
		t.Errorf("the model got %d requests", calls)
	}
}

func TestReviewWritesCodeQualityAndNoSecret(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	secret, file := "glpat"+"-"+"Xq7Lm2Vw9"+"Tr4Zk8Bn3Hd", filepath.Join(t.TempDir(), "quality.json")
	c.run(t, "review", "--code-quality", file).want(t, 0)
	if data, err := os.ReadFile(file); string(data) != "[]" {
		t.Errorf("with no findings: %s, %v", data, err)
	}

	c.write("cart.go", brokenCart)
	c.write("push.sh", "set -e\nuse "+secret+"\n")
	c.model.Follow(findsMinus)
	printed := c.run(t, "review", "--code-quality", file).want(t, 1, "Block: 1 P0, 1 P1 open.").stdout + c.run(t, "review", "--json").stdout
	data, _ := os.ReadFile(file)
	var issues []struct {
		Description, Fingerprint, Severity string
		Check                              string `json:"check_name"`
		Location                           struct {
			Path  string
			Lines struct{ Begin int }
		}
	}
	if err := json.Unmarshal(data, &issues); err != nil || len(issues) != 2 || issues[0].Fingerprint == issues[1].Fingerprint ||
		fmt.Sprint(issues[0].Severity, issues[0].Location, issues[1].Location, issues[1].Check, issues[1].Description) != "blocker{push.sh {2}} {cart.go {5}}generalSubtracts each price" {
		t.Errorf("%v in:\n%s", err, data)
	}
	if strings.Contains(printed+string(data), secret) || slices.ContainsFunc(c.model.Requests(), func(r modelsim.Request) bool { return strings.Contains(r.Body, secret) }) {
		t.Error("the secret is out")
	}
}

func TestReviewThatFailsIsNotShip(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.write("cart.go", brokenCart)
	c.model.Say("Looks good to me!")
	c.run(t, "review").want(t, 1, "Hold: no open findings; the review is incomplete.", "The check general failed")
	shell{dir: c.dir}.run(t, "review").want(t, 1, "Hold:", "llm.url")
}

func TestReviewRefusesBadInput(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	const link = "https://gitlab.example.com/shop/cart/-/merge_requests/1"
	for args, says := range map[string]string{
		"a b":                            "one folder",
		"missing":                        "missing",
		"cart.go":                        "is a file",
		t.TempDir():                      "git init",
		"--base nowhere":                 "nowhere",
		"--head nowhere":                 "nowhere",
		"--base=--all":                   "the base",
		"--depth deep":                   "must be auto, quick",
		"--publish":                      "needs the link",
		"--plan --publish " + link:       "--plan reviews nothing",
		"--base main " + link:            "go with a folder",
		link:                             "gitlab.url (PITCREW_GITLAB_URL) is not set",
		"--code-quality missing/cq.json": "--code-quality",
	} {
		c.run(t, append([]string{"review"}, strings.Fields(args)...)...).want(t, 2, says)
	}
	c.commit(".pitcrew.yml", "review:\n  dept: full\n")
	c.run(t, "review", "--base", "HEAD").want(t, 2, ".pitcrew.yml", "line 2", "review.depth")
}

func TestReviewHasAHeartbeatAndStopsWhenInterrupted(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.write("cart.go", brokenCart)
	c.model.Faults.Add(faults.Fault{Hang: true})
	cmd := c.command(t, "review")
	stderr, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("it did not start", err)
	}
	var heard string
	for lines := bufio.NewScanner(stderr); lines.Scan(); heard += lines.Text() + "\n" {
		if strings.HasPrefix(lines.Text(), "Still working") {
			_ = cmd.Process.Signal(os.Interrupt)
		}
	}
	_ = cmd.Wait()
	outcome{stderr: heard, status: cmd.ProcessState.ExitCode()}.want(t, 2, "general: started\nStill working", "interrupt")
}
