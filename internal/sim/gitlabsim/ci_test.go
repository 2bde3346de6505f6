package gitlabsim_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"go.yaml.in/yaml/v3"

	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
)

func (s *shop) runsPipelines(config string, more gitlabsim.Files) {
	s.web.Commit("main", s.maintainer, "Add CI", gitlabsim.Files{".gitlab-ci.yml": config})
	s.web.Commit("main", s.maintainer, "Add the rest", more)
	s.web.Configure(func(set *gitlabsim.Settings) { set.RunsPipelines = true })
}

// outcome waits for a pipeline, and sums it up as "status: job=status …".
func (s *shop) outcome(pl *gitlabsim.Pipeline) string {
	pl.Wait()
	jobs := each(got(s.as(s.dev).Jobs.ListPipelineJobs(pl.Project.ID, pl.ID, nil)), func(j *gitlab.Job) string { return " " + j.Name + "=" + j.Status })
	slices.Sort(jobs)
	return pl.Status() + ":" + strings.Join(jobs, "")
}

func (s *shop) outcomes() []string {
	return each(s.web.Pipelines(), func(pl *gitlabsim.Pipeline) string { return pl.Ref + " " + s.outcome(pl) })
}

// Each case pushes a branch, opens a draft from it, and pushes again.
func TestWhichPipelinesStart(t *testing.T) {
	t.Parallel()
	const mr = "refs/merge-requests/1/head"
	for name, c := range map[string]struct {
		config string
		want   []string
	}{
		"branches by default": {`a: {script: "true"}`, []string{"topic success: a=success", "topic success: a=success"}},
		"merge requests only": {`
workflow: {rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}, {if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]}
a: {script: "true"}`, []string{mr + " success: a=success", mr + " success: a=success"}},
		"no drafts": {`
workflow: {rules: [{if: '$CI_MERGE_REQUEST_TITLE =~ /^draft:/i || $CI_MERGE_REQUEST_DRAFT == "true"', when: never}, {if: $CI_MERGE_REQUEST_IID}]}
a: {script: "true"}`, nil},
		"the branch until there is a merge request": {`
workflow: {rules: [{if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS, when: never}, {when: always}]}
a: {script: "true"}`, []string{"topic success: a=success", mr + " success: a=success", mr + " success: a=success"}},
		"only and except": {`
branch: {script: "true", only: [/^top/], except: {changes: [later]}}
review: {script: "true", only: [merge_requests]}
deploy: {script: "true", only: {refs: [main, tags]}}`, []string{mr + " success: review=success", mr + " success: review=success"}},
		"changes and exists": {`
code: {script: "true", rules: [{if: $CI_COMMIT_BRANCH, changes: ["src/**/*.go"]}]}
image: {script: "true", rules: [{exists: [Dockerfile]}]}`, []string{"topic success: code=success"}},
		"conditions": {`
variables: {EMPTY: "", WORD: {value: "a b"}, PATTERN: /^a/}
.once: {script: "true"}
yes1: {extends: .once, rules: [{if: '$CI_OPEN_MERGE_REQUESTS == null && ($EMPTY || $WORD =~ $PATTERN) && $EMPTY == "" && $WORD !~ /c/'}]}
no1: {extends: .once, rules: [{if: '$EMPTY == null || $UNSET == "" || $WORD != "a b" && $WORD'}]}`, []string{"topic success: yes1=success"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, gitlabsim.Options{})
			s.runsPipelines(c.config, nil)
			s.web.Commit("topic", s.dev, "First", gitlabsim.Files{"src/a/b.go": "package a\n"})
			s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{SourceBranch: "topic", Title: "Draft: Try"}).Push(s.dev, "Second", gitlabsim.Files{"later": "1"})
			equal(t, "pipelines", s.outcomes(), c.want)
		})
	}
}

