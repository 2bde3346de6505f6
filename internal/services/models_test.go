package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
)

var hello = llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Hello there, model."}}}

func simulate(t *testing.T, opts modelsim.Options) *modelsim.Server {
	m := modelsim.Start(opts)
	t.Cleanup(m.Close)
	return m
}

func save(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, settings string) (config.Config, error) {
	file := filepath.Join(t.TempDir(), "pitcrew.yml")
	save(t, file, settings)
	return config.Load(file, nil)
}

func build(t *testing.T, settings string) Services {
	t.Helper()
	cfg, err := load(t, settings)
	if err != nil {
		t.Fatal(err)
	}
	s, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// simple is all that a small installation sets, with room for more.
func simple(m *modelsim.Server) string { return "llm:\n  url: " + m.URL + "\n  model: small\n" }

func answeredBy(t *testing.T, s Services, task llm.Task) string {
	t.Helper()
	answer, err := s.Models.For(task).Ask(t.Context(), hello)
	if err != nil {
		t.Fatal(err)
	}
	return answer.Model
}

func TestNoModel(t *testing.T) {
	if s := build(t, ""); s.Models != nil || s.Embedder != nil {
		t.Error("there is a model where none is set")
	}
}

func TestTasksAndFallbacks(t *testing.T) {
	main, giga := simulate(t, modelsim.Options{}), simulate(t, modelsim.Options{Dialect: modelsim.GigaChat, Scope: "GIGACHAT_API_CORP"})
	s := build(t, simple(main)+fmt.Sprintf(`
  providers:
    Sber: {protocol: GigaChat, url: %q, auth_url: %q, key: k, scope: gigachat_api_corp}
  models:
    large: {model: big, price: {prompt: 2.5, completion: 10}}
    giga: {provider: sber, model: GigaChat-2}
  fallbacks: giga
  tasks: {Judge: [Large, main]}
  embeddings: {provider: sber, model: Embeddings}
`, giga.URL, giga.URL+modelsim.AuthPath))

	if answer, err := s.Models.For(llm.Judge).Ask(t.Context(), hello); answer.Model != "big" || answer.Cost != (5*2.5+1*10)/1e6 {
		t.Errorf("the judge: %+v, %v", answer, err)
	}
	if got := answeredBy(t, s, llm.Fix); got != "small" {
		t.Errorf("a fix went to %s", got)
	}
	main.Faults.Add(faults.Fault{Status: 402})
	if got := answeredBy(t, s, llm.Fix); got != "GigaChat-2" {
		t.Errorf("a fix fell back on %s", got)
	}
	if _, err := s.Embedder.Embed(t.Context(), []string{"a"}); err != nil || giga.Faults.Calls("", modelsim.AuthPath) != 1 {
		t.Errorf("embeddings: %v, after %d logins", err, giga.Faults.Calls("", modelsim.AuthPath))
	}
}

func TestKeyGoesOnlyToItsOwnServer(t *testing.T) {
	key := rand.Text()
	other := simulate(t, modelsim.Options{Key: key})
	s := build(t, simple(simulate(t, modelsim.Options{}))+"  key: "+key+"\n  embeddings: {model: e, url: '"+other.URL+"'}\n")
	if _, err := s.Embedder.Embed(t.Context(), []string{"a"}); err == nil || !strings.Contains(err.Error(), "llm.embeddings.key") {
		t.Errorf("error = %v", err)
	}
}

func TestBadSettings(t *testing.T) {
	const base = "llm:\n  url: http://llm.example.test\n  model: small\n  "
	for settings, want := range map[string]string{
		"tasks: {reviews: main}":                        "llm.tasks.reviews is not a task",
		"tasks: {review: big}":                          `names "big", which is not in llm.models`,
		"tasks: {review: []}":                           "names no model",
		"fallbacks: [big]":                              "llm.fallbacks names",
		"models: {big: {model: b, provider: cloud}}":    "not in llm.providers",
		"models: {main: {model: b}}":                    "choose another",
		"models: {big: {timeout: 1m}}":                  "llm.models.big.model is needed",
		"providers: {cloud: {key: k}}":                  "llm.providers.cloud.url is needed",
		"protocol: gigachat":                            "llm.auth_url (PITCREW_LLM_AUTH_URL) is needed",
		"protocol: ollama":                              "must be openai",
		"price: {prompt: '2,50'}":                       "llm.price.prompt must be a number",
		"budgets: {shop: -1}":                           "llm.budgets",
		"embeddings: {url: 'http://llm.example.test'}":  "llm.embeddings.model",
		"embeddings: {model: e, key: for-other-server}": "llm.embeddings.url",
	} {
		if _, err := load(t, base+settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", settings, err, want)
		}
	}
}

func TestReload(t *testing.T) {
	key := strings.ToLower(rand.Text())
	main, backup := simulate(t, modelsim.Options{}), simulate(t, modelsim.Options{Key: key})
	s := build(t, simple(main))
	var records strings.Builder
	log := s.Logger(&records)
	r := newReloader(s, log)
	change := func(settings string, polls int) {
		save(t, s.Config.Source, settings)
		for range polls {
			r.poll()
		}
	}
	switched := simple(main) + fmt.Sprintf("  disabled: true\n  providers: {b: {url: %q, key: %s}}\n  models: {b: {provider: b, model: spare}}\n  fallbacks: b\n", backup.URL, key)

	if change(switched, 2); answeredBy(t, s, llm.Explain) != "spare" {
		t.Error("the off switch did not take")
	}
	for name, step := range map[string]func(){
		"half-saved": func() { change(simple(main), 1); change(switched, 3) },
		"broken":     func() { change("llm: [", 5) },
		"emptied":    func() { change("", 5) },
	} {
		if step(); answeredBy(t, s, llm.Explain) != "spare" {
			t.Errorf("a %s file was applied", name)
		}
	}
	if change(simple(main), 2); answeredBy(t, s, llm.Explain) != "small" {
		t.Error("the mended file was not applied")
	}

	log.Info("seen " + key)
	if _, err := s.Models.For(llm.Fix).Ask(t.Context(), llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "seen " + key}}}); err != nil {
		t.Fatal(err)
	}
	if all := records.String() + main.Requests()[1].Body; strings.Contains(all, key) || strings.Count(all, "level=ERROR") != 2 || Redactor(config.Default()).Text("seen "+key) != "seen "+key {
		t.Errorf("logged and sent: %s", all)
	}
}

