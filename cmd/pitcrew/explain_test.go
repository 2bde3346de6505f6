package main

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/parsers/evidence"
)

const compileError = "cart/total.go:12:9: undefined: discount"

var compileTrace = stage.Trace("go build ./...", "# shop/cart\n"+compileError)

// explanation is the JSON that scripts may rely on.
type explanation struct {
	Owner, Category, Section, Command, Summary, Excerpt, Source string

	Advice, Notes []string
	Evidence      []struct {
		Line int
		Text string
	}
}

func explained(t *testing.T, sh shell, args ...string) explanation {
	t.Helper()
	var got explanation
	if err := json.Unmarshal([]byte(sh.run(t, append([]string{"explain", "--json"}, args...)...).want(t, 0).stdout), &got); err != nil {
		t.Fatal(err)
	}
	if got.Advice == nil || got.Notes == nil || got.Evidence == nil {
		t.Errorf("a list is null: %+v", got)
	}
	return got
}

func TestExplainAFile(t *testing.T) {
	t.Parallel()
	got := explained(t, shell{}, tempFile(t, "job.log", compileTrace))
	if got.Owner != "developer" || got.Section != "step_script" || got.Command != "go build ./..." || got.Source != "rules" ||
		got.Category == "" || len(got.Advice) == 0 || !strings.Contains(got.Summary, "discount") || !strings.Contains(got.Excerpt, compileError) {
		t.Errorf("got %+v", got)
	}
	if last := got.Evidence[len(got.Evidence)-1]; last.Line != 5 || last.Text != compileError {
		t.Errorf("evidence: %+v", got.Evidence)
	}
	shell{stdin: strings.NewReader(compileTrace)}.run(t, "explain", "-").want(t, 0, "Developer's failure:", "5 | "+compileError)
}

func TestExplainKeepsToTheBudgetAndRedacts(t *testing.T) {
	t.Parallel()
	own, host := rand.Text(), "build-7.corp.internal"
	output := strings.Repeat("compiling модуль\n", 500) + "error: " + host + " has refused " + own
	sh := shell{env: []string{"PITCREW_GITLAB_TOKEN=" + own, `PITCREW_REDACT_PATTERNS=[\w-]+\.corp\.internal`}}
	got := explained(t, sh, "--budget", "300", tempFile(t, "job.log", stage.Trace("make", output)))
	if utf8.RuneCountInString(got.Excerpt) > 300 || !strings.Contains(got.Excerpt, "error: [REDACTED] has refused [REDACTED]") {
		t.Errorf("excerpt:\n%s", got.Excerpt)
	}
}

func TestExplainDiscountsWhatTheGreenRunPrintedToo(t *testing.T) {
	t.Parallel()
	var usual strings.Builder
	for name := range strings.FieldsSeq("ant bee cat dog eel fox gnu hen ibis jay koi lark mole newt owl") {
		usual.WriteString("lib/" + name + ".c:3:1: error: the optional " + name + " plug-in is unusable\n")
	}
	const cause = "schema step gave up: no column named tax"
	failed := tempFile(t, "red.log", stage.Trace("make", cause+"\n"+usual.String()))
	got := explained(t, shell{}, "--green", tempFile(t, "green.log", usual.String()), failed)
	if len(got.Evidence) == 0 || got.Evidence[0].Text != cause {
		t.Errorf("evidence: %+v", got.Evidence)
	}
}

func TestExplainRefusesBadInput(t *testing.T) {
	t.Parallel()
	huge := tempFile(t, "huge.log", "")
	if err := os.Truncate(huge, evidence.MaxSize+1); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	for want, args := range map[string][]string{
		"512 MiB":            {huge},
		"binary":             {self},
		"no such file":       {"missing.log"},
		"is a folder":        {t.TempDir()},
		"takes one log file": {},
		"--budget must be":   {"--budget", "3", "-"},
		"--green: ":          {"--green", "missing.log", "-"},
		"gitlab.url":         {"https://gitlab.example.test/shop/web/-/jobs/1"},
	} {
		shell{}.run(t, append([]string{"explain"}, args...)...).want(t, 2, want)
	}
}

