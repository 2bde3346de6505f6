package llm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxWaiting bounds all the pauses of one Ask: somebody is waiting in a thread.
const maxWaiting = 15 * time.Second

//go:embed data/repair.txt
var repairPrompt string

// Ask returns the model's answer. Beside an error, the Answer still holds the
// usage and the last text, redacted but otherwise as it came, for the record.
func (c *Client) Ask(ctx context.Context, req Request) (Answer, error) {
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	q := question{client: c}
	text, err := q.ask(limited, req)
	if err != nil {
		text = c.gate.text(q.raw)
		if ctx.Err() != nil {
			err = fmt.Errorf("stopped waiting for the model: %w", ctx.Err())
		} else if limited.Err() != nil {
			err = fail(limited.Err(), "the model did not answer within %s; raise llm.timeout or use a faster model", c.timeout)
		}
	}
	return Answer{Text: text, Calls: q.calls, Model: cmp.Or(q.model, c.model), Usage: q.usage, Took: time.Since(start)}, err
}

// A question is the state of one Ask.
type question struct {
	client     *Client
	raw, model string // of the last reply
	calls      []Call // of the reply that was accepted
	usage      Usage
	retries    int
	waited     time.Duration
}

// ask gives a cut-off answer one more try with twice the room, and a malformed
// one a chance of repair.
func (q *question) ask(ctx context.Context, req Request) (string, error) {
	gate := q.client.gate
	form, err := newForm(req.Schema)
	if err != nil {
		return "", err
	}
	next := call{schema: req.Schema, tools: req.Tools, maxTokens: q.client.maxTokens}
	for _, m := range req.Messages {
		next.messages = append(next.messages, m.Redacted(gate.text))
	}

	var widened, repaired, reminded bool
	for {
		reply, err := q.send(ctx, next)
		if widened && (errors.Is(err, ErrOverflow) || errors.Is(err, errLimitTooHigh)) {
			return "", fail(ErrCutOff, "the model's answer was cut off at %d tokens, and the server has no room for twice that; check llm.max_tokens against the model's context window", q.client.maxTokens)
		}
		if err != nil {
			return "", err
		}

		if len(reply.calls) > 0 && !reply.cutOff {
			q.calls = identified(reply.calls, req.Messages)
			remark, _ := withoutThinking(reply.text)
			return gate.text(remark), nil
		}

		text, err := form.read(reply)
		printed := printsCall(text, req.Tools)
		switch {
		case printed && !reminded:
			reminded = true
			next.object(gate.text(text), callPrompt)
		case printed && !HasCalls(req.Messages):
			return "", fail(ErrNoTools, "%v: it prints its calls as text; %s", ErrNoTools, ToolsRemedy)
		case errors.Is(err, ErrMalformed) && text == "" && !form.wantsJSON && len(req.Tools) > 0:
			return "", nil // after its last call, a model may have nothing to add
		case err == nil && form.wantsJSON:
			return redactJSON(text, gate.text), nil
		case err == nil:
			return gate.text(text), nil
		case errors.Is(err, ErrCutOff) && !widened:
			widened = true
			next.maxTokens *= 2
		case errors.Is(err, ErrCutOff):
			return "", cutOff(reply, q.client.maxTokens, next.maxTokens)
		case form.wantsJSON && !repaired:
			// At temperature 0 the same prompt would only get the same answer.
			repaired = true
			next.object(gate.text(text), repairPrompt+string(req.Schema))
		default:
			return "", err
		}
	}
}

// object adds what the model said, and what is wrong with it.
func (c *call) object(said, objection string) {
	c.messages = append(c.messages, Message{Role: Assistant, Text: defuse(shorten(said, 2000))}, Message{Role: User, Text: objection})
}

// cutOff explains a second cut-off. An answer that stopped short of even the
// first limit ran into the end of the context window instead.
func cutOff(reply completion, first, second int) error {
	if spent := reply.usage.Completion; reply.cutOff && spent > 0 && spent < first {
		return fail(errors.Join(ErrCutOff, ErrOverflow), "the prompt left room for only %d tokens of answer; %s", spent, overflowRemedy)
	}
	return fail(ErrCutOff, "the model's answer was cut off twice, with room for %d tokens; raise llm.max_tokens", second)
}

// send repeats a call while its failure may pass and the wait is short.
func (q *question) send(ctx context.Context, next call) (completion, error) {
	for {
		reply, err := q.client.endpoint.complete(ctx, next)
		q.usage.Add(reply.usage)
		q.model = cmp.Or(reply.model, q.model)
		if strings.TrimSpace(reply.text) != "" {
			q.raw = reply.text
		}

		f, ok := errors.AsType[*failure](err)
		if !ok || !errors.Is(f, ErrUnavailable) || q.retries == len(q.client.pauses) {
			return reply, err
		}
		pause := max(q.client.pauses[q.retries], f.retryAfter)
		if deadline, _ := ctx.Deadline(); pause > min(maxWaiting-q.waited, time.Until(deadline)) {
			return reply, err
		}
		q.retries++
		q.waited += pause
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}
