package llm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"pitcrew/internal/wait"
	"pitcrew/parsers/wording"
)

// maxWaiting bounds all the pauses of one Ask: somebody is waiting in a thread.
const maxWaiting = 15 * time.Second

var (
	//go:embed data/repair.txt
	repairPrompt string
	//go:embed data/loop.txt
	loopPrompt string
)

// Ask returns the model's answer. Beside an error, the Answer still holds the
// usage and the last text, redacted but otherwise as it came, for the record.
func (c *Client) Ask(ctx context.Context, req Request) (Answer, error) {
	start := time.Now()
	q := question{client: c, patience: patience{pauses: c.pauses}}
	var text string
	err := c.inTurn(ctx, func(ctx context.Context) (err error) {
		text, err = q.ask(ctx, req)
		return err
	})
	if err != nil {
		text = c.gate.text(q.raw)
	}
	if errors.Is(err, ErrStalled) && errors.Is(err, context.DeadlineExceeded) && q.writing {
		err = fail(errors.Join(errSlow, context.DeadlineExceeded), "the model had not finished writing after %s; raise llm.timeout or use a faster model", c.timeout)
	}
	return Answer{Text: text, Calls: q.calls, Model: cmp.Or(q.model, c.model), Usage: q.usage, Cost: c.price.of(q.usage), Took: time.Since(start)}, err
}

// inTurn runs do within the timeout, which starts only once the server has room for it.
func (c *Client) inTurn(ctx context.Context, do func(context.Context) error) error {
	err := c.server.slots.Acquire(ctx, 1)
	if err == nil {
		defer c.server.slots.Release(1)
		limited, cancel := context.WithTimeout(ctx, c.timeout)
		defer cancel()
		if err = do(limited); err != nil && limited.Err() != nil {
			err = fail(errors.Join(ErrStalled, limited.Err()), "the model did not answer within %s; check the server at llm.url, or raise llm.timeout", c.timeout)
		}
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped waiting for the model: %w", ctx.Err())
	}
	return err
}

// A question is the state of one Ask.
type question struct {
	client     *Client
	patience   patience
	raw, model string // of the last reply
	calls      []Call // of the reply that was accepted
	usage      Usage
	writing    bool // the model has written something
}

// ask gives a cut-off answer one more try with twice the room, a malformed
// one a chance of repair, and one that repeats itself a fresh start.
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

	var widened, repaired, reminded, restarted bool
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
		printed := (err != nil || !form.wantsJSON) && printsCall(text, req.Tools)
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
		case errors.Is(err, ErrCutOff) && reply.looping && !restarted:
			restarted = true
			next.object("…", loopPrompt) // shown its loop, it would go on with it
		case errors.Is(err, ErrCutOff) && reply.looping:
			return "", fail(ErrCutOff, "the model kept repeating itself; check that its context window holds the prompt, or try a more capable llm.model")
		case errors.Is(err, ErrCutOff) && !widened:
			widened = true
			next.maxTokens *= 2
		case errors.Is(err, ErrCutOff):
			return "", cutOff(reply, q.client.maxTokens, next.maxTokens)
		case form.wantsJSON && !repaired:
			// At temperature 0 the same prompt would only get the same answer.
			repaired = true
			next.object(gate.text(text), repairPrompt+describe(req.Schema))
		default:
			return "", err
		}
	}
}

// object adds what the model said, and what is wrong with it.
func (c *call) object(said, objection string) {
	c.messages = append(c.messages, Message{Role: Assistant, Text: defuse(wording.Clip(said, 2000))}, Message{Role: User, Text: objection})
}

// cutOff explains a second cut-off. An answer that stopped short of even the
// first limit ran into the end of the context window instead.
func cutOff(reply completion, first, second int) error {
	if spent := reply.usage.Completion; reply.cutOff && spent > 0 && spent < first {
		return fail(errors.Join(ErrCutOff, ErrOverflow), "the prompt left room for only %d tokens of answer; %s", spent, overflowRemedy)
	}
	return fail(ErrCutOff, "the model's answer was cut off twice, with room for %d tokens; raise llm.max_tokens", second)
}

func (q *question) send(ctx context.Context, next call) (completion, error) {
	for {
		reply, err := q.client.endpoint.complete(ctx, next)
		q.usage.Add(cmp.Or(reply.usage, estimate(next, reply)))
		q.model, q.writing = cmp.Or(reply.model, q.model), q.writing || reply.written > 0
		if strings.TrimSpace(reply.text) != "" {
			q.raw = reply.text
		}
		if !q.patience.wait(ctx, err) {
			return reply, err
		}
	}
}

// estimate stands in where no usage was reported, as for an answer that broke off,
// so that budgets still hold.
func estimate(c call, reply completion) Usage {
	const bytesPerToken = 4
	if reply.written == 0 {
		return Usage{}
	}
	read := 0
	for _, m := range c.messages {
		read += len(m.Text)
	}
	return Usage{Prompt: read / bytesPerToken, Completion: 1 + reply.written/bytesPerToken}
}

// patience is what is left of one question's retries.
type patience struct {
	pauses []time.Duration
	waited time.Duration
}

// wait pauses and reports true if the failure may pass and the wait is short.
func (p *patience) wait(ctx context.Context, err error) bool {
	f, ok := errors.AsType[*failure](err)
	if !ok || !errors.Is(f, ErrUnavailable) || len(p.pauses) == 0 {
		return false
	}
	pause := max(p.pauses[0], f.retryAfter)
	if deadline, _ := ctx.Deadline(); pause > min(maxWaiting-p.waited, time.Until(deadline)) {
		return false
	}
	p.pauses, p.waited = p.pauses[1:], p.waited+pause
	return wait.For(ctx, pause)
}
