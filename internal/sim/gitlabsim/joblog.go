package gitlabsim

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	clearLine = "\x1b[0K"
	reset     = "\x1b[0;m"
	red       = "\x1b[31;1m"
	green     = "\x1b[32;1m"
	yellow    = "\x1b[0;33m"
	cyan      = "\x1b[36;1m"

	maxLogBytes     = 4 << 20
	maxPendingBytes = 8 << 10
)

// jobLog writes a trace as GitLab Runner does with timestamps on.
type jobLog struct {
	now            func() time.Time
	text           strings.Builder
	runner, script *logStream
}

func newJobLog(now func() time.Time) *jobLog {
	l := &jobLog{now: now}
	l.runner, l.script = &logStream{log: l, name: "00O"}, &logStream{log: l, name: "01O"}
	return l
}

func (l *jobLog) say(colour, message string) {
	l.runner.print(cmp.Or(colour, clearLine) + message + reset + "\n")
}

func (l *jobLog) section(name, title string, body func()) {
	l.runner.print(fmt.Sprintf("section_start:%d:%s\r%s", l.now().Unix(), name, clearLine))
	l.say("", cyan+title+reset)
	body()
	l.runner.print(fmt.Sprintf("section_end:%d:%s\r%s", l.now().Unix(), name, clearLine))
}

// String is the trace. Past the limit its end is lost, the closing line too.
func (l *jobLog) String() string {
	if l.text.Len() <= maxLogBytes {
		return l.text.String()
	}
	return fmt.Sprintf("%s\n\x1b[33;1mJob's log exceeded limit of %d bytes.\nJob execution will continue but no more output will be collected.%s\n",
		l.text.String()[:maxLogBytes], maxLogBytes, reset)
}

// logStream puts a header on each line. A line that it has to break, after a
// carriage return or for its length, goes on behind a header that ends in "+".
type logStream struct {
	log       *jobLog
	name      string
	pending   string
	continues bool
}

func (s *logStream) Write(p []byte) (int, error) {
	s.print(string(p))
	return len(p), nil
}

func (s *logStream) print(text string) {
	s.pending += text
	for line, rest, whole := strings.Cut(s.pending, "\n"); whole; line, rest, whole = strings.Cut(rest, "\n") {
		s.emit(line, false)
		s.pending = rest
	}
	cut := strings.LastIndexByte(s.pending, '\r') + 1
	if len(s.pending) > maxPendingBytes {
		cut = len(s.pending)
	}
	if cut > 0 {
		s.emit(s.pending[:cut], true)
		s.pending = s.pending[cut:]
	}
}

// end completes a last line that has no newline.
func (s *logStream) end() {
	if s.pending != "" {
		s.print("\n")
	}
}

func (s *logStream) emit(line string, broken bool) {
	flag := ' '
	if s.continues {
		flag = '+'
	}
	s.continues = broken
	if l := s.log; l.text.Len() <= maxLogBytes {
		fmt.Fprintf(&l.text, "%s %s%c%s\n", l.now().UTC().Format("2006-01-02T15:04:05.000000Z"), s.name, flag, line)
	}
}
