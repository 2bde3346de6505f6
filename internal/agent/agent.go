// Package agent is the loop in which a model works with tools, and the tools that
// let it read and edit a checkout.
//
// The loop owns all that keeps a model from wasting time or being misled: limits,
// nudges, trimming, and the redaction and fencing of what tools print. A feature
// brings the prompt, the tools, and the judgement of when the work is done.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"pitcrew/internal/llm"
)

// The ways in which a loop gives up, beside the model's own errors.
var (
	ErrSteps  = errors.New("the model ran out of steps")
	ErrTokens = errors.New("the model ran out of tokens")
	ErrTime   = errors.New("the model ran out of time")
	ErrStuck  = errors.New("the model kept making the same mistake")
)

// A Model continues a conversation.
type Model interface {
	Ask(context.Context, llm.Request) (llm.Answer, error)
}

// Limits bound one Run. A step is one answer of the model, with all its calls.
type Limits struct {
	Steps  int           // 0 means 100
	Tokens int           // as llm.Usage.Spent counts them; 0 means no limit
	Time   time.Duration // of the model and the tools together; 0 means no limit
}

const defaultSteps = 100

// A Loop lets a model call tools until it is done. It holds no state, so one Loop
// may run several times at once if its tools can.
type Loop struct {
	Model  Model
	Tools  []Tool
	Limits Limits
	// Redact is applied to all that tools print. It is required.
	Redact func(string) string
	// Schema, if set, is the form of the final answer.
	Schema json.RawMessage
	// Accept, if set, is asked when the model stops calling tools. An objection
	// sends it back to work, and is not fenced: it speaks for Pitcrew.
	Accept func(context.Context, llm.Answer) (objection string, err error)
	// OnStep, if set, hears of each call just before it runs.
	OnStep func(Step)
}

// A Step tells of progress.
type Step struct {
	Number int      // from 1; the calls of one answer share it
	Call   llm.Call // redacted
	Usage  llm.Usage
}

// A Result is a whole Run, however it ended. Its Prompt is the conversation with
// nothing trimmed, up to the final Text. Usage and Cost are sums.
type Result struct {
	llm.Exchange
	Steps int
	// Used counts the calls by tool.
	Used map[string]int
}

// Messages returns the conversation with its final answer, for another Run to go on with.
func (r Result) Messages() []llm.Message {
	if r.Text == "" {
		return slices.Clone(r.Prompt)
	}
	return append(slices.Clone(r.Prompt), llm.Message{Role: llm.Assistant, Text: r.Text})
}

// Run works until the model's answer is accepted or a tool returns Done.
func (l Loop) Run(ctx context.Context, messages []llm.Message) (Result, error) {
	l.Limits.Steps = cmp.Or(l.Limits.Steps, defaultSteps)
	limited := ctx
	if l.Limits.Time > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, l.Limits.Time)
		defer cancel()
	}

	r := &run{Loop: l, started: time.Now(), talk: newConversation(messages), result: Result{Used: map[string]int{}}}
	err := r.work(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = exceeded(ErrTime, l.Limits.Time)
	}
	r.result.Prompt, r.result.Took, r.result.Err = r.talk.whole, time.Since(r.started), err
	return r.result, err
}
