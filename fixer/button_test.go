package fixer_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

var formatTrace = stage.Trace("gofmt -d .", "diff tax.go.orig tax.go\n--- tax.go.orig\n+++ tax.go\n@@ -1,2 +1,3 @@\n-var  Tax=19\n+var Tax = 19")

func red(name, trace string) gitlabsim.Job {
	return gitlabsim.Job{Name: name, Status: gitlabsim.Failed, Trace: trace}
}

func failOn(project *gitlabsim.Project, ref, trace string) *gitlabsim.Build {
	return project.AddPipeline(ref, gitlabsim.WithJobs(red("check", trace))).Job("check")
}

func TestWhichFailuresGetTheButton(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.Start()
	dev := s.Dev.GitLab
	type project = *gitlabsim.Project
	for name, test := range map[string]struct {
		fail    func(project) *gitlabsim.Build
		offered bool
	}{
		"branch": {func(p project) *gitlabsim.Build { return failOn(p, "topic", formatTrace) }, true},
		"merge-request": {func(p project) *gitlabsim.Build {
			return failOn(p, p.OpenMergeRequest(dev, gitlabsim.Proposal{SourceBranch: "topic"}).Ref(), formatTrace)
		}, true},
		"infrastructure": {fail: func(p project) *gitlabsim.Build {
			return failOn(p, "topic", stage.Trace("gofmt -w .", "write tax.go: No space left on device"))
		}},
		"no-recipe-and-no-model": {fail: func(p project) *gitlabsim.Build {
			return failOn(p, "topic", stage.Trace("go build ./...", "tax.go:2:9: undefined: rate"))
		}},
		"flaky": {fail: func(p project) *gitlabsim.Build {
			job := failOn(p, "topic", formatTrace)
			job.Retry(dev).Finish(gitlabsim.Job{})
			return job
		}},
		"tag": {fail: func(p project) *gitlabsim.Build {
			p.AddTag("v1", dev, "topic")
			return failOn(p, "v1", formatTrace)
		}},
		"fork": {fail: func(p project) *gitlabsim.Build {
			request := p.OpenMergeRequest(dev, gitlabsim.Proposal{SourceBranch: "topic", From: p.Fork("dev/fork", dev)})
			return failOn(p, request.Ref(), formatTrace)
		}},
		"own-branch": {fail: func(p project) *gitlabsim.Build {
			p.Branch("pitcrew/fix-1", dev, "topic")
			return failOn(p, "pitcrew/fix-1", formatTrace)
		}},
		"switched-off": {fail: func(p project) *gitlabsim.Build {
			p.Commit("main", s.Maintainer.GitLab, "Opt out", gitlabsim.Files{".pitcrew.yml": "fix:\n  enabled: false\n"})
			return failOn(p, "topic", formatTrace)
		}},
	} {
		p := s.GitLab.AddProject("shop/"+name, gitlabsim.Private)
		p.Commit("main", s.Maintainer.GitLab, "Start", gitlabsim.Files{"README.md": name})
		p.Commit("topic", dev, "Work", unformatted(formatJob))
		s.job = test.fail(p)
		if slices.Contains(s.ask(s.Dev).answer.Buttons, button) != test.offered {
			t.Errorf("%s: want the button: %v\n%s", name, test.offered, s.answer)
		}
		if !test.offered { // nor does the command get round it
			s.Dev.Reply(s.answer, "@pitcrew fix")
			if s.Settle(); s.fixes() > 0 {
				t.Fatalf("%s: the command has started a fix", name)
			}
		}
	}
}

func TestWithoutASandboxTheAnswerSaysWhy(t *testing.T) {
	s := newScene(t, stage.Options{}).push(unformatted(formatJob))
	onlyGit := t.TempDir()
	if err := os.Symlink(need.Program(t, "git"), filepath.Join(onlyGit, "git")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", onlyGit)
	s.Start()
	if expect.Shows(t, s.ask(s.Dev).answer.Text, "I could try a fix", "Install the package bubblewrap"); len(s.answer.Buttons) > 0 {
		t.Errorf("buttons: %q", s.answer.Buttons)
	}
}

func TestOnlyTheThreadsCreatorMayPressAndOnlyAsADeveloper(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob))
	s.Start()
	question := s.Dev.Post(s.Channel, "Is anyone else's pipeline red?")
	link := s.Maintainer.Reply(question, s.job.URL())
	s.Settle()
	s.answer = s.Reply(link, button)
	s.refused(s.Maintainer, "Only the person who started this thread")
	s.GitLab.Grant("shop", s.Dev.GitLab, gitlabsim.Reporter)
	s.refused(s.Dev, "takes the Developer role")
	if thread := s.Chat.Thread(question); len(thread) != 3 {
		t.Errorf("a refusal is public:\n%s", s.Chat.Transcript(question))
	}
	s.GitLab.Grant("shop", s.Dev.GitLab, gitlabsim.Developer)
	s.press(s.Dev)
}

