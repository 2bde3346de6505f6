package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// partSize is the length at which a line is handed on in parts.
	partSize = 32 << 10
	// lookAhead is how much input is at hand beyond the current line's start.
	lookAhead  = 2 * partSize
	bufferSize = 4 * lookAhead
	// maxInterleaved is how many lines of other streams may stand between the halves of a line.
	maxInterleaved = 64
	// joined overwrites the first byte of a continuation that was read out of turn.
	joined = 0xff
)

var noBreakSpace = []byte("\u00a0")

// source cuts the input into lines, removes timestamps and rejoins continuations.
type source struct {
	text    io.Reader
	limit   *io.LimitedReader
	buffer  []byte
	unread  []byte // the end of buffer
	eof     bool
	stamped bool   // the log starts with timestamps, so they are the CI system's and not a tool's
	crlf    bool   // an editor has put a carriage return before every newline
	cr      bool   // or in its place
	whole   []byte // a line being rejoined
}

func open(log io.Reader) (*source, error) {
	if file, ok := log.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
			return nil, ErrTooLarge
		}
	}
	limit := &io.LimitedReader{R: log, N: MaxSize + 1}
	buffered := bufio.NewReader(limit)
	s := &source{text: buffered, limit: limit, buffer: make([]byte, bufferSize)}
	// The decoder copies every byte twice, so text that starts in ASCII, and thus with no byte order mark, goes round it.
	if first, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read the log: %w", err)
	} else if err == nil && first[0] >= utf8.RuneSelf {
		s.text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	if err := s.fill(); err != nil {
		return nil, err
	}
	if isBinary(s.unread) {
		return nil, ErrBinary
	}
	s.crlf = bytes.Count(s.unread, []byte("\r\n")) == bytes.Count(s.unread, []byte("\n"))
	s.cr = bytes.IndexByte(s.unread, '\n') < 0 && bytes.IndexByte(s.unread, '\r') >= 0
	s.mendReturns(s.unread)
	// The first line may be a title, or the remains of one that tail cut.
	_, second, _ := bytes.Cut(s.unread, []byte("\n"))
	s.stamped = timeLength(s.unread) > 0 || timeLength(bytes.TrimLeft(second, "\r\n")) > 0
	return s, nil
}

// isBinary looks at the start only: a job may well print binary data later on.
func isBinary(start []byte) bool {
	start = start[:min(len(start), 512)]
	odd := 0
	for _, c := range start {
		if c < ' ' && c != escape && (c < '\a' || c > '\r') {
			odd++
		}
	}
	return odd > max(2, len(start)/25)
}

// fill always fills the whole buffer, so that the size of the reader's chunks changes nothing.
func (s *source) fill() error {
	n := copy(s.buffer, s.unread)
	for n < len(s.buffer) && !s.eof {
		read, err := s.text.Read(s.buffer[n:])
		n += read
		if s.eof = errors.Is(err, io.EOF); err != nil && !s.eof {
			return fmt.Errorf("read the log: %w", err)
		}
	}
	if s.limit.N == 0 {
		return ErrTooLarge
	}
	s.unread = s.buffer[:n]
	// Text copied from a web page has no-break spaces, and French tools print them.
	if bytes.Contains(s.unread, noBreakSpace) {
		s.unread = s.buffer[:copy(s.buffer, bytes.ReplaceAll(s.unread, noBreakSpace, []byte(" ")))]
	}
	s.mendReturns(s.unread)
	return nil
}

// mendReturns turns carriage returns into newlines, if they end this log's lines.
func (s *source) mendReturns(b []byte) {
	for i := 0; s.cr && i < len(b); i++ {
		if b[i] == '\r' {
			b[i] = '\n'
		}
	}
}

