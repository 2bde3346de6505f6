package reminders_test

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/store/storetest"
	"pitcrew/reminders"
)

func TestAReviewFromDraftToMergedByTheSweepAlone(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) (database, mongo string){
		"sqlite":   func(*testing.T) (string, string) { return "", "" },
		"postgres": func(t *testing.T) (string, string) { return storetest.Postgres(t), "" },
		"mongodb":  func(t *testing.T) (string, string) { return "", storetest.Mongo(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database, mongo := open(t)
			s := newScene(t, stage.Options{GitLab: paid.GitLab, Database: database})
			s.Config.Mongo.URL = config.Secret(mongo)
			s.start()
			var story strings.Builder
			look := func(what string) {
				t.Helper()
				s.Later()
				fmt.Fprintf(&story, "» %s\n%s\n", what, s.one(s.BotPosts(s.Channel)))
			}

			request := s.open("Draft: Give a discount", s.first, s.second)
			job := build(request, gitlabsim.Running)
			s.Later()
			s.have(0, s.BotPosts(s.Channel))
			request.SetDraft(s.Dev.GitLab, false)
			look("ready")
			s.notified(s.BotPosts(s.Channel)[0], "first second")

			job.Finish(gitlabsim.Job{Status: gitlabsim.Success})
			look("the pipeline ends")
			request.Approve(s.Dev.GitLab)
			request.Approve(s.Bot.GitLab)
			s.SetTime(march(8, 15, 4))
			request.Approve(s.first.GitLab)
			look("the author, the bot and one reviewer approve")

			s.At(march(9, 9, 0))
			s.have(0, append(s.digests(s.first), s.digests(s.Dev)...))
			fmt.Fprintf(&story, "» the next morning\n%s\n", s.one(s.digests(s.second)))
			request.Approve(s.second.GitLab)
			look("quorum")
			request.Unapprove(s.second.GitLab)
			s.Later()
			request.Approve(s.second.GitLab)
			s.Later()
			fmt.Fprintf(&story, "» the author hears once\n%s\n", s.one(s.directs(s.Dev, "")))
			s.say(s.second, "snooze !1")
			s.shows(s.say(s.Dev, "reminders at 9:30"), "09:30")
			request.Merge(s.Maintainer.GitLab)
			look("merged")
			golden.Check(t, "review.txt", strings.ReplaceAll(story.String(), s.GitLab.URL, "https://gitlab.example.test"))

			figures, err := reminders.Measure(t.Context(), s.DB(), march(1, 0, 0), march(31, 0, 0))
			if hours := figures.FirstReviewSeconds / 3600; err != nil || figures.Sent != 1 || figures.RemindedShare != 1 || hours < 2.95 || hours > 3 {
				t.Errorf("figures: %+v, %v", figures, err)
			}
			if s.Count(`SELECT count(*) FROM turns`)+s.Count(`SELECT count(*) FROM documents WHERE collection = 'review_states'`) > 0 {
				t.Error("the state has outlived the merge request")
			}
		})
	}
}

func TestLostRepeatedAndReorderedWebhooksConverge(t *testing.T) {
	t.Parallel()
	t.Run("one server", func(t *testing.T) {
		t.Parallel()
		converge(newScene(t, paid).start())
	})
	t.Run("two replicas", func(t *testing.T) {
		t.Parallel()
		s := newScene(t, stage.Options{GitLab: paid.GitLab, Database: storetest.Postgres(t)}).start()
		s.addReplica()
		converge(s)
	})
}

