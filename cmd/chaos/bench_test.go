package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
)

// These benchmarks put load on the real binary, with no faults. Each turn of a loop is
// a whole batch. The simulators and the databases share the machine with it.

const mebibyte = 1 << 20

type load struct {
	*world
	b       *testing.B
	written int
}

func startLoad(b *testing.B, opts options) *load {
	opts.binary, opts.logs, opts.poll = build(b.Context(), b), b.TempDir(), time.Minute
	l := &load{world: newWorld(b.Context(), b, opts), b: b}
	l.start()
	l.Until("the first sweep", func() bool { return l.Count(`SELECT count(*) FROM sweeps WHERE swept_at > 0`) > 0 })
	return l
}

func onEachDatabase(b *testing.B, bench func(*testing.B, *load)) {
	b.Run("sqlite", func(b *testing.B) { bench(b, startLoad(b, options{replicas: 1})) })
	b.Run("postgres", func(b *testing.B) {
		bench(b, startLoad(b, options{replicas: 1, database: storetest.Postgres(b), mongo: storetest.Mongo(b)}))
	})
}

func (l *load) play(n int, kind func(team, string) story) []story { return l.perform(l.write(n, kind)) }

func (l *load) write(n int, kind func(team, string) story) (stories []story) {
	for i := range n {
		l.written++
		stories = append(stories, kind(l.teams[i%teams], "case"+letters(l.written)))
	}
	return stories
}

// perform plays stories side by side, and returns them when their people have done.
func (l *load) perform(stories []story) []story {
	var people sync.WaitGroup
	for _, s := range stories {
		people.Go(func() { s.play(l.ctx) })
	}
	people.Wait()
	return stories
}

// finish waits for the stories' effects. A figure counts only if all are there, once.
func (l *load) finish(stories []story) {
	ctx, cancel := context.WithTimeout(l.ctx, 5*time.Minute)
	defer cancel()
	for ctx.Err() == nil && (!l.idle(ctx) || count(stories).lost > 0) {
		time.Sleep(100 * time.Millisecond)
	}
	if faults := count(stories).faults; len(faults) > 0 {
		l.b.Fatal(faults)
	}
}

// look reads one of the kernel's files about a process.
func look[T any](l *load, pid int, read func(procfs.Proc) (T, error)) (found T) {
	proc, err := procfs.NewProc(pid)
	if err == nil {
		found, err = read(proc)
	}
	if err != nil {
		l.b.Fatal(err)
	}
	return found
}

// A cost is what work has taken. Unlike a rate, it hardly depends on what else the machine does.
type cost struct{ cpuMillis, simulatorMillis, gitlab, mattermost int }

func (l *load) spent() cost {
	c := cost{gitlab: l.GitLab.Faults.Calls("", ""), mattermost: l.Chat.Faults.Calls("", "")}
	millis := func(pid int) int {
		stat := look(l, pid, procfs.Proc.Stat)
		return 10 * (int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime) // with git's
	}
	c.simulatorMillis = millis(os.Getpid())
	for _, p := range l.cluster.ready() {
		c.cpuMillis += millis(p.Pid)
	}
	return c
}

// measure times batches of work, and reports the rate and the cost of one unit.
func (l *load) measure(unit string, size int, batch func()) {
	before := l.spent()
	for l.b.Loop() {
		batch()
	}
	after, units := l.spent(), float64(size*l.b.N)
	l.b.ReportMetric(units/l.b.Elapsed().Seconds(), unit+"s/s")
	l.b.ReportMetric(float64(after.cpuMillis-before.cpuMillis)/units, "cpu-ms/"+unit)
	l.b.ReportMetric(float64(after.simulatorMillis-before.simulatorMillis)/units, "sim-cpu-ms/"+unit)
	l.b.ReportMetric(float64(after.gitlab-before.gitlab)/units, "gitlab-calls/"+unit)
	l.b.ReportMetric(float64(after.mattermost-before.mattermost)/units, "chat-calls/"+unit)
}

// BenchmarkWebhooks sends 500 a second for ten seconds, whether or not the earlier ones are
// answered, while the replica works on them. They are those of a push with its pipeline.
func BenchmarkWebhooks(b *testing.B) {
	const rate, size = 500, 5000
	onEachDatabase(b, func(b *testing.B, l *load) {
		samples := l.sampleWebhooks()
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: rate, MaxConnsPerHost: rate}}
		defer client.CloseIdleConnections()
		var waits []time.Duration
		l.measure("webhook", size, func() {
			var senders sync.WaitGroup
			took, began := make([]time.Duration, size), time.Now()
			for i := range size {
				due := began.Add(time.Duration(i) * time.Second / rate)
				time.Sleep(time.Until(due))
				senders.Go(func() {
					l.sendAsNew(client, samples[i%len(samples)])
					took[i] = time.Since(due)
				})
			}
			senders.Wait()
			waits = append(waits, took...)
		})
		slices.Sort(waits)
		b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
	})
}

func (l *load) sampleWebhooks() (samples []*gitlabsim.Delivery) {
	l.finish(l.play(teams, l.push))
	for _, t := range l.teams {
		t.hook.Hold()
		request := t.project.MergeRequests()[0]
		request.Push(l.Dev.GitLab, "Add notes", gitlabsim.Files{"notes.txt": "notes"})
		pipeline := t.project.AddPipeline(request.SourceBranch, gitlabsim.WithJobs(
			gitlabsim.Job{Name: "build", Status: gitlabsim.Running}, gitlabsim.Job{Name: "test", Status: gitlabsim.Running}))
		pipeline.Job("build").Finish(gitlabsim.Job{})
		pipeline.Job("test").Finish(gitlabsim.Job{Status: gitlabsim.Failed, Trace: stage.Trace("go test ./...", "--- FAIL: TestAdd")})
		samples = append(samples, t.hook.Take()...)
	}
	var kinds counter
	for _, sample := range samples {
		kinds.add(string(sample.Event))
	}
	l.b.Log("in turn:", &kinds)
	return samples
}

