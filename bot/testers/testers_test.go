package testers_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/bot/testers"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/store/storetest"
)

// A team has the project shop/web, released as v1, and the testers one and two.
type team struct {
	*stage.Stage
	t        *testing.T
	one, two stage.Person
	web      *gitlabsim.Project
}

func newTeam(t *testing.T, opts stage.Options) team {
	s := stage.New(t, opts)
	tm := team{s, t, s.Person("one", gitlabsim.Reporter), s.Person("two", gitlabsim.NoAccess), s.GitLab.AddProject("shop/web", gitlabsim.Private)}
	s.Config.Testers.Rosters = map[config.Path][]config.Username{"shop": {"maintainer"}, "shop/web": {"one", "two"}}
	tm.web.Commit("main", s.Dev.GitLab, "Start", gitlabsim.Files{"README.md": "web"})
	tm.merge("Released long ago")
	tm.web.AddRelease(gitlabsim.Release{Tag: "v1", Author: s.Maintainer.GitLab, ReleasedAt: time.Now().AddDate(0, -1, 0)})
	return tm
}

func (tm team) merge(title string) *gitlabsim.MergeRequest {
	branch := "b" + rand.Text()
	tm.web.Commit(branch, tm.Dev.GitLab, "Work in progress", gitlabsim.Files{branch: title})
	request := tm.web.OpenMergeRequest(tm.Dev.GitLab, gitlabsim.Proposal{Title: title, SourceBranch: branch})
	request.Merge(tm.Maintainer.GitLab)
	return request
}

// ask sends a command in a thread, and returns the bot's last word there.
func (tm team) ask(who stage.Person, thread chatsim.Post, command string, want ...string) chatsim.Post {
	tm.t.Helper()
	tm.Settle()
	reply := tm.Reply(who.Reply(thread, "@pitcrew "+command), "")
	for _, text := range want {
		if absent, negated := strings.CutPrefix(text, "NOT "); strings.Contains(reply.Text, absent) == negated {
			tm.t.Errorf("%s: want %q in:\n%s", command, text, reply.Text)
		}
	}
	return reply
}

var varying = regexp.MustCompile(`http://127[\d.:]+|\b[0-9a-f]{8,40}\b|pl/\w+`)

func TestASummonsFromCommandToVerdict(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		tm := newTeam(t, stage.Options{Database: database})
		tm.merge("Greet @channel")
		tm.web.Commit("main", tm.Dev.GitLab, "Pushed straight to main", gitlabsim.Files{"a": "a"})
		tm.web.AddPipeline("main", gitlabsim.WithJobs(gitlabsim.Job{Name: "deploy"}))
		tm.web.Deploy(gitlabsim.Deployment{Environment: "staging", URL: "https://staging.example.test", User: tm.Dev.GitLab})
		tm.Start()
		thread := tm.Dev.Post(tm.Channel, "Release 2")

		post := tm.ask(tm.Dev, thread, "testers")
		if !slices.Equal(post.Notified, []string{"one", "two"}) {
			t.Errorf("notified %v", post.Notified)
		}
		tm.SetTime(tm.Now().Add(10 * time.Minute))
		for _, press := range []struct {
			stage.Person
			label string
		}{{tm.one, "I'll take it"}, {tm.one, "Passed"}, {tm.one, "Passed"}, {tm.one, "I'll take it"}, {tm.two, "Found problems"}} {
			tm.Press(press.Person, post, press.label)
			tm.Settle()
		}
		tm.ask(tm.Maintainer, thread, "testers")
		golden.Check(t, "thread.txt", varying.ReplaceAllString(tm.Chat.Transcript(thread), "…"))

		figures, err := testers.Measure(t.Context(), tm.DB(), time.Time{}, tm.Now())
		if err != nil || figures.Summonses != 1 || int(figures.TakenSeconds/60) != 10 {
			t.Errorf("got %+v, %v", figures, err)
		}
	})
}

func TestOnlyNewCodeTagsAgain(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	first := tm.merge("The first change")
	tm.web.Deploy(gitlabsim.Deployment{Environment: "staging", User: tm.Dev.GitLab})
	tm.Start()
	thread := tm.Dev.Post(tm.Channel, "Releasing "+first.URL())
	var together sync.WaitGroup
	for range 3 {
		together.Go(func() { _, _ = tm.Dev.Slash(tm.Channel, thread.ID, "/pitcrew testers") }) // the posts are counted
	}
	together.Wait()
	tm.Reply(thread, "The first change")
	tm.ask(tm.Dev, thread, "testers", "no new code", "NOT @one")
	if got := strings.Count(tm.Chat.Transcript(thread), "Please test"); got != 1 {
		t.Errorf("%d summonses", got)
	}

	tm.merge("The second change")
	tm.ask(tm.Dev, thread, "testers", "@one", "since the last summons", "The second change", "NOT The first change", "not this commit")
}

