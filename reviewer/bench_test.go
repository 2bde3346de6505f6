package reviewer_test

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/reviewer"
)

// instant finds nothing at once. Like the real client, it redacts all that it is sent.
type instant struct{ redact func(string) string }

func (m instant) Ask(_ context.Context, request llm.Request) (llm.Answer, error) {
	for _, message := range request.Messages {
		message.Redacted(m.redact)
	}
	return llm.Answer{Text: `{"findings":[]}`}, nil
}

// cpu is the time that this process and its finished children have worked.
func cpu() (spent time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		spent += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return spent
}

// BenchmarkOwnTime is a full review from git's diff on, with 30 changed lines in each file.
func BenchmarkOwnTime(b *testing.B) {
	for _, n := range []int{20, 200, 1000} {
		b.Run(fmt.Sprint(n, " files"), func(b *testing.B) {
			s := sized(b, n, 30)
			s.git("checkout", "-q", "-b", "topic")
			s.commit(nil)
			r, model := s.reviewer(), instant{s.services().Redactor.Text}
			r.Models = func(llm.Task) agent.Model { return model }
			before := cpu()
			for b.Loop() {
				if report := must(r.Review(b.Context(), s.change(), reviewer.Report{})); report.Verdict != reviewer.Ship {
					b.Fatal(report.Gaps)
				}
			}
			b.ReportMetric(float64((cpu()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

// BenchmarkTokens counts what is sent to a model that calls no tool and makes one finding.
func BenchmarkTokens(b *testing.B) {
	for _, tt := range []struct {
		tier         string
		files, lines int
	}{{"trivial", 1, 6}, {"lite", 3, 30}, {"full", 20, 30}} {
		b.Run(tt.tier, func(b *testing.B) {
			for b.Loop() {
				s := sized(b, tt.files, tt.lines)
				first := s.review(script{Claims: []claim{{Path: "pkg0/file0.go", Quote: code("new", 1)}}}).Receipt
				b.ReportMetric(float64(first.Tokens()), "tokens")
				b.ReportMetric(float64(first.Tokens()-first.CachedTokens), "uncached")
				if tt.lines == 30 {
					b.ReportMetric(100*float64(s.pushOneLine().Receipt.Tokens())/float64(first.Tokens()), "%-for-one-line")
				}
			}
		})
	}
}
