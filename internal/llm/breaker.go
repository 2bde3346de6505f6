package llm

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

	"pitcrew/internal/wait"
)

const (
	// tripAfter is how many questions in a row must fail, each with its retries.
	tripAfter = 3
	cooling   = 30 * time.Second
	probePoll = 50 * time.Millisecond
)

// A State says whether a model is being asked.
type State string

// The states of a model.
const (
	Closed   State = "closed"    // it is
	Open     State = "open"      // it has failed, and is left alone to cool
	HalfOpen State = "half-open" // one question may probe it
	Disabled State = "disabled"  // the operator has switched its provider off
)

// A Breaker is the state of one model.
type Breaker struct {
	Name, Model string // in the settings, and on the server
	State       State
}

// A member is a model in a router, behind its breaker.
type member struct {
	name     string
	client   *Client
	disabled bool
	settings *strings.Replacer

	breaker     *gobreaker.CircuitBreaker[struct{}]
	lastFailure atomic.Pointer[string]
}

func (r *Router) newMember(name string, model Model, s *server) *member {
	m := &member{name: name, client: newClient(model.Options, s), disabled: model.Disabled, settings: model.settings()}
	m.lastFailure.Store(new(""))
	m.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		MaxRequests:  1,
		Timeout:      r.cooling,
		ReadyToTrip:  func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= tripAfter },
		IsSuccessful: func(err error) bool { return !ailing(err) },
		IsExcluded: func(err error) bool {
			_, ours := errors.AsType[*failure](err)
			return err != nil && !ours // the caller left, which says nothing of the model
		},
		OnStateChange: func(_ string, _, to gobreaker.State) {
			switch to {
			case gobreaker.StateOpen:
				r.logger().Warn("a model keeps failing, and is left to cool", "model", name, slog.Duration("for", r.cooling), "error", *m.lastFailure.Load())
			case gobreaker.StateClosed:
				r.logger().Info("a model is back", "model", name)
			}
		},
	})
	return m
}

// settings turns the names of the main model's settings, which errors use, into this model's.
func (m Model) settings() *strings.Replacer {
	var pairs []string
	for _, name := range []string{"url", "key", "auth_url", "scope", "token_limit_field", "disabled"} {
		pairs = append(pairs, "llm."+name, cmp.Or(m.ProviderKey, "llm")+"."+name)
	}
	for _, name := range []string{"model", "max_tokens", "timeout"} {
		pairs = append(pairs, "llm."+name, cmp.Or(m.ModelKey, "llm")+"."+name)
	}
	return strings.NewReplacer(pairs...)
}

func (m *member) state() State {
	if m.disabled {
		return Disabled
	}
	return State(m.breaker.State().String())
}

// guard runs ask if the model may be asked. A caller with nowhere else to go waits
// for a probe that is under way, or a review's parallel checks would all fail but one.
func (m *member) guard(ctx context.Context, lastResort bool, ask func() error) error {
	if m.disabled {
		return reword(fail(errNotServed, "the model's provider is switched off; see llm.disabled"), m.settings)
	}
	for {
		_, err := m.breaker.Execute(func() (struct{}, error) {
			err := reword(ask(), m.settings)
			if ailing(err) {
				m.lastFailure.Store(new(err.Error()))
			}
			return struct{}{}, err
		})
		probing := errors.Is(err, gobreaker.ErrTooManyRequests)
		if probing && lastResort && wait.For(ctx, probePoll) {
			continue
		}
		if probing || errors.Is(err, gobreaker.ErrOpenState) {
			return fail(errors.Join(ErrUnavailable, ctx.Err()), "the model keeps failing, and is left to cool: %s", *m.lastFailure.Load())
		}
		return err
	}
}