func TestWhereTheProjectAndCommitComeFrom(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	api := tm.GitLab.AddProject("shop/api", gitlabsim.Private)
	api.Commit("main", tm.Dev.GitLab, "Start the API", gitlabsim.Files{"a": "a"})
	aside := api.AddPipeline("main", gitlabsim.WithJobs(gitlabsim.Job{Name: "test", Status: gitlabsim.Running})).URL()
	tm.merge("In v2")
	release := tm.web.AddRelease(gitlabsim.Release{Tag: "v2", Author: tm.Dev.GitLab})
	tm.merge("In v3")
	tm.web.AddTag("v3", tm.Dev.GitLab, "main")
	tm.web.Commit("topic", tm.Dev.GitLab, "Not merged yet", gitlabsim.Files{"b": "b"})
	open := tm.web.OpenMergeRequest(tm.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic"})
	tm.Start()
	thread := func(text string) chatsim.Post { return tm.Dev.Post(tm.Channel, text) }

	released := thread("Out: " + release.URL())
	tm.Dev.Reply(released, "unrelated: "+aside)
	tm.ask(tm.Dev, released, "testers", "at `v2`", "since `v1`", "In v2", "NOT In v3", "NOT long ago")
	tm.ask(tm.Dev, thread("Tagged"), "testers "+tm.web.URL()+"/-/tags/v3", "at `v3`", "since `v2`", "In v3", "NOT In v2")
	tm.ask(tm.Dev, thread(open.URL()), "testers", "at `topic`", "since `main`", "Not merged yet", "NOT In v3")

	both := thread(aside + " and " + release.URL())
	tm.ask(tm.Dev, both, "testers", "Which project? Send `@pitcrew testers shop/api`, or the same for `shop/web`")
	tm.ask(tm.Dev, both, "testers Shop/API", "@maintainer", "The latest changes", "is still running")
	tm.ask(tm.Dev, both, "testers shop/nothing", "no project `shop/nothing`", "testers GROUP/PROJECT")
	tm.ask(tm.Dev, both, "testers web", "Use `@pitcrew testers [GROUP/PROJECT|LINK]`")
}

func TestWhoIsAwayOrOutsideTheChannel(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	tm.Config.Testers.Rosters["shop/web"] = []config.Username{"one", "two", "dev", "channel"}
	tm.merge("A private title")
	tm.Dev.SetStatus("ooo")
	tm.Channel.Remove(tm.one.User)
	tm.Channel.Remove(tm.two.User)
	tm.Start()
	thread := tm.Maintainer.Post(tm.Channel, "Release")

	post := tm.ask(tm.Maintainer, thread, "testers", "`dev` is away.", "Mattermost has no `channel`", "NOT @dev", "NOT @channel")
	tm.Direct(tm.one, "A private title")
	direct := tm.Direct(tm.two, "cannot show you the changes")
	tm.Press(tm.two, direct, "I'll take it")
	tm.Reply(thread, "@maintainer `two` is testing")
	if tm.Settle(); !strings.Contains(tm.Chat.Post(post.ID).Text, "**Taken** by `two`") || !strings.Contains(tm.Direct(tm.one, "").Text, "**Taken**") {
		t.Errorf("the posts do not show it:\n%s", tm.Chat.Transcript(thread))
	}

	tm.merge("More")
	tm.one.Deactivate()
	tm.two.SetStatus("ooo")
	tm.ask(tm.Maintainer, thread, "testers", "None of the testers of `shop/web` is available", "`one` is deactivated")
}

func TestAnUnboundChannelIsShownNoChanges(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	lobby := tm.Chat.AddChannel("eng", "lobby", tm.Bot.User, tm.Dev.User, tm.one.User, tm.two.User)
	tm.merge("A private title")
	tm.Start()
	thread := tm.Dev.Post(lobby, "Release")

	tm.ask(tm.Dev, thread, "testers", "Which project?", "NOT shop/web")
	tm.ask(tm.two, thread, "testers shop/web", "no project `shop/web` that you may read")
	tm.ask(tm.Dev, thread, "testers shop/web", "@one @two", "by direct message", "NOT A private title", "NOT `main`")
	tm.Direct(tm.Dev, "A private title")
	tm.Direct(tm.one, "A private title")
	if tm.Settle(); len(tm.BotPosts(tm.two.DirectWith(tm.Bot.User))) > 0 {
		t.Error("a tester with no access got a copy")
	}
}

func TestOneNudge(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	tm.Start()
	taken, waiting := tm.Dev.Post(tm.Channel, "Release 1"), tm.Dev.Post(tm.Channel, "Release 2")
	tm.ask(tm.Dev, taken, "testers")
	tm.one.Reply(taken, "@pitcrew testers take it")
	tm.merge("More")
	tm.ask(tm.Dev, waiting, "testers")
	tm.two.SetStatus("ooo")

	tm.SetTime(tm.Now().Add(61 * time.Minute))
	if nudge := tm.Reply(waiting, "I will not ask again"); !slices.Equal(nudge.Notified, []string{"one"}) {
		t.Errorf("notified %v", nudge.Notified)
	}
	tm.Stop()
	tm.SetTime(tm.Now().Add(48 * time.Hour))
	tm.Start().Settle()
	if got := strings.Count(fmt.Sprint(tm.BotPosts(tm.Channel)), "not ask again"); got != 1 {
		t.Errorf("%d nudges", got)
	}
}

func TestMaintainersKeepTheRoster(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	tm.Start()
	thread := tm.Dev.Post(tm.Channel, "Rosters")

	tm.Dev.Reply(thread, "@pitcrew testers add @dev")
	tm.Direct(tm.Dev, "of which you are a Maintainer")
	tm.ask(tm.Maintainer, thread, "testers add @Dev, @nobody", "no `nobody`, so I changed nothing", "testers add shop/web @NAME")
	tm.ask(tm.Maintainer, thread, "testers add", "Use `@pitcrew testers add [GROUP/PROJECT] @NAME…`")
	tm.ask(tm.Dev, thread, "testers list", ": `one`, `two`.")
	tm.ask(tm.Maintainer, thread, "testers add @Dev and @two to shop/web", ": `dev`, `one`, `two`.")
	tm.ask(tm.Maintainer, thread, "testers remove one, two.", ": `dev`.")

	tm.web.Commit("main", tm.Dev.GitLab, "Set up", gitlabsim.Files{".pitcrew.yml": "\ufeffTesters:\r\n  roster: Maintainer, @one\r\n"})
	tm.ask(tm.Dev, thread, "testers list", ": `dev`, `maintainer`.")
}

func TestASummonsGoesOutWithoutWhatGitLabWithholds(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	tm.Start()
	for _, path := range []string{"**/deployments", "**/repository/commits"} {
		tm.GitLab.Faults.Add(faults.Fault{Path: path, Status: http.StatusForbidden})
	}
	tm.ask(tm.Dev, tm.Dev.Post(tm.Channel, "Release"), "testers", "@one", "could not read the changes or the environment")
}

func TestUnaskedAfterADeploymentOrARelease(t *testing.T) {
	t.Parallel()
	for name, hooked := range map[string]bool{"by webhook": true, "by polling": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, stage.Options{})
			tm.web.Commit("main", tm.Dev.GitLab, "Set up", gitlabsim.Files{
				".pitcrew.yml": "testers:\n  environment: staging\n  after_deployment: true\n  after_release: true\n",
			})
			if hooked {
				tm.Config.PollInterval = time.Hour
			}
			if tm.Start(); hooked {
				tm.web.AddHook(tm.WebhookURL(), string(tm.Config.GitLab.WebhookSecret))
			}
			tm.merge("The deployed change")
			tm.web.Deploy(gitlabsim.Deployment{Environment: "production", User: tm.Maintainer.GitLab})
			tm.web.Deploy(gitlabsim.Deployment{Environment: "staging", User: tm.Maintainer.GitLab, Status: gitlabsim.Failed})
			tm.web.Deploy(gitlabsim.Deployment{Environment: "staging", User: tm.Dev.GitLab})
			post := tm.Post(tm.Channel, "Environment: `staging`.")
			tm.Press(tm.one, post, "Passed")
			tm.Reply(post, "@dev `one` has tested")
			tm.ask(tm.Dev, post, "testers", "no new code")

			tm.merge("The released change")
			tm.web.AddRelease(gitlabsim.Release{Tag: "v2", Author: tm.Dev.GitLab})
			tm.Post(tm.Channel, "at `v2`")
			if tm.Settle(); strings.Count(fmt.Sprint(tm.BotPosts(tm.Channel)), "Please test") != 2 {
				t.Errorf("got %v", tm.BotPosts(tm.Channel))
			}
		})
	}
}

func TestAPressShowsThoughItComesBeforeThePostIsOnRecord(t *testing.T) {
	t.Parallel()
	tm := newTeam(t, stage.Options{})
	tm.Start()
	cut := tm.Chat.Faults.Add(faults.Fault{Method: http.MethodPost, Path: "/api/v4/posts", After: true, Hang: true, Times: 1})
	thread := tm.Dev.Post(tm.Channel, "@pitcrew testers shop/web")
	tm.Press(tm.one, tm.Reply(thread, "Please test"), "I'll take it")
	tm.Reply(thread, "is testing")
	cut()
	tm.Reply(thread, "**Taken** by `one`")
}
