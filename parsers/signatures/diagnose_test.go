package signatures

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"pitcrew/parsers/evidence"
	"pitcrew/parsers/redact"
)

var testRedactor = sync.OnceValue(func() *redact.Redactor { return redact.New(redact.Options{}) })

func read(t testing.TB, log string) evidence.Report {
	t.Helper()
	report, err := evidence.Read(strings.NewReader(log), evidence.Options{Redactor: testRedactor()})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// progress is n lines that say nothing about a failure.
func progress(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "Compiling part %d of the shop\n", i)
	}
	return b.String()
}

// TestDecisions holds the cases in which more than one line has a say.
func TestDecisions(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(filepath.Join("testdata", "decisions.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct{ Name, Want, Reason, Says, Log string }
	if err := yaml.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			d := Builtin().Diagnose(read(t, strings.ReplaceAll(c.Log, "(progress)\n", progress(60))), c.Reason)
			if got := fmt.Sprint(d.Owner, " ", d.Category); got != c.Want || !strings.Contains(d.Summary, c.Says) {
				t.Errorf("got %s by %q: %s\nwant %s, saying %q", got, d.Signature, d.Summary, c.Want, c.Says)
			}
		})
	}
}

// TestSurroundingsDoNotMoveTheBlame puts every example into the noise of real jobs.
// There a weak signature may lose its owner, but none may change sides.
func TestSurroundingsDoNotMoveTheBlame(t *testing.T) {
	t.Parallel()
	const run, failed = "$ ./run\n", "ERROR: Job failed: exit code 1\n"
	surroundings := map[string]func(log string) string{
		"a long job": func(log string) string { return run + progress(300) + log + failed },
		"an earlier command's error": func(log string) string {
			return "$ ./notify || true\ncurl: (6) Could not resolve host: chat.example.test\n" + run + log + failed
		},
		"a retry that recovered": func(log string) string {
			return run + "fetch: read tcp 192.0.2.1:443: connection reset by peer\nRetrying in 2s\n" + progress(60) + log + failed
		},
		"a failing after_script": func(log string) string {
			return run + log + "Running after_script\n$ ./report\ncurl: (7) Failed to connect to chat.example.test port 443: Connection refused\n" + failed
		},
		"a harmless missing command": func(log string) string {
			return run + "./version.sh: line 3: git: command not found\n" + progress(300) + log + failed
		},
		"Windows line endings": func(log string) string { return strings.ReplaceAll(run+log+failed, "\n", "\r\n") },
		"GitHub Actions": func(log string) string {
			return "##[group]Run ./run\n./run\n##[endgroup]\n" + log + "##[error]Process completed with exit code 1.\nPost job cleanup.\n"
		},
	}
	for name, surround := range surroundings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, s := range parsedBuiltin(t) {
				for i, e := range s.Examples {
					if len(s.match) == 0 || strings.HasPrefix(e.Log, "$ ") || strings.Contains(e.Log, "Job failed") {
						continue
					}
					if d := Builtin().Diagnose(read(t, surround(e.Log)), ""); d.Owner != s.Owner && (d.Owner != Unknown || s.Role.rank() <= cause.rank()) {
						t.Errorf("%s, example %d: %s by %q: %s", s.ID, i+1, d.Owner, d.Signature, d.Summary)
					}
				}
			}
		})
	}
}

func TestTheSameReportGetsTheSameAnswerInParallel(t *testing.T) {
	t.Parallel()
	catalogue, report := loadBuiltin(), read(t, "$ go test ./...\n--- FAIL: TestTotal (0.00s)\n    cart_test.go:3: got 10, want 12\n")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if d := catalogue.Diagnose(report, "script_failure"); d.Signature != "go-test" || d.Line.Number != 2 {
				t.Errorf("got %+v", d)
			}
		})
	}
	group.Wait()
}

// BenchmarkDiagnose measures a full excerpt. Cold is what `pitcrew explain` pays:
// it loads the catalogue, and compiles the patterns that the log wakes.
func BenchmarkDiagnose(b *testing.B) {
	log := "$ npm test\n"
	for _, s := range parsedBuiltin(b) {
		if s.Category == Test || s.Category == Network {
			log += s.Examples[0].Log
		}
	}
	report := read(b, log+"ERROR: Job failed: exit code 1\n")
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			loadBuiltin().Diagnose(report, "script_failure")
		}
	})
	b.Run("warm", func(b *testing.B) {
		for b.Loop() {
			Builtin().Diagnose(report, "script_failure")
		}
	})
}