func converge(s *scene) {
	hook := s.project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))
	hook.Hold()
	random := mathrand.New(mathrand.NewPCG(7, 11))
	var late []*gitlabsim.Delivery
	deliver := func() {
		late = append(late, hook.Take()...)
		for range late { // some twice, some never, some much later
			late[random.IntN(len(late))].Send()
		}
	}
	var requests []*gitlabsim.MergeRequest
	for _, act := range []func(*gitlabsim.MergeRequest){
		func(m *gitlabsim.MergeRequest) { build(m, gitlabsim.Failed) },
		func(m *gitlabsim.MergeRequest) { m.Review(s.first.GitLab, gitlabsim.RequestedChanges) },
		func(m *gitlabsim.MergeRequest) { m.Push(s.Dev.GitLab, "Mend it", nil); build(m, gitlabsim.Success) },
		func(m *gitlabsim.MergeRequest) { m.Approve(s.second.GitLab); m.Approve(s.first.GitLab) },
	} {
		for len(requests) < 3 {
			requests = append(requests, s.open("Change", s.first, s.second))
		}
		for _, request := range requests {
			act(request)
		}
		deliver()
	}
	s.Later()
	deliver()
	s.Settle()

	s.have(3, s.BotPosts(s.Channel))
	for _, post := range s.BotPosts(s.Channel) {
		s.shows(post.Text, "**Approved:**", "pipeline passed", "2 of 2 votes", "`first` (approved), `second` (approved)")
	}
	s.have(3, s.directs(s.Dev, "**Approved:**"))
	s.At(march(9, 9, 0))
	s.At(march(9, 9, 30))
	s.shows(s.one(s.digests(s.Dev)).Text, "3 merge requests", "**Merge**", "**Merge**", "**Merge**")
	s.have(0, append(s.digests(s.first), s.digests(s.second)...))
}

func TestWebhooksNeedNoSweep(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.Config.PollInterval = time.Hour
	s.configure(s.project, "{count_thumbs: true}")
	s.Start()
	s.Until("the only sweep", func() bool { return s.Count(`SELECT count(*) FROM sweeps`) > 0 })
	s.project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))

	request := s.project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{Preparing: true, ChangedFiles: 7, Reviewers: []*gitlabsim.User{s.first.GitLab}})
	s.Until("a look at it", func() bool { return s.GitLab.Faults.Calls(http.MethodGet, "**/merge_requests/1") > 1 })
	request.Prepare()
	s.shows(s.Post(s.Channel, "Review wanted").Text, "7 files")
	s.project.AddPipeline(request.SourceBranch, gitlabsim.WithJobs(gitlabsim.Job{Name: "test", Status: gitlabsim.Failed}))
	s.Post(s.Channel, "pipeline failed")
	request.Award(s.second.GitLab, "thumbsup")
	s.Post(s.Channel, "1 of 2 votes")
	request.Comment(s.first.GitLab, "Why this way?")
	s.Post(s.Channel, "`first` (commented)")
	request.Close(s.Dev.GitLab)
	s.Post(s.Channel, "**Closed:**")
}

func TestThumbsCountAndAPushVoidsVotesWhereAProjectSaysSo(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.Config.Reminders.Bots = []config.Username{"maintainer"}
	s.configure(s.project, "{count_thumbs: true, push_voids_votes: true}")
	s.start()
	request := s.open("Change", s.first, s.second)
	request.Approve(s.first.GitLab)
	request.Approve(s.Maintainer.GitLab)
	build(request, gitlabsim.Failed)
	s.Later()
	request.Award(s.second.GitLab, "thumbsup") // which moves no updated_at
	s.Later()
	s.shows(s.one(s.directs(s.Dev, "")).Text, "2 of 2 votes, from `first`, `second`. Before it is merged, fix the pipeline.")

	request.Push(s.Dev.GitLab, "Mend it", nil)
	s.Later()
	s.shows(s.one(s.BotPosts(s.Channel)).Text, "**Review wanted:**", "no pipeline", "0 of 2 votes")
	s.At(march(9, 9, 0))
	s.shows(s.one(s.digests(s.first)).Text, "**Approve again**", "take it back and give it again")
}

func TestWhatWasOpenBeforeJoinsTheDigestsWithoutABurst(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.configure(s.project, "{reviewers: [second]}")
	s.SetTime(march(1, 12, 0))
	waiting, alone, approved := s.open("Waiting", s.first), s.open("Alone"), s.open("Approved")
	approved.Approve(s.first.GitLab)
	approved.Approve(s.second.GitLab)
	s.SetTime(march(8, 12, 0))
	s.start()
	alone.Comment(s.Dev.GitLab, "Anyone?")
	s.At(march(8, 14, 0))
	if posts, edits := s.Chat.Faults.Calls(http.MethodPost, "**/channels/direct"), s.GitLab.Faults.Calls(http.MethodPut, ""); posts+edits+len(s.BotPosts(s.Channel)) > 0 {
		t.Fatalf("%d direct messages, %d edits, and in the channel %v", posts, edits, s.BotPosts(s.Channel))
	}

	s.At(march(9, 9, 0))
	s.shows(s.one(s.digests(s.first)).Text, "**Review**", "Waiting · 7 days old")
	s.shows(s.one(s.digests(s.Dev)).Text, "**Find a reviewer**", "Alone", "**Merge**", "Approved")
	waiting.SetReviewers(s.Dev.GitLab, s.first.GitLab, s.second.GitLab)
	s.Later()
	s.shows(s.one(s.BotPosts(s.Channel)).Text, "**Review wanted:**", "Waiting")
}

