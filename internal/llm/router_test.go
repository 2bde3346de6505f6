package llm

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
)

// A pair is a router with a main model and a backup, which only Review falls back on.
type pair struct {
	*Router
	main, backup *modelsim.Server
}

func startPair(t *testing.T, cooling time.Duration) pair {
	t.Parallel()
	p := pair{NewRouter(Plan{}, nil, nil), modelsim.Start(modelsim.Options{}), modelsim.Start(modelsim.Options{})}
	t.Cleanup(p.main.Close)
	t.Cleanup(p.backup.Close)
	p.cooling = cooling
	p.replan(func(*Model) {})
	return p
}

func (p pair) replan(change func(main *Model)) {
	main := Model{Options: Options{URL: p.main.URL, Model: "first", Price: Price{Prompt: 1e6}}}
	change(&main)
	p.Apply(Plan{
		Models: map[string]Model{"main": main, "backup": {
			Options:     Options{URL: p.backup.URL, Model: "second", Price: Price{Prompt: 2e6}},
			ProviderKey: "llm.providers.other", ModelKey: "llm.models.backup",
		}},
		Default: []string{"main"}, Chains: map[Task][]string{Review: {"main", "backup"}},
	})
	for _, m := range p.members {
		m.client.pauses = nil
	}
}

func (p pair) ask(t *testing.T, task Task) (Answer, error) {
	return p.For(task).Ask(t.Context(), withTools())
}

func (p pair) mainState() State { return p.Breakers()[1].State }

func (p pair) trip(t *testing.T) {
	t.Helper()
	defer p.main.Faults.Add(faults.Fault{Status: 503, Body: "overloaded"})()
	for range tripAfter {
		if _, err := p.ask(t, Explain); !errors.Is(err, ErrUnavailable) {
			t.Fatal(err)
		}
	}
	p.main.Faults.Reset()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func TestWhatFallsBackAndWhatTrips(t *testing.T) {
	for _, tt := range []struct {
		name             string
		status           int
		body             string
		fallsBack, trips bool
	}{
		{"outage", 503, "", true, true},
		{"rate limit", 429, "", true, true},
		{"no credit", 402, "", true, true},
		{"retired model", 404, "model not found", true, true},
		{"no tools", 400, "first does not support tools", true, false},
		{"wrong key", 401, "", false, false},
		{"overflow", 413, "", false, false},
		{"filtered", 400, "content_filter", false, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := startPair(t, time.Hour)
			p.main.Faults.Add(faults.Fault{Status: tt.status, Body: tt.body})
			for range tripAfter + 2 {
				if answer, err := p.ask(t, Review); (err == nil && answer.Model == "second") != tt.fallsBack {
					t.Fatalf("got %+v, %v", answer, err)
				}
			}
			if asked := p.main.Faults.Calls("", ""); (asked == tripAfter) != tt.trips || (p.mainState() == Open) != tt.trips {
				t.Errorf("the breaker is %s after %d requests", p.mainState(), asked)
			}
		})
	}
}

func TestStalledModelIsPassedOverAndPaidFor(t *testing.T) {
	p := startPair(t, time.Hour)
	p.replan(func(m *Model) { m.Silence = 50 * time.Millisecond })
	p.main.Play(modelsim.Reply{Text: "Well", Stall: true})
	both, err := p.ask(t, Review)
	p.replan(func(m *Model) { m.Disabled = true })
	one, _ := p.ask(t, Review)
	wasted := both.Usage.Prompt - one.Usage.Prompt
	if err != nil || both.Text != "OK" || wasted <= 0 || both.Cost != one.Cost+float64(wasted) {
		t.Errorf("with the stall %+v, %v; without %+v", both, err, one)
	}
}

func TestErrorsNameEachModelsOwnSettings(t *testing.T) {
	p := startPair(t, time.Hour)
	p.trip(t)
	p.backup.Faults.Add(faults.Fault{Status: 401})
	_, err := p.ask(t, Review)
	wantError(t, err, nil, "main: the model keeps failing, and is left to cool: the model server is busy (HTTP 503: overloaded)")
	wantError(t, err, nil, "check llm.providers.other.key")
}

func TestSingleProbe(t *testing.T) {
	p := startPair(t, 10*time.Millisecond)
	p.trip(t)
	eventually(t, "the cooling", func() bool { return p.mainState() == HalfOpen })

	var probes atomic.Int64
	verdict := make(chan struct{})
	release := sync.OnceFunc(func() { close(verdict) })
	defer release()
	p.main.Faults.Add(faults.Fault{Hook: func() { probes.Add(1); <-verdict }})
	var wg sync.WaitGroup
	for range 5 {
		wg.Go(func() {
			if _, err := p.ask(t, Explain); err != nil {
				t.Errorf("with nowhere else to go: %v", err)
			}
		})
	}
	eventually(t, "the probe", func() bool { return probes.Load() > 0 })
	if answer, err := p.ask(t, Review); answer.Model != "second" || probes.Load() != 1 {
		t.Errorf("during %d probes: %+v, %v", probes.Load(), answer, err)
	}
	release()
	if wg.Wait(); p.mainState() != Closed {
		t.Errorf("the breaker is %s", p.mainState())
	}
}

func TestCancelledProbeProvesNothing(t *testing.T) {
	p := startPair(t, 10*time.Millisecond)
	p.trip(t)
	eventually(t, "the cooling", func() bool { return p.mainState() == HalfOpen })
	ctx, cancel := context.WithCancel(t.Context())
	p.main.Faults.Add(faults.Fault{Times: 1, Hook: cancel, Hang: true})
	if _, err := p.For(Review).Ask(ctx, prompt("log", nil)); !errors.Is(err, context.Canceled) || p.mainState() != HalfOpen {
		t.Errorf("the breaker is %s after %v", p.mainState(), err)
	}
	wantCalls(t, p.backup, 0)
	if _, err := p.ask(t, Explain); err != nil {
		t.Error(err)
	}
}

func TestNewPlan(t *testing.T) {
	p := startPair(t, time.Hour)
	review := p.For(Review)
	p.trip(t)
	if p.replan(func(*Model) {}); p.mainState() != Open {
		t.Error("an unchanged model lost its breaker")
	}
	if p.replan(func(m *Model) { m.Key = testKey }); p.mainState() != Closed {
		t.Error("a mended model must wait out its breaker")
	}
	if p.replan(func(m *Model) { m.Disabled = true }); p.mainState() != Disabled || review.Model() != "second" {
		t.Errorf("main is %s, and reviews go to %s", p.mainState(), review.Model())
	}
	_, err := p.ask(t, Explain)
	wantError(t, err, nil, "llm.disabled")
	wantCalls(t, p.main, 0)
}

func TestPrice(t *testing.T) {
	usage := Usage{Prompt: 1_000_000, Cached: 400_000, Completion: 100_000}
	for price, want := range map[Price]float64{{}: 0, {2, 0.5, 10}: 1.2 + 0.2 + 1, {2, 0, 10}: 2 + 1} {
		if got := price.of(usage); math.Abs(got-want) > 1e-9 {
			t.Errorf("%+v gives %v, want %v", price, got, want)
		}
	}
}
