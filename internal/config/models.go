package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// LLM is the main model on its provider, and any others. Without a URL, rules answer alone.
type LLM struct {
	URL             URL    `yaml:"url"`
	Key             Secret `yaml:"key"`
	Protocol        Alias  `yaml:"protocol"`
	AuthURL         URL    `yaml:"auth_url"`
	Scope           string `yaml:"scope"`
	TokenLimitField string `yaml:"token_limit_field"`
	Concurrency     int    `yaml:"concurrency"`
	Disabled        bool   `yaml:"disabled"`

	Model     string        `yaml:"model"`
	MaxTokens int           `yaml:"max_tokens"`
	Timeout   time.Duration `yaml:"timeout"`
	Price     Price         `yaml:"price"`

	Language     string        `yaml:"language"`
	StallTimeout time.Duration `yaml:"stall_timeout"`

	Providers map[Alias]Provider `yaml:"providers"`
	Models    map[Alias]Model    `yaml:"models"`
	// Fallbacks follow the main model in the tasks that have no chain of their own.
	Fallbacks []Alias           `yaml:"fallbacks"`
	Tasks     map[Alias][]Alias `yaml:"tasks"`

	DailyTokens int          `yaml:"daily_tokens"`
	Budgets     map[Path]int `yaml:"budgets"`
	Embeddings  Embeddings   `yaml:"embeddings"`
}

// A Provider is a model server and the account on it.
type Provider struct {
	URL             URL    `yaml:"url"`
	Key             Secret `yaml:"key"`
	Protocol        Alias  `yaml:"protocol"`
	AuthURL         URL    `yaml:"auth_url"`
	Scope           string `yaml:"scope"`
	TokenLimitField string `yaml:"token_limit_field"`
	Concurrency     int    `yaml:"concurrency"`
	Disabled        bool   `yaml:"disabled"`
}

// A Model is one that chains can name. The limits that it leaves out are the main model's.
type Model struct {
	Provider  Alias         `yaml:"provider"`
	Model     string        `yaml:"model"`
	MaxTokens int           `yaml:"max_tokens"`
	Timeout   time.Duration `yaml:"timeout"`
	Price     Price         `yaml:"price"`
}

// Embeddings is the model for semantic search, at a URL of its own or on a provider.
type Embeddings struct {
	URL      URL           `yaml:"url"`
	Key      Secret        `yaml:"key"`
	Provider Alias         `yaml:"provider"`
	Model    string        `yaml:"model"`
	Batch    int           `yaml:"batch"`
	MaxChars int           `yaml:"max_chars"`
	Timeout  time.Duration `yaml:"timeout"`
}

// A Price is what a million tokens cost.
type Price struct {
	Prompt     Amount `yaml:"prompt"`
	Cached     Amount `yaml:"cached"`
	Completion Amount `yaml:"completion"`
}

// An Amount is a sum of money, in any one currency.
type Amount float64

// UnmarshalText accepts a plain number.
func (a *Amount) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return errors.New("must be a number such as 2.50, with a point and no currency")
	}
	*a = Amount(value)
	return nil
}

// An Alias names a provider, a model, a protocol or a task, in lower case.
type Alias string

// MainAlias names the provider and the model that llm.url and llm.model set.
const MainAlias Alias = "main"

// UnmarshalText accepts any letter case.
func (a *Alias) UnmarshalText(text []byte) error {
	*a = Alias(strings.ToLower(string(text)))
	return nil
}

func defaultLLM() LLM {
	return LLM{Language: "English", Timeout: 2 * time.Minute, StallTimeout: time.Minute}
}

// Provider returns the provider of this name, the main one for none, and the key of its settings.
func (c LLM) Provider(name Alias) (Provider, string) {
	if cmp.Or(name, MainAlias) == MainAlias {
		return Provider{c.URL, c.Key, c.Protocol, c.AuthURL, c.Scope, c.TokenLimitField, c.Concurrency, c.Disabled}, "llm"
	}
	return c.Providers[name], "llm.providers." + string(name)
}

// Budget returns a project's tokens for a day, or 0 for no limit. The longest path that covers it decides.
func (c LLM) Budget(project string) int {
	if budget, found := narrowest(c.Budgets, project); found {
		return budget
	}
	return c.DailyTokens
}