func TestEachReviewerIsNotifiedOnceAndOnlyIfTheyCanAct(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	outside, away, guest := s.Person("outside", gitlabsim.Developer), s.Person("away", gitlabsim.Developer), s.Person("guest", gitlabsim.Guest)
	stranger := stage.Person{GitLab: s.GitLab.AddUser(gitlabsim.User{Username: "stranger"})}
	s.GitLab.Grant("shop", stranger.GitLab, gitlabsim.Developer)
	s.Channel.Remove(outside.User)
	s.Channel.Remove(guest.User)
	s.start().say(away, "away until 15 March")
	secret := rand.Text()
	// Mattermost takes the post, but its answer is lost.
	s.Chat.Faults.Add(faults.Fault{Method: http.MethodPost, Path: "**/posts", After: true, Status: http.StatusBadGateway, Times: 1})
	request := s.open("@channel ask @maintainer, DEPLOY_TOKEN="+secret, s.first, outside, away, guest, stranger)
	s.Direct(outside, "Review wanted")
	s.Later()

	post := s.one(s.BotPosts(s.Channel))
	s.notified(post, "first")
	s.shows(post.Text, "@first, @outside, `away` (away until 15 March), `guest` (no access), `stranger` (not found in Mattermost)")
	s.hides(post.Text, secret)
	s.have(0, append(s.directs(guest, ""), s.directs(s.first, "")...))
	if s.Count(`SELECT count(*) FROM documents WHERE body LIKE $1`, "%"+secret+"%") > 0 {
		t.Error("the secret is in the store")
	}

	request.SetReviewers(s.Dev.GitLab, s.first.GitLab, s.second.GitLab, outside.GitLab)
	s.Later()
	s.notified(s.one(s.Chat.Thread(post)[1:]), "second")
	s.one(s.directs(outside, ""))
	if figures, err := reminders.Measure(t.Context(), s.DB(), march(1, 0, 0), march(31, 0, 0)); err != nil || fmt.Sprint(figures.Unmatched) != "[stranger]" {
		t.Errorf("unmatched: %v, %v", figures.Unmatched, err)
	}
}

func TestWithNoChannelEachReviewerIsAskedDirectly(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.Config.Channels = nil
	s.start()
	request := s.open("Old title", s.first, s.second)
	s.Later()
	s.GitLab.Grant("shop", s.second.GitLab, gitlabsim.NoAccess)
	request.SetTitle(s.Dev.GitLab, "New title")
	request.Close(s.Dev.GitLab)
	s.Later()

	s.have(0, s.BotPosts(s.Channel))
	s.shows(s.one(s.directs(s.first, "")).Text, "**Closed:**", "New title")
	s.shows(s.one(s.directs(s.second, "")).Text, "Old title")
}

func TestAWatchGivesAProjectItsChannelUntilItEnds(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid).start()
	own := s.Chat.AddChannel("eng", "web", s.Bot.User, s.Maintainer.User, s.first.User)
	s.Reply(s.Maintainer.Post(own, "@pitcrew watch shop/web confirm"), "I now explain")
	request := s.open("Old title", s.first)
	s.notified(s.Post(own, "Review wanted"), "first")

	s.Reply(s.Maintainer.Post(own, "@pitcrew unwatch shop/web"), "any more")
	request.SetTitle(s.Dev.GitLab, "New title")
	s.Later()
	s.shows(s.Post(own, "Review wanted").Text, "Old title")
	s.have(0, s.BotPosts(s.Channel))
}

func TestOurOwnFixIsReviewedWithItsAssigneeAsTheAuthor(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.configure(s.project, "{reviewers: [dev, first, pitcrew], quorum: 1}")
	s.start()
	request := s.project.OpenMergeRequest(s.Bot.GitLab, gitlabsim.Proposal{Title: "Fix the build", Assignees: []*gitlabsim.User{s.Dev.GitLab}})
	request.Approve(s.Dev.GitLab)
	s.Later()
	s.shows(s.one(s.BotPosts(s.Channel)).Text, "By `dev`", "0 of 1 vote", "Reviewers: @first")
	request.Approve(s.first.GitLab)
	s.Later()
	s.shows(s.one(s.directs(s.Dev, "")).Text, "**Approved:**", "It is yours to merge.")
}

