package fixer_test

import (
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
)

const (
	button = "Try fix with AI"

	// A recipe mends untidy.
	formatJob = "check:\n  script:\n    - gofmt -d .\n    - test -z \"$(gofmt -l .)\"\n"
	untidy    = "package shop\nvar  Tax=19\n"
	tidy      = "package shop\n\nvar Tax = 19\n"

	// The test takes a model to mend.
	testJob   = "check:\n  script:\n    - python3 -B -m unittest\n"
	priceTest = "import unittest\nfrom price import total\n\nclass PriceTest(unittest.TestCase):\n    def test_total(self):\n        self.assertEqual(total(2, 3), 6)\n"
	price     = "def total(each, count):\n    return each + count\n"

	onlyMergeRequests = "workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n"
)

func unformatted(ci string) gitlabsim.Files {
	return gitlabsim.Files{".gitlab-ci.yml": ci, "tax.go": untidy}
}

func miscalculated(ci string) gitlabsim.Files {
	return gitlabsim.Files{".gitlab-ci.yml": ci, "price.py": price, "test_price.py": priceTest}
}

// edit is a model's turn that changes price.py and hands that in.
func edit(expression string) modelsim.Reply {
	return modelsim.Use("run_shell", "command", "sed -i 's/return .*/return "+expression+"/' price.py").And("run_check", "change", "It returns "+expression+".")
}

// A scene is a project whose branch "topic" is red, and the thread about that.
type scene struct {
	*stage.Stage
	t       testing.TB
	project *gitlabsim.Project
	job     *gitlabsim.Build
	answer  chatsim.Post
}

func newScene(t testing.TB, opts stage.Options) *scene {
	t.Helper()
	need.Program(t, "bwrap")
	need.Program(t, "gofmt")
	opts.Patience = 2 * time.Minute
	s := &scene{Stage: stage.New(t, opts), t: t}
	s.Config.Enrolled, s.Config.PollInterval, s.Config.Fix.CIStart = nil, time.Second, time.Hour
	s.Config.Telemetry.MetricsToken = config.Secret(rand.Text())
	s.project = s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	s.project.Commit("main", s.Maintainer.GitLab, "Start", gitlabsim.Files{"README.md": "A cart."})
	return s
}

// model scripts the agent. Nothing else gets a usable answer.
func (s *scene) model(script func(modelsim.Request) modelsim.Reply) *modelsim.Server {
	need.Program(s.t, "python3")
	model := modelsim.Start(modelsim.Options{})
	s.t.Cleanup(model.Close)
	model.Script(func(r modelsim.Request) modelsim.Reply {
		if !r.Offers("run_check") {
			return modelsim.Reply{Text: "No comment."}
		}
		return script(r)
	})
	s.Config.LLM.URL, s.Config.LLM.Model = config.URL(model.URL), "script"
	return model
}

// rounds is a script that makes one turn for each time that the agent is set to work.
func rounds(turns ...modelsim.Reply) func(modelsim.Request) modelsim.Reply {
	next := make(chan modelsim.Reply, len(turns))
	for _, turn := range turns {
		next <- turn
	}
	return func(r modelsim.Request) modelsim.Reply {
		if r.Turn() > 0 || len(next) == 0 {
			return modelsim.Use("give_up", "reason", "the script has ended")
		}
		return <-next
	}
}

// push commits to the branch, and has its job "check" really run.
func (s *scene) push(files gitlabsim.Files) *scene {
	s.project.Commit("topic", s.Dev.GitLab, "Work", files)
	s.job = s.project.RunPipeline("topic", s.Dev.GitLab).Job("check")
	return s
}

// withRunner makes pushes start pipelines. Without it, a test plays CI itself.
func (s *scene) withRunner() *scene {
	s.project.Configure(func(settings *gitlabsim.Settings) { settings.RunsPipelines = true })
	return s
}

// ask pastes the job's link, and waits for the final answer.
func (s *scene) ask(person stage.Person) *scene {
	s.t.Helper()
	question := person.Post(s.Channel, s.job.URL())
	s.Settle()
	s.answer = s.Reply(question, "")
	return s
}

// begin starts the bot, and has dev ask and press.
func (s *scene) begin() *scene {
	s.t.Helper()
	s.Start()
	s.ask(s.Dev).press(s.Dev)
	return s
}

func (s *scene) press(person stage.Person) {
	s.t.Helper()
	before := s.fixes()
	if said := s.Press(person, s.answer, button); s.fixes() != before+1 {
		s.t.Fatalf("no fix has started: %s", said)
	}
}

func (s *scene) refused(person stage.Person, why ...string) {
	s.t.Helper()
	before := s.fixes()
	expect.Shows(s.t, s.Press(person, s.answer, button), why...)
	if s.fixes() != before {
		s.t.Error("a fix has started")
	}
}

