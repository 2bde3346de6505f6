package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxLine is the longest line that is kept whole until it has been redacted.
	maxLine   = 3 * pieceSize
	pieceSize = 1536
	// margin is dropped after redaction from each side where a piece was cut,
	// since a secret that the cut split, or parted from its name, may have gone unnoticed.
	margin = 384
	// joint separates the pieces of a long line. The parser leaves no control characters in the text.
	joint = "\x00"

	// clipHead is how much of a line's start it takes to know what the line is about.
	clipHead = 200
	ellipsis = "…"
)

// longLine reduces a line of any length to its start, its first sign of a cause, and its end.
type longLine struct {
	open   bool
	pieces []byte
	found  bool
	window []byte // the latest part, after the end of the one before
}

// add takes the next part.
func (l *longLine) add(part []byte) {
	if !l.open {
		*l = longLine{open: true, pieces: l.pieces[:0], window: l.window[:0]}
	}
	overlap := l.window[max(0, len(l.window)-2*pieceSize):]
	l.window = append(append(l.window[:0], overlap...), part...)
	if len(l.pieces) == 0 {
		l.pieces = append(l.pieces, l.window[:min(len(l.window), pieceSize)]...)
	}
	if l.found || len(l.window) < 2*pieceSize {
		return
	}
	// A cue nearer to either end is in the first or last piece, or in a neighbouring window.
	const lead = margin + 128
	if at := firstAlarm(l.window[pieceSize-margin : len(l.window)-pieceSize+lead]); at >= 0 {
		from := at + pieceSize - margin - lead
		l.pieces = append(append(l.pieces, joint...), l.window[from:from+pieceSize]...)
		l.found = true
	}
}

func (l *longLine) close() []byte {
	l.open = false
	l.pieces = append(append(l.pieces, joint...), l.window[max(0, len(l.window)-pieceSize):]...)
	return l.pieces
}

// firstAlarm returns where text first shows a strong sign of a cause, or -1.
func firstAlarm(text []byte) int {
	first := -1
	cues().alarms.each(text, func(c *cue, at int) {
		if first < 0 {
			if _, score := weigh(c, text, at, false); score >= shoutScore {
				first = at
			}
		}
	})
	return first
}

// joinPieces joins the redacted pieces of one line, without their margins.
func joinPieces(pieces []string) string {
	inToken := func(r rune) bool { return r < utf8.RuneSelf && (isWord(byte(r)) || strings.ContainsRune("+/=-.%", r)) }
	pieces = slices.Clone(pieces)
	for i := 1; i < len(pieces); i++ {
		left, right := pieces[i-1], pieces[i]
		pieces[i-1] = strings.TrimRightFunc(left[:max(0, len(left)-margin)], inToken)
		pieces[i] = strings.TrimLeftFunc(right[min(len(right), margin):], inToken)
	}
	return strings.ToValidUTF8(strings.Join(pieces, ellipsis), "\uFFFD")
}

// withoutPadding shortens each run of blanks to two.
func withoutPadding(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if i < 2 || !isBlank(text[i]) || !isBlank(text[i-1]) || !isBlank(text[i-2]) {
			b.WriteByte(text[i])
		}
	}
	return b.String()
}

// clip shortens redacted text to limit characters. It keeps the start, and
// then the first sign of a cause if that would be lost, or else the end.
func clip(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	if text = withoutPadding(text); utf8.RuneCountInString(text) <= limit {
		return text
	}
	runes := []rune(text)
	if limit < 40 {
		return string(runes[:max(0, limit-1)]) + ellipsis
	}
	head := min(limit*2/3, max(clipHead, limit/3))
	rest := string(runes[head-head/8:]) // a cue may straddle the cut
	if at := firstAlarm([]byte(rest)); at >= 0 {
		from := max(head, head-head/8+utf8.RuneCountInString(rest[:at])-(limit-head)/4)
		if to := from + limit - head - 2; to < len(runes) && from == head {
			return string(runes[:limit-1]) + ellipsis
		} else if to < len(runes) {
			return string(runes[:head]) + ellipsis + string(runes[from:to]) + ellipsis
		}
	}
	head = limit * 2 / 3
	return string(runes[:head]) + ellipsis + string(runes[len(runes)-(limit-head-1):])
}