func TestReviewersArePickedFromTheOwnersOnTheTargetBranch(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}) // with one seat for a reviewer
	away, reporter := s.Person("away", gitlabsim.Developer), s.Person("reporter", gitlabsim.Reporter)
	s.Person("other", gitlabsim.Developer)
	away.SetStatus("ooo")
	for _, member := range []stage.Person{s.Dev, s.second, away, reporter} {
		s.GitLab.Grant("shop/backend", member.GitLab, gitlabsim.Guest)
	}
	s.project.Commit("main", s.Maintainer.GitLab, "Name the owners", gitlabsim.Files{
		".gitlab/CODEOWNERS": "* @other\r\n/cart/ @shop/backend @nobody\r\n*.sql @@maintainer\r\n", ".pitcrew.yml": "reminders: {reviewers: first}",
	})
	s.start()
	s.project.Commit("change", s.Dev.GitLab, "Change", gitlabsim.Files{"cart/a.go": "a", "cart/b.go": "b", "db/c.sql": "c", "cart/CODEOWNERS": "* @first"})
	request := s.project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "change"})
	s.Later()

	s.notified(s.one(s.BotPosts(s.Channel)), "maintainer second")
	if seated := request.View().Reviewers; len(seated) != 1 || seated[0] != s.second.GitLab {
		t.Errorf("GitLab has the reviewers %v", seated)
	}
	s.At(march(9, 9, 0))
	s.one(s.digests(s.second))
	s.one(s.digests(s.Maintainer))

	request.SetReviewers(s.Dev.GitLab)
	s.Later()
	s.shows(s.one(s.BotPosts(s.Channel)).Text, "No reviewer yet")
	if calls := s.GitLab.Faults.Calls(http.MethodPut, ""); calls != 1 {
		t.Errorf("the reviewers were set %d times", calls)
	}
}

func TestPicksEvenOutTheLoad(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.configure(s.project, "{reviewers: [first, second, maintainer], quorum: 1}")
	s.start()
	s.open("Named", s.first)
	s.open("Named", s.first)
	s.Later()
	for range 4 {
		s.open("Unnamed")
	}
	s.Later()
	load := map[string]int{}
	for _, request := range s.project.MergeRequests() {
		for _, reviewer := range request.View().Reviewers {
			load[reviewer.Username]++
		}
	}
	if fmt.Sprint(load) != "map[first:2 maintainer:2 second:2]" {
		t.Errorf("the load is %v", load)
	}
}

func TestAQuietSweepCostsTheSameHoweverMuchIsOpen(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	projects := []*gitlabsim.Project{s.project, s.GitLab.AddProject("shop/api", gitlabsim.Private)}
	for i := range 40 {
		build(s.openIn(projects[i%2], "Change", s.first), gitlabsim.Running)
	}
	s.SetTime(march(8, 13, 0))
	s.start().Later()

	rounds := func(kind string) int { return s.Count(`SELECT count(*) FROM river_job WHERE kind = $1`, kind) }
	sweeps, polls := rounds("sweep"), rounds("poll_reviews")
	s.GitLab.Faults.Reset()
	s.Later()
	s.Later()
	// A round of each may have been under way at the reset.
	calls := s.GitLab.Faults.Calls("", "")
	if sweeps, polls = rounds("sweep")-sweeps+1, rounds("poll_reviews")-polls+1; calls > sweeps+len(projects)*polls {
		t.Errorf("%d calls in %d sweeps and %d polls", calls, sweeps, polls)
	}

	build(s.project.MergeRequests()[3], gitlabsim.Failed)
	s.Later()
	s.At(march(9, 9, 0))
	s.shows(s.one(s.digests(s.Dev)).Text, "1 merge request", "**Fix the pipeline**")
	s.shows(s.one(s.digests(s.first)).Text, "**39 merge requests", "25. ", "And 14 more")
	if read := s.GitLab.Faults.Calls(http.MethodGet, "**/merge_requests/*"); read != 1 {
		t.Errorf("one change and a morning's digests had %d merge requests read", read)
	}
}