func (s *scene) fixes() int { return s.Count(`SELECT count(*) FROM fixes`) }

// pushed waits for a round's commit to be on the fix's branch, and returns the branch.
func (s *scene) pushed(round int) string {
	s.t.Helper()
	s.Until("the push", func() bool {
		return s.Count(`SELECT count(*) FROM fixes WHERE state = 'waiting' AND round = $1`, round) > 0 || s.over()
	})
	if s.over() {
		s.t.Fatalf("it has ended:\n%s", s.Chat.Transcript(s.answer))
	}
	return s.branches()[0]
}

func (s *scene) over() bool { return s.Count(`SELECT count(*) FROM fixes WHERE finished_at = 0`) == 0 }

// ci plays the pipeline of a round.
func (s *scene) ci(round int, jobs ...gitlabsim.Job) *gitlabsim.Pipeline {
	s.t.Helper()
	return s.project.AddPipeline(s.pushed(round), gitlabsim.WithJobs(jobs...))
}

// stopWaiting lets the time pass that a pipeline has to appear in.
func (s *scene) stopWaiting() { s.SetTime(s.Now().Add(s.Config.Fix.CIStart + time.Second)) }

// draft waits until the bot knows of its Draft.
func (s *scene) draft() *gitlabsim.MergeRequest {
	s.t.Helper()
	s.Reply(s.answer, "Waiting for CI on [a Draft]")
	return s.request()
}

// ends waits for the end, and checks that each fix has one post, and what the last one says.
func (s *scene) ends(texts ...string) chatsim.Post {
	s.t.Helper()
	s.Until("the fix to end", s.over)
	thread := s.Chat.Thread(s.answer)
	posts := thread[slices.IndexFunc(thread, func(p chatsim.Post) bool { return p.ID == s.answer.ID })+1:]
	posts = slices.DeleteFunc(posts, func(p chatsim.Post) bool { return p.Author != s.Bot.User })
	if len(posts) != s.fixes() || len(posts[len(posts)-1].Buttons) > 0 {
		s.t.Fatalf("want one final post for each fix:\n%s", s.Chat.Transcript(s.answer))
	}
	expect.Shows(s.t, posts[len(posts)-1].Text, texts...)
	return posts[len(posts)-1]
}

func (s *scene) branches() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(s.project.Branches())), func(name string) bool { return !strings.HasPrefix(name, gitlab.FixBranchPrefix) })
}

func (s *scene) requests() []*gitlabsim.MergeRequest {
	return slices.DeleteFunc(s.project.MergeRequests(), func(m *gitlabsim.MergeRequest) bool {
		return !strings.HasPrefix(m.SourceBranch, gitlab.FixBranchPrefix)
	})
}

func (s *scene) request() *gitlabsim.MergeRequest {
	s.t.Helper()
	if len(s.requests()) != 1 {
		s.t.Fatalf("%d merge requests:\n%s", len(s.requests()), s.Chat.Transcript(s.answer))
	}
	return s.requests()[0]
}

// proposed checks that there is one branch, and one merge request that is ready and holds a file's mended text.
func (s *scene) proposed(path, text string) gitlabsim.View {
	s.t.Helper()
	expect.Shows(s.t, s.ends("**Fixed:**").Text, s.request().URL())
	view := s.request().View()
	got, _ := s.project.File(view.SHA, path)
	if view.State != gitlabsim.Opened || view.Draft || len(s.branches()) != 1 || !strings.Contains(got, text) {
		s.t.Errorf("%s, draft: %v, branches %q, %s:\n%s", view.State, view.Draft, s.branches(), path, got)
	}
	return view
}

func (s *scene) leftNothing() {
	s.t.Helper()
	if open := slices.ContainsFunc(s.requests(), func(m *gitlabsim.MergeRequest) bool { return m.View().State != gitlabsim.Closed }); open || len(s.branches()) > 0 {
		s.t.Errorf("an open merge request: %v; branches: %q", open, s.branches())
	}
}

func (s *scene) metrics() string {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, string(s.Config.PublicURL)+"/metrics", nil)
	request.Header.Set("Authorization", "Bearer "+string(s.Config.Telemetry.MetricsToken))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// restartAt stops the bot once a call has had its effect, before the bot hears of that, and starts it again.
func (s *scene) restartAt(service *faults.Injector, call faults.Fault, cause func()) {
	s.t.Helper()
	struck := make(chan struct{}, 1)
	call.After, call.Status, call.Hook = true, http.StatusBadGateway, func() {
		select {
		case struck <- struct{}{}:
		default:
		}
	}
	remove := service.Add(call)
	cause()
	s.Until("the call", func() bool { return len(struck) > 0 })
	s.Stop()
	remove()
	s.Start()
}
