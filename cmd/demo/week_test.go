package main

import (
	"os"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

// TestAWeek takes one change through every feature, on one server. With -v it prints what
// people see, and with PITCREW_TEST_LLM_URL and PITCREW_TEST_LLM_MODEL a real model takes part.
func TestAWeek(t *testing.T) {
	t.Parallel()
	settings := config.Default()
	need.Program(t, "bwrap")
	settings.LLM.URL, settings.LLM.Model = config.URL(os.Getenv("PITCREW_TEST_LLM_URL")), os.Getenv("PITCREW_TEST_LLM_MODEL")
	settings.LLM.Timeout, settings.LLM.StallTimeout = 10*time.Minute, 10*time.Minute
	if err := perform(t.Output(), settings, week); err != nil {
		t.Fatal(err)
	}
}

func week(sh *show) {
	s := sh.stage(stage.Options{Patience: 3 * time.Minute})
	s.Config.Review.Delay = 0
	monday := time.Date(2027, time.March, 8, 10, 0, 0, 0, time.UTC)
	s.SetTime(monday)
	reviewer, tester := s.Person("reviewer", gitlabsim.Developer), s.Person("tester", gitlabsim.Reporter)
	project, files := s.GitLab.AddProject("shop/cart", gitlabsim.Private), sh.sample("cart")
	files["CODEOWNERS"], files[config.ProjectFile] = "*.go @reviewer @maintainer\n", "testers: {roster: [tester]}\n"
	project.Commit("main", s.Maintainer.GitLab, "Add up the cart", files)
	project.AddRelease(gitlabsim.Release{Tag: "v1.4.0", Author: s.Maintainer.GitLab})
	project.Configure(func(settings *gitlabsim.Settings) { settings.RunsPipelines = true })
	s.Start().Later()
	project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))

	sh.tell("Monday: a red pipeline, a question and a fix.")
	project.Commit("shipping", s.Dev.GitLab, "Charge for shipping", sh.sample("cart-shipping"))
	pipeline := project.Pipelines()[0]
	pipeline.Wait()
	asked := s.Dev.Post(s.Channel, "What is wrong here? "+pipeline.URL())
	answer := s.Reply(asked, "Try fix with AI")
	s.Settle()
	s.Reply(s.Dev.Reply(asked, "@pitcrew which command mends that on my machine?"), "")
	s.Press(s.Dev, answer, "Try fix with AI")
	s.Reply(answer, "**Fixed:**")
	sh.thread(s, asked)

	// reviewed waits for a verdict. With no model and no findings, the bot says nothing.
	reviewed := func(request *gitlabsim.MergeRequest) {
		head := request.View().SHA
		s.Until("the review of "+head, func() bool {
			return s.Count(`SELECT count(*) FROM reviews WHERE iid = $1 AND head = $2`, request.IID, head) > 0 &&
				(!sh.hasModel() || noteWith(request.View().Notes, "review of `"+head[:8]+"`:").ID != 0)
		})
		sh.notes(request.View().Notes)
	}
	sh.tell("The fix is reviewed and merged, and dev proposes the branch.")
	fix := project.MergeRequests()[0]
	reviewed(fix)
	fix.Merge(s.Dev.GitLab)
	request := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "shipping", Title: "Charge for shipping"})
	reviewed(request)
	for _, pipeline := range project.Pipelines() {
		pipeline.Wait()
	}
	s.Later()

	sh.tell("Tuesday to Thursday: one reviewer has to be reminded.")
	request.Approve(s.Maintainer.GitLab)
	s.Later()
	s.At(monday.AddDate(0, 0, 2))
	sh.thread(s, s.Direct(reviewer, "waits for you"))
	request.Approve(reviewer.GitLab)
	s.At(monday.AddDate(0, 0, 3))
	sh.thread(s, s.Direct(s.Dev, "Approved"))
	request.Merge(s.Maintainer.GitLab)

	sh.tell("Friday: the release.")
	s.At(monday.AddDate(0, 0, 4))
	project.AddTag("v1.5.0", s.Maintainer.GitLab, "main")
	project.Deploy(gitlabsim.Deployment{Environment: "staging", URL: "https://staging.shop.example", User: s.Maintainer.GitLab})
	release := s.Dev.Post(s.Channel, "@pitcrew testers "+project.URL()+"/-/tags/v1.5.0")
	summons := s.Reply(release, "Charge for shipping")
	s.Press(tester, summons, "Passed")
	s.Reply(release, "has tested")
	s.Settle()

	sh.tell("The whole channel, at the end of the week:")
	for _, post := range s.BotPosts(s.Channel) {
		if post.RootID == "" {
			sh.thread(s, post)
		}
	}
	sh.thread(s, release)
	if text, _ := project.File("main", "shipping.go"); text == "" || text == sh.sample("cart-shipping")["shipping.go"] || strings.Contains(summons.Text, "Fix") {
		sh.Fatalf("main should have the mended file, and the testers hear of the change and not of its fix:\n%s", summons.Text)
	}
}
