package reminders_test

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

// BenchmarkDigests times one morning of the real bot on SQLite, the simulators' work
// included: 10,000 open merge requests in 200 projects, each waiting for two of 2,000
// people, all of whom are due at once and must be matched anew.
func BenchmarkDigests(b *testing.B) {
	const people, projects, requests = 2000, 200, 10_000
	s := stage.New(b, stage.Options{GitLab: paid.GitLab, Patience: time.Hour})
	s.Config.PollInterval = 5 * time.Second
	s.SetTime(march(1, 12, 0))
	var users []*gitlabsim.User
	for i := range people {
		users = append(users, s.Person(fmt.Sprint("reviewer", i), gitlabsim.Developer).GitLab)
	}
	for p := range projects {
		project := s.GitLab.AddProject(fmt.Sprint("shop/service", p), gitlabsim.Private)
		for i := range requests / projects {
			// Teams overlap, so that each person has turns in two projects.
			member := func(n int) *gitlabsim.User { return users[(p*people/projects+n%20)%people] }
			project.OpenMergeRequest(member(i), gitlabsim.Proposal{Title: "Change something", Reviewers: []*gitlabsim.User{member(i + 1), member(i + 8)}})
		}
	}
	s.SetTime(march(5, 19, 0))
	s.Start()
	await := func(want int, query string) {
		for s.Count(query) < want {
			time.Sleep(100 * time.Millisecond)
		}
	}
	await(2*requests, `SELECT count(*) FROM turns`)

	var busy time.Duration
	calls, day := 0, 8
	for b.Loop() {
		b.StopTimer()
		s.At(march(day, 8, 0)) // the day's full sweep
		if _, err := s.DB().ExecContext(b.Context(), `DELETE FROM accounts; DELETE FROM digests`); err != nil {
			b.Fatal(err)
		}
		s.GitLab.Faults.Reset()
		s.SetTime(march(day, 9, 0))
		before := processorTime(b)
		b.StartTimer()
		await(people, `SELECT count(*) FROM digests WHERE pings > 0`)
		busy, calls, day = busy+processorTime(b)-before, calls+s.GitLab.Faults.Calls("", ""), day+7
	}
	if pings := s.Count(`SELECT count(*) FROM pings`); pings != 2*requests*b.N {
		b.Errorf("%d pings", pings)
	}
	b.ReportMetric(float64(calls)/float64(b.N), "gitlab-calls/op")
	b.ReportMetric(busy.Seconds()/float64(b.N), "cpu-s/op")
}

// BenchmarkList runs from the command `reviews` to the list of what waits for its sender.
func BenchmarkList(b *testing.B) {
	for _, waiting := range []int{10, 100} {
		b.Run(fmt.Sprint(waiting, " waiting"), func(b *testing.B) {
			s := stage.New(b, stage.Options{GitLab: paid.GitLab})
			s.Config.PollInterval, s.Config.People.RequestLimit = 5*time.Second, 1_000_000
			project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
			for range waiting {
				project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{Title: "Change something", Reviewers: []*gitlabsim.User{s.Maintainer.GitLab}})
			}
			s.SetTime(s.Now().Add(time.Hour))
			s.Start().Later()
			direct := s.Maintainer.DirectWith(s.Bot.User)
			for b.Loop() {
				before := len(s.BotPosts(direct))
				s.Maintainer.Post(direct, "reviews")
				s.Until("the list", func() bool { return len(s.BotPosts(direct)) > before })
			}
			s.Direct(s.Maintainer, fmt.Sprint(waiting, " merge requests wait"))
		})
	}
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
