package reviewer_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/services"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer"
	"pitcrew/reviewer/reviewtest"
)

type (
	files  map[string]string
	claim  = reviewtest.Claim
	script = reviewtest.Script
)

const deleted = "\x00deleted"

const cart = `package cart

func Total(prices []int) int {
	total := 0
	for _, price := range prices {
		total += price
	}
	return total
}

func Mean(prices []int) int {
	if len(prices) == 0 {
		return 0
	}
	return Total(prices) / len(prices)
}
`

// broken is cart with one line wrong, and minus is the finding for it.
var (
	broken = strings.Replace(cart, "total += price", "total -= price", 1)
	minus  = claim{Title: "Subtracts", Path: "cart.go", Line: 6, Quote: "\t\ttotal -= price", Replacement: "\t\ttotal += price"}
)

// A scene is a real checkout whose uncommitted work is reviewed, again and again.
type scene struct {
	testing.TB
	dir    string
	model  *reviewtest.Model
	config config.Config
	last   reviewer.Report
	anew   bool
}

func start(t *testing.T, base files) *scene {
	t.Helper()
	t.Parallel()
	return startWith(t, modelsim.Options{}, base)
}

func startWith(t testing.TB, opts modelsim.Options, base files) *scene {
	s := &scene{TB: t, dir: t.TempDir(), model: reviewtest.Start(t, opts), config: config.Default()}
	s.model.Serve(&s.config)
	s.config.CacheDir = config.File(t.TempDir())
	s.git("init", "-q", "-b", "main")
	s.commit(base)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *scene) git(args ...string) {
	cmd := exec.CommandContext(s.Context(), "git", append([]string{"-C", s.dir, "-c", "user.name=dev", "-c", "user.email=dev@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (s *scene) write(changes files) *scene {
	for name, content := range changes {
		name = filepath.Join(s.dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		if content == deleted {
			err = cmp.Or(err, os.Remove(name))
		} else {
			err = cmp.Or(err, os.WriteFile(name, []byte(content), 0o644))
		}
		if err != nil {
			s.Fatal(err)
		}
	}
	return s
}

func (s *scene) commit(changes files) {
	s.write(changes).git("add", "-A")
	s.git("commit", "-q", "--allow-empty", "-m", "Work")
}

func (s *scene) services() services.Services { return must(services.New(s.config)) }
func (s *scene) reviewer() reviewer.Reviewer { return must(reviewer.New(s.services())) }

func (s *scene) change() reviewer.Change {
	local := must(git.OpenLocal(s.Context(), s.dir))
	s.Cleanup(func() { local.Close() })
	change := must(reviewer.LocalChange(s.Context(), local, "", ""))
	change.Anew = s.anew
	return change
}

func (s *scene) plan() reviewer.Report {
	return must(s.reviewer().Plan(s.Context(), s.change(), s.last))
}

func (s *scene) review(says script) reviewer.Report {
	s.model.Follow(says)
	s.last = must(s.reviewer().Review(s.Context(), s.change(), s.last))
	return s.last
}

// want checks the verdict, and each finding as "status priority place title".
func (s *scene) want(verdict reviewer.Verdict, findings ...string) {
	s.Helper()
	var got []string
	for _, f := range s.last.Findings {
		got = append(got, fmt.Sprint(f.Status, " ", f.Priority, " ", f.Where(), " ", f.Title))
	}
	if s.last.Verdict != verdict || !slices.Equal(got, findings) {
		s.Fatalf("%s with %q and gaps %q\nwant %s with %q", s.last.Verdict, got, s.last.Gaps, verdict, findings)
	}
}

func checksThat(report reviewer.Report, status reviewer.Outcome) string {
	var names []string
	for _, c := range report.Checks {
		if c.Status == status {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

// code returns n distinct lines that look like a program.
func code(name string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "\tresult%d := compute(%q, input.Items[%d])\n", i, name, i)
	}
	return text.String()
}

// token looks like a real one of GitLab's.
func token() string { return "glpat" + "-" + "Xq7Lm2Vw9" + "Tr4Zk8Bn3Hd" }

// failing makes one step answer with text.
func failing(step, text string) func(string, modelsim.Request) (modelsim.Reply, bool) {
	return func(asking string, _ modelsim.Request) (modelsim.Reply, bool) {
		return modelsim.Reply{Text: text}, asking == step
	}
}
