package trace

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	escape = 0x1b
	// commandStart is how the GitLab runner begins the echo of a command, in every shell.
	commandStart = "\x1b[32;1m$ "
)

// screen does to a line what a terminal would, and hands on what stays visible.
type screen struct {
	visit   func(*Line)
	job     job
	line    Line // reused, so that no line allocates
	number  int  // lines finished so far
	service bool // the line comes from a service container

	frame   []byte // the text since the last carriage return
	under   []byte // the frame before, which stays if only blanks follow it
	red     bool
	echo    bool // frame began with commandStart
	green   bool // the colour of that echo has not been reset
	script  bool // it had not been when the line began
	marked  bool // the line held a section marker
	started bool // a part of the line has been handed on
	shown   bool // the line has been given a number
}

// write takes the next piece of a line; last says that it ends the line.
func (s *screen) write(raw []byte, last bool) {
	if last {
		raw = trimReturns(raw)
	}
	i := indexControl(raw)
	if i == len(raw) && last && s.writePlain(raw) {
		return
	}
	if from := overwritten(raw); from > 0 && !s.started && !s.echo && len(s.frame) == 0 {
		raw, i = raw[from:], 0
	}
	for ; i < len(raw); i = indexControl(raw) {
		s.frame = append(s.frame, raw[:i]...)
		raw = raw[i+s.control(raw[i:]):]
	}
	s.frame = append(s.frame, raw...)
	switch {
	case last:
		s.takeMarker()
		s.flush()
		s.newLine()
	case len(s.frame) >= partSize/2:
		s.emit(s.frame, true)
		s.frame, s.under = s.frame[:0], s.under[:0]
	}
}

// writePlain takes a whole line without control characters, unless it needs a closer look.
func (s *screen) writePlain(text []byte) bool {
	if len(s.frame)+len(s.under) > 0 || hasPrefix(text, markerStart) || hasPrefix(text, "travis_") {
		return false
	}
	s.emit(text, false)
	s.newLine()
	return true
}

// overwritten returns the length of the progress frames that b starts with, if
// they can be skipped unread: they hold no marker or command, and a visible frame follows.
func overwritten(b []byte) int {
	if bytes.IndexByte(b, '\r') < 0 {
		return 0
	}
	end := bytes.LastIndexByte(b, '\r')
	if bytes.IndexByte(b[:end], '_') >= 0 || bytes.IndexByte(b[:end], '$') >= 0 {
		return 0
	}
	frame := b[end+1:]
	if len(frame) > 0 && frame[0] == escape {
		frame = frame[escapeLength(frame):]
	}
	if indexControl(frame) < len(frame) || len(trimBlanks(frame)) == 0 {
		return 0
	}
	return end
}

// control acts on the control character or sequence that b starts with, and returns its length.
func (s *screen) control(b []byte) int {
	switch b[0] {
	case '\t':
		s.frame = append(s.frame, '\t')
	case '\b':
		s.frame = s.frame[:max(0, len(s.frame)-1)]
	case '\r':
		s.takeMarker()
		s.rewind()
	case escape:
		size := escapeLength(b)
		switch sequence := b[:size]; {
		case hasPrefix(b, commandStart):
			s.flush()
			s.echo, s.green = true, true
		case hasPrefix(b, "\x1b[8mha:"): // a note that Jenkins hides in its console
			return size + indexControl(b[size:])
		case size > 2 && sequence[size-1] == 'm':
			s.red, s.green = s.red || isRed(sequence[2:size-1]), false
		case string(sequence) == "\x1b[1G", string(sequence) == "\x1b[0G", string(sequence) == "\x1b[G":
			s.rewind()
		}
		return size
	}
	return 1
}

// rewind moves to the first column, so that later text replaces the frame.
func (s *screen) rewind() {
	if s.started || s.echo {
		s.flush()
	} else if len(trimBlanks(s.frame)) > 0 {
		s.frame, s.under = s.under, s.frame
	}
	s.frame = s.frame[:0]
}

// takeMarker acts on a section marker at the end of the frame.
func (s *screen) takeMarker() {
	if s.job.travisMarker(s.frame) {
		s.frame = s.frame[:0]
		return
	}
	at, opens, name := findMarker(s.frame)
	if at < 0 {
		return
	}
	s.frame = s.frame[:at]
	s.flush()
	s.job.marker(opens, name)
	s.marked, s.shown = true, false
}

// flush hands on the visible text, if there is any.
func (s *screen) flush() {
	text := s.frame
	if len(trimBlanks(text)) == 0 && len(s.under) > 0 {
		text = s.under
	}
	s.emit(text, false)
	s.frame, s.under, s.red, s.echo = s.frame[:0], s.under[:0], false, false
}

func (s *screen) emit(text []byte, more bool) {
	if len(text) > 0 && !s.shown && !s.started {
		s.number++
		s.shown = true
	}
	if visible := trimBlanks(text); !more || len(visible) == 0 {
		text = visible
	}
	if !s.started {
		if len(text) == 0 {
			s.line.AfterBlank = s.line.AfterBlank || s.shown
			return
		}
		switch s.line.Number = s.number; {
		case s.service:
			s.line.Kind = Service
		case s.script && !s.echo && s.job.unfolded:
			s.line.Kind = Script
		default:
			s.line.Kind = s.job.classify(text, s.echo)
		}
		s.line.Section = s.job.section
	}
	s.line.Text, s.line.Red, s.line.More = text, s.red, more
	s.visit(&s.line)
	s.line.AfterBlank, s.started = false, more
}

func (s *screen) newLine() {
	if !s.shown && !s.marked {
		s.line.AfterBlank = true
		if !s.job.gitLab { // the job page gives empty lines no number
			s.number++
		}
	}
	s.shown, s.marked, s.red, s.echo, s.script = false, false, false, false, s.green
}

// indexControl returns the index of the first control character, or len(b).
func indexControl(b []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(b); i += 8 {
		word := binary.LittleEndian.Uint64(b[i:])
		if below := (word - ' '*ones) &^ word & highs; below != 0 {
			return i + bits.TrailingZeros64(below)/8
		}
	}
	for i < len(b) && b[i] >= ' ' {
		i++
	}
	return i
}

// escapeLength measures the escape sequence that b starts with. A broken one swallows no text.
func escapeLength(b []byte) int {
	if len(b) < 2 {
		return 1
	}
	i := 1
	switch b[1] {
	case '[':
		for i = 2; i < len(b) && b[i]-'0' < 16; {
			i++
		}
	case ']', '_', 'P': // a title, a link or an application's data
		end := 2 + indexControl(b[2:])
		if end == len(b) {
			return 2
		}
		return end
	case '(', ')':
		i = 2
	}
	if i < len(b) && b[i] >= '0' && b[i] <= '~' {
		i++
	}
	return i
}

// isRed reports whether the parameters of a colour sequence choose red.
func isRed(parameters []byte) bool {
	if colour, ok := bytes.CutPrefix(parameters, []byte("38;5;")); ok {
		return string(colour) == "1" || string(colour) == "9" || string(colour) == "160" || string(colour) == "196"
	}
	for i := 1; i < len(parameters); i++ {
		if parameters[i] == '1' && (i == 1 || parameters[i-2] == ';') {
			if tens := parameters[i-1]; tens == '3' || tens == '4' || tens == '9' {
				return len(parameters) <= len("0;1;31;49")
			}
		}
	}
	return false
}

func trimReturns(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] == '\r' {
		b = b[:len(b)-1]
	}
	return b
}

func trimBlanks(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
