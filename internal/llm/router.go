package llm

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Task is a kind of work that the operator may give to a model of its own.
type Task string

// The tasks.
const (
	Explain Task = "explain"
	Fix     Task = "fix"
	Review  Task = "review" // a check that needs judgement
	Light   Task = "light"  // summaries, and checks of text
	Judge   Task = "judge"  // the review's coordinator
)

// A Plan says which models there are, and which of them do what.
type Plan struct {
	Models map[string]Model
	// Chains name the models for a task, in the order of trying. Default serves the other tasks.
	Chains  map[Task][]string
	Default []string
	// DailyTokens returns a project's budget, or 0 for none. It may be nil.
	DailyTokens func(project string) int
}

// A Model is one of a plan's. Its HTTP and Redact are the router's.
type Model struct {
	Options
	Disabled bool
	// ProviderKey and ModelKey are where its settings stand, such as "llm.providers.backup",
	// for errors to name. Models with one ProviderKey share a token and a limit on concurrency.
	ProviderKey, ModelKey string
}

// A Router knows which model does which task. It is safe for concurrent use.
type Router struct {
	http    *http.Client
	redact  func(string) string
	cooling time.Duration

	mu      sync.Mutex
	plan    Plan
	members map[string]*member
	ledger  Ledger
	log     *slog.Logger
}

// NewRouter returns a router with no budgets and no log, and contacts nobody.
func NewRouter(plan Plan, client *http.Client, redact func(string) string) *Router {
	r := &Router{http: client, redact: redact, cooling: cooling, log: slog.New(slog.DiscardHandler)}
	r.Apply(plan)
	return r
}

// Attach makes the router keep budgets in ledger, and tell log of models that fail.
func (r *Router) Attach(ledger Ledger, log *slog.Logger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ledger, r.log = ledger, log
}

func (r *Router) logger() *slog.Logger {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log
}

// Apply takes a new plan for all questions from now on. A model whose settings are
// unchanged keeps its breaker, and what was learnt about its server.
func (r *Router) Apply(plan Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	servers := map[account]*server{}
	for name, m := range r.members {
		servers[r.plan.Models[name].account()] = m.client.server
	}
	members := map[string]*member{}
	for name, model := range plan.Models {
		if old, ok := r.members[name]; ok && reflect.DeepEqual(model, r.plan.Models[name]) {
			members[name] = old
			continue
		}
		model.HTTP, model.Redact = r.http, r.redact
		if servers[model.account()] == nil {
			servers[model.account()] = newServer(model.Options)
		}
		members[name] = r.newMember(name, model, servers[model.account()])
	}
	r.plan, r.members = plan, members
}

// An account is the part of a model's settings that its server is made from.
type account struct {
	provider, url, key, authURL, scope string
	protocol                           Protocol
	concurrency                        int
}

func (m Model) account() account {
	return account{m.ProviderKey, m.URL, m.Key, m.AuthURL, m.Scope, m.Protocol, m.Concurrency}
}

// Breakers returns the state of each model, by name.
func (r *Router) Breakers() []Breaker {
	r.mu.Lock()
	members := r.members
	r.mu.Unlock()
	var states []Breaker
	for _, name := range slices.Sorted(maps.Keys(members)) {
		states = append(states, Breaker{Name: name, Model: members[name].client.model, State: members[name].state()})
	}
	return states
}

// For returns the models for a task. The result follows later plans, so it may be kept.
func (r *Router) For(task Task) *Chain { return &Chain{r, task} }

// A Chain asks a task's first model, and the next when that one cannot serve.
type Chain struct {
	router *Router
	task   Task
}

// members returns the chain's models that are switched on or, if none is, the first.
func (c *Chain) members() []*member {
	r := c.router
	r.mu.Lock()
	defer r.mu.Unlock()
	names := r.plan.Chains[c.task]
	if len(names) == 0 {
		names = r.plan.Default
	}
	var all, on []*member
	for _, name := range names {
		if m := r.members[name]; m != nil && !slices.Contains(all, m) {
			if all = append(all, m); !m.disabled {
				on = append(on, m)
			}
		}
	}
	if len(on) == 0 {
		return all[:min(1, len(all))]
	}
	return on
}

// Model returns the configured name of the model that is asked first.
func (c *Chain) Model() string {
	if members := c.members(); len(members) > 0 {
		return members[0].client.model
	}
	return ""
}

// Ask is Client.Ask within the project's budget. Usage and Cost cover all models tried.
func (c *Chain) Ask(ctx context.Context, req Request) (Answer, error) {
	start := time.Now()
	if err := c.router.checkBudget(ctx); err != nil {
		return Answer{Model: c.Model()}, err
	}
	answer, err := c.ask(ctx, req)
	c.router.charge(ctx, answer.Usage)
	answer.Took = time.Since(start)
	return answer, err
}

func (c *Chain) ask(ctx context.Context, req Request) (answer Answer, err error) {
	members := c.members()
	if len(members) == 0 {
		return answer, fail(nil, "no model is set for the task %q; check llm.tasks", c.task)
	}
	var causes []string
	for i, m := range members {
		last := i == len(members)-1
		err = m.guard(ctx, last, func() error {
			next, err := m.client.Ask(ctx, req)
			next.Usage.Add(answer.Usage)
			next.Cost += answer.Cost
			answer = next
			return err
		})
		answer.Model = cmp.Or(answer.Model, m.client.model)
		if err == nil {
			return answer, nil
		}
		causes = append(causes, m.name+": "+err.Error())
		if last || !curable(err) {
			break
		}
		c.router.logger().DebugContext(ctx, "trying the next model", "task", c.task, "model", m.name, "error", err)
	}
	if len(causes) > 1 {
		err = fail(err, "%s", strings.Join(causes, ". Then "))
	}
	return answer, err
}

// ailing reports a failure that says the model is out of order, whatever it was asked.
func ailing(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrStalled) || errors.Is(err, errNotServed)
}

// curable reports whether to try another model. A prompt that is too long or was
// refused is the caller's to change, and a wrong key or address must be seen and mended.
func curable(err error) bool {
	return ailing(err) || errors.Is(err, errSlow) || errors.Is(err, ErrNoTools)
}
