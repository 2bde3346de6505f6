package triage_test

import (
	"net/http"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
)

const retryRoute = "/api/v4/projects/*/jobs/*/retry"

func TestRetryLendsNoRightsAndHappensOnce(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	reporter := s.Person("reporter", gitlabsim.Reporter)
	s.GitLab.Grant("shop", s.Bot.GitLab, gitlabsim.Maintainer)
	s.Start()
	p := past{newProject(s, "shop/web"), s.Dev.GitLab}
	expect.Shows(t, s.Press(s.Dev, answer(t, s, fail(p.Project, "main", diskTrace).URL()), "Retry"), "takes the Maintainer role")

	job := p.topic("notes", diskTrace)
	reply := answer(t, s, job.URL())
	expect.Shows(t, s.Press(reporter, reply, "Retry"), "takes the Developer role")
	s.GitLab.Faults.Add(faults.Fault{Path: retryRoute, After: true, Status: http.StatusBadGateway, Times: 1})
	s.Press(s.Dev, reply, "Retry")
	s.Dev.Reply(reply, "@pitcrew retry")
	s.Until("the new attempt to be shown", func() bool { return strings.Contains(s.Chat.Post(reply.ID).Text, "Retried since") })

	s.Chat.Faults.Add(faults.Fault{Path: "**/patch", Status: http.StatusBadGateway, Times: 1})
	job.Pipeline.Job("build").Finish(failedJob("build", diskTrace))
	s.Reply(reply, "has failed. The cause is the same.")
	expect.Shows(t, s.Chat.Post(reply.ID).Text, ") has failed.")
	if calls, buttons := s.GitLab.Faults.Calls(http.MethodPost, retryRoute), s.Chat.Post(reply.ID).Buttons; calls != 1 || len(buttons) > 0 {
		t.Errorf("%d retries, and the buttons %v", calls, buttons)
	}
}

func TestAProjectMayHaveAFlakyJobRetriedOnce(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	p := past{newProject(s, "shop/web"), s.Dev.GitLab}
	p.topic("notes", diskTrace).Retry(p.by).Finish(gitlabsim.Job{})
	expect.Shows(t, answer(t, s, p.topic("notes", diskTrace).URL()).Content(), "Flaky:", "Retry")

	p.Commit("main", p.by, "Retry flaky jobs", gitlabsim.Files{".pitcrew.yml": "explain:\n  auto_retry: true\n"})
	job := p.topic("notes", diskTrace)
	asked := s.Dev.Post(s.Channel, job.URL())
	s.Reply(asked, "Retried since")
	second := job.Pipeline.Job("build")
	second.Finish(failedJob("build", diskTrace))
	s.Reply(asked, "The cause is the same")

	answer(t, s, second.URL())
	if calls := s.GitLab.Faults.Calls(http.MethodPost, retryRoute); calls != 1 {
		t.Errorf("%d retries", calls)
	}
}

func TestARetryWaitsUntilItsThreadIsOnRecord(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	job := past{newProject(s, "shop/web"), s.Dev.GitLab}.topic("notes", diskTrace)
	s.Settle()
	mend := s.Chat.Faults.Add(faults.Fault{Method: http.MethodGet, Path: "/api/v4/channels/*/posts", Hang: true})
	s.Chat.Faults.Add(faults.Fault{Method: http.MethodPost, Path: "/api/v4/posts", After: true, Drop: true, Times: 1})
	reply := s.Reply(s.Dev.Post(s.Channel, job.URL()), "Retry")
	expect.Shows(t, s.Press(s.Dev, reply, "Retry"), "ask again")
	mend()
	s.Settle()
	expect.Shows(t, s.Press(s.Dev, reply, "Retry"), "On it")
}
