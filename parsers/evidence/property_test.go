package evidence_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/evidence"
)

// checkReport holds what is true of every report.
func checkReport(t *testing.T, report evidence.Report, budget int) {
	t.Helper()
	if size := utf8.RuneCountInString(report.Excerpt); size > budget {
		t.Errorf("the excerpt has %d characters, over the budget of %d", size, budget)
	}
	shown := strings.Join(texts(report.Shown), "\n")
	if len(report.Shown) > 10 || utf8.RuneCountInString(shown) > 2000 {
		t.Errorf("%d lines of %d characters are shown", len(report.Shown), utf8.RuneCountInString(shown))
	}
	for _, lines := range [][]evidence.Line{report.Lines, report.Shown} {
		if !slices.IsSortedFunc(lines, func(a, b evidence.Line) int { return a.Number - b.Number }) {
			t.Errorf("lines are out of order: %v", lines)
		}
	}
	isOmission := func(row string) bool { return row == "[…]" || row == "" }
	if rows, want := slices.DeleteFunc(strings.Split(report.Excerpt, "\n"), isOmission), slices.DeleteFunc(texts(report.Lines), isOmission); !slices.Equal(rows, want) {
		t.Errorf("the excerpt is not its lines:\n%s", cmp.Diff(want, rows))
	}
	all := strings.Join(append(texts(report.Suspects), report.Excerpt, shown, report.Command, report.Ending), "\n")
	if !utf8.ValidString(all) || strings.ContainsAny(all, "\x00\x1b\r") {
		t.Errorf("the report is not clean text: %q", all)
	}
}

// chunked reads a few bytes at a time.
type chunked struct {
	io.Reader
	random *rand.Rand
}

func (c chunked) Read(b []byte) (int, error) {
	return c.Reader.Read(b[:min(len(b), 1+c.random.IntN(5000))])
}

func TestShuffledLogs(t *testing.T) {
	t.Parallel()
	rows := []string{"\xff\xfe broken\n", strings.Repeat("é", 3000) + "\n", strings.Repeat("a b ", 12_000) + "\n", echo("make"), "50%\r", "\n"}
	for _, f := range readFailures(t) {
		for _, text := range slices.Concat(f.kept, f.forbidden[:min(len(f.forbidden), 2)]) {
			rows = append(rows, text+"\n")
		}
	}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		var output strings.Builder
		for range random.IntN(60) {
			from := random.IntN(len(rows)) / (1 + 100*random.IntN(2)*random.IntN(2))
			output.WriteString(strings.Join(rows[from:min(len(rows), from+1+random.IntN(8))], ""))
		}
		log := frames[[]string{"GitLab", "GitHub", "Travis", "bare"}[seed%4]]("make", output.String())
		opts := evidence.Options{Budget: 1 + random.IntN(1<<(2+seed%14)), Redactor: redactor}
		report := read(t, log, opts)
		checkReport(t, report, opts.Budget)
		again, err := evidence.Read(chunked{strings.NewReader(log), random}, opts)
		if diff := cmp.Diff(report, again); err != nil || diff != "" {
			t.Errorf("reading in chunks changes the report (%v):\n%s", err, diff)
		}
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, failure := range readFailures(f) {
		f.Add(strings.Join(failure.kept, "\n"), uint16(400))
	}
	f.Add(script("error: one\n"), uint16(0))
	f.Fuzz(func(t *testing.T, log string, budget uint16) {
		report, err := evidence.Read(strings.NewReader(log), evidence.Options{Budget: 1 + int(budget), Redactor: redactor})
		if err != nil && !errors.Is(err, evidence.ErrBinary) {
			t.Fatal(err)
		}
		checkReport(t, report, 1+int(budget))
	})
}
