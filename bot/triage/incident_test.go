package triage_test

import (
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
)

func TestAnIncidentIsToldOnceAndItsClearingToo(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := stage.New(t, stage.Options{Database: database})
		onCall := s.Chat.AddChannel("eng", "on-call", s.Bot.User)
		s.Config.Explain.OnCallChannel = "eng/on-call"
		s.Start()
		web := newProject(s, "shop/web")
		unasked := func(path string) {
			project := newProject(s, path)
			hook := project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret), gitlabsim.JobEvents)
			fail(project, "main", diskTrace)
			hook.Wait()
			s.Settle()
		}

		unasked("shop/yesterday")
		s.SetTime(s.Now().Add(time.Hour))
		waiting := answer(t, s, fail(web, "main", diskTrace).URL())
		answer(t, s, fail(web, "main", diskTrace).URL())
		unasked("shop/secret-plans")
		if posts := s.BotPosts(onCall); len(posts) > 0 {
			t.Fatalf("two projects are no incident: %s", posts[0])
		}

		unasked("shop/payroll")
		unasked("shop/audit")
		news := s.Post(onCall, "5 jobs in 4 projects")
		expect.Shows(t, news.Text, "`shared-1` (5)")
		expect.Shows(t, s.Chat.Post(waiting.ID).Text, "**Infrastructure incident:**", news.ID)

		s.SetTime(s.Now().Add(20 * time.Minute))
		pass(web, "main")
		s.Reply(waiting, "has cleared")
		s.Reply(news, "has cleared")
		s.Settle()
		if posts := s.BotPosts(onCall); len(posts) != 2 {
			t.Errorf("on-call got %v", posts)
		}
		expect.Hides(t, s.Chat.Transcript(waiting)+s.Chat.Transcript(news), "secret-plans", "payroll", "audit")
	})
}