func TestUnderAWatchItIsForWhoeverStartedThePipeline(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.Config.Enrolled = config.Paths{"shop"}
	s.Start()
	question := s.Reply(s.Maintainer.Post(s.Channel, "@pitcrew watch shop/cart"), "Watch it here")
	s.Press(s.Maintainer, question, "Watch it here")
	s.Reply(question, "on its default branch")
	s.SetTime(s.Now().Add(time.Second))
	s.project.Commit("main", s.Maintainer.GitLab, "Merge", unformatted(formatJob))
	pipeline := s.project.AddPipeline("main", gitlabsim.By(s.Dev.GitLab), gitlabsim.WithJobs(gitlabsim.Job{Name: "check", Status: gitlabsim.Manual}))
	pipeline.Job("check").Play(s.Maintainer.GitLab)
	pipeline.Job("check").Finish(red("check", formatTrace))
	s.answer = s.Post(s.Channel, button)
	s.refused(s.Maintainer, "Only the person who started the pipeline")
	s.withRunner().press(s.Dev)
	if view := s.proposed("tax.go", tidy); view.TargetBranch != "main" {
		t.Errorf("it targets %s", view.TargetBranch)
	}
}

func TestTwoPressesStartOneFix(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob))
	s.Start()
	first := s.ask(s.Dev).answer
	var presses sync.WaitGroup
	for range 3 {
		presses.Go(func() {
			if _, err := s.Dev.Press(first, button); err != nil {
				t.Error(err)
			}
		})
	}
	presses.Wait()
	s.ask(s.Maintainer).refused(s.Maintainer, "at work on this failure already")
	s.answer = first
	s.ci(1, gitlabsim.Job{Name: "check"})
	s.proposed("tax.go", tidy)
	s.refused(s.Dev, "already", s.request().URL())
}

func TestABranchThatHasMovedOn(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob))
	s.Start()
	s.ask(s.Dev).push(gitlabsim.Files{"tax.go": tidy})
	s.refused(s.Dev, "nothing to fix", "has moved on", s.job.URL())
	s.project.Commit("topic", s.Dev.GitLab, "Rename the job", gitlabsim.Files{".gitlab-ci.yml": "format:\n  script: [ls]\n"})
	s.refused(s.Dev, "is green", s.project.RunPipeline("topic", s.Dev.GitLab).URL())
	s.project.DeleteBranch("topic", s.Dev.GitLab)
	s.refused(s.Dev, "is gone")
}

func TestAPressLendsNoRights(t *testing.T) {
	t.Parallel()
	protect := func(s *scene) {
		s.project.Configure(func(settings *gitlabsim.Settings) { settings.Protected["pitcrew/*"] = gitlabsim.Developer })
	}
	for name, test := range map[string]struct {
		before, after func(*scene)
		want          string
	}{
		"the bot is a Maintainer": {after: func(s *scene) { s.GitLab.Grant("shop", s.Bot.GitLab, gitlabsim.Maintainer) }, want: "has more of them than you"},
		"the bot is an admin": {before: func(s *scene) {
			s.Config.GitLab.Token = config.Secret(s.GitLab.AddUser(gitlabsim.User{Username: "root", Admin: true}).Token)
		}, want: "`fix.pushers`"},
		"the pusher is a Maintainer": {before: func(s *scene) {
			s.Config.Fix.Pushers = map[config.Path]config.Pusher{"shop": {Token: config.Secret(s.Maintainer.GitLab.Token)}}
		}, want: "has more of them than you"},
		"the bot cannot push":           {after: func(s *scene) { s.GitLab.Grant("shop", s.Bot.GitLab, gitlabsim.Reporter) }, want: "needs the Developer role"},
		"the branch would be protected": {after: protect, want: "would be a protected one"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{}).push(unformatted(formatJob))
			if test.before != nil {
				test.before(s)
			}
			s.Start()
			if s.ask(s.Dev); test.after != nil {
				test.after(s)
			}
			s.refused(s.Dev, test.want)
		})
	}
}
