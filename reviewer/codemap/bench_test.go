package codemap

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"
	"time"

	"pitcrew/internal/sim/need"
)

func goSource(t testing.TB) string {
	return filepath.Join(strings.TrimSpace(string(must(exec.CommandContext(t.Context(), need.Program(t, "go"), "env", "GOROOT").Output()))), "src")
}

// standardLibrary is Go's, with its tests: about 4,900 files and 45 MB.
func standardLibrary(b *testing.B) *project {
	p, source := newProject(b), os.DirFS(goSource(b))
	check(fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch to := filepath.Join(p.repo.Root, name); {
		case err != nil:
			return err
		case name == "cmd" || name == "vendor" || entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		default:
			return os.WriteFile(to, must(fs.ReadFile(source, name)), 0o644)
		}
	}))
	// Packed, as a clone is.
	for _, args := range []string{"add --all", "-c user.name=dev -c user.email=dev@example.com -c gc.auto=0 commit --message Start", "repack -ad --window=0"} {
		must(exec.CommandContext(b.Context(), "git", append([]string{"-C", p.repo.Root}, strings.Fields(args)...)...).Output())
	}
	p.push(nil)
	return p
}

// measure also reports processor time, git's included, which other load on the machine does not blur.
func measure(b *testing.B, prepare, do func()) {
	spent := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			check(syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	var total time.Duration
	for b.Loop() {
		b.StopTimer()
		prepare()
		b.StartTimer()
		before := spent()
		pprof.Do(b.Context(), pprof.Labels("benchmark", b.Name()), func(context.Context) { do() }) // for pprof's -tagfocus
		total += spent() - before
	}
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	b.ReportMetric(float64(total.Milliseconds())/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(usage.Maxrss>>10), "peak-MiB")
}

// instant gives random vectors of a small model's size, so that only our own time counts.
type instant struct{}

func (instant) Model() string { return "instant" }

func (instant) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for range texts {
		vector := make([]float32, 384)
		for i := range vector {
			vector[i] = float32(rand.NormFloat64() / 19.6)
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

func BenchmarkMap(b *testing.B) {
	p, mapper := standardLibrary(b), cached(b)
	b.Run("first", func(b *testing.B) {
		measure(b, func() { must(mapper.DB.ExecContext(b.Context(), "DELETE FROM code_cache")) }, func() {
			m := must(mapper.Build(b.Context(), p.source(), nil))
			m.Close()
			b.ReportMetric(float64(len(m.files)), "files")
		})
	})

	const edited, place = "net/http/cookie.go", "func (c *Cookie) String() string {\n"
	original, pushes := string(must(os.ReadFile(filepath.Join(p.repo.Root, edited)))), 0
	for _, by := range []struct {
		name     string
		embedder Embedder
	}{{"keywords", nil}, {"vectors", instant{}}} {
		mapper.Embedder = by.embedder
		whole := func(b *testing.B) *Map {
			m := must(mapper.Build(b.Context(), p.source(), nil))
			m.Wait(b.Context())
			return m
		}
		b.Run("push with "+by.name, func(b *testing.B) {
			whole(b).Close()
			measure(b, func() {
				pushes++
				p.push(files{edited: strings.Replace(original, place, fmt.Sprintf("%s\tsanitizeCookieName(%q)\n", place, fmt.Sprint(pushes)), 1)})
			}, func() {
				m := must(mapper.Build(b.Context(), p.source(), []string{edited}))
				defer m.Close()
				if cohorts := Cohorts([]string{edited}, m.Structures(b.Context(), p.base, p.diff())); cohorts[0].Title != "Cookie.String" {
					b.Fatal(cohorts)
				}
				m.Wait(b.Context())
			})
		})
		b.Run("search with "+by.name, func(b *testing.B) {
			m := whole(b)
			defer m.Close()
			measure(b, func() {}, func() {
				if hits := m.Search(b.Context(), "close the idle connections of a client when they time out", 5); len(hits) != 5 {
					b.Fatal(hits, m.Notes())
				}
			})
			if m.meaning != nil {
				b.ReportMetric(float64(m.meaning.vectors.Load().Len()), "vectors")
			}
			b.ReportMetric(float64(cacheSize(b, mapper)>>20), "cache-MiB")
		})
	}
}