func (s *source) copyTo(out *screen) error {
	var (
		stream  uint32
		midLine bool // unread starts inside a physical line
		pending bool // whole holds the start of a logical line
	)
	for {
		if len(s.unread) < lookAhead && !s.eof {
			if err := s.fill(); err != nil {
				return err
			}
		}
		if len(s.unread) == 0 && !pending {
			return nil
		}
		if !s.stamped && !pending { // in most lines the newline is the first control character, which saves a search
			if end := indexControl(s.unread[:min(len(s.unread), partSize)]); end < len(s.unread) && s.unread[end] == '\n' && out.writePlain(s.unread[:end]) {
				s.unread = s.unread[end+1:]
				continue
			}
		}
		text, rest, complete := s.cutLine(s.unread)
		s.unread = rest
		if s.stamped && !midLine {
			head := parseHeader(text)
			if head.stream != 0 && text[0] == joined {
				continue
			}
			text, stream = text[head.size:], head.stream
			out.service = stream >= firstService
		}
		midLine = !complete
		if !pending && complete && (stream == 0 || s.startsAnew(stream)) {
			out.write(text, true)
			continue
		}
		s.whole = append(s.whole, text...)
		if pending = midLine || s.rejoin(stream); !pending {
			out.write(s.whole, true)
			s.whole = s.whole[:0]
		} else if len(s.whole) >= partSize {
			cut := safeCut(s.whole)
			out.write(s.whole[:cut], false)
			s.whole = append(s.whole[:0], s.whole[cut:]...)
		}
	}
}

// cutLine returns the first line of b, or its first part if it is very long.
func (s *source) cutLine(b []byte) (line, rest []byte, complete bool) {
	if end := bytes.IndexByte(b[:min(len(b), partSize)], '\n'); end >= 0 {
		if s.crlf && end > 0 && b[end-1] == '\r' {
			return b[:end-1], b[end+1:], true
		}
		return b[:end], b[end+1:], true
	}
	if len(b) < partSize {
		return b, nil, true
	}
	return b[:partSize], b[partSize:], false
}

// safeCut returns a place near the end of b that is inside no escape sequence or marker.
func safeCut(b []byte) int {
	from := len(b) - maxMarker
	if i := bytes.LastIndexByte(b[from:], escape); i >= 0 {
		return from + i
	}
	if i := bytes.Index(b[from-maxMarker:], []byte(markerStart)); i >= 0 {
		return from - maxMarker + i
	}
	return from
}

// startsAnew reports the usual case: the very next line is a new one of the same stream.
func (s *source) startsAnew(stream uint32) bool {
	next := parseHeader(s.unread)
	return next.stream == stream && !next.continues
}

// rejoin appends the continuations that other streams have pushed away from
// their line. It reports whether the very next line is a continuation.
func (s *source) rejoin(stream uint32) bool {
	rest := s.unread
	for i := 0; i < maxInterleaved && stream != 0 && len(rest) > 0; i++ {
		line, after, complete := s.cutLine(rest)
		head := parseHeader(line)
		switch {
		case head.stream != stream:
			if bytes.Contains(line, []byte(markerStart)) {
				return false // what follows belongs to another section
			}
		case !head.continues:
			return false
		case i == 0:
			return true
		case !complete || len(after) == 0 && !s.eof:
			return false
		default:
			s.whole = append(s.whole, line[head.size:]...)
			line[0] = joined
		}
		rest = after
	}
	return false
}

// header is the timestamp in front of a line, with the GitLab runner's stream and flag.
type header struct {
	size      int
	stream    uint32 // two hex digits and O or E; zero if the header is not GitLab's
	continues bool
}

const firstService = '0'<<16 | 'f'<<8

func parseHeader(b []byte) header {
	n := timeLength(b)
	if n == 0 || len(b) < n+4 {
		return header{size: n}
	}
	high, low, pipe, flag := b[n], b[n+1], b[n+2], b[n+3]
	if !isHex(high) || !isHex(low) || pipe != 'O' && pipe != 'E' || flag != ' ' && flag != '+' {
		return header{size: n}
	}
	return header{n + 4, uint32(high)<<16 | uint32(low)<<8 | uint32(pipe), flag == '+'}
}

// timeLength returns the length of a leading "2006-01-02T15:04:05.999Z ", or zero.
func timeLength(b []byte) int {
	if len(b) < 20 || b[4] != '-' || b[7] != '-' || b[10] != 'T' || b[13] != ':' || b[16] != ':' {
		return 0
	}
	if len(b) > 27 && b[26] == 'Z' && b[27] == ' ' && b[19] == '.' {
		return 28
	}
	i := 19
	for i < len(b) && (isDigit(b[i]) || b[i] == '.') {
		i++
	}
	switch {
	case i == len(b) || b[i] != 'Z':
		return 0
	case i+1 < len(b) && b[i+1] == ' ':
		return i + 2
	}
	return i + 1
}

func isDigit(c byte) bool { return c-'0' < 10 }
func isHex(c byte) bool   { return isDigit(c) || c-'a' < 6 }
