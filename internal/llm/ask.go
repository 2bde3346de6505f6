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
	return Answer{Text: text, Model: cmp.Or(q.model, c.model), Usage: q.usage, Took: time.Since(start)}, err
}

// A question is the state of one Ask.
type question struct {
	client     *Client
	raw, model string // of the last reply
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
	next := call{schema: req.Schema, maxTokens: q.client.maxTokens}
	for _, m := range req.Messages {
		next.messages = append(next.messages, Message{m.Role, gate.text(m.Text)})
	}

	var widened, repaired bool
	for {
		reply, err := q.send(ctx, next)
		if widened && (errors.Is(err, ErrOverflow) || errors.Is(err, errLimitTooHigh)) {
			return "", fail(ErrCutOff, "the model's answer was cut off at %d tokens, and the server has no room for twice that; check llm.max_tokens against the model's context window", q.client.maxTokens)
		}
		if err != nil {
			return "", err
		}

		text, err := form.read(reply)
		switch {
		case err == nil && form.wantsJSON:
			return gate.json(text), nil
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
			next.messages = append(next.messages,
				Message{Assistant, defuse(shorten(gate.text(text), 2000))},
				Message{User, repairPrompt + string(req.Schema)})
		default:
			return "", err
		}
	}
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
		q.usage.add(reply.usage)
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
