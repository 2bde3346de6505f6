package triage_test

import (
	"fmt"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
)

func TestAPipelineGetsOneAnswerForEachCause(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	web := newProject(s, "shop/web")
	lint := failedJob("lint", stage.Trace("lint", "error: a matter of taste"))
	lint.AllowFailure = true
	jobs := []gitlabsim.Job{lint}
	for i := range 120 { // more than a page
		jobs = append(jobs, failedJob(fmt.Sprint("build ", i), compileTrace))
	}
	pipeline := web.AddPipeline("main", gitlabsim.WithJobs(jobs[:4]...))
	pipeline.AddTrigger(gitlabsim.Job{Name: "child"}, fail(web, "main", diskTrace).Pipeline)

	asked := s.Dev.Post(s.Channel, pipeline.URL())
	s.Settle()
	thread := s.Chat.Thread(asked)
	if len(thread) != 3 {
		t.Fatalf("want two answers:\n%s", s.Chat.Transcript(asked))
	}
	expect.Shows(t, thread[1].Text, compileError, "Same cause: [`build 1`]", "`build 2`")
	expect.Shows(t, thread[2].Text, diskError, "Failed, but allowed to: [`lint`]")
	expect.Hides(t, s.Chat.Transcript(asked), "a matter of taste")

	expect.Shows(t, answer(t, s, web.AddPipeline("main", gitlabsim.WithJobs(jobs...)).URL()).Text, "and 44 more", "and 65 more")
}

func TestAccessIsCheckedInEachDownstreamProject(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	deploy := newProject(s, "ops/deploy")
	s.GitLab.Grant("ops", s.Bot.GitLab, gitlabsim.Developer)
	s.GitLab.Grant("ops", s.Maintainer.GitLab, gitlabsim.Reporter)
	pipeline := newProject(s, "shop/web").AddPipeline("main")
	pipeline.AddTrigger(gitlabsim.Job{Name: "ship"}, fail(deploy, "main", diskTrace).Pipeline)

	expect.Shows(t, answer(t, s, pipeline.URL()).Text, "are not shown here")
	expect.Shows(t, onlyReply(t, s, s.Maintainer.Post(s.Channel, pipeline.URL())).Text, "by direct message")
	s.Direct(s.Maintainer, diskError)
	expect.Hides(t, fmt.Sprint(s.BotPosts(s.Channel), s.BotPosts(s.Dev.DirectWith(s.Bot.User))), "ops/deploy", diskError)
}

func TestPipelinesWithNoLog(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	web := newProject(s, "shop/web")
	invalid := web.AddPipeline("main", gitlabsim.YAMLErrors("jobs:build config contains unknown keys: scrpt"))
	expect.Shows(t, answer(t, s, invalid.URL()).Text, "Developer's failure", "no job ran", "scrpt")

	lost := web.AddPipeline("main")
	lost.AddTrigger(gitlabsim.Job{Name: "ship", FailureReason: "downstream_bridge_project_not_found"}, nil)
	expect.Shows(t, answer(t, s, lost.URL()).Text, "`ship`", "downstream_bridge_project_not_found")
}

func TestAMergeRequestGetsAWordOnlyIfItFailedOrTheBotWasAsked(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	s.Config.Enrolled = nil
	s.Start()
	p := past{newProject(s, "shop/web"), s.Dev.GitLab}
	p.green("topic")
	request := p.OpenMergeRequest(p.by, gitlabsim.Proposal{SourceBranch: "topic"})

	s.Dev.Post(s.Channel, "please review "+request.URL())
	if s.Settle(); len(s.BotPosts(s.Channel)) > 0 {
		t.Errorf("got %v", s.BotPosts(s.Channel))
	}
	expect.Shows(t, answer(t, s, "@pitcrew "+request.URL()).Text, "has passed")
	request.Push(p.by, "Add a total", gitlabsim.Files{"cart/total.go": "package cart"})
	fail(p.Project, request.Ref(), compileTrace)
	expect.Shows(t, answer(t, s, request.URL()+"/diffs").Text, compileError, "Yours:")
}
