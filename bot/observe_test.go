package bot_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

func get(t *testing.T, s *stage.Stage, route, token string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, string(s.Config.PublicURL)+route, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func TestProbesShowADeadSocketOrDatabase(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	shows := func(route, want string) {
		t.Helper()
		s.Until(route+" to show "+want, func() bool { return get(t, s, route, "") == want })
	}
	shows("/readyz", "200 database: up\nmattermost: up\n")

	mend := s.Chat.Faults.Add(faults.Fault{Path: "/api/v4/websocket", Status: http.StatusBadGateway})
	s.Chat.DropSockets()
	shows("/readyz", "503 database: up\nmattermost: down\n")
	shows("/healthz", "200 database: up\nmattermost: down\n")
	s.SetTime(s.Now().Add(6 * time.Minute))
	shows("/healthz", "503 database: up\nmattermost: down\n")

	mend()
	shows("/healthz", "200 database: up\nmattermost: up\n")
	if _, err := s.DB().ExecContext(t.Context(), `ALTER TABLE named_values RENAME TO lost`); err != nil {
		t.Fatal(err)
	}
	s.Until("the database to show as down", func() bool { return strings.HasPrefix(get(t, s, "/readyz", ""), "503 database: down") })
}

func TestMetricsAreForTheirTokenAlone(t *testing.T) {
	t.Parallel()
	if got := get(t, stage.New(t, stage.Options{}).Start(), "/metrics", ""); !strings.HasPrefix(got, "401") {
		t.Errorf("with no token set: %.40s", got)
	}
	s, token := stage.New(t, stage.Options{}), rand.Text()
	s.Config.Telemetry.MetricsToken = config.Secret(token)
	s.Start()
	answer := s.Reply(s.Dev.Post(s.Channel, retriable(s).URL()), "Retry")
	s.Settle()
	s.Press(s.Dev, answer, "Retry")
	s.Settle()

	if got := get(t, s, "/metrics", "wrong"); !strings.HasPrefix(got, "401") {
		t.Errorf("with a wrong token: %.40s", got)
	}
	metrics := get(t, s, "/metrics", token)
	for _, want := range []string{
		`pitcrew_outcomes_total{feature="explain",outcome="infrastructure"} 1`,
		`pitcrew_job_seconds_count{kind="explain_link",result="done"} 1`,
		`pitcrew_inbound_seconds_count{result="200",route="POST /mattermost/button"} 1`,
		`pitcrew_outbound_seconds_count{result="201",service="GitLab"} 1`,
		`pitcrew_queue_age_seconds{queue="fix"} 0`,
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("want %s", want)
		}
	}
	if strings.Contains(metrics, "shop") {
		t.Error("a project is named")
	}
}

func TestOneTraceFollowsARequestThroughItsJobs(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	traces := map[string][]string{}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var export collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &export); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, span := range export.ResourceSpans[0].ScopeSpans[0].Spans {
			traces[string(span.TraceId)] = append(traces[string(span.TraceId)], span.Name)
		}
	}))
	defer receiver.Close()
	s := stage.New(t, stage.Options{})
	s.Config.Telemetry.OTLPURL = config.URL(receiver.URL)
	s.Start()
	s.Reply(s.Dev.Post(s.Channel, retriable(s).URL()), diskError)
	s.Settle()
	s.Stop()

	for _, spans := range traces {
		if slices.Contains(spans, "post") && slices.Contains(spans, "explain_history") && slices.Contains(spans, "GitLab") {
			return
		}
	}
	t.Errorf("got %q", traces)
}

// withModel gives a stage a scripted model, which words the failure of retriable.
func withModel(t *testing.T, s *stage.Stage) *modelsim.Server {
	model := modelsim.Start(modelsim.Options{})
	t.Cleanup(model.Close)
	model.Say(fmt.Sprintf(`{"quotes": [%q], "cause": "The cache is full.", "owner": "infrastructure", "developer": [], "infrastructure": []}`, diskError))
	s.Config.LLM.URL, s.Config.LLM.Model = config.URL(model.URL), "small"
	return model
}

func TestMetricsFollowTheModel(t *testing.T) {
	t.Parallel()
	s, token := stage.New(t, stage.Options{}), rand.Text()
	s.Config.Telemetry.MetricsToken = config.Secret(token)
	s.Config.LLM.Price.Prompt, s.Config.LLM.Price.Completion = 1e6, 1e6 // so that a token costs 1
	model := withModel(t, s)
	s.Start()
	link := retriable(s).URL()
	s.Reply(s.Dev.Post(s.Channel, link), "Worded by")
	asked := s.Maintainer.Post(s.Channel, link)
	s.Reply(asked, "The cache is full.")

	prompt, completion := s.Count(`SELECT prompt_tokens FROM exchanges`), s.Count(`SELECT completion_tokens FROM exchanges`)
	expect.Shows(t, get(t, s, "/metrics", token),
		fmt.Sprintln(`pitcrew_tokens_total{feature="explain",kind="prompt",model="small"}`, prompt),
		fmt.Sprintln(`pitcrew_tokens_total{feature="explain",kind="completion",model="small"}`, completion),
		fmt.Sprintln(`pitcrew_cost_total{feature="explain",model="small"}`, prompt+completion),
		`pitcrew_model_seconds_count{feature="explain",model="small",result="done"} 1`,
		`pitcrew_cache_lookups_total{cache="explanations",result="hit"} 1`,
		`pitcrew_cache_lookups_total{cache="explanations",result="miss"} 1`,
		`pitcrew_model_breaker{name="main"} 0`)

	model.Faults.Add(faults.Fault{Status: http.StatusInternalServerError})
	for range 3 {
		s.Reply(s.Dev.Reply(asked, "@pitcrew why is it full?"), "I could not answer")
	}
	metrics := get(t, s, "/metrics", token)
	expect.Shows(t, metrics, `result="failed"} 3`)
	if strings.Contains(metrics, `pitcrew_model_breaker{name="main"} 0`) {
		t.Error("the breaker shows as closed")
	}

	post(t, s, "/gitlab/webhook", nil, nil) // so that every metric has a value
	if diff := cmp.Diff(documented(t), exported(get(t, s, "/metrics", token))); diff != "" {
		t.Errorf("docs/operations.md (-) and /metrics (+) differ:\n%s", diff)
	}
}

// documented returns the labels of each metric in the manual's table.
func documented(t *testing.T) map[string]string {
	manual, err := os.ReadFile("../docs/operations.md")
	if err != nil {
		t.Fatal(err)
	}
	labels := map[string]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| .(pitcrew_\w+). \| (\w+) \| (.*?) \|`).FindAllStringSubmatch(string(manual), -1) {
		labels[row[1]+" "+row[2]] = strings.ReplaceAll(row[3], "`", "")
	}
	return labels
}

// exported returns the same of a scrape.
func exported(scrape string) map[string]string {
	labels := map[string]string{}
	for _, family := range regexp.MustCompile(`# TYPE (pitcrew_\w+ \w+)\n(.*)`).FindAllStringSubmatch(scrape, -1) {
		var names []string
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(family[2], -1) {
			if label[1] != "le" {
				names = append(names, label[1])
			}
		}
		labels[family[1]] = strings.Join(names, ", ")
	}
	return labels
}