func TestExplainALink(t *testing.T) {
	t.Parallel()
	server := gitlabsim.Start(gitlabsim.Options{SubPath: "/gitlab", TLS: true})
	defer server.Close()
	dev, project := server.AddUser(gitlabsim.User{Username: "dev"}), server.AddProject("shop/apps/web", gitlabsim.Private)
	server.Grant("shop", dev, gitlabsim.Developer)
	project.Commit("main", dev, "Start", gitlabsim.Files{"README.md": "web"})
	project.Commit("topic", dev, "Add a total", gitlabsim.Files{"cart/total.go": "package cart"})
	pipeline := project.AddPipeline("topic", gitlabsim.WithJobs(
		gitlabsim.Job{Name: "lint"}, gitlabsim.Job{Name: "build", Status: gitlabsim.Failed, Trace: compileTrace}))
	sh := shell{env: []string{"PITCREW_GITLAB_URL=" + server.URL, "PITCREW_GITLAB_TOKEN_FILE=" + tempFile(t, "token", dev.Token+"\r\n")}}

	sh.run(t, "explain", pipeline.URL()).want(t, 2, "certificate")
	sh.env = append(sh.env, "PITCREW_CA_FILE="+tempFile(t, "ca.pem", string(server.CertificatePEM())))
	sh.run(t, "explain", pipeline.URL()).want(t, 0, compileError, "Yours:")
	sh.run(t, "explain", pipeline.Job("lint").URL()).want(t, 2, "has passed")
	sh.run(t, "explain", project.URL()+"/-/jobs/1").want(t, 2, "does not exist, or gitlab.token may not read it")
	sh.run(t, "explain", "https://elsewhere.example.test/shop/web/-/jobs/1").want(t, 2, "contacts nothing else")
	dev.RevokeToken()
	sh.run(t, "explain", pipeline.URL()).want(t, 2, "GitLab refuses gitlab.token")
}

func TestExplainWithAModel(t *testing.T) {
	t.Parallel()
	model := modelsim.Start(modelsim.Options{})
	defer model.Close()
	model.Say(`{"quotes": ["` + compileError + `"], "cause": "A function is missing.", "owner": "developer", "developer": ["Add it."], "infrastructure": []}`)
	sh, log := shell{env: []string{"PITCREW_LLM_URL=" + model.URL, "PITCREW_LLM_MODEL=small"}}, tempFile(t, "job.log", compileTrace)

	if got := explained(t, sh, "--no-model", log); got.Source != "rules" || len(model.Requests()) > 0 {
		t.Errorf("--no-model: %+v", got)
	}
	if got := explained(t, sh, log); got.Source != "model" || got.Summary != "A function is missing." {
		t.Errorf("got %+v", got)
	}
	model.Faults.Add(faults.Fault{Status: http.StatusUnauthorized})
	if got := explained(t, sh, log); got.Source != "rules" || !strings.Contains(strings.Join(got.Notes, " "), "llm.key") {
		t.Errorf("with a failing model: %+v", got)
	}
}

func TestExplainWithARealModel(t *testing.T) {
	address := need.Optional(t, "PITCREW_TEST_LLM_URL")
	sh := shell{env: []string{
		"PITCREW_LLM_URL=" + address, "PITCREW_LLM_MODEL=" + os.Getenv("PITCREW_TEST_LLM_MODEL"),
		"PITCREW_LLM_KEY=" + os.Getenv("PITCREW_TEST_LLM_KEY"), "PITCREW_LLM_TIMEOUT=5m",
	}}
	got := explained(t, sh, tempFile(t, "job.log", compileTrace))
	if got.Source != "model" || got.Owner != "developer" {
		t.Errorf("got %+v", got)
	}
	t.Log(got.Summary, got.Advice)
}