func TestHowJobsFollowEachOther(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, want string }{
		"after a failure": {`
a: {stage: build, script: "false"}
b: {script: "true"}
c: {script: "true", when: on_failure}
d: {script: "true", when: always}
e: {script: "true", needs: []}`, "failed: a=failed b=skipped c=success d=success e=success"},
		"after an allowed failure": {`
a: {stage: build, script: "false", allow_failure: true}
b: {script: "true"}
c: {script: "true", when: on_failure}`, "success: a=failed b=success c=skipped"},
		"an optional manual job": {`
a: {stage: build, script: "true", when: manual}
b: {script: "true", image: {name: golang}, services: [postgres], environment: review/$CI_COMMIT_REF_SLUG}`, "success: a=manual b=success"},
		"a manual job by a rule blocks": {`
a: {stage: build, script: "true", rules: [{when: manual}]}
b: {script: "true"}`, "manual: a=manual b=created"},
		"artifacts are handed on": {`
a: {stage: build, script: [mkdir out, echo 1 > out/file, touch other], artifacts: {paths: [out/]}}
b: {script: [test -f out/file, test ! -f other]}`, "success: a=success b=success"},
		"a keyword that is not implemented": {`a: {script: "true", parallel: 2}`, "failed:"},
		"a need that is missing":            {`a: {script: "true", needs: [b]}`, "failed:"},
		"a broken condition":                {`a: {script: "true", rules: [{if: $A = 1}]}`, "failed:"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, gitlabsim.Options{})
			s.runsPipelines(c.config, nil)
			equal(t, "pipeline", s.outcome(s.web.RunPipeline("main", s.maintainer)), c.want)
		})
	}
}

const (
	sharedConfig = `
.setup: {script: [export FROM=reference]}
.base: {stage: build, variables: {A: base, B: base}, before_script: [echo inherited]}
`
	mainConfig = `
include: [{local: /ci/shared.yml}]
stages: [build, deploy]
default: {after_script: [echo cleanup]}
.anchor: &anchor {tags: [linux]}
build:
  <<: *anchor
  extends: .base
  variables: {B: own-$CI_JOB_NAME}
  script:
    - !reference [.setup, script]
    - echo "$FROM $A $B $GITLAB_USER_LOGIN"
deploy: {stage: deploy, script: [./deploy], environment: {name: production}, only: [main]}
`
)

func TestAPushRunsTheMergedConfigurationAsThePusher(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.runsPipelines(mainConfig, gitlabsim.Files{"ci/shared.yml": sharedConfig})
	s.web.Commit("topic", s.dev, "Change", nil)
	s.web.Commit("topic", s.dev, "Change\n\n[Skip CI]", nil)
	equal(t, "pipelines", s.outcomes(), []string{"topic success: build=success", "topic skipped:"})
	expect.Shows(t, s.web.Pipelines()[0].Job("build").Trace(), " inherited\n", " reference base own-build dev\n", " cleanup\n")

	asked := got(s.as(s.dev).Pipelines.CreatePipeline(s.web.ID, &gitlab.CreatePipelineOptions{Ref: new("topic")}))
	equal(t, "asked for in spite of the marker", string(asked.Source)+" "+s.outcomes()[2], "api topic success: build=success")
	equal(t, "on a protected branch", status(s.as(s.dev).Pipelines.CreatePipeline(s.web.ID, &gitlab.CreatePipelineOptions{Ref: new("main")})), 400)
}

