package services

import (
	"slices"
	"sync/atomic"

	"pitcrew/parsers/redact"
)

// secrets is a redactor that can learn credentials while it is in use. It forgets
// none, since a key that was replaced may still be valid.
type secrets struct {
	options  redact.Options // only learn touches them, from one goroutine
	redactor atomic.Pointer[redact.Redactor]
}

func newSecrets(options redact.Options) *secrets {
	s := &secrets{options: options}
	s.redactor.Store(redact.New(options))
	return s
}

func (s *secrets) learn(credentials []string) {
	all := slices.Concat(s.options.Secrets, credentials)
	slices.Sort(all)
	s.options.Secrets = slices.Compact(all)
	s.redactor.Store(redact.New(s.options))
}

func (s *secrets) text(text string) string { return s.redactor.Load().Text(text) }
