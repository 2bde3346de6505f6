package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/wait"
)

// A turmoil is all that goes wrong in one run.
type turmoil struct {
	*world
	random    *rand.Rand
	databases []*database
	struck    counter
	// baits are the links that were posted to get a replica killed.
	baits []story

	mu sync.Mutex
	// cutShort has the explanations whose replica was killed, by their failure.
	cutShort map[string]*resumption
	// aiming is told when the next replica that asks for an explanation has been killed.
	aiming chan struct{}
}

type resumption struct{ killed, resumed time.Time }

var undefined = regexp.MustCompile(`undefined: \w+`)

// mishapEvery is the pause between two mishaps.
const mishapEvery = 4 * time.Second

// rage has calls fail and mishaps follow each other for so long, and until each has happened.
func (t *turmoil) rage(ctx context.Context, duration time.Duration) {
	end := time.Now().Add(duration)
	t.cutShort = map[string]*resumption{}
	t.onModel.Store(new(t.watchModel))
	for _, calm := range t.failCalls() {
		defer calm()
	}
	mishaps := []func(context.Context){t.killExplainer, t.killAny, t.killWriter, t.dropSockets, t.restartMattermost, t.failModel}
	for _, d := range t.databases {
		mishaps = append(mishaps, func(ctx context.Context) {
			t.struck.add(d.name + " restarts")
			if err := d.restart(ctx, time.Duration(1+t.random.IntN(8))*time.Second); err != nil {
				t.host.Fatalf("restart %s: %v", d.name, err)
			}
		})
	}
	for round := 0; round == 0 || time.Now().Before(end); round++ {
		for _, i := range t.random.Perm(len(mishaps)) {
			if round > 0 && time.Now().After(end) || !wait.For(ctx, mishapEvery) {
				return
			}
			mishaps[i](ctx)
		}
	}
}

// failCalls makes a share of all calls to GitLab and Mattermost go wrong, writes most often.
func (t *turmoil) failCalls() (removers []func()) {
	limited := http.Header{"Retry-After": {"1"}}
	for _, service := range []*faults.Injector{t.GitLab.Faults, t.Chat.Faults} {
		add := func(name string, f faults.Fault) {
			f.Skip, f.Hook = t.random.IntN(min(f.Every, 50)), func() { t.struck.add(name) }
			removers = append(removers, service.Add(f))
		}
		for _, write := range []string{http.MethodPost, http.MethodPut} {
			add("500s after the work", faults.Fault{Method: write, Every: 23, After: true, Status: http.StatusInternalServerError})
			add("cuts after the work", faults.Fault{Method: write, Every: 29, After: true, Drop: true})
			add("time-outs after the work", faults.Fault{Method: write, Every: 97, After: true, Hang: true})
			add("500s", faults.Fault{Method: write, Every: 31, Status: http.StatusInternalServerError})
		}
		add("500s", faults.Fault{Method: http.MethodGet, Every: 53, Status: http.StatusInternalServerError})
		add("429s", faults.Fault{Every: 401, Status: http.StatusTooManyRequests, Header: limited})
	}
	return removers
}

// failModel strikes one call. An outage would rightly end in the rules' wording, which the count does not accept.
func (t *turmoil) failModel(context.Context) {
	t.model.Faults.Add(faults.Fault{Times: 1, Status: http.StatusInternalServerError, Hook: func() { t.struck.add("500s") }})
}

func (t *turmoil) dropSockets(context.Context) {
	t.struck.add("dropped sockets")
	t.Chat.DropSockets()
}

func (t *turmoil) restartMattermost(context.Context) {
	t.struck.add("Mattermost restarts")
	t.Chat.Restart()
}

func (t *turmoil) kill(r *replica) bool {
	killed := r.kill()
	if killed {
		t.struck.add("kills")
	}
	return killed
}

func (t *turmoil) killAny(context.Context) { t.kill(t.cluster.replicas[t.random.IntN(t.replicas)]) }

// killWriter kills all replicas at the worst moment: a post is saved, and its sender does not know.
func (t *turmoil) killWriter(ctx context.Context) {
	saved := make(chan struct{})
	defer t.Chat.Faults.Add(faults.Fault{Method: http.MethodPost, Path: "/api/v4/posts", Times: 1, After: true, Hang: true, Hook: func() { close(saved) }})()
	select {
	case <-saved:
	case <-ctx.Done():
	case <-time.After(mishapEvery):
	}
	for _, r := range t.cluster.replicas {
		t.kill(r)
	}
}

// killExplainer kills the next replica that has the model explain a failure.
func (t *turmoil) killExplainer(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, resumeWithin)
	defer cancel()
	killed := make(chan struct{})
	t.mu.Lock()
	t.aiming = killed
	t.mu.Unlock()
	for {
		t.bait(ctx)
		select {
		case <-killed:
			return
		case <-ctx.Done():
			return
		case <-time.After(mishapEvery):
		}
	}
}

// bait makes sure that there is something to explain.
func (t *turmoil) bait(ctx context.Context) {
	s := t.link(t.teams[0], "bait"+letters(len(t.baits)))
	s.name = "bait"
	s.play(ctx)
	t.baits = append(t.baits, s)
}

func (t *turmoil) watchModel(request modelsim.Request) {
	failure := undefined.FindString(request.Last())
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.cutShort[failure]; r != nil && r.resumed.IsZero() {
		r.resumed = time.Now()
	}
	if failure == "" || t.aiming == nil {
		return
	}
	asker := slices.IndexFunc(t.cluster.replicas, func(r *replica) bool { return strings.HasSuffix(request.Header.Get("Authorization"), r.name) })
	if t.kill(t.cluster.replicas[asker]) {
		t.cutShort[failure] = &resumption{killed: time.Now()}
		close(t.aiming)
		t.aiming = nil
	}
}

// slowestResumption is the longest time from a kill until the model was asked again.
func (t *turmoil) slowestResumption() (slowest time.Duration, measured bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.cutShort {
		if r.resumed.IsZero() {
			return 0, false
		}
		slowest = max(slowest, r.resumed.Sub(r.killed))
	}
	return slowest, len(t.cutShort) > 0
}

// deliverWebhooks sends them in any order, some again, some late and some never.
func (t *turmoil) deliverWebhooks(ctx context.Context, random *rand.Rand) {
	var sending sync.WaitGroup
	defer sending.Wait()
	var due []*gitlabsim.Delivery
	for wait.For(ctx, time.Second) {
		for _, team := range t.teams {
			due = append(due, team.hook.Take()...)
		}
		random.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
		var later []*gitlabsim.Delivery
		for _, delivery := range due {
			switch luck := random.IntN(100); {
			case luck < 5:
				t.struck.add("webhooks dropped")
			case luck < 25:
				t.struck.add("webhooks held back")
				later = append(later, delivery)
			case luck < 45:
				t.struck.add("webhooks repeated")
				later = append(later, delivery)
				fallthrough
			default:
				sending.Go(func() { delivery.Send() })
			}
		}
		due = later
	}
}