func (c LLM) validate() error {
	main, _ := c.Provider(MainAlias)
	problems := []error{
		refuse(c.URL != "" && c.Model == "", "llm.model", "is needed with llm.url: name a model that the server has"),
		refuse(c.URL == "" && c.Model != "", "llm.url", "is needed with llm.model: Pitcrew has no default address"),
		refuse(c.URL == "" && c.Model == "" && len(c.Models) > 0, "llm.url", "is needed with llm.models: set the main model first"),
		main.validate("llm", refuse),
		refuse(c.MaxTokens < 0, "llm.max_tokens", "must not be negative"),
		refuse(badTimeout(c.Timeout), "llm.timeout", timeoutRange),
		refuse(c.StallTimeout != 0 && badTimeout(c.StallTimeout), "llm.stall_timeout", timeoutRange),
		refuse(c.DailyTokens < 0, "llm.daily_tokens", "must not be negative"),
		refuse(slices.ContainsFunc(slices.Collect(maps.Values(c.Budgets)), func(n int) bool { return n < 0 }), "llm.budgets", "must not be negative"),
		c.validateChain("llm.fallbacks", c.Fallbacks),
		c.validateEmbeddings(),
	}
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		key, p := "llm.providers."+string(name), c.Providers[name]
		problems = append(problems,
			refuseEntry(name == MainAlias, key, "has the name of the provider at llm.url: choose another"),
			refuseEntry(p.URL == "", key+".url", "is needed: Pitcrew has no default address"),
			p.validate(key, refuseEntry))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		key, m := "llm.models."+string(name), c.Models[name]
		problems = append(problems,
			refuseEntry(name == MainAlias || name == EmbeddingsAlias, key, "has a name that Pitcrew uses itself: choose another"),
			refuseEntry(m.Model == "", key+".model", "is needed: name a model that the server has"),
			refuseEntry(m.MaxTokens < 0, key+".max_tokens", "must not be negative"),
			refuseEntry(m.Timeout != 0 && badTimeout(m.Timeout), key+".timeout", timeoutRange),
			checkAlias(key+".provider", cmp.Or(m.Provider, MainAlias), "llm.providers", c.Providers))
	}
	for _, task := range slices.Sorted(maps.Keys(c.Tasks)) {
		key := "llm.tasks." + string(task)
		problems = append(problems,
			refuseEntry(!slices.Contains(ModelTasks, string(task)), key, "is not a task; the tasks are "+strings.Join(ModelTasks, ", ")),
			refuseEntry(len(c.Tasks[task]) == 0, key, "names no model: give one, or remove the line"),
			c.validateChain(key, c.Tasks[task]))
	}
	return errors.Join(problems...)
}

// ModelTasks are the keys of llm.tasks.
var ModelTasks = []string{"explain", "fix", "review", "light", "judge"}

// EmbeddingsAlias names the embeddings model beside the others.
const EmbeddingsAlias Alias = "embeddings"

const timeoutRange = "must be from 1s to 8m"

func badTimeout(d time.Duration) bool { return d < time.Second || d > 8*time.Minute }

func (p Provider) validate(key string, refuse func(wrong bool, key, remedy string) error) error {
	giga := p.Protocol == "gigachat"
	return errors.Join(
		refuse(!giga && p.Protocol != "" && p.Protocol != "openai", key+".protocol", "must be openai, which vLLM, SGLang, llama.cpp and Ollama speak, or gigachat"),
		refuse(giga && p.AuthURL == "", key+".auth_url", "is needed for GigaChat: Pitcrew has no default address"),
		refuse(giga && p.Key == "", key+".key", "is needed for GigaChat: give the authorization key"),
		refuse(!giga && (p.AuthURL != "" || p.Scope != ""), key+".protocol", "must be gigachat where auth_url or scope is set"),
		refuse(!slices.Contains([]string{"", "GIGACHAT_API_PERS", "GIGACHAT_API_B2B", "GIGACHAT_API_CORP"}, strings.ToUpper(p.Scope)),
			key+".scope", "must be GIGACHAT_API_PERS, GIGACHAT_API_B2B or GIGACHAT_API_CORP"),
		refuse(!slices.Contains([]string{"", "max_tokens", "max_completion_tokens"}, p.TokenLimitField), key+".token_limit_field", "must be max_tokens or max_completion_tokens"),
		refuse(p.Concurrency < 0, key+".concurrency", "must not be negative"),
	)
}

func (c LLM) validateChain(key string, chain []Alias) error {
	var problems []error
	for _, name := range chain {
		problems = append(problems, checkAlias(key, name, "llm.models", c.Models))
	}
	return errors.Join(problems...)
}

func (c LLM) validateEmbeddings() error {
	e := c.Embeddings
	if e == (Embeddings{}) {
		return nil
	}
	provider := cmp.Or(e.Provider, MainAlias)
	return errors.Join(
		refuse(e.Model == "", "llm.embeddings.model", "is needed: name an embeddings model that the server has"),
		refuse(e.URL == "" && (e.Key != "" || provider == MainAlias && c.URL == ""), "llm.embeddings.url", "is needed: Pitcrew has no default address"),
		refuse(e.URL != "" && e.Provider != "", "llm.embeddings.provider", "cannot stand beside llm.embeddings.url: keep one"),
		checkAlias("llm.embeddings.provider", provider, "llm.providers", c.Providers),
		refuse(e.Batch < 0 || e.Batch > 256, "llm.embeddings.batch", "must be from 1 to 256"),
		refuse(e.MaxChars < 0, "llm.embeddings.max_chars", "must not be negative"),
		refuse(e.Timeout != 0 && badTimeout(e.Timeout), "llm.embeddings.timeout", timeoutRange),
	)
}

func checkAlias[V any](key string, name Alias, table string, entries map[Alias]V) error {
	known := append([]Alias{MainAlias}, slices.Sorted(maps.Keys(entries))...)
	return refuseEntry(!slices.Contains(known, name), key, fmt.Sprintf("names %q, which is not in %s; the names are %v", name, table, known))
}

// refuseEntry is refuse for an entry of a table, which has no variable of its own.
func refuseEntry(wrong bool, key, remedy string) error {
	if !wrong {
		return nil
	}
	return errors.New(key + " " + remedy)
}
