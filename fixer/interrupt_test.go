package fixer_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
)

func TestCancel(t *testing.T) {
	t.Parallel()
	t.Run("while the agent works", func(t *testing.T) {
		t.Parallel()
		s := newScene(t, stage.Options{})
		other := s.Person("other", gitlabsim.Developer)
		s.model(rounds(modelsim.Use("run_shell", "command", "sleep 600")))
		post := s.Reply(s.push(miscalculated(testJob)).begin().answer, "The model is at step 1")
		expect.Shows(t, s.Press(other, post, "Cancel"), "Only the person who started this fix")
		s.Press(s.Dev, post, "Cancel")
		s.ends("**Cancelled:**")
		s.Until("the sandbox to end", func() bool {
			return s.Count(`SELECT count(*) FROM river_job WHERE kind = 'fix_work' AND state <> 'completed'`) == 0
		})
		s.leftNothing()
	})
	t.Run("while CI runs", func(t *testing.T) {
		t.Parallel()
		storetest.Each(t, func(t *testing.T, database string) {
			s := newScene(t, stage.Options{Database: database}).push(unformatted(formatJob)).begin()
			s.pushed(1)
			s.stopWaiting()
			pipeline := s.project.AddPipeline(s.draft().Ref(), gitlabsim.WithJobs(gitlabsim.Job{Name: "check", Status: gitlabsim.Running}))
			if _, err := s.Maintainer.Slash(s.Channel, s.answer.RootID, "/pitcrew cancel fix"); err != nil {
				t.Fatal(err)
			}
			s.ends("**Cancelled:**")
			if s.leftNothing(); pipeline.Status() != gitlabsim.Canceled {
				t.Errorf("the pipeline is %s", pipeline.Status())
			}
		})
	})
}

func TestARestartAtAnyStepMakesNothingTwice(t *testing.T) {
	t.Parallel()
	for _, call := range []faults.Fault{
		{Method: http.MethodPost, Path: "/api/v4/posts"},
		{Method: http.MethodPut, Path: "/api/v4/posts/*/patch"},
		{Method: http.MethodPost, Path: "/**/git-upload-pack"},
		{Method: http.MethodGet, Path: "/api/v4/projects/*/ci/lint"},
		{Method: http.MethodPost, Path: "/**/git-receive-pack"},
		{Method: http.MethodGet, Path: "/api/v4/projects/*/merge_requests"},
		{Method: http.MethodPost, Path: "/api/v4/projects/*/merge_requests"},
		{Method: http.MethodPut, Path: "/api/v4/projects/*/merge_requests/*"},
	} {
		t.Run(fmt.Sprint(call.Method, strings.ReplaceAll(call.Path, "/", " ")), func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{}).inMergeRequest(unformatted(onlyMergeRequests + formatJob))
			s.Config.Fix.CIStart = 0
			s.Start()
			service := s.ask(s.Dev).GitLab.Faults
			if strings.Contains(call.Path, "posts") {
				service = s.Chat.Faults
			}
			s.restartAt(service, call, func() { s.press(s.Dev) })
			if s.proposed("tax.go", tidy); len(s.project.Pipelines()) != 2 {
				t.Errorf("%d pipelines", len(s.project.Pipelines()))
			}
		})
	}
}

func TestARestartWhileClearingUp(t *testing.T) {
	t.Parallel()
	for _, call := range []faults.Fault{{Method: http.MethodPut, Path: "/api/v4/projects/*/merge_requests/*"}, {Method: http.MethodPost, Path: "/**/git-receive-pack"}} {
		t.Run(call.Method, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{}).push(unformatted(formatJob)).begin()
			s.pushed(1)
			s.stopWaiting()
			s.draft()
			s.restartAt(s.GitLab.Faults, call, func() { s.Press(s.Dev, s.Reply(s.answer, "Cancel"), "Cancel") })
			s.ends("**Cancelled:**")
			s.leftNothing()
		})
	}
}

func TestARestartWithAnotherDiskMakesThePatchAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob)).withRunner()
	remove := s.GitLab.Faults.Add(faults.Fault{Path: "/**/git-receive-pack", Status: http.StatusBadGateway})
	s.begin().Reply(s.answer, "Pushing")
	s.Stop()
	remove()
	s.Config.CacheDir = config.File(t.TempDir())
	s.Start()
	s.proposed("tax.go", tidy)
}
