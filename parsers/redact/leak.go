package redact

import (
	"slices"
	"strings"
)

// Kind says what a credential is, in words that fit after "this line holds".
type Kind string

// The kinds of credentials that Leaks reports.
const (
	OwnCredential   Kind = "one of Pitcrew's own credentials"
	PrivateKey      Kind = "a private key"
	VendorToken     Kind = "a service's token"
	URLCredential   Kind = "a credential in a URL"
	CommandPassword Kind = "a password on a command line"
	NamedCredential Kind = "a password, token or key"
)

// surestFirst decides what is reported of a line that several rules match.
var surestFirst = []Kind{OwnCredential, PrivateKey, VendorToken, URLCredential, CommandPassword, NamedCredential}

// A Leak is a line of source that holds a credential. It never quotes the credential.
type Leak struct {
	Line int // counted from 1
	Kind Kind
	Rule string // for a VendorToken, the rule that matched, such as "gitlab-pat"
}

// String describes the leak for a person: "a service's token (gitlab-pat)".
func (l Leak) String() string {
	if l.Rule == "" {
		return string(l.Kind)
	}
	return string(l.Kind) + " (" + l.Rule + ")"
}

// Leaks returns the lines of source that very likely hold a real credential, in order and each
// once. Where Text errs towards removing, Leaks errs towards silence: it passes over e-mail
// addresses, references, placeholders, made-up values such as "test-password-1", and random text
// that nothing marks as a credential. Give it neighbouring lines together, without diff marks: the
// lines of a private key, each of which is reported, are known by the line that begins it.
func (r *Redactor) Leaks(source string) []Leak {
	var leaks []Leak
	lines := occurrences(source, "\n")
	for _, v := range readings(source) {
		found := scan(v.text)
		for _, span := range occurrences(v.text, r.own.Load().plain...) {
			found = append(found, finding{Span: span, kind: OwnCredential})
		}
		for _, f := range found {
			if f.real(v.text) {
				start := v.locate([]Span{f.Span})[0].Start
				n, _ := slices.BinarySearchFunc(lines, start, func(end Span, i int) int { return end.Start - i })
				leaks = append(leaks, Leak{n + 1, f.kind, f.rule})
			}
		}
	}
	slices.SortStableFunc(leaks, func(a, b Leak) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return slices.Index(surestFirst, a.Kind) - slices.Index(surestFirst, b.Kind)
	})
	return slices.CompactFunc(leaks, func(a, b Leak) bool { return a.Line == b.Line })
}

// real reports whether a finding in s is worth an alarm.
func (f finding) real(s string) bool {
	text := s[f.Start:f.End]
	switch {
	case f.kind == OwnCredential, f.kind == PrivateKey:
		return true
	case f.kind == guess, madeUp(text):
		return false
	}
	return f.kind == VendorToken || opaque(text) || chosen(text)
}

// madeUp reports whether a value was written as an example.
func madeUp(s string) bool {
	folded := strings.ToLower(s)
	for _, sign := range vocabulary.fakes {
		// Real tokens have prefixes such as secret_.
		if strings.Contains(folded, sign) && (!plays(sign, roleName) || !opaque(s)) {
			return true
		}
	}
	return false
}
