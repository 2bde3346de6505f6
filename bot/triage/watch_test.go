package triage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
)

func explanations(s *stage.Stage, channel *chatsim.Channel) int {
	s.Settle()
	return strings.Count(fmt.Sprint(s.BotPosts(channel)), "Found by rules")
}

func TestWatchTakesAMaintainersConfirmationAndThenPolls(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := stage.New(t, stage.Options{Database: database})
		outsider := s.Person("outsider", gitlabsim.NoAccess)
		team := s.Chat.AddChannel("eng", "web", s.Bot.User, s.Dev.User, s.Maintainer.User, outsider.User)
		s.Start()
		p := past{newProject(s, "shop/web"), s.Dev.GitLab}
		earlier := fail(p.Project, "main", diskTrace)
		s.SetTime(s.Now().Add(time.Second))

		s.Dev.Post(team, "@pitcrew watch shop/web")
		s.Direct(s.Dev, "no project `shop/web` of which you are a Maintainer")
		question := s.Reply(s.Maintainer.Post(team, "@pitcrew watch "+p.URL()), "everyone in this team")
		expect.Shows(t, s.Press(s.Dev, question, "Watch it here"), "Maintainer")
		s.Press(s.Maintainer, question, "Watch it here")
		s.Reply(question, "on its default branch")

		p.topic("notes", compileTrace)
		p.red("main", compileTrace)
		s.Post(team, compileError)
		polls := s.GitLab.Faults.Calls("", "/api/v4/projects/*/pipelines")
		s.Until("more polls", func() bool { return s.GitLab.Faults.Calls("", "/api/v4/projects/*/pipelines") > polls+4 })
		if got := explanations(s, team); got != 1 {
			t.Errorf("%d explanations:\n%v", got, s.BotPosts(team))
		}

		s.Reply(outsider.Post(team, earlier.URL()), diskError)
		s.Reply(s.Maintainer.Post(team, "@pitcrew unwatch shop/web"), "any more")
		s.Reply(outsider.Post(team, earlier.URL()), "cannot show you")
	})
}

func TestWatchByWebhooksThatRepeatAndComeOutOfOrder(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	s.Config.PollInterval = time.Hour
	s.Start()
	project := s.GitLab.AddProject("shop/web", gitlabsim.Public)
	hook := project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))
	s.Reply(s.Maintainer.Post(s.Channel, "@pitcrew watch shop/web release/*"), "I now explain")

	hook.Hold()
	fail(project, "release/1", compileTrace)
	fail(project, "main", compileTrace)
	fail(project, "release/2", diskTrace).Retry(s.Dev.GitLab).Finish(gitlabsim.Job{})
	deliveries := hook.Take()
	for _, delivery := range slices.Backward(slices.Concat(deliveries, deliveries)) {
		if status := delivery.Send(); status/100 != 2 {
			t.Errorf("%s: status %d", delivery.Event, status)
		}
	}
	if got := explanations(s, s.Channel); got != 1 {
		t.Errorf("%d explanations:\n%v", got, s.BotPosts(s.Channel))
	}
}

func TestAWatchRestsOnceItsProjectIsClosedUntilItIsConfirmed(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := stage.New(t, stage.Options{Database: database})
		outsider := s.Person("outsider", gitlabsim.NoAccess)
		team := s.Chat.AddChannel("eng", "web", s.Bot.User, s.Maintainer.User, outsider.User)
		s.Start()
		project := s.GitLab.AddProject("shop/web", gitlabsim.Public)
		s.Reply(s.Maintainer.Post(team, "@pitcrew watch shop/web"), "I now explain")

		project.Configure(func(p *gitlabsim.Settings) { p.Visibility = gitlabsim.Private })
		job := fail(project, "main", compileTrace)
		question := s.Post(team, "A Maintainer has to confirm")
		s.Reply(outsider.Post(team, job.URL()), "cannot show you")
		if got := explanations(s, team); got != 0 {
			t.Errorf("%d explanations:\n%v", got, s.BotPosts(team))
		}

		s.Press(s.Maintainer, question, "Watch it here")
		s.Reply(outsider.Post(team, job.URL()), compileError)
	})
}

func TestOnlyEnrolledProjectsAreWatched(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	s.GitLab.Grant(s.GitLab.AddProject("ops/deploy", gitlabsim.Public).Path, s.Maintainer.GitLab, gitlabsim.Maintainer)
	s.Maintainer.Post(s.Channel, "@pitcrew watch ops/deploy")
	s.Direct(s.Maintainer, "add `ops/deploy` to `enrolled`")
	s.Reply(s.Dev.Post(s.Channel, "@pitcrew watch"), "I watch nothing here")
}
