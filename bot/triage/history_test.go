package triage_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
)

// A past is a project's history, written by a test.
type past struct {
	*gitlabsim.Project
	by *gitlabsim.User
}

func (p past) push(branch, file string) string {
	return p.Commit(branch, p.by, "Change "+file, gitlabsim.Files{file: rand.Text()})
}

func (p past) green(branch string) string {
	sha := p.push(branch, "notes")
	pass(p.Project, branch)
	return sha[:8]
}

func (p past) red(branch, trace string) string {
	sha := p.push(branch, "notes")
	fail(p.Project, branch, trace)
	return sha[:8]
}

func (p past) topic(file, trace string) *gitlabsim.Build {
	p.push("topic", file)
	return fail(p.Project, "topic", trace)
}

func TestIsItMe(t *testing.T) {
	t.Parallel()
	otherTrace := stage.Trace("go build ./...", "cart/tax.go:3:1: syntax error: unexpected name rate")
	testTrace := stage.Trace("go test ./...", "--- FAIL: TestSum (0.00s)\n    sum_test.go:7: got 4\nFAIL\nFAIL\tshop/cart\t0.004s")
	s := stage.New(t, stage.Options{}).Start()
	// Each writes a history, and returns the job asked about and what the first line must say; "" for no claim.
	for name, write := range map[string]func(past) (*gitlabsim.Build, string){
		"broken-on-main": func(p past) (*gitlabsim.Build, string) {
			p.green("main")
			since := p.red("main", compileTrace)
			p.red("main", compileTrace)
			return p.topic("notes", compileTrace), "on `main` since [`" + since + "`]"
		},
		"broken-and-mended": func(p past) (*gitlabsim.Build, string) {
			p.green("main")
			p.red("main", compileTrace)
			job := p.topic("cart/total.go", compileTrace)
			mended := p.green("main")
			p.green("main")
			return job, "mended there by [`" + mended + "`]"
		},
		"broken-on-the-target": func(p past) (*gitlabsim.Build, string) {
			p.green("main")
			p.red("release", compileTrace)
			p.Branch("topic", p.by, "release")
			job := p.topic("notes", compileTrace)
			p.OpenMergeRequest(p.by, gitlabsim.Proposal{SourceBranch: "topic", TargetBranch: "release"})
			return job, "on `release` since"
		},
		"main-broken-otherwise": func(p past) (*gitlabsim.Build, string) {
			p.red("main", otherTrace)
			return p.topic("notes", compileTrace), ""
		},
		"mended-before-the-branch": func(p past) (*gitlabsim.Build, string) {
			p.red("main", compileTrace)
			p.green("main")
			return p.topic("notes", compileTrace), ""
		},
		"the-commit-that-broke-main": func(p past) (*gitlabsim.Build, string) {
			p.green("main")
			p.push("main", "cart/total.go")
			job := fail(p.Project, "main", compileTrace)
			p.red("main", compileTrace)
			return job, "**Yours:** the change touches [`cart/total.go:12`]"
		},
		"passed-on-another-attempt": func(p past) (*gitlabsim.Build, string) {
			job := p.topic("cart/total.go", compileTrace)
			retry := job.Retry(p.by)
			retry.Finish(gitlabsim.Job{})
			return job, "**Flaky:** the same commit [passed on another attempt](" + retry.URL()
		},
		"passed-on-retry-before": func(p past) (*gitlabsim.Build, string) {
			p.topic("notes", testTrace).Retry(p.by).Finish(gitlabsim.Job{})
			p.topic("notes", testTrace).Retry(p.by).Finish(failedJob("build", testTrace))
			p.topic("notes", otherTrace).Retry(p.by).Finish(gitlabsim.Job{})
			return p.topic("notes", testTrace), "before, 1 of 2 times"
		},
		"a-test-in-its-folder": func(p past) (*gitlabsim.Build, string) {
			job := p.topic("cart/sum_test.go", testTrace)
			return job, "/-/blob/" + job.Pipeline.SHA + "/cart/sum_test.go#L7"
		},
		"a-file-in-another-script": func(p past) (*gitlabsim.Build, string) {
			return p.topic("корзина/итог.go", stage.Trace("go build ./...", "корзина/итог.go:12:9: undefined: discount")), "touches [`корзина/итог.go:12`]"
		},
		"a-namesake-in-another-folder": func(p past) (*gitlabsim.Build, string) {
			return p.topic("orders/sum_test.go", testTrace), ""
		},
	} {
		job, want := write(past{newProject(s, "shop/"+name), s.Maintainer.GitLab})
		first, _, _ := strings.Cut(answer(t, s, job.URL()).Text, "\n")
		if claims := strings.Count(first, ":**") > 1; !strings.Contains(first, want) || claims != (want != "") || !strings.HasPrefix(first, "**Developer's") {
			t.Errorf("%s: want %q in:\n%s", name, want, first)
		}
	}
}

