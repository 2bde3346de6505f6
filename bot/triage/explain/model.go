package explain

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/template"

	"pitcrew/internal/llm"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/wording"
)

var (
	//go:embed prompts
	promptFiles embed.FS
	//go:embed prompts/answer.schema.json
	answerSchema []byte

	prompts = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"fence": llm.Fence}).ParseFS(promptFiles, "prompts/*.md"))
	})
)

// Limits on what a model writes, so that an answer fits a screen.
const (
	summaryChars = 400
	stepChars    = 300
	stepsPerSide = 3
)

// A modelAnswer is the part of an answer that a model writes.
type modelAnswer struct {
	Quotes         []string         `json:"quotes"`
	Summary        string           `json:"cause"`
	Owner          signatures.Owner `json:"owner"`
	Developer      []string         `json:"developer"`
	Infrastructure []string         `json:"infrastructure"`
}

// PromptVersion changes whenever the prompts or the language do.
func (e *Explainer) PromptVersion() string {
	hash := sha256.New()
	names, _ := fs.Glob(promptFiles, "prompts/*") // the pattern is sound
	for _, name := range names {
		data, _ := promptFiles.ReadFile(name) // and the files are embedded
		hash.Write(data)
	}
	return fmt.Sprintf("%.4x", hash.Sum(nil)) + "-" + strings.ToLower(e.language)
}

// Word asks the model to word a failure. Reword applies its answer.
func (e *Explainer) Word(ctx context.Context, f Failure) llm.Exchange {
	return e.ask(ctx, f, "explain.md", answerSchema, nil)
}

// A Turn is a follow-up question and, once there is one, its answer.
type Turn struct{ Question, Answer string }

// FollowUp asks the model the last of the turns, with the context of the first answer.
func (e *Explainer) FollowUp(ctx context.Context, f Failure, turns []Turn) llm.Exchange {
	talk := []llm.Message{{Role: llm.Assistant, Text: strings.Join(slices.Concat([]string{f.Summary}, f.Advice.Developer, f.Advice.Infrastructure), "\n")}}
	for _, turn := range turns {
		talk = append(talk, llm.Message{Role: llm.User, Text: turn.Question})
		if turn.Answer != "" {
			talk = append(talk, llm.Message{Role: llm.Assistant, Text: turn.Answer})
		}
	}
	return e.ask(ctx, f, "followup.md", nil, talk)
}

// ask sends less and less of the failure until it fits the model's window.
func (e *Explainer) ask(ctx context.Context, f Failure, task string, schema []byte, talk []llm.Message) llm.Exchange {
	ctx = llm.ForProject(ctx, f.Job.Project)
	var exchange llm.Exchange
	for _, version := range shrinking(f) {
		exchange.Prompt = append([]llm.Message{
			{Role: llm.System, Text: execute(prompts(), task, e.language)},
			{Role: llm.User, Text: execute(prompts(), "failure.md", version)},
		}, talk...)
		exchange.Answer, exchange.Err = e.model.Ask(ctx, llm.Request{Messages: exchange.Prompt, Schema: schema})
		if !errors.Is(exchange.Err, llm.ErrOverflow) {
			break
		}
	}
	if exchange.Model == "" {
		exchange.Model = e.model.Model()
	}
	return exchange
}

// shrinking returns a failure whole, then with its best lines and a third of the
// excerpt's end, then with the best lines alone.
func shrinking(f Failure) []Failure {
	less, least := f, f
	less.Context, least.Context = nil, nil
	less.Excerpt, least.Excerpt = "", ""
	for i, line := range f.Lines {
		if at := indexOf(f.Evidence, line); at >= 0 {
			least.Excerpt += f.Evidence[at].Text + "\n"
		} else if i < len(f.Lines)*2/3 {
			continue
		}
		less.Excerpt += line.Text + "\n"
	}
	return []Failure{f, less, least}
}

// Reword replaces the rules' wording by the model's answer, and reports whether it
// has. Otherwise the rules' wording stays, with a note that says why.
func (f *Failure) Reword(exchange llm.Exchange) bool {
	err := exchange.Err
	if err == nil {
		err = f.reword(exchange)
	}
	if err != nil {
		f.note("This is the rules' answer, because %s.", strings.TrimSuffix(wording.Clip(err.Error(), stepChars), "."))
	}
	return err == nil
}

func (f *Failure) reword(exchange llm.Exchange) error {
	var written modelAnswer
	if err := json.Unmarshal([]byte(exchange.Text), &written); err != nil || wording.OneLine(written.Summary) == "" {
		return errors.New("the model's answer did not have the form asked for")
	}
	cited := findQuotes(written.Quotes, f.Lines)
	if len(cited) == 0 && len(f.Lines) > 0 {
		return errors.New("the model cited no line that is in the log")
	}
	// Where the rules know the owner, the model does not get a say.
	named := signatures.Owner(strings.ToLower(string(written.Owner)))
	if f.Owner == signatures.Unknown && (named == signatures.Developer || named == signatures.Infrastructure) {
		f.Owner = named
	}
	f.Model = exchange.Model
	if f.Owner == signatures.Developer {
		written.Infrastructure = nil // small models fill every field, and so blame a second party
	}
	advice := signatures.Advice{Developer: f.steps(written.Developer), Infrastructure: f.steps(written.Infrastructure)}
	if len(advice.Developer)+len(advice.Infrastructure) > 0 {
		f.Advice = advice
	}
	f.Summary = wording.Clip(wording.OneLine(written.Summary), summaryChars)
	f.Evidence = shown(cited, f.Evidence)
	return nil
}

// Reuse takes the wording of an earlier case of the same failure.
func (f *Failure) Reuse(earlier Failure) {
	if f.Owner == signatures.Unknown {
		f.Owner = earlier.Owner
	}
	f.Model, f.Summary, f.Advice = earlier.Model, earlier.Summary, earlier.Advice
	if earlier.Job.ID != f.Job.ID {
		f.note("The wording is from job %d, which failed the same way. A thumbs-down gets a fresh one next time.", earlier.Job.ID)
	}
}

// steps returns the advice that is worth its room: not repeats, and not whole lines of the log.
func (f *Failure) steps(written []string) []string {
	var kept []string
	for _, step := range written {
		echo := slices.ContainsFunc(f.Lines, func(line evidence.Line) bool { return gist(line.Text) == gist(step) })
		if step = wording.Clip(wording.OneLine(step), stepChars); step != "" && !echo && len(kept) < stepsPerSide && !slices.Contains(kept, step) {
			kept = append(kept, step)
		}
	}
	return kept
}
