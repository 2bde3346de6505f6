package codemap

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

var (
	//go:embed data/survey.md
	surveyPrompt string
	//go:embed data/survey.schema.json
	surveySchema []byte
)

var surveyLimits = agent.Limits{Steps: 12, Tokens: 40_000, Time: 90 * time.Second}

const (
	maxInsights = 8
	maxInsight  = 500
	maxListed   = 25
)

// A Model continues a conversation. An *llm.Chain is one.
type Model interface {
	agent.Model
	Model() string
}

// A Survey is an overview of a repository.
type Survey struct {
	// Key changes when the survey's inputs do: the manifests, guides, settings of linters and CI,
	// the languages and top folders. What is derived from a survey can be cached under it.
	Key string
	// Model has added the insights, or has tried to.
	Model string
	Facts
	Insights

	// Exchange is for the journal and the receipt. It is nil unless a model was asked just now.
	Exchange *llm.Exchange `json:"-"`
	// Notes say what is missing, and why.
	Notes []string
}

// Insights are what a model adds to the facts.
type Insights struct {
	Purpose     string   `json:"purpose"`
	Conventions []string `json:"conventions"`
	Pitfalls    []string `json:"pitfalls"`
}

// Survey describes a repository. With a nil model it holds the facts, and any insights that are
// cached. Give it the target branch: it is cached for other reviews, so a change under review must have no say in it.
func (mapper Mapper) Survey(ctx context.Context, source Source, model Model) (s Survey) {
	entries, err := source.Repo.Files(ctx, source.Revision)
	if err != nil {
		return Survey{Notes: []string{mapper.sentence("The repository could not be surveyed: %v.", err)}}
	}
	facts := listFacts(entries)
	inputs := slices.Concat(facts.inputs, []string{string(pathsFile), surveyPrompt})
	key := fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(inputs, "\x00"))))
	if mapper.DB != nil {
		// A cache that fails is one that misses.
		_ = mapper.DB.Cache(source.Project, "survey").Get(ctx, []string{key}, func(_ string, body []byte) { _ = json.Unmarshal(body, &s) })
		if s.Key == key && (model == nil || s.Model == model.Model()) {
			return s
		}
	}

	err = facts.readManifests(ctx, source.Repo)
	s = Survey{Key: key, Facts: facts.redacted(mapper.Redact)}
	if err == nil && model != nil {
		s.Model = model.Model()
		err = withCheckout(ctx, source, func(root *os.Root) error { return mapper.lookAround(ctx, root, model, &s) })
	}
	if err != nil {
		s.Notes = []string{mapper.sentence("The survey of the repository lacks its conventions and pitfalls: %v.", err)}
	}
	// A model that cannot do it would fail again, at the same cost. One that is away may come back.
	lasting := errors.Is(err, agent.ErrSteps) || errors.Is(err, agent.ErrTokens) || errors.Is(err, agent.ErrStuck) ||
		errors.Is(err, llm.ErrNoTools) || errors.Is(err, llm.ErrMalformed) || errors.Is(err, agent.ErrTime) && s.Exchange.Usage.Spent() > 0
	if body, _ := json.Marshal(s); mapper.DB != nil && (err == nil || lasting) {
		_ = mapper.DB.Cache(source.Project, "survey").Put(ctx, map[string][]byte{key: body})
		mapper.trim() // no map may follow
	}
	return s
}

func (mapper Mapper) lookAround(ctx context.Context, root *os.Root, model Model, s *Survey) error {
	loop := agent.Loop{Model: model, Tools: agent.ReadTools(root, mapper.Redact, nil), Limits: surveyLimits, Redact: mapper.Redact, Schema: surveySchema}
	result, err := loop.Run(ctx, []llm.Message{{Role: llm.System, Text: surveyPrompt}, {Role: llm.User, Text: llm.Fence("facts", s.String())}})
	s.Exchange = &result.Exchange
	var told Insights
	if err == nil {
		err = json.Unmarshal([]byte(result.Text), &told)
	}
	if err != nil {
		return err
	}
	line := func(text string) string {
		return wording.Clip(wording.OneLine(mapper.Redact(text)), maxInsight)
	}
	lines := func(texts []string) (kept []string) {
		for _, text := range texts {
			if text = line(text); text != "" && len(kept) < maxInsights {
				kept = append(kept, text)
			}
		}
		return kept
	}
	s.Insights = Insights{line(told.Purpose), lines(told.Conventions), lines(told.Pitfalls)}
	return nil
}

// String shows the survey to a model. Equal surveys give equal bytes, so that prompt caches hit.
func (s Survey) String() string {
	var b strings.Builder
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "%s: %s\n", label, text)
		}
	}
	row("Purpose", s.Purpose)
	row("Languages", wording.Some(s.Languages, maxListed))
	row("Frameworks and libraries", wording.Some(s.Frameworks, maxListed))
	row("Layout", wording.Some(s.Layout, maxListed))
	row("Manifests", wording.Some(s.Manifests, maxListed))
	row("Linters", wording.Some(s.Linters, maxListed))
	row("CI and build", wording.Some(s.CI, maxListed))
	row("Guides", wording.Some(s.Guides, maxListed))
	for _, convention := range s.Conventions {
		row("Convention", convention)
	}
	for _, pitfall := range s.Pitfalls {
		row("Pitfall", pitfall)
	}
	return b.String()
}