func (l *load) sendAsNew(client *http.Client, sample *gitlabsim.Delivery) {
	request, _ := http.NewRequestWithContext(l.ctx, http.MethodPost, "http://"+l.cluster.ready()[0].address+"/gitlab/webhook", bytes.NewReader(sample.Body))
	request.Header.Set("X-Gitlab-Event", string(sample.Event))
	request.Header.Set("X-Gitlab-Token", string(l.Config.GitLab.WebhookSecret))
	request.Header.Set("Idempotency-Key", rand.Text())
	response, err := client.Do(request)
	if err != nil {
		l.b.Error(err)
		return
	}
	if response.Body.Close(); response.StatusCode != http.StatusNoContent {
		l.b.Error(response.Status)
	}
}

// BenchmarkExplanations goes from the post to the model's wording. No two failures are alike.
func BenchmarkExplanations(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, l *load) {
		l.measure("explanation", 500, func() {
			b.StopTimer()
			stories := l.write(500, func(in team, name string) story {
				link := brokenBuild(in, name)
				return l.paste(in, func() string { return link })
			})
			b.StartTimer()
			l.finish(l.perform(stories))
		})
	})
}

// BenchmarkReviews goes from the webhook to two threads, the summary and the request in chat.
func BenchmarkReviews(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, l *load) {
		l.measure("review", 80, func() {
			b.StopTimer()
			for _, t := range l.teams {
				t.hook.Hold()
			}
			stories := l.play(80, l.push)
			b.StartTimer()
			for _, t := range l.teams {
				t.hook.Release()
			}
			l.finish(stories)
		})
	})
}

// BenchmarkReplicas has a model that takes a second for each answer.
func BenchmarkReplicas(b *testing.B) {
	for replicas := 1; replicas <= 3; replicas++ {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			l := startLoad(b, options{replicas: replicas, database: storetest.Postgres(b), mongo: storetest.Mongo(b)})
			l.onModel.Store(new(func(modelsim.Request) { time.Sleep(time.Second) }))
			l.measure("explanation", 120, func() { l.finish(l.play(120, l.link)) })
		})
	}
}

// BenchmarkIdle watches a replica before and after it has explained one failure and reviewed one merge request.
func BenchmarkIdle(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, l *load) {
		pid := l.cluster.ready()[0].Pid
		unused := look(l, pid, procfs.Proc.NewStatus)
		l.finish(append(l.play(1, l.link), l.play(1, l.push)...))
		l.measure("second", 10, func() { time.Sleep(10 * time.Second) })
		status := look(l, pid, procfs.Proc.NewStatus)
		b.ReportMetric(float64(unused.VmRSS)/mebibyte, "unused-MiB")
		b.ReportMetric(float64(status.VmRSS)/mebibyte, "resident-MiB")
		b.ReportMetric(float64(status.RssAnon)/mebibyte, "private-MiB") // the rest is pages of the binary
	})
}

// BenchmarkSoak makes rounds of 250 requests, and reports what has grown in their second half.
// For a longer soak, give -benchtime 10x.
func BenchmarkSoak(b *testing.B) {
	const rounds = 12
	onEachDatabase(b, func(b *testing.B, l *load) {
		var after []footprint
		for b.Loop() {
			for range rounds {
				l.finish(slices.Concat(l.play(200, l.link), l.play(15, l.summons), l.play(10, l.push)))
				after = append(after, l.footprint())
			}
		}
		half, end := after[len(after)/2-1], after[len(after)-1]
		b.Logf("after one round %+v\nat half time %+v\nat the end %+v", after[0], half, end)
		b.ReportMetric(end.resident-half.resident, "more-resident-MiB")
		b.ReportMetric(end.heap-half.heap, "more-heap-MiB")
		b.ReportMetric(end.goroutines-half.goroutines, "more-goroutines")
		b.ReportMetric(end.files-half.files, "more-open-files")
		b.ReportMetric(end.cache-half.cache, "more-cache-MiB")
		b.ReportMetric(end.database-half.database, "more-database-MiB")
	})
}

// A footprint has its sizes in MiB. Its heap is the size at which the collector next runs.
type footprint struct{ resident, heap, goroutines, files, cache, database float64 }

func (l *load) footprint() footprint {
	request, _ := http.NewRequestWithContext(l.ctx, http.MethodGet, l.cluster.balancer.URL+"/metrics", nil)
	request.Header.Set("Authorization", "Bearer "+l.metricsToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		l.b.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	metric := func(name string) (value float64) {
		_, rest, _ := strings.Cut(string(metrics), "\n"+name+" ")
		if _, err := fmt.Sscan(rest, &value); err != nil {
			l.b.Fatalf("%s: %v", name, err)
		}
		return value
	}
	size := `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	if l.DB().Shared() {
		size = `SELECT pg_database_size(current_database())`
	}
	return footprint{
		resident: metric("process_resident_memory_bytes") / mebibyte, heap: metric("go_memstats_next_gc_bytes") / mebibyte,
		goroutines: metric("go_goroutines"), files: metric("process_open_fds"),
		cache: folderSize(l.cluster.replicas[0].cache) / mebibyte, database: float64(l.Count(size)) / mebibyte,
	}
}

func folderSize(folder string) (size float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() { // or it has just been removed
			size += float64(info.Size())
		}
		return nil
	})
	return size
}
