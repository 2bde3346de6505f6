package reminders_test

import (
	"fmt"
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

func TestFourWeeksInTwoTimeZones(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	s.Config.Reminders.TimeZone, s.Config.Reminders.Holidays = "Europe/Berlin", config.Holidays{"03-18"}
	s.second.SetTimezone("America/New_York")
	s.start()
	stuck := s.open("Stuck", s.first)
	s.open("Overseas", s.second)
	s.Later()

	var diary strings.Builder
	seen := map[string]bool{}
	visit := func(day, hour, minute int) {
		t.Helper()
		s.At(march(day, hour, minute))
		for _, post := range append(append(s.digests(s.first), s.digests(s.second)...), s.BotPosts(s.Channel)[2:]...) {
			if heading, _, _ := strings.Cut(strings.TrimPrefix(post.Text, "**"), "**"); !seen[post.ID] {
				fmt.Fprintf(&diary, "%s UTC %v %s\n", march(day, hour, minute).Format("Mon _2 Jan 15:04"), post.Notified, heading)
			}
			seen[post.ID] = true
		}
	}
	down := func(day, hour int) {
		t.Helper()
		s.Stop()
		s.SetTime(march(day, hour, 0))
		fmt.Fprintf(&diary, "%s UTC the bot starts\n", march(day, hour, 0).Format("Mon _2 Jan 15:04"))
		s.Start()
		visit(day, hour, 0)
	}
	// Nine o'clock is 8:00, then 7:00 UTC in Berlin; 14:00, then 13:00 in New York.
	visit(9, 7, 55)
	visit(9, 8, 0)
	visit(9, 13, 0)
	visit(9, 14, 0)
	down(9, 15)  // nobody hears twice
	down(10, 20) // too late for Berlin, but not for New York
	visit(11, 8, 0)
	visit(11, 14, 0)
	for day := 12; day <= 30; day++ {
		if day >= 29 {
			visit(day, 7, 0)
		} else {
			visit(day, 8, 0)
		}
		if weekday := march(day, 0, 0).Weekday(); weekday != time.Saturday && weekday != time.Sunday {
			visit(day, 13, 0)
		}
	}
	stuck.Push(s.Dev.GitLab, "Try again", nil)
	s.Later()
	visit(31, 7, 0)
	visit(32, 7, 0)
	golden.Check(t, "weeks.txt", diary.String())
	s.shows(s.Post(s.Channel, "**Stuck:**").Text, "It waits for @first to review, and 6 reminders did not help.")

	figures, err := reminders.Measure(t.Context(), s.DB(), march(1, 0, 0), march(40, 0, 0))
	if err != nil || figures.Sent != 14 || figures.MedianPings != 7 || figures.MostPings != 8 || figures.MergeRequests != 2 {
		t.Errorf("figures: %+v, %v", figures, err)
	}
}

func TestADigestAfterAnOutageNamesNothingThatWasSettled(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	muted, archived := s.GitLab.AddProject("shop/muted", gitlabsim.Private), s.GitLab.AddProject("shop/archived", gitlabsim.Private)
	s.start()
	var requests []*gitlabsim.MergeRequest
	for _, title := range []string{"Merged", "Approved", "Red", "Conflicting", "Drafted", "Older", "Newer"} {
		requests = append(requests, s.open(title, s.first, s.second))
	}
	s.openIn(muted, "Muted", s.first)
	s.openIn(archived, "Archived", s.first)
	s.Later()

	s.Stop()
	s.SetTime(march(9, 7, 0))
	requests[0].Merge(s.Maintainer.GitLab)
	requests[1].Approve(s.first.GitLab)
	build(requests[2], gitlabsim.Failed)
	requests[3].SetConflicts(true)
	requests[4].SetDraft(s.Dev.GitLab, true)
	s.configure(muted, "{enabled: false}")
	archived.Configure(func(settings *gitlabsim.Settings) { settings.Archived = true })
	s.SetTime(march(9, 11, 0))
	resume := s.GitLab.Faults.Add(faults.Fault{Path: "**/groups/shop/merge_requests", Hang: true}) // the digest wins the race
	s.Start()

	digest := s.Direct(s.first, "for you")
	resume()
	s.shows(digest.Text, "2 merge requests", "Older", "Newer")
	s.Post(s.Channel, "**Merged:**")
}

func TestWhoGetsNoDigest(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	var people []stage.Person
	for _, name := range []string{"ooo", "beach", "said", "off", "deactivated", "removed", "demoted", "blocked"} {
		people = append(people, s.Person(name, gitlabsim.Developer))
	}
	s.start()
	s.open("Private plans", append(people, s.first)...)
	s.Later()
	people[0].SetStatus("ooo")
	people[1].SetCustomStatus("palm_tree", "", march(10, 0, 0))
	s.say(people[2], "away until Thursday")
	s.say(people[3], "reminders off")
	people[4].Deactivate()
	s.GitLab.Grant("shop", people[5].GitLab, gitlabsim.NoAccess)
	s.GitLab.Grant("shop", people[6].GitLab, gitlabsim.Guest)
	people[7].GitLab.SetState(gitlabsim.Blocked)

	for i, want := range []string{"first", "first beach", "first beach said"} {
		s.At(march(9+i, 9, 0))
		var got []string
		for _, person := range append([]stage.Person{s.first, s.Dev, s.second}, people...) {
			if s.Count(`SELECT count(*) FROM pings WHERE user_id = $1 AND created_at >= $2`, person.ID, march(9+i, 0, 0).UnixMilli()) > 0 {
				got = append(got, person.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("on the %dth: %v, want %s", 9+i, got, want)
		}
	}
	people[5].Post(people[5].DirectWith(s.Bot.User), "reviews")
	s.shows(s.Direct(people[5], "").Text, "Nothing waits for you.")
}

func TestATypoInTheSettingsChangesNothingAndIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	quiet := s.GitLab.AddProject("shop/quiet", gitlabsim.Private)
	s.configure(s.project, "{enabled: false, quorum: 3}")
	s.configure(quiet, "{review_requests: false, quorum: 1}")
	s.start()
	s.open("Before", s.first)
	s.openIn(quiet, "Unannounced", s.second)
	s.openIn(quiet, "Unannounced", s.second).Approve(s.second.GitLab)
	s.Later()
	s.configure(s.project, "{enabled: false, qourum: 3}")
	s.open("After", s.first)
	s.Later()
	s.have(2, s.BotPosts(s.Channel))
	s.have(0, s.directs(s.Dev, ""))
	s.shows(s.Post(s.Channel, "After").Text, "0 of 3 votes", "line 1", "reminders.qourum", "reminders.quorum")

	s.At(march(9, 9, 0))
	s.have(0, s.digests(s.first))
	s.shows(s.one(s.digests(s.second)).Text, "Unannounced")
}

func TestADigestWhoseAnswerWasLostGoesOutAndCountsOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid).start()
	s.open("Change", s.first)
	s.Later()
	s.Chat.Faults.Add(faults.Fault{Method: http.MethodPost, Path: "**/posts", After: true, Status: http.StatusBadGateway, Times: 1})
	s.SetTime(march(9, 9, 0))
	s.Direct(s.first, "for you")
	s.At(march(9, 9, 30))
	s.one(s.digests(s.first))
	if pings := s.Count(`SELECT count(*) FROM pings`); pings != 1 {
		t.Errorf("%d pings", pings)
	}
}

