package triage_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"pitcrew/bot/stage"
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
