package testers_test

import (
	"fmt"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/gitlabsim"
)

// BenchmarkSummons runs from the command to the post that lists what was merged since the last release.
func BenchmarkSummons(b *testing.B) {
	for _, merged := range []int{10, 100} {
		b.Run(fmt.Sprint(merged, " changes"), func(b *testing.B) {
			calls := 0
			for b.Loop() {
				b.StopTimer()
				s := stage.New(b, stage.Options{})
				s.Person("tester", gitlabsim.Reporter)
				s.Config.Enrolled, s.Config.Testers.Rosters = nil, map[config.Path][]config.Username{"shop": {"tester"}}
				project, maintainer := s.GitLab.AddProject("shop/cart", gitlabsim.Private), s.Maintainer.GitLab
				project.Commit("main", maintainer, "Start", gitlabsim.Files{"README.md": "A cart."})
				project.AddRelease(gitlabsim.Release{Tag: "v1", Author: maintainer})
				for i := range merged {
					branch := fmt.Sprint("change-", i)
					project.Commit(branch, s.Dev.GitLab, branch, gitlabsim.Files{branch: branch})
					project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: branch}).Merge(maintainer)
				}
				s.Start().GitLab.Faults.Reset()
				b.StartTimer()

				s.Reply(s.Dev.Post(s.Channel, "@pitcrew testers shop/cart"), "since `v1`")

				b.StopTimer()
				calls += s.GitLab.Faults.Calls("", "")
				s.Stop()
				b.StartTimer()
			}
			b.ReportMetric(float64(calls)/float64(b.N), "gitlab-calls/op")
		})
	}
}
