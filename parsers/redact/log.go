package redact

import (
	"bytes"
	"strings"
	"unsafe"
)

const (
	// A log is read in windows that overlap by more than a private key takes, so what is learnt
	// does not depend on where the caller's chunks end.
	window  = 256 << 10
	overlap = 12 << 10

	// A log's memory has this many parts. When all are full the second is forgotten, which keeps
	// the start of the job, where variables are set, and its end, where it fails.
	generations = 3
)

// Log remembers the credentials of one CI log, so that an excerpt loses them even where nothing
// in the excerpt gives them away. Its size is bounded. It is not safe for concurrent use.
type Log struct {
	redactor *Redactor
	learnt   []*memory
	pending  []byte
	unread   bool
}

// Log returns an empty memory for one log.
func (r *Redactor) Log() *Log { return &Log{redactor: r, learnt: []*memory{{}}} }

// Learn takes the next part of the log's text, without colour codes. It keeps no reference to text.
func (l *Log) Learn(text []byte) {
	for len(text) > 0 {
		n := min(len(text), window-len(l.pending))
		l.pending, text, l.unread = append(l.pending, text[:n]...), text[n:], true
		if len(l.pending) == window {
			l.read()
			kept := l.pending[window-overlap:]
			if i := bytes.IndexByte(kept[:overlap/4], '\n'); i >= 0 {
				kept = kept[i:]
			}
			l.pending = append(l.pending[:0], kept...)
		}
	}
}

func (l *Log) read() {
	// The bytes do not change while they are read, and a memory copies what it keeps.
	s := unsafe.String(unsafe.SliceData(l.pending), len(l.pending))
	for _, span := range skim(s) {
		if l.learnt[len(l.learnt)-1].full() {
			if len(l.learnt) == generations {
				l.learnt = append(l.learnt[:1], l.learnt[2:]...)
			}
			l.learnt = append(l.learnt, &memory{})
		}
		l.learnt[len(l.learnt)-1].learn(s[span.Start:span.End])
	}
	l.unread = false
}

// Lines redacts neighbouring lines of the log and returns as many.
func (l *Log) Lines(lines []string) []string {
	if l.unread {
		l.read()
	}
	// No mark takes the place of a line break, so each line comes back with as many as it had.
	parts := strings.Split(l.redactor.redact(strings.Join(lines, "\n"), l.learnt), "\n")
	out := make([]string, len(lines))
	for i, line := range lines {
		n := 1 + strings.Count(line, "\n")
		out[i], parts = strings.Join(parts[:n], "\n"), parts[n:]
	}
	return out
}
