package serve_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
)

func TestWhatWaitsForAWord(t *testing.T) {
	ask := func(s *scene) { s.mr.Comment(s.Dev.GitLab, "@pitcrew review") }
	for name, tt := range map[string]struct {
		settings string
		proposal gitlabsim.Proposal
		word     func(*scene)
	}{
		"a draft":   {"", gitlabsim.Proposal{Title: "Draft: Sum"}, func(s *scene) { s.mr.SetDraft(s.Dev.GitLab, false) }},
		"a label":   {"", gitlabsim.Proposal{Labels: []string{"no-review"}}, ask},
		"a project": {"enabled: false", gitlabsim.Proposal{}, ask},
	} {
		t.Run(name, func(t *testing.T) {
			s := set(t, tt.settings, script{})
			guest := s.Person("guest", gitlabsim.Guest)
			s.start().open(tt.proposal, nil)
			s.mr.Comment(guest.GitLab, "@pitcrew review")
			s.rest()
			s.expect(len(s.notes("")) == 0 && len(s.model.Requests()) == 0, "reviewed unasked")
			tt.word(s)
			s.shows("**Ship:**")
			s.expect(len(s.model.Requests()) == 1, "asked %v", s.model.Steps())
		})
	}
}

func TestBacklogWaitsForCommitsAndSweepsSuffice(t *testing.T) {
	s := set(t, "", script{}).open(gitlabsim.Proposal{}, nil)
	s.SetTime(s.Now().Add(time.Hour))
	s.polling().Start()
	s.Until("the first sweep", func() bool { return s.Count(`SELECT count(*) FROM sweeps WHERE swept_at > 0`) > 0 })
	s.mr.Comment(s.Maintainer.GitLab, "Still needed?")
	s.Until("a look at it", func() bool {
		return s.Count(`SELECT count(*) FROM river_job WHERE kind = 'review_sync' AND state = 'completed'`) > 0
	})
	s.rest()
	s.expect(len(s.notes("")) == 0, "an old merge request was reviewed")
	s.project.Rename("shop/basket")
	s.push(files{"a.go": "package cart\n"})
	s.shows("**Ship:**")
}

func TestBurstsAreMergedAndStaleRunsCancelled(t *testing.T) {
	s := set(t, "", script{})
	s.Config.Review.Delay = time.Minute
	s.model.Faults.Add(faults.Fault{Hang: true, Times: 1})
	s.start().open(gitlabsim.Proposal{}, nil)
	s.Until("the model to be asked", func() bool { return s.model.Faults.Calls("POST", modelsim.Path) == 1 })
	s.push(files{"a.go": "package cart\n"})
	last := s.push(files{"b.go": "package cart\n"})
	s.says("**Reviewing `" + last[:8])
	s.Until("the first run to end", func() bool { return s.Count(`SELECT count(*) FROM exchanges WHERE error <> ''`) == 1 })
	s.SetTime(s.Now().Add(time.Minute))
	s.shows("**Ship:**")
	s.expect(len(s.model.Requests()) == 1 && s.Count(`SELECT count(*) FROM reviews`) == 1 && strings.Contains(s.model.Requests()[0].Text(), "File: b.go"), "asked %v", s.model.Steps())
}

func TestGlassNeedsNoModel(t *testing.T) {
	s := set(t, "authority: gate", script{})
	s.model.Faults.Add(faults.Fault{Hang: true})
	s.start().open(gitlabsim.Proposal{}, nil).says("**Reviewing")
	s.mr.Comment(s.Maintainer.GitLab, "break glass")
	s.shows("**Passed:**")
	s.expect(s.approved() && s.status() == gitlabsim.Success, "not passed")
}

func TestRestartPaysNothingTwice(t *testing.T) {
	s := set(t, "", script{Claims: []claim{minus}})
	s.model.Faults.Add(faults.Fault{Hang: true, Skip: 1, Times: 1})
	s.start().open(gitlabsim.Proposal{}, nil)
	s.Until("the coordinator to be asked", func() bool { return s.model.Faults.Calls("POST", modelsim.Path) == 2 })
	s.Stop()
	s.Start()
	s.shows("**Hold:** 1 P1 open.")
	s.expect(slices.Equal(s.model.Steps(), []string{"coordinator", "general"}), "asked %v", s.model.Steps())
}