func TestReloadRunsByItself(t *testing.T) {
	t.Parallel()
	m := simulate(t, modelsim.Options{})
	s := build(t, simple(m))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop()
	wg.Go(func() { s.ReloadModels(ctx, slog.New(slog.DiscardHandler)) })
	save(t, s.Config.Source, strings.Replace(simple(m), "small", "large", 1))
	for s.Models.For(llm.Fix).Model() != "large" {
		if time.Sleep(10 * time.Millisecond); ctx.Err() != nil {
			t.Fatal("the change was not seen")
		}
	}
}

func TestReplicasShareBudgets(t *testing.T) {
	storetest.Each(t, func(t *testing.T, address string) {
		now := time.Date(2030, 1, 1, 23, 59, 0, 0, time.UTC)
		ledger := journal.Journal{DB: storetest.Open(t, address), Now: func() time.Time { return now }}
		m := simulate(t, modelsim.Options{})
		settings := simple(m) + "  daily_tokens: 12\n  budgets: {shop: 18, shop/web: 0}\n" // a question costs 6
		replicas := []Services{build(t, settings), build(t, settings)}
		for _, s := range replicas {
			s.Govern(ledger, slog.New(slog.DiscardHandler))
		}
		granted := func(project string) (n int) {
			for i := range 5 {
				_, err := replicas[i%2].Models.For(llm.Fix).Ask(llm.ForProject(t.Context(), project), hello)
				if err == nil {
					n++
				} else if !errors.Is(err, llm.ErrBudget) {
					t.Fatal(err)
				}
			}
			return n
		}
		got := fmt.Sprint(granted("ops/tools"), granted("Ops/Tools"), granted("shop/api"), granted("shop/app"), granted("shop/web"))
		now = now.Add(time.Minute)
		if got += fmt.Sprint(" then ", granted("ops/tools")); got != "2 0 3 3 5 then 2" || len(m.Requests()) != 15 {
			t.Errorf("granted %s in %d requests", got, len(m.Requests()))
		}
	})
}
