package triage_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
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

// newProject adds a private project with one commit.
func newProject(s *stage.Stage, path string) *gitlabsim.Project {
	project := s.GitLab.AddProject(path, gitlabsim.Private)
	project.Commit("main", s.Maintainer.GitLab, "Start", gitlabsim.Files{"README.md": path})
	return project
}

// fail adds a pipeline on ref with one failed job, "build".
func fail(project *gitlabsim.Project, ref, trace string) *gitlabsim.Build {
	return project.AddPipeline(ref, gitlabsim.WithJobs(failedJob("build", trace))).Job("build")
}

func pass(project *gitlabsim.Project, ref string) *gitlabsim.Build {
	return project.AddPipeline(ref, gitlabsim.WithJobs(gitlabsim.Job{Name: "build", Stage: "build"})).Job("build")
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

func TestAPastedLinkIsAnsweredInItsThread(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := stage.New(t, stage.Options{Database: database}).Start()
		job := fail(newProject(s, "shop/web"), "main", compileTrace)

		root := s.Maintainer.Post(s.Channel, "main is red")
		s.Dev.Reply(root, "this one: ("+job.URL()+"#L4).")
		s.Settle()

		golden.Check(t, "answer.txt", strings.ReplaceAll(s.Chat.Transcript(root), s.GitLab.URL, "https://gitlab.example.test"))
		expect.Shows(t, s.Reply(root, "").Files[0].Content, compileError)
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
	expect.Shows(t, reply.Text, "rejected [REDACTED]")
	expect.Hides(t, reply.Text+reply.Files[0].Content, secret, s.Bot.GitLab.Token)
	if stored := s.Count(`SELECT count(*) FROM answers WHERE body LIKE $1`, "%"+secret+"%"); stored > 0 {
		t.Error("the secret is in the store")
	}
}

func TestAJobThatHasNotFailedGetsAWord(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	pipeline := newProject(s, "shop/web").AddPipeline("main")
	for status, want := range map[string]string{
		gitlabsim.Success: "has passed", gitlabsim.Running: "is still running", gitlabsim.Canceled: "was cancelled",
		gitlabsim.Pending: "has not started yet", gitlabsim.Manual: "waits for someone",
	} {
		expect.Shows(t, answer(t, s, pipeline.AddJob(gitlabsim.Job{Name: status, Status: status}).URL()).Text, want, "no failure to explain")
	}
	retried, erased := pipeline.AddJob(failedJob("retried", compileTrace)), pipeline.AddJob(failedJob("erased", compileTrace))
	retried.Retry(s.Maintainer.GitLab)
	erased.Erase()
	expect.Shows(t, answer(t, s, retried.URL()).Text, compileError, "Retried since", "has not started yet")
	expect.Shows(t, answer(t, s, erased.URL()).Text, "has been erased")
	expect.Shows(t, answer(t, s, pipeline.AddJob(failedJob("binary", strings.Repeat("\x00\x01\xfe\x7f", 900))).URL()).Text, "could not read the log")
}

func TestEachLinkInAPostAndItsEditsIsAnsweredOnce(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{GitLab: gitlabsim.Options{SubPath: "/gitlab"}}).Start()
	project := newProject(s, "shop/apps/web")
	first, second := fail(project, "main", compileTrace), fail(project, "main", diskTrace)

	post := s.Dev.Post(s.Channel, "see https://elsewhere.example.test/gitlab/shop/apps/web/-/jobs/1")
	for _, text := range []string{"[job](" + first.URL() + "/raw)", first.URL() + ", " + first.Pipeline.URL() + " and " + second.URL() + "!"} {
		s.Settle()
		s.Dev.Edit(post, text)
	}
	s.Settle()
	s.Chat.Restart()
	s.Until("the bot to be back", s.Bot.Connected)
	s.Settle()

	if thread := s.Chat.Thread(post); len(thread) != 3 {
		t.Errorf("want two answers:\n%s", s.Chat.Transcript(post))
	}
	expect.Shows(t, s.Chat.Transcript(post), compileError, diskError)
}

func TestOnlyTheJobAndItsLogAreEssential(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	job := fail(newProject(s, "shop/web"), "main", compileTrace)
	for _, path := range []string{"/api/v4/projects/*/jobs/*", "/api/v4/projects/*/jobs/*/trace"} {
		s.GitLab.Faults.Add(faults.Fault{Path: path}) // the oldest fault that fits strikes, and these do nothing
	}

	mend := s.GitLab.Faults.Add(faults.Fault{Path: "/api/v4/projects/**", Hang: true})
	s.Reply(s.Dev.Post(s.Channel, job.URL()), compileError)
	mend()

	s.GitLab.Faults.Add(faults.Fault{Path: "/api/v4/projects/**", Status: http.StatusForbidden})
	reply := answer(t, s, job.URL())
	expect.Shows(t, reply.Text, compileError, "could not read all of this job's history")
	expect.Hides(t, reply.Text, "Yours", "Flaky:", "Already broken")
}

func TestTheAnswerComesOnceGitLabIsBack(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	job := fail(newProject(s, "shop/web"), "main", compileTrace)
	s.GitLab.Faults.Add(faults.Fault{Path: "**/trace", Status: http.StatusBadGateway, Times: 4})
	expect.Shows(t, answer(t, s, job.URL()).Text, compileError)
}

// The time is from a person's post to the first answer in its thread.
func BenchmarkPostToFirstAnswer(b *testing.B) {
	for _, size := range []int{4 << 10, 4 << 20, 40 << 20} {
		b.Run(fmt.Sprint(size>>10, "KiB"), func(b *testing.B) {
			s := stage.New(b, stage.Options{})
			s.Config.People.RequestLimit, s.Config.PollInterval = 1e6, time.Hour
			s.Start()
			var output strings.Builder
			for i := 0; output.Len() < size; i++ {
				fmt.Fprintf(&output, "\x1b[32m   Compiling\x1b[0m part-%d v1.%d.0 (/builds/shop/web/parts/%x)\n", i, i%40, i*7919)
			}
			job := fail(newProject(s, "shop/web"), "main", stage.Trace("make", output.String()+compileError))
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				s.Reply(s.Dev.Post(s.Channel, job.URL()), compileError)
				took = append(took, time.Since(began))
				b.StopTimer()
				s.Settle()
				b.StartTimer()
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*95/100].Milliseconds()), "p95-ms")
		})
	}
}
