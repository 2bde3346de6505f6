package fixer_test

import (
	"fmt"
	"testing"
	"time"

	"pitcrew/bot/stage"
)

// BenchmarkButton runs from the press to the merge request, by a recipe, in a project that the bot
// has not cloned yet. The simulated GitLab really runs the job, and that time is in it.
func BenchmarkButton(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) {
			files := unformatted(formatJob)
			for i := range size - len(files) {
				files[fmt.Sprintf("part%d/file%d.go", i/20, i)] = fmt.Sprintf("package part\n\nvar Rate%d = 1\n", i)
			}
			var answered time.Duration
			calls := 0
			for b.Loop() {
				b.StopTimer()
				s := newScene(b, stage.Options{}).push(files).withRunner()
				s.Start()
				s.ask(s.Dev).GitLab.Faults.Reset()
				b.StartTimer()

				pressed := time.Now()
				s.press(s.Dev)
				answered += time.Since(pressed)
				s.ends("**Fixed:**")

				b.StopTimer()
				calls += s.GitLab.Faults.Calls("", "")
				s.Stop()
				b.StartTimer()
			}
			b.ReportMetric(answered.Seconds()*1000/float64(b.N), "press-ms")
			b.ReportMetric(float64(calls)/float64(b.N), "gitlab-calls/op")
		})
	}
}