func TestAProjectsOwnFilesAreReadOrNamedAsWrong(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	project := newProject(s, "shop/web")
	project.Commit("main", s.Dev.GitLab, "Set up", gitlabsim.Files{".pitcrew.yml": "explain:\n  autoretry: true\n"})
	expect.Shows(t, answer(t, s, fail(project, "main", compileTrace).URL()).Text, compileError, "line 2", "explain.auto_retry")
}

func TestTheOperatorAndAProjectAddSignatures(t *testing.T) {
	t.Parallel()
	signature := func(summary string) string {
		return "- id: seats\r\n  match: no seat is free\r\n  owner: infrastructure\r\n  category: access\r\n  summary: " + summary +
			"\r\n  advice: {infrastructure: Free one.}\r\n  examples: [{log: 'error: no seat is free'}]\r\n"
	}
	file := filepath.Join(t.TempDir(), "signatures.yml")
	if err := os.WriteFile(file, []byte("\ufeff"+signature("Says the operator.")), 0o600); err != nil {
		t.Fatal(err)
	}
	s := stage.New(t, stage.Options{})
	s.Config.Explain.Signatures = []config.File{config.File(file)}
	project := newProject(s.Start(), "shop/web")
	for _, c := range []struct{ own, want string }{
		{"", "Says the operator."},
		{signature("Says the project."), "Says the project."},
		{"- id: [", "I ignored a file of the project"},
	} {
		project.Commit("main", s.Dev.GitLab, "Set up", gitlabsim.Files{".pitcrew/signatures.yml": "\n" + c.own})
		expect.Shows(t, answer(t, s, fail(project, "main", stage.Trace("design", "error: no seat is free")).URL()).Text, c.want)
	}
}

func TestLinesOfTheLastGreenRunCountForLess(t *testing.T) {
	t.Parallel()
	var usual strings.Builder
	for name := range strings.FieldsSeq("ant bee cat dog eel fox gnu hen ibis jay koi lark mole newt owl") {
		usual.WriteString("lib/" + name + ".c:3:1: error: the optional " + name + " plug-in is unusable\n")
	}
	const cause = "schema step gave up: no column named tax"
	s := stage.New(t, stage.Options{}).Start()
	project, trace := newProject(s, "shop/web"), stage.Trace("make", cause+"\n"+usual.String())
	expect.Hides(t, answer(t, s, fail(project, "main", trace).URL()).Text, cause)
	project.AddPipeline("main", gitlabsim.WithJobs(gitlabsim.Job{Name: "build", Stage: "build", Trace: usual.String()}))
	expect.Shows(t, answer(t, s, fail(project, "main", trace).URL()).Text, cause)
}

func TestEarlierFailuresCostARequestOnlyIfTheyMayHaveBeenRetried(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	p := past{newProject(s, "shop/web"), s.Dev.GitLab}
	p.topic("notes", diskTrace).Retry(p.by).Finish(gitlabsim.Job{})
	for range 100 { // which push that pass off the list
		pass(p.Project, "other")
	}
	unretried := fail(p.Project, "other", diskTrace)
	expect.Shows(t, answer(t, s, p.topic("notes", diskTrace).URL()).Text, "Flaky:")
	if calls := s.GitLab.Faults.Calls("", fmt.Sprintf("**/pipelines/%d/jobs", unretried.Pipeline.ID)); calls > 0 {
		t.Errorf("%d requests", calls)
	}
}
