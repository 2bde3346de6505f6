package llm

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The kinds of failure that a caller can act on, for errors.Is.
var (
	// ErrOverflow means that a shorter prompt may succeed.
	ErrOverflow = errors.New("the prompt does not fit the model's context window")
	// ErrCutOff means that the answer was unfinished, even with more room.
	ErrCutOff = errors.New("the model's answer was cut off")
	// ErrMalformed means that the answer was empty, or not the JSON object asked for.
	ErrMalformed = errors.New("the model's answer is unusable")
	// ErrRefused means that the model or its content filter declined.
	ErrRefused = errors.New("the model declined to answer")
	// ErrUnavailable means that the server is down or busy, and may recover.
	ErrUnavailable = errors.New("the model server is unavailable")
	// ErrNoTools means that a request without tools may succeed.
	ErrNoTools = errors.New("the model cannot call tools")
	// ErrStalled means that the model wrote nothing for too long.
	ErrStalled = errors.New("the model has stalled")
	// ErrBudget means that the project has spent its tokens for the day.
	ErrBudget = errors.New("the project's tokens for today are spent")

	errSlow         = errors.New("the model is too slow")
	errNotServed    = errors.New("the provider does not serve the model now")
	errLimitTooHigh = errors.New("the token limit is above what the model allows")
)

const overflowRemedy = "give the model a larger context window, or lower llm.max_tokens"

// A failure is an error for people to read. Its text is already redacted, and
// it never wraps a library's error, which may hold the address or the key.
type failure struct {
	kind       error // nil if the caller can only report it
	text       string
	retryAfter time.Duration
}

func fail(kind error, format string, args ...any) *failure {
	return &failure{kind: kind, text: fmt.Sprintf(format, args...)}
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

// reword points a failure at the settings that are really in play.
func reword(err error, words *strings.Replacer) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return err
	}
	return &failure{kind: f.kind, text: words.Replace(f.text), retryAfter: f.retryAfter}
}