func TestSnoozing(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid).start()
	web := s.open("In web", s.first)
	s.Later()
	s.openIn(s.GitLab.AddProject("shop/api", gitlabsim.Private), "In api", s.first)
	s.open("Not theirs", s.second)
	s.Later()
	for command, want := range map[string]string{
		"snooze !1":                  "could be `shop/api!1` or `shop/web!1`",
		"snooze shop/web!2":          "no such merge request waits for you",
		"snooze shop/none!1":         "no such merge request waits for you",
		"snooze web!1 until someday": "I cannot read that date. Send, for example, `@pitcrew snooze shop/web!12 until Monday`",
		"snooze all until 1 March":   "has passed",
		"snooze shop/web":            "Nothing has changed",
	} {
		s.shows(s.say(s.first, command), want)
	}

	s.At(march(9, 9, 0))
	digest := s.one(s.digests(s.first))
	s.shows(digest.Text, "In web", "In api")
	s.shows(s.Press(s.first, digest, "Snooze web!1"), "`shop/web!1`", "before Friday 12 March")
	s.At(march(10, 9, 0))
	s.hides(s.digests(s.first)[1].Text, "In web")
	s.shows(s.Press(s.first, digest, "Snooze all"), "all your merge requests", "before Saturday 13 March")
	s.At(march(12, 9, 0))
	s.have(2, s.digests(s.first))

	s.shows(s.say(s.first, "snooze <"+web.URL()+"/diffs> for 2 weeks"), "`shop/web!1`", "Friday 26 March")
	s.shows(s.say(s.first, "Snooze 2 days"), "all your merge requests", "Sunday 14 March")
	s.shows(s.say(s.first, "reminders on"), "Monday 15 March")
	s.At(march(15, 9, 0))
	s.shows(s.digests(s.first)[2].Text, "In web", "In api")
}

