package triage_test

import (
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
)

func TestALogIsShownOnlyToThoseWhoMayReadIt(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	guest, outsider := s.Person("guest", gitlabsim.Guest), s.Person("outsider", gitlabsim.NoAccess)
	blocked := s.Person("blocked", gitlabsim.Developer)
	blocked.GitLab.SetState(gitlabsim.Blocked)
	// Has the name of a GitLab account, and nothing to prove it.
	namesake := stage.Person{User: s.Chat.AddUser("namesake")}
	s.GitLab.Grant("shop", s.GitLab.AddUser(gitlabsim.User{Username: "namesake"}), gitlabsim.Developer)
	lobby := s.Chat.AddChannel("eng", "lobby", s.Bot.User, s.Dev.User, guest.User, outsider.User, blocked.User, namesake.User)
	s.Start()

	const inThread, directly, refused = "in the thread", "directly", "refused"
	closedJobs := func(p *gitlabsim.Settings) { p.PublicJobs = false }
	for i, c := range []struct {
		name       string
		visibility gitlabsim.Visibility
		configure  func(*gitlabsim.Settings)
		debug      bool
		bound      bool
		asker      stage.Person
		want       string
	}{
		{name: "public logs", visibility: gitlabsim.Public, asker: outsider, want: inThread},
		{name: "a bound channel", visibility: gitlabsim.Private, bound: true, asker: outsider, want: inThread},
		{name: "a member elsewhere", visibility: gitlabsim.Private, asker: s.Dev, want: directly},
		{name: "a guest, where guests see logs", visibility: gitlabsim.Private, asker: guest, want: directly},
		{name: "a guest, where they do not", visibility: gitlabsim.Private, configure: closedJobs, asker: guest, want: refused},
		{name: "a public project with closed logs", visibility: gitlabsim.Public, configure: closedJobs, asker: outsider, want: refused},
		{name: "CI for members only", visibility: gitlabsim.Public, configure: func(p *gitlabsim.Settings) { p.BuildsAccess = "private" }, asker: outsider, want: refused},
		{name: "no member", visibility: gitlabsim.Private, asker: outsider, want: refused},
		{name: "a blocked member", visibility: gitlabsim.Private, asker: blocked, want: refused},
		{name: "an equal username", visibility: gitlabsim.Private, asker: namesake, want: refused},
		{name: "a debug log in a bound channel", visibility: gitlabsim.Public, debug: true, bound: true, asker: s.Dev, want: directly},
		{name: "a debug log for a guest", visibility: gitlabsim.Public, debug: true, bound: true, asker: guest, want: refused},
	} {
		name := "p" + strings.Repeat("x", i)
		project, cause := s.GitLab.AddProject("shop/"+name, c.visibility), "error: "+name+" is broken"
		if c.configure != nil {
			project.Configure(c.configure)
		}
		job := failedJob("build", stage.Trace("make", cause))
		if job.Debug = c.debug; c.debug {
			job.Trace = stage.Trace("make", "+ set -o errexit\n++ export CI_DEBUG_TRACE=true\n++ CI_DEBUG_TRACE=true\n"+cause)
		}
		channel := lobby
		if c.bound {
			channel = s.Channel
		}
		reply := onlyReply(t, s, c.asker.Post(channel, project.AddPipeline("main").AddJob(job).URL()))

		got := refused
		for _, post := range s.BotPosts(c.asker.DirectWith(s.Bot.User)) {
			if strings.Contains(post.Text, cause) {
				got = directly
			}
		}
		if strings.Contains(reply.Content(), name) {
			got = inThread
		}
		if got != c.want {
			t.Errorf("%s: answered %s, want %s:\n%s", c.name, got, c.want, reply.Text)
		}
	}
}

func TestARefusalDoesNotTellWhetherTheProjectExists(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	unseen, seen := s.GitLab.AddProject("bank/vault", gitlabsim.Private), s.GitLab.AddProject("bank/ledger", gitlabsim.Private)
	s.GitLab.Grant("bank/ledger", s.Bot.GitLab, gitlabsim.Developer)

	want := answer(t, s, s.GitLab.URL+"/bank/nothing/-/jobs/1").Text
	expect.Shows(t, want, "link GITLAB-USERNAME", "bound to the project")
	for _, link := range []string{fail(unseen, "main", compileTrace).URL(), fail(seen, "main", compileTrace).URL(), pass(seen, "main").URL()} {
		if got := answer(t, s, link).Text; got != want {
			t.Errorf("%s: %s", link, got)
		}
	}
}

func TestOnlyTheAskerSharesADirectAnswer(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	lobby := s.Chat.AddChannel("eng", "lobby", s.Bot.User, s.Dev.User)
	asked := s.Dev.Post(lobby, fail(newProject(s, "shop/web"), "main", compileTrace).URL())
	direct := s.Direct(s.Dev, "Share in the thread")
	s.Settle()

	command := direct.Attachments[0].Actions[len(direct.Buttons)-1].Integration.Context["command"].(string)
	s.Reply(s.Maintainer.Post(s.Maintainer.DirectWith(s.Bot.User), command), "nothing of yours")
	expect.Hides(t, s.Chat.Transcript(asked), compileError)

	s.Press(s.Dev, direct, "Share in the thread")
	s.Dev.Reply(direct, "share")
	s.Settle()
	if thread := s.Chat.Thread(asked); len(thread) != 3 || !strings.Contains(thread[2].Text, compileError) {
		t.Errorf("want it shared once:\n%s", s.Chat.Transcript(asked))
	}
	expect.Hides(t, s.Chat.Post(direct.ID).Content(), "Share in the thread")
}