func TestLint(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.web.Commit("main", s.maintainer, "Add CI", gitlabsim.Files{".gitlab-ci.yml": mainConfig, "ci/shared.yml": sharedConfig})
	dropped := s.web.Commit("topic", s.dev, "Dropped", nil)
	s.web.Branch("topic", s.dev, "main")
	s.web.Commit("broken", s.dev, "Break", gitlabsim.Files{"ci/shared.yml": gitlabsim.Deleted})
	lint := func(u *gitlabsim.User, options gitlab.ProjectLintOptions) *gitlab.ProjectLintResult {
		return got(s.as(u).Validate.ProjectLint(s.web.ID, &options))
	}

	result := lint(s.reporter, gitlab.ProjectLintOptions{})
	var merged struct {
		Stages []string
		Build  struct {
			Stage  string
			Script []any
			After  []string `yaml:"after_script"`
		}
	}
	must(0, yaml.Unmarshal([]byte(result.MergedYaml), &merged))
	equal(t, "stages", merged.Stages, []string{".pre", "build", "deploy", ".post"})
	equal(t, "extended", merged.Build.Stage, "build")
	equal(t, "a reference stays nested", merged.Build.Script[0], any([]any{"export FROM=reference"}))
	equal(t, "defaults are not worked in", merged.Build.After, nil)
	equal(t, "included", result.Includes[0].Location, "ci/shared.yml")

	expect.Shows(t, lint(s.dev, gitlab.ProjectLintOptions{ContentRef: new("broken")}).Errors[0], "`ci/shared.yml` does not exist")
	expect.Shows(t, lint(s.dev, gitlab.ProjectLintOptions{ContentRef: &dropped}).Errors[0], "detached commit")
	expect.Shows(t, lint(s.dev, gitlab.ProjectLintOptions{DryRun: new(true)}).Errors[0], "sufficient permission")
	equal(t, "for a guest", status(s.as(s.guest).Validate.ProjectLint(s.web.ID, nil)), 403)
	equal(t, "at no commit", status(s.as(s.dev).Validate.ProjectLint(s.web.ID, &gitlab.ProjectLintOptions{ContentRef: new("none")})), 404)

	type job struct {
		Name  string
		After []string `json:"after_script"`
	}
	var withJobs struct{ Jobs []job }
	client, options := s.as(s.dev), gitlab.ProjectLintOptions{DryRun: new(true), DryRunRef: new("topic"), IncludeJobs: new(true)}
	must(client.Do(must(client.NewRequest(http.MethodGet, "projects/shop%2Fweb/ci/lint", options, nil)), &withJobs))
	equal(t, "jobs of a dry run", withJobs.Jobs, []job{{"build", []string{"echo cleanup"}}})
}

func TestAskingForAMergeRequestPipeline(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(gitlabsim.Files{".gitlab-ci.yml": `a: {script: "true"}`}, nil)
	ask := func(u *gitlabsim.User) int {
		return status(s.as(u).MergeRequests.CreateMergeRequestPipeline(s.web.ID, m.IID))
	}
	equal(t, "with no job for merge requests", ask(s.dev), 400)
	m.Push(s.dev, "Run for merge requests", gitlabsim.Files{".gitlab-ci.yml": `a: {script: "true", only: [merge_requests]}`})
	equal(t, "as a reporter", ask(s.reporter), 400)
	equal(t, "as a developer", ask(s.dev), 200)
	equal(t, "pipelines", s.outcomes(), []string{m.Ref() + " success: a=success"})
	equal(t, "head pipeline", got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).HeadPipeline.Status, "success")
}

func TestCancelEndsARunningJob(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(0, syscall.Mkfifo(pipe, 0o600))
	s.runsPipelines("a: {stage: build, script: cat "+pipe+"}\nb: {script: 'true'}", nil)
	s.web.Commit("main", s.maintainer, "Change", nil)
	running := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // returns once the job reads
	defer running.Close()

	pl := s.web.Pipelines()[0]
	equal(t, "on a protected branch", status(s.as(s.dev).Pipelines.CancelPipelineBuild(s.web.ID, pl.ID)), 403)
	got(s.as(s.maintainer).Pipelines.CancelPipelineBuild(s.web.ID, pl.ID))
	equal(t, "pipeline", s.outcome(pl), "canceled: a=canceled b=canceled")
}

