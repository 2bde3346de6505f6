package services

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"reflect"
	"strings"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/llm"
)

// reloadInterval is how often the settings are read. A change counts once it has
// been read twice, as a file that is being saved may be valid and yet not whole.
const reloadInterval = time.Second

// plan puts the settings in the router's terms.
func plan(c config.LLM) llm.Plan {
	p := llm.Plan{
		Models: map[string]llm.Model{}, Chains: map[llm.Task][]string{},
		Default: names(append([]config.Alias{config.MainAlias}, c.Fallbacks...)), DailyTokens: c.Budget,
	}
	if c.URL != "" {
		p.Models[string(config.MainAlias)] = model(c, "llm", config.Model{Model: c.Model, Price: c.Price})
	}
	for name, m := range c.Models {
		p.Models[string(name)] = model(c, "llm.models."+string(name), m)
	}
	for task, chain := range c.Tasks {
		p.Chains[llm.Task(task)] = names(chain)
	}
	if e := c.Embeddings; e.Model != "" {
		const key = "llm.embeddings"
		m := model(c, key, config.Model{Provider: e.Provider, Model: e.Model, Timeout: e.Timeout})
		if e.URL != "" { // another server must not get the main one's key
			m = llm.Model{Options: llm.Options{URL: string(e.URL), Key: string(e.Key), Model: e.Model, Timeout: m.Timeout}, ProviderKey: key, ModelKey: key}
		}
		p.Models[string(config.EmbeddingsAlias)] = m
	}
	return p
}

func model(c config.LLM, key string, m config.Model) llm.Model {
	provider, providerKey := c.Provider(m.Provider)
	return llm.Model{
		Disabled: provider.Disabled, ProviderKey: providerKey, ModelKey: key,
		Options: llm.Options{
			URL: string(provider.URL), Key: string(provider.Key), Protocol: llm.Protocol(provider.Protocol),
			AuthURL: string(provider.AuthURL), Scope: strings.ToUpper(provider.Scope),
			TokenLimitField: provider.TokenLimitField, Concurrency: provider.Concurrency,
			Model: m.Model, MaxTokens: cmp.Or(m.MaxTokens, c.MaxTokens), Timeout: cmp.Or(m.Timeout, c.Timeout), Silence: c.StallTimeout,
			Price: llm.Price{Prompt: float64(m.Price.Prompt), Cached: float64(m.Price.Cached), Completion: float64(m.Price.Completion)},
		},
	}
}

func names(chain []config.Alias) []string {
	list := make([]string, len(chain))
	for i, name := range chain {
		list[i] = string(name)
	}
	return list
}

// Govern makes the models keep their budgets in ledger, and tell log when they fail.
func (s Services) Govern(ledger llm.Ledger, log *slog.Logger) { s.router.Attach(ledger, log) }

// ReloadModels applies changes to the llm settings until ctx ends. The files of
// secrets are read again too, so a key can be rotated.
func (s Services) ReloadModels(ctx context.Context, log *slog.Logger) {
	if s.Config.Source == "" {
		return
	}
	r := newReloader(s, log)
	for ticks := time.Tick(reloadInterval); ; {
		select {
		case <-ticks:
			r.poll()
		case <-ctx.Done():
			return
		}
	}
}

// A reading is the outcome of one look at the settings.
type reading struct {
	llm     config.LLM
	problem string
}

type reloader struct {
	Services
	log             *slog.Logger
	latest, handled reading
}

func newReloader(s Services, log *slog.Logger) *reloader {
	return &reloader{Services: s, log: log, handled: reading{llm: s.Config.LLM}}
}

func (r *reloader) poll() {
	cfg, err := config.Load(r.Config.Source, os.Environ())
	if err == nil && (cfg.LLM.URL == "") != (r.Config.LLM.URL == "") {
		err = errors.New("it takes a restart to set or remove llm.url; llm.disabled switches the model off without one")
	}
	before := r.latest
	if r.latest = (reading{llm: cfg.LLM}); err != nil {
		r.latest = reading{problem: err.Error()}
	}
	if !reflect.DeepEqual(r.latest, before) || reflect.DeepEqual(r.latest, r.handled) {
		return
	}
	r.handled = r.latest
	if err != nil {
		r.log.Error("the settings were not reloaded; the last good ones stay", "error", err)
		return
	}
	r.Redactor.Add(cfg.Secrets()) // before any of them is used
	r.router.Apply(plan(cfg.LLM))
	r.log.Info("reloaded the model settings", "file", r.Config.Source)
}
