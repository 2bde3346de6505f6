package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

// BenchmarkMergeRequest runs from the opening of a merge request to its summary, with 30
// new lines in each file and a model that answers at once. The simulators' time is in it.
func BenchmarkMergeRequest(b *testing.B) {
	for _, n := range []int{20, 200, 1000} {
		b.Run(fmt.Sprint(n, " files"), func(b *testing.B) {
			s := build(b, stage.Options{}, "", script{Claims: []claim{minus}}).start()
			for round := 0; b.Loop(); round++ {
				b.StopTimer()
				change, branch := files{"cart.go": broken}, fmt.Sprint("topic", round)
				for i := range n - 1 {
					change[fmt.Sprintf("pkg%d/file%d.go", i/5, i)] = strings.Repeat(fmt.Sprintf("var _ = compute(%q, input.Items[%d])\n", branch, i), 30)
				}
				s.project.Commit(branch, s.Dev.GitLab, "Change", change)
				b.StartTimer()
				s.mr = s.project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: branch})
				s.says("**Hold:** 1 P1 open.")
			}
		})
	}
}
