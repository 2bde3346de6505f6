// Package reviewtest scripts a model for tests of the reviewer. It finds what the test
// tells it to, so it tests plumbing and never the quality of a review.
package reviewtest

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/modelsim"
)

// A Claim is a finding as a check would word it. All but Path and Quote have defaults.
type Claim struct {
	// Check makes the claim; if empty, the one that looks for bugs does.
	Check string `json:"-"`

	Kind        string  `json:"kind"`
	Priority    string  `json:"priority"`
	Category    string  `json:"category"`
	Confidence  float64 `json:"confidence"`
	Title       string  `json:"title"`
	Detail      string  `json:"detail"`
	Path        string  `json:"path"`
	Line        int     `json:"line"`
	Quote       string  `json:"quote"`
	Replacement string  `json:"replacement"`
	FixPrompt   string  `json:"fix_prompt"`
}

// A Ruling is the coordinator's. DuplicateOf is a title.
type Ruling struct {
	ID          string `json:"id"`
	Ruling      string `json:"ruling"`
	Reasoning   string `json:"reasoning"`
	DuplicateOf string `json:"duplicate_of"`
	Category    string `json:"category"`
	Priority    string `json:"priority"`
}

// A Script is what the model says.
type Script struct {
	// Claims are made whenever their file is in the diff shown.
	Claims []Claim
	// Rulings and Earlier go by a finding's title. With no ruling it is confirmed.
	Rulings map[string]Ruling
	Earlier map[string]string
	Summary string
	// A criterion with the text Foreign has no bearing on the repository, and none has any on the Unrelated files.
	Foreign   string
	Unrelated []string
	// Stance and Reply answer in threads.
	Stance, Reply string
	// Instead, if it returns true, answers in place of all that.
	Instead func(step string, request modelsim.Request) (modelsim.Reply, bool)
}

// A Model is a simulated server that follows a script.
type Model struct {
	*modelsim.Server
	mu     sync.Mutex
	script Script
}

// Start returns a model that finds nothing, until it is told otherwise.
func Start(t interface{ Cleanup(func()) }, opts modelsim.Options) *Model {
	opts.Context = cmp.Or(opts.Context, 200_000)
	m := &Model{Server: modelsim.Start(opts)}
	t.Cleanup(m.Close)
	m.Script(m.Answer)
	return m
}

// Serve puts the model into settings. It switches off the language servers, which one machine has and another lacks.
func (m *Model) Serve(cfg *config.Config) {
	cfg.LLM.URL, cfg.LLM.Model, cfg.Review.LanguageServerTime = config.URL(m.URL), "scripted", 0
}

// Follow replaces the script.
func (m *Model) Follow(script Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = script
}

var (
	heading = regexp.MustCompile(`(?m)^# Your (?:check|task): (\S+)`)
	brief   = regexp.MustCompile(`name="(earlier )?finding">\nid: (\w+)\n.*\n(.*)`)
)

// Step returns whose request it is: a check's name, "survey", a filter's ("prepare",
// "relevance", "pairs"), "coordinator" or "reply".
func Step(request modelsim.Request) string {
	found := heading.FindAllStringSubmatch(request.Messages[1].Text, -1)
	if found == nil {
		return "survey"
	}
	return found[len(found)-1][1]
}

// Steps returns the Step of each request so far, sorted.
func (m *Model) Steps() (steps []string) {
	for _, request := range m.Requests() {
		steps = append(steps, Step(request))
	}
	slices.Sort(steps)
	return steps
}

// Answer follows the script.
func (m *Model) Answer(request modelsim.Request) modelsim.Reply {
	m.mu.Lock()
	script := m.script
	m.mu.Unlock()
	step, prompt := Step(request), request.Messages[1].Text
	if script.Instead != nil {
		if reply, taken := script.Instead(step, request); taken {
			return reply
		}
	}
	if reply, answered := script.groundwork(step, request); answered {
		return reply
	}
	type word struct{ ID, Status string }
	answer := struct {
		Summary  string   `json:"summary"`
		Earlier  []word   `json:"earlier"`
		Findings []Claim  `json:"findings"`
		Rulings  []Ruling `json:"rulings"`
		Verdict  string   `json:"verdict"`
		Stance   string   `json:"stance"`
		Reply    string   `json:"reply"`
	}{Summary: script.Summary, Verdict: "satisfied", Findings: []Claim{}, Stance: script.Stance, Reply: script.Reply}

	for _, c := range script.Claims {
		mine := c.Check == step || c.Check == "" && (step == "general" || step == "code-quality")
		if mine && (strings.Contains(prompt, "File: "+c.Path+"\n") || !strings.Contains(prompt, c.Path+" (")) {
			c.Kind, c.Priority, c.Category = cmp.Or(c.Kind, "bug"), cmp.Or(c.Priority, "P1"), cmp.Or(c.Category, "correctness")
			c.Title, c.Detail, c.Confidence = cmp.Or(c.Title, "It is wrong"), cmp.Or(c.Detail, "It goes wrong."), cmp.Or(c.Confidence, 0.9)
			answer.Findings, answer.Verdict = append(answer.Findings, c), "unsatisfied"
		}
	}
	briefs, ids := brief.FindAllStringSubmatch(prompt, -1), map[string]string{}
	for _, b := range briefs {
		ids[b[3]] = b[2]
	}
	for _, b := range briefs {
		if r := script.Rulings[b[3]]; b[1] == "" {
			r.ID, r.Ruling, r.DuplicateOf = b[2], cmp.Or(r.Ruling, "confirmed"), ids[r.DuplicateOf]
			answer.Rulings = append(answer.Rulings, r)
		} else if status := script.Earlier[b[3]]; status != "" {
			answer.Earlier = append(answer.Earlier, word{b[2], status})
		}
	}
	text, _ := json.Marshal(answer)
	return modelsim.Reply{Text: string(text)}
}