func TestRetryAndPlayResumeAPipeline(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	marker := filepath.Join(t.TempDir(), "tried")
	s.runsPipelines(fmt.Sprintf("a: {stage: build, script: 'test -f %s || ! touch %[1]s'}\nb: {script: 'true', rules: [{when: manual}]}", marker), nil)
	pl := s.web.RunPipeline("main", s.maintainer)
	first := pl.Job("a").ID
	retry := func(u *gitlabsim.User) int { return status(s.as(u).Jobs.RetryJob(s.web.ID, first)) }
	if pl.Status() != gitlabsim.Failed {
		t.Fatalf("the first attempt left the pipeline %s", pl.Status())
	}
	equal(t, "retries", []int{retry(s.dev), retry(s.maintainer), retry(s.maintainer)}, []int{403, 201, 403})
	equal(t, "retried", s.outcome(pl), "manual: a=success b=manual")
	pl.Job("b").Play(s.maintainer)
	equal(t, "played", s.outcome(pl), "success: a=success b=success")
}

func TestLogsAndArtifacts(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	pl := s.web.AddPipeline("main")
	job := pl.AddJob(gitlabsim.Job{Name: "shots", Trace: "log", Debug: true, Artifacts: gitlabsim.Files{"shots/a.png": "image"}})
	trigger := pl.AddTrigger(gitlabsim.Job{Name: "child"}, s.web.AddPipeline("main"))
	jobs := s.as(s.reporter).Jobs

	archive := got(jobs.GetJobArtifacts(s.web.ID, job.ID))
	equal(t, "archive", string(must(fs.ReadFile(must(zip.NewReader(archive, archive.Size())), "shots/a.png"))), "image")
	equal(t, "a debug log for a reporter", status(jobs.GetTraceFile(s.web.ID, job.ID)), 403)
	equal(t, "a trigger as a job", status(jobs.GetJob(s.web.ID, trigger.ID)), 404)
	equal(t, "pipelines without the child", len(got(s.as(s.dev).Pipelines.ListProjectPipelines(s.web.ID, nil))), 1)
	equal(t, "latest of a ref with none", status(s.as(s.dev).Pipelines.GetLatestPipeline(s.web.ID, &gitlab.GetLatestPipelineOptions{Ref: new("other")})), 403)
	job.Erase()
	equal(t, "erased archive", status(jobs.GetJobArtifacts(s.web.ID, job.ID)), 404)
	equal(t, "erased log", got(s.as(s.dev).Jobs.GetTraceFile(s.web.ID, job.ID)).Len(), 0)
}

func TestCommitStatuses(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	head := s.propose(nil, nil).View().SHA
	set := func(u *gitlabsim.User, sha string, state gitlab.BuildStateValue) int {
		return status(s.as(u).Commits.SetCommitStatus(s.web.ID, sha, &gitlab.SetCommitStatusOptions{State: state, Name: new("review"), Description: new("Hold")}))
	}
	equal(t, "as a reporter", set(s.reporter, head, gitlab.Running), 403)
	equal(t, "on a protected branch", set(s.dev, "main", gitlab.Running), 403)
	equal(t, "on no commit", set(s.dev, strings.Repeat("1", 40), gitlab.Running), 404)

	pl := s.web.AddPipeline("topic", gitlabsim.WithJobs(gitlabsim.Job{Name: "test"}))
	equal(t, "running twice", []int{set(s.dev, head, gitlab.Running), set(s.dev, head, gitlab.Running)}, []int{201, 400})
	set(s.dev, head, gitlab.Failed)
	equal(t, "it fails the pipeline, but is no job", s.outcome(pl), "failed: test=success")
	set(s.dev, head, gitlab.Success)
	equal(t, "a later one replaces it", pl.Status(), gitlabsim.Success)
	equal(t, "listed", each(got(s.as(s.dev).Commits.GetCommitStatuses(s.web.ID, head, nil)), func(c *gitlab.CommitStatus) string { return c.Name }), []string{"test", "review"})
	state, description := s.web.CommitStatus(head, "review")
	equal(t, "seen from Go", state+" "+description, "success Hold")
}