func TestForcePushOfARebase(t *testing.T) {
	s := reviewed(t)
	const above = "// Package cart adds up.\n"
	s.project.Commit("main", s.Maintainer.GitLab, "Document", files{"cart.go": above + cart})
	head := s.project.Commit("rebased", s.Dev.GitLab, "Change", files{"cart.go": above + broken})
	s.project.Branch("topic", s.Dev.GitLab, head)
	s.Until("the new head's review", func() bool { return strings.Contains(s.summary(), "review of `"+head[:8]+"`: 0 tokens") })
	s.shows("**Hold:** 1 P1 open.")
	s.expect(len(s.notes("")) == 2 && len(s.model.Requests()) == 2 && strings.Contains(s.summary(), "cart.go:6"), "asked %v", s.model.Steps())
}

func TestWontFixStaysAndBecomesAHint(t *testing.T) {
	s := reviewed(t)
	thread := s.notes("finding")[0]
	s.mr.Reply(s.Dev.GitLab, thread, "Won't fix: refunds are negative.")
	s.shows("**Ship:**")
	s.expect(s.notes("finding")[0].Resolved && len(s.model.Requests()) == 2, "not closed, or a model was asked")

	reworded := minus
	reworded.Title, reworded.Category, reworded.Priority = "The sum is negative", "security", "P0"
	s.model.Follow(script{Claims: []claim{reworded}})
	s.mr.Comment(s.Dev.GitLab, "@pitcrew review")
	s.Until("the second review", func() bool { return s.Count(`SELECT count(*) FROM reviews`) == 2 })
	s.shows("**Ship:**")
	s.expect(len(s.notes("finding")) == 1, "raised again")

	first := s.mr
	s.model.Follow(script{})
	s.open(gitlabsim.Proposal{SourceBranch: "other"}, nil).shows("**Ship:**")
	s.expect(strings.Contains(s.model.Requests()[3].Text(), "P1 correctness in cart.go: Subtracts each price"), "no hint")

	s.mr = first
	s.mr.Unresolve(thread)
	s.mr.Reply(s.Maintainer.GitLab, thread, "No, this must be mended.")
	s.model.Follow(script{Stance: "silent"})
	s.shows("**Hold:** 1 P1 open.")
	s.expect(s.Count(`SELECT count(*) FROM review_hints`) == 0, "the hint has stayed")
}

func TestOneConsideredReply(t *testing.T) {
	s := reviewed(t)
	thread := s.notes("finding")[0]
	say := func(text string, says script, replies, requests int) {
		t.Helper()
		s.model.Follow(says)
		s.mr.Reply(s.Dev.GitLab, thread, text)
		s.rest()
		s.expect(len(s.notes("reply")) == replies && len(s.model.Requests()) == 2+requests, "after %q: %v", text, s.model.Steps())
	}
	say("Thanks, looking.", script{Stance: "silent"}, 0, 1)
	say("I disagree.", script{Stance: "stands", Reply: "With [1] it gives -1."}, 1, 2)
	say("I still disagree.", script{}, 1, 2)
	say("@pitcrew prices are stored negated.", script{Stance: "withdrawn", Reply: "Then it is right."}, 2, 3)
	s.shows("**Ship:**")
	heard := s.model.Requests()[4].Text()
	s.expect(s.notes("finding")[0].Resolved && strings.Contains(heard, "stored negated") && !strings.Contains(heard, "pitcrew:"), "the model heard:\n%s", heard)
}

func TestAskedInChat(t *testing.T) {
	s := set(t, "enabled: false", script{Claims: []claim{minus}})
	guest, unbound := s.Person("guest", gitlabsim.Guest), s.Chat.AddChannel("eng", "lobby", s.Bot.User, s.Dev.User)
	s.start().open(gitlabsim.Proposal{}, nil)
	guest.Post(s.Channel, "@pitcrew review "+s.mr.URL())
	s.Direct(guest, "takes the Reporter role")

	s.Reply(s.Dev.Post(s.Channel, "@pitcrew review "+s.mr.URL()), "Subtracts each price")
	s.Dev.Post(unbound, "@pitcrew review "+s.mr.URL())
	s.Direct(s.Dev, "Subtracts each price")
	s.rest()
	posts := s.BotPosts(unbound)
	s.expect(len(posts) == 1 && !strings.Contains(posts[0].Text, "Hold") && len(s.notes("")) == 2, "in the lobby: %v", posts)
}
