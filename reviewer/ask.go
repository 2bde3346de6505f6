package reviewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

// A question is one task for a model.
type question struct {
	step         string
	role         llm.Task
	shared, task string
	schema       string
	// system, if set, makes it a question of its own, with no shared context.
	system string
	// steps, if set, says how many are left, and insist has the model answer when they have run out.
	steps  func() int
	insist bool
	// accept, if set, may object to an answer.
	accept func(context.Context, llm.Answer) (string, error)
	// answered, if set, is called whenever the model has answered a request.
	answered func()
	// resume, if set, is a conversation that lacks only a usable answer.
	resume []llm.Message
}

// An answer knows whether the model has filled in what must be there.
type answer interface{ whole() bool }

// retryShare is the part of the review's time that must be left for a second try.
const retryShare = 12

// ask puts a question, and once more where that may cure a failure and there is time for it.
func ask[A answer](ctx context.Context, w *work, q question) (A, error) {
	tools := w.desk.tools
	for retried := false; ; {
		var a A
		exchange := w.exchange(ctx, q, tools)
		err := exchange.Err
		if err == nil && (json.Unmarshal([]byte(exchange.Text), &a) != nil || !a.whole()) {
			err = fmt.Errorf("%w: it lacks the fields asked for", llm.ErrMalformed)
		}
		deadline, _ := ctx.Deadline()
		switch is := func(kind error) bool { return errors.Is(err, kind) }; {
		case err == nil:
			return a, nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return a, fmt.Errorf("the review ran out of time (review.timeout is %v)", w.settings.Timeout)
		case is(llm.ErrNoTools) && tools != nil && q.role != llm.Review:
			tools = nil // only this role's model lacks them, so the review as a whole goes on
			continue
		case retried || is(llm.ErrOverflow) || time.Until(deadline) < w.settings.Timeout/retryShare:
			return a, withRemedy(err)
		case is(llm.ErrCutOff), is(llm.ErrMalformed), is(agent.ErrStuck):
			// At temperature 0 the same prompt would only get the same answer.
			objection := render("retry", is(llm.ErrCutOff))
			q.task += "\n\n" + objection
			// Only without tools does a server hold the model to the schema. What they have shown is kept.
			// One that was cut off before its first call has yet to use them.
			done := is(llm.ErrMalformed) || is(llm.ErrCutOff) && llm.HasCalls(exchange.Prompt)
			if tools != nil && done && len(exchange.Prompt) > 0 {
				q.resume = told(exchange.Prompt, objection)
			}
		case !is(llm.ErrStalled) && !is(llm.ErrUnavailable):
			return a, withRemedy(err)
		}
		retried = true
		w.tell("%s: trying again, since %v", q.step, err)
	}
}

func withRemedy(err error) error {
	for kind, key := range map[error]string{agent.ErrSteps: "steps", agent.ErrTokens: "tokens", agent.ErrTime: "check_timeout"} {
		if errors.Is(err, kind) {
			return fmt.Errorf("%w; raise review.%s", err, key)
		}
	}
	return err
}

func (w *work) exchange(ctx context.Context, q question, tools []agent.Tool) llm.Exchange {
	messages, steps := w.messages(q), w.settings.Steps
	if q.steps != nil {
		steps = q.steps()
	}
	loop := agent.Loop{
		Model: watched{w.Models(q.role), q.answered}, Tools: tools, Schema: schema(q.schema), Redact: w.redactor.Text,
		Limits: agent.Limits{
			Steps: steps, Time: w.settings.CheckTimeout,
			Tokens: w.settings.Tokens + steps*len(q.shared)/bytesPerToken,
		},
		Accept: q.accept,
		OnStep: func(step agent.Step) {
			w.tell("%s: %s %s", q.step, step.Call.Name, wording.Clip(step.Call.Arguments, 100))
		},
	}
	if tools != nil {
		// Beside tools, a schema is only shown, at the top of the prompt, where it would end the common prefix.
		loop.Schema = json.RawMessage(`{"type":"object"}`)
	}
	var used map[string]int
	run := func() llm.Exchange {
		if q.resume != nil {
			return insist(ctx, loop, q, q.resume, llm.Answer{})
		}
		result, err := loop.Run(ctx, messages)
		if used = result.Used; q.insist && (errors.Is(err, agent.ErrSteps) || errors.Is(err, agent.ErrTokens) || errors.Is(err, agent.ErrStuck)) {
			return insist(ctx, loop, q, told(result.Prompt, render("enough", struct{}{})), result.Answer)
		}
		return result.Exchange
	}
	var exchange llm.Exchange
	if w.Journal != nil {
		exchange = w.Journal(ctx, q.step, digest(messages[0].Text, messages[1].Text), run)
	} else {
		exchange = run()
	}
	w.desk.charge(exchange.Answer, used)
	return exchange
}

// told adds a remark to a conversation's last message. One of its own would follow a tool's,
// and some chat templates refuse that.
func told(conversation []llm.Message, remark string) []llm.Message {
	conversation = slices.Clone(conversation)
	conversation[len(conversation)-1].Text += "\n\n" + remark
	return conversation
}

// insist takes the tools from a model that has not come to an end, and asks for what it has.
func insist(ctx context.Context, loop agent.Loop, q question, conversation []llm.Message, before llm.Answer) llm.Exchange {
	loop.Tools, loop.Accept, loop.Schema, loop.Limits.Steps = nil, nil, schema(q.schema), 1
	result, _ := loop.Run(ctx, conversation) // the exchange holds the error
	result.Usage.Add(before.Usage)
	result.Cost += before.Cost
	result.Took += before.Took
	return result.Exchange
}

// watched is a model that tells when it has answered.
type watched struct {
	agent.Model
	answered func()
}

func (m watched) Ask(ctx context.Context, request llm.Request) (llm.Answer, error) {
	if m.answered != nil {
		defer m.answered()
	}
	return m.Model.Ask(ctx, request)
}
