package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	fieldMaxTokens           = "max_tokens"
	fieldMaxCompletionTokens = "max_completion_tokens"
)

// A format is a way to ask for JSON, from the most to the least binding.
type format int

const (
	bySchema format = iota
	byJSONMode
	byPromptAlone
)

// A dialect is the way of asking that a server accepts. The zero value suits
// most; the rest is learnt from refusals, never guessed from the model's name,
// which a self-hosted server or a gateway is free to choose.
type dialect struct {
	completionTokens bool // the limit goes in max_completion_tokens
	noTemperature    bool
	noStream         bool
	noReasoning      bool
	format           format
}

// A requestKind has a dialect of its own, as a server may take one schema and refuse another.
type requestKind struct {
	schema string
	tools  bool
}

// An endpoint is one model on a server. Its errors are *failure.
type endpoint struct {
	server  *server
	opts    Options
	invalid error // what is wrong with opts

	mu       sync.Mutex
	dialects map[requestKind]dialect
}

func newEndpoint(opts Options, s *server) *endpoint {
	opts.Silence = cmp.Or(max(opts.Silence, 0), defaultSilence)
	e := &endpoint{server: s, opts: opts, dialects: map[requestKind]dialect{}}
	switch {
	case opts.Model == "":
		e.invalid = fail(nil, "llm.model must name the model to ask")
	case !slices.Contains([]string{"", fieldMaxTokens, fieldMaxCompletionTokens}, opts.TokenLimitField):
		e.invalid = fail(nil, "llm.token_limit_field must be %s, %s or unset", fieldMaxTokens, fieldMaxCompletionTokens)
	}
	return e
}

func (e *endpoint) complete(ctx context.Context, c call) (completion, error) {
	if e.invalid != nil {
		return completion{}, e.invalid
	}
	kind := requestKind{string(c.schema), len(c.tools) > 0}
	e.mu.Lock()
	d := e.dialects[kind]
	e.mu.Unlock()
	d.completionTokens = d.completionTokens || e.opts.TokenLimitField == fieldMaxCompletionTokens
	if kind.tools {
		d.format = byPromptAlone // servers refuse a format beside tools, or drop one of the two
	}

	for {
		var got reply
		err := e.exchange(ctx, d, c, &got)
		if r, ok := errors.AsType[*rejection](err); ok {
			r.withTools = kind.tools
			if e.adapt(&d, c, r) {
				continue
			}
		}
		if err != nil {
			return got.completion(e.server.gate), e.server.explain(err)
		}
		e.mu.Lock()
		e.dialects[kind] = d
		e.mu.Unlock()
		return got.completion(e.server.gate), got.fault(c, e.server.gate)
	}
}

// adapt drops from d what the server objects to. Each step goes one way, so
// there are at most six.
func (e *endpoint) adapt(d *dialect, c call, r *rejection) bool {
	before := *d
	switch cause := r.cause(); {
	case cause == causeTokenField && e.opts.TokenLimitField == "":
		d.completionTokens = true
	case cause == causeTemperature:
		d.noTemperature = true
	case cause == causeNoTools && strings.Contains(r.clues, "reasoning_effort"):
		d.noReasoning = true
	case cause == causeStream:
		d.noStream = true
	case (cause == causeFormat || cause == causeBadRequest) && len(c.schema) > 0: // gateways do not always say what they dislike
		d.format = min(d.format+1, byPromptAlone)
	}
	return *d != before
}

// exchange makes one request. The answer is streamed, only so that a model which
// has stopped can be told from one which is slow. Until its first word, a model may
// be reading or waiting its turn, and has the whole timeout.
func (e *endpoint) exchange(ctx context.Context, d dialect, c call, into *reply) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	response, err := e.post(ctx, d, c)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	watchdog := time.AfterFunc(e.opts.Silence, func() { stop(ErrStalled) })
	watchdog.Stop()
	defer watchdog.Stop()
	err = into.read(e.server, response, func() { watchdog.Reset(e.opts.Silence) })
	if err != nil && errors.Is(context.Cause(ctx), ErrStalled) {
		return fail(ErrStalled, "the model fell silent for %s in mid-answer; check the server at llm.url, or raise llm.stall_timeout", e.opts.Silence)
	}
	return err
}

func (e *endpoint) post(ctx context.Context, d dialect, c call) (*http.Response, error) {
	if len(c.schema) > 0 && d.format != bySchema && len(c.messages) > 0 {
		// Joined to the first message, as some templates take only one from the system.
		c.messages = slices.Clone(c.messages)
		c.messages[0].Text += "\n\n" + describe(c.schema)
	}
	if e.opts.Protocol == GigaChat {
		return e.server.post(ctx, chatPath, gigaSession(c), newGigaRequest(e.opts.Model, d, c))
	}
	return e.server.post(ctx, chatPath, http.Header{}, newOpenAIRequest(e.opts.Model, d, c))
}
