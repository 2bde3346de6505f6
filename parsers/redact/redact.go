// Package redact removes credentials and personal addresses from text, and leaves in place what
// explains a failure: hashes, paths, test names, variable references, source code and prose.
//
// A credential is recognised by where it stands (after a telling name, in a URL, behind a
// program's password flag, in a key block), by a vendor's token shape, or by having been
// recognised elsewhere in the same text or log. The words that steer this are data: see words.txt
// and commands.txt.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Mark stands where something was removed.
const Mark = "[REDACTED]"

// maxRounds bounds how often a text is read again because a mark changed its neighbours' context.
const maxRounds = 8

// Options add to what a Redactor removes by itself.
type Options struct {
	// Secrets are Pitcrew's own credentials, removed wherever they stand. One that is a short plain
	// word, such as "postgres", goes only where it stands as a credential: to cut it out of every
	// sentence would spoil the text and give the word away.
	Secrets []string
	// Patterns are the operator's, such as internal addresses.
	Patterns []*regexp.Regexp
	// Keep lists the base URLs of our own services. Patterns do not apply inside an occurrence
	// of one, so that our links survive.
	Keep []string
}

// Span is the byte range [Start, End) of a text.
type Span struct{ Start, End int }

// Redactor is safe for concurrent use.
type Redactor struct {
	patterns []*regexp.Regexp
	keep     []string

	adding sync.Mutex
	own    atomic.Pointer[ownSecrets] // replaced whole, so that readers need no lock
}

// ownSecrets are Pitcrew's own credentials, as they were given and as they may be spelt.
type ownSecrets struct {
	plain []string
	spelt memory
}

// New returns a Redactor. Vendor rules are loaded when a text first needs them.
func New(opts Options) *Redactor {
	r := &Redactor{patterns: opts.Patterns, keep: opts.Keep}
	r.own.Store(new(ownSecrets))
	r.Add(opts.Secrets)
	return r
}

// Add takes more of Options.Secrets. None is forgotten, since a key that was replaced may still be valid.
func (r *Redactor) Add(secrets []string) {
	r.adding.Lock()
	defer r.adding.Unlock()
	own := new(ownSecrets)
	for _, secret := range slices.Concat(r.own.Load().plain, secrets) {
		secret = strings.TrimSpace(secret)
		if len(secret) >= minPassword && (len(secret) >= 10 || !all(secret, lower)) && !slices.Contains(own.plain, secret) {
			own.plain = append(own.plain, secret)
			own.spelt.learn(secret)
		}
	}
	r.own.Store(own)
}

// Text redacts any text: a post, a prompt, a log record, source code. It is idempotent, and a mark
// never takes the place of a line break, a backtick or a quote.
func (r *Redactor) Text(s string) string { return r.redact(s, nil) }

// Secrets reports where credentials stand in s, in order and without overlap. E-mail addresses and
// the operator's patterns are not credentials.
func (r *Redactor) Secrets(s string) []Span {
	return pieces(s, r.credentials(readings(s), nil))
}

func (r *Redactor) redact(s string, learnt []*memory) string {
	for range maxRounds {
		views := readings(s)
		spans := r.credentials(views, learnt)
		for _, v := range views {
			spans = append(spans, v.locate(emails(v.text))...)
		}
		spans = append(spans, views[0].locate(r.operatorMatches(views[0].text))...)
		if spans = pieces(s, spans); len(spans) == 0 {
			break
		}
		s = replace(s, spans)
	}
	return s
}

// credentials finds those that their context or shape gives away, and then their repetitions.
func (r *Redactor) credentials(views []*view, learnt []*memory) []Span {
	var spans []Span
	var here memory
	known := append([]*memory{&r.own.Load().spelt, &here}, learnt...)
	for _, v := range views {
		for _, f := range scan(v.text) {
			here.learn(v.text[f.Start:f.End])
			spans = append(spans, v.locate([]Span{f.Span})...)
		}
	}
	for _, v := range views {
		spans = append(spans, v.locate(r.repetitions(v.text, known))...)
		spans = append(spans, v.locate(encoded(v.text, func(plain string) bool {
			return len(scan(plain)) > 0 || len(r.repetitions(plain, known)) > 0
		}))...)
	}
	return spans
}

func (r *Redactor) repetitions(s string, known []*memory) []Span {
	spans := occurrences(s, r.own.Load().plain...)
	for _, m := range known {
		spans = append(spans, m.find(s)...)
	}
	return spans
}

func (r *Redactor) operatorMatches(s string) []Span {
	var spans []Span
	for _, pattern := range r.patterns {
		for _, m := range pattern.FindAllStringIndex(s, -1) {
			spans = append(spans, Span{m[0], m[1]})
		}
	}
	if len(spans) == 0 {
		return nil
	}
	// A base URL that goes on as a longer host name or address is somebody else's.
	ours := slices.DeleteFunc(occurrences(s, r.keep...), func(url Span) bool {
		rest := strings.TrimLeft(head(s[url.End:], 2), ".-")
		return s[url.End-1] != '/' && is(at(rest, 0), alnum)
	})
	return subtract(merge(spans), merge(ours))
}

// occurrences finds every one of the needles in s.
func occurrences(s string, needles ...string) []Span {
	var spans []Span
	for _, needle := range needles {
		for from := 0; needle != ""; {
			i := strings.Index(s[from:], needle)
			if i < 0 {
				break
			}
			from += i + len(needle)
			spans = append(spans, Span{from - len(needle), from})
		}
	}
	return spans
}

// pieces turns findings into the ranges to replace: ordered, apart, and clear of earlier marks and
// of the characters that hold lines, Markdown and JSON together.
func pieces(s string, spans []Span) []Span {
	if len(spans) == 0 {
		return nil
	}
	var out []Span
	for _, span := range subtract(merge(spans), occurrences(s, Mark)) {
		for start := span.Start; start < span.End; {
			text := s[start:span.End]
			n := strings.IndexAny(text, "\r\n`\"'")
			if n < 0 {
				n = len(text)
			}
			text = text[:n]
			if is(at(s, start+n), quote) {
				text = strings.TrimRight(text, `\`)
			}
			if strings.Trim(text, " \t,:[]{}") != "" {
				out = append(out, Span{start, start + len(text)})
			}
			start += n + 1
		}
	}
	return out
}

// merge orders spans and joins those that touch.
func merge(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	out := spans[:0]
	for _, span := range spans {
		if last := len(out) - 1; last >= 0 && span.Start <= out[last].End {
			out[last].End = max(out[last].End, span.End)
		} else {
			out = append(out, span)
		}
	}
	return out
}

// subtract cuts holes out of spans. Both are ordered and free of overlap.
func subtract(spans, holes []Span) []Span {
	var out []Span
	for _, span := range spans {
		for len(holes) > 0 && holes[0].End <= span.Start {
			holes = holes[1:]
		}
		for _, hole := range holes {
			if hole.Start >= span.End {
				break
			}
			if hole.Start > span.Start {
				out = append(out, Span{span.Start, hole.Start})
			}
			span.Start = hole.End
		}
		if span.Start < span.End {
			out = append(out, span)
		}
	}
	return out
}

func replace(s string, spans []Span) string {
	var b strings.Builder
	b.Grow(len(s))
	from := 0
	for _, span := range spans {
		b.WriteString(s[from:span.Start])
		b.WriteString(Mark)
		from = span.End
	}
	b.WriteString(s[from:])
	return b.String()
}
