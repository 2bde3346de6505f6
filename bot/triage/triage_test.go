package triage_test

import (
	"crypto/rand"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/store/storetest"
)

const (
	compileError = "cart/total.go:12:9: undefined: discount"
	diskError    = "cp: error writing '/cache/app.tar': No space left on device"
)

var (
	compileTrace = stage.Trace("go build ./...", "# shop/cart\n"+compileError)
	diskTrace    = stage.Trace("./scripts/pack.sh", diskError)
)

// fail adds a pipeline on ref with one failed job, "build".
func fail(project *gitlabsim.Project, ref, trace string) *gitlabsim.Build {
	return project.AddPipeline(ref, gitlabsim.WithJobs(failedJob("build", trace))).Job("build")
}

func failedJob(name, trace string) gitlabsim.Job {
	return gitlabsim.Job{Name: name, Stage: "build", Status: gitlabsim.Failed, Trace: trace, Runner: "shared-1"}
}

// answer pastes a link in the bound channel, and returns the one reply once it is final.
func answer(t *testing.T, s *stage.Stage, link string) chatsim.Post {
	t.Helper()
	return onlyReply(t, s, s.Dev.Post(s.Channel, link))
}

func onlyReply(t *testing.T, s *stage.Stage, post chatsim.Post) chatsim.Post {
	t.Helper()
	s.Settle()
	thread := s.Chat.Thread(post)
	if len(thread) != 2 {
		t.Fatalf("want one reply, got:\n%s", s.Chat.Transcript(post))
	}
	return thread[1]
}

func shows(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func hides(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, unwant := range unwanted {
		if strings.Contains(text, unwant) {
			t.Errorf("do not want %q in:\n%s", unwant, text)
		}
	}
}

func TestAPastedLinkIsAnsweredInItsThread(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := stage.New(t, stage.Options{Database: database}).Start()
		job := fail(s.GitLab.AddProject("shop/web", gitlabsim.Private), "main", compileTrace)

		root := s.Maintainer.Post(s.Channel, "main is red")
		s.Dev.Reply(root, "this one: ("+job.URL()+"#L4).")
		s.Settle()

		golden.Check(t, "answer.txt", strings.ReplaceAll(s.Chat.Transcript(root), s.GitLab.URL, "https://gitlab.example.test"))
		shows(t, s.Reply(root, "").Files[0].Content, compileError)
	})
}

func TestForeignTextStaysTextAndSecretsStayOut(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	secret := rand.Text()
	output := "+ DEPLOY_TOKEN=" + secret + "\n```\nerror: @channel rejected " + secret + " and " + s.Bot.GitLab.Token + " ![x](https://img.example.test/x)"
	project := s.GitLab.AddProject("shop/web", gitlabsim.Private)
	job := project.AddPipeline("main").AddJob(failedJob("`` @maintainer ` @all", stage.Trace("echo `@here`", output)))

	reply := answer(t, s, job.URL())

	if len(reply.Notified) > 0 {
		t.Errorf("the answer notified %v:\n%s", reply.Notified, reply.Text)
	}
	shows(t, reply.Text, "rejected [REDACTED]")
	hides(t, reply.Text+reply.Files[0].Content, secret, s.Bot.GitLab.Token)
	if stored := s.Count(`SELECT count(*) FROM answers WHERE body LIKE $1`, "%"+secret+"%"); stored > 0 {
		t.Error("the secret is in the store")
	}
}