func TestChoosingATimeAndAskingForTheList(t *testing.T) {
	t.Parallel()
	s := newScene(t, paid)
	stranger := stage.Person{User: s.Chat.AddUser("stranger")}
	s.first.SetTimezone("Asia/Kolkata")
	s.start()
	s.open("Private plans", s.first, s.second)
	s.Later()
	for _, step := range [][2]string{
		{"reminders", "at 09:00, `Asia/Kolkata` time"},
		{"reminders off", "are off"},
		{"Reminders at 10:40 AM", "at 10:40"},
		{"reminders at 25:00", "Nothing has changed: I cannot read that time. Send, for example, `@pitcrew reminders at 10:30`"},
		{"reminders at TZ=UTC", "Nothing has changed"},
		{"reminders please stop", "Use `@pitcrew reminders [at TIME|off|on]`"},
		{"reminders", "at 10:40, `Asia/Kolkata` time, on working days when something waits for you. The next such day is Tuesday 9 March."},
	} {
		s.shows(s.say(s.first, step[0]), step[1])
	}
	s.shows(s.say(s.second, "reminders at `0 8 * * sat,sun`"), "at 08:00", "Saturday 13 March")
	s.shows(s.say(stranger, "reviews"), "link GITLAB-USERNAME")

	s.At(march(9, 5, 5))
	s.have(0, s.digests(s.first))
	s.At(march(9, 5, 10))
	s.one(s.digests(s.first))
	s.shows(s.say(s.first, "reminders at 15:00"), "Wednesday 10 March")
	s.At(march(9, 9, 30))
	s.one(s.digests(s.first))
	s.have(0, s.digests(s.second))

	asked := s.second.Post(s.Channel, "@pitcrew reviews")
	s.hides(s.Reply(asked, "direct message").Text, "Private plans")
	s.shows(s.Direct(s.second, "for you**").Text, "**Review**", "Private plans")
	if pings := s.Count(`SELECT count(*) FROM pings`); pings != 1 {
		t.Errorf("%d pings: the list is none", pings)
	}
}

func TestANewTimeReachesTheReplicaThatSendsDigests(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{Database: storetest.Postgres(t)})
	s.Config.Queues = []string{"chat"}
	s.Start()
	s.addReplica("background", "sweep", "review")
	s.Later()
	s.open("Change", s.first)
	s.At(march(8, 12, 16))
	s.say(s.first, "reminders at 12:20")
	s.At(march(8, 12, 20))
	s.one(s.digests(s.first))
}
