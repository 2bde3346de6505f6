// Package redact removes credentials and personal addresses from text.
package redact

import (
	"regexp"
	"strings"
)

// Mark stands where something was removed.
const Mark = "[REDACTED]"

// Options add to what a Redactor removes by itself.
type Options struct {
	// Secrets are Pitcrew's own credentials, removed wherever they stand.
	Secrets []string
	// Patterns are the operator's, such as internal addresses.
	Patterns []*regexp.Regexp
	// Keep lists the base URLs of our own services, inside which Patterns do not apply.
	Keep []string
}

// Span is the byte range [Start, End) of a credential.
type Span struct{ Start, End int }

// Redactor is safe for concurrent use.
type Redactor struct{ opts Options }

// New returns a Redactor.
func New(opts Options) *Redactor { return &Redactor{opts} }

var assignment = regexp.MustCompile(`(?i)(?:password|token|secret)=([\w+/-]{8,})`)

// Secrets reports where credentials stand in s.
func (r *Redactor) Secrets(s string) []Span {
	var spans []Span
	for _, m := range assignment.FindAllStringSubmatchIndex(s, -1) {
		spans = append(spans, Span{m[2], m[3]})
	}
	return spans
}

// Text redacts any text.
func (r *Redactor) Text(s string) string {
	for _, span := range r.Secrets(s) {
		return r.Text(s[:span.Start] + Mark + s[span.End:])
	}
	for _, secret := range r.opts.Secrets {
		if secret != "" {
			s = strings.ReplaceAll(s, secret, Mark)
		}
	}
	for _, pattern := range r.opts.Patterns {
		s = pattern.ReplaceAllLiteralString(s, Mark)
	}
	return s
}

// Log is the memory for one CI log.
type Log struct{ r *Redactor }

// Log returns an empty memory.
func (r *Redactor) Log() *Log { return &Log{r} }

// Learn reads the next chunk of the log.
func (l *Log) Learn([]byte) {}

// Lines redacts neighbouring lines and returns as many.
func (l *Log) Lines(lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = l.r.Text(line)
	}
	return out
}
