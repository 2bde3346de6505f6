package evidence

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed cues.txt
var cuesFile string

// signs is a set of things noticed about a line.
type signs uint32

// The first signs are the groups of cues.txt, which describes them.
const (
	severity signs = 1 << iota
	failure
	verdict
	cause
	assertion
	trouble
	diff
	symptom
	advice
	warning
	passed
	retry
	excuse
	frame
	chatter

	located  // names a file and a line
	tally    // counts failures
	snippet  // quotes source code, or points into it
	indented // starts with a blank
	bare     // has hardly any words but its cue

	// alarming cues are worth stopping for in a log too large to rank whole.
	alarming = severity | failure | verdict | cause | symptom
)

var groupNames = []string{
	"severity", "failure", "verdict", "cause", "assertion", "trouble", "diff", "symptom",
	"advice", "warning", "passed", "retry", "excuse", "frame", "chatter",
}

func (s signs) any(of signs) bool { return s&of != 0 }

// A cue is a word or phrase that says something about the line it is in.
type cue struct {
	text  string
	sign  signs
	id    uint32
	exact bool // letter case matters
	last  bool // it must end the line
}

// lexicon is cues.txt, indexed.
type lexicon struct {
	openers [256][]*cue // cues tied to the start of a line, by first byte
	closers []*cue      // cues tied to its end only
	all     finder
	alarms  finder
}

var cues = sync.OnceValue(func() *lexicon {
	lex := new(lexicon)
	var sign signs
	var id uint32
	for row := range strings.Lines(cuesFile) {
		row = strings.TrimRight(row, "\r\n")
		if group := slices.Index(groupNames, strings.Trim(row, "[]")); group >= 0 {
			sign = 1 << group
		} else if row != "" && !strings.HasPrefix(row, "//") {
			for entry := range strings.SplitSeq(row, " | ") {
				id++
				lex.add(strings.ReplaceAll(entry, "·", " "), sign, id)
			}
		}
	}
	return lex
})

func (lex *lexicon) add(entry string, sign signs, id uint32) {
	entry, first := strings.CutPrefix(entry, "^")
	text, last := strings.CutSuffix(entry, "$")
	c := cue{text: text, sign: sign, id: id, exact: text != strings.ToLower(text), last: last}
	switch {
	case first && text[0] == '#' && len(text) > 1 && text[1] != ' ' && text[1] != '#':
		for digit := '0'; digit <= '9'; digit++ {
			lex.openers[digit] = append(lex.openers[digit], &c)
		}
	case first:
		lex.openers[text[0]] = append(lex.openers[text[0]], &c)
	case len(text) < gramSize:
		lex.closers = append(lex.closers, &c)
	default:
		for _, c.text = range spellings(text) {
			lex.all.add(c)
			if sign.any(alarming) {
				lex.alarms.add(c)
			}
		}
	}
}

// spellings adds the capitalised forms that folding ASCII letters does not reach.
func spellings(text string) []string {
	first, size := utf8.DecodeRuneInString(text)
	all := []string{text, string(unicode.ToUpper(first)) + text[size:], strings.ToUpper(text)}
	return slices.CompactFunc(all, func(a, b string) bool { return len(a) == len(b) && equalFold([]byte(a), b) })
}

// opens reports whether body starts with the cue. In a cue, # stands for a number, or else for itself.
func (c *cue) opens(body []byte) bool {
	at := 0
	for i := range len(c.text) {
		switch {
		case at == len(body):
			return false
		case c.text[i] == '#' && isDigit(body[at]):
			at = skipDigits(body, at)
		case c.text[i] == body[at]:
			at++
		default:
			return false
		}
	}
	return !c.last || at == len(body)
}

// standsAt reports whether the cue is at text[at:], as words of their own.
func (c *cue) standsAt(text []byte, at int) bool {
	end := at + len(c.text)
	if at < 0 || end > len(text) || !equalFold(text[at:end], c.text) || c.exact && string(text[at:end]) != c.text {
		return false
	}
	before, after := byteAt(text, at-1), byteAt(text, end)
	if c.last && after != '\n' {
		return false
	}
	if isLetter(text[end-1]) && (isWord(after) || isJoiner(after) && isWord(byteAt(text, end+1))) {
		return false
	}
	if !isLetter(text[at]) || !isWord(before) && (!isJoiner(before) || before == '.' && !isWord(byteAt(text, at-2))) {
		return true
	}
	// The name of an exception, or of a warning: "TypeError: …", "java.io.IOException".
	return c.sign.any(severity|warning) && isUpper(text[at]) && !isUpper(text[at+1]) && (isWord(before) || before == '.') &&
		text[end-1] != 's' && (after == ':' || after == '\n' || after == ' ' && c.text == "exception")
}

const (
	gramSize = 4
	gramBits = 16
)

// finder finds many cues in one pass. It hashes four bytes at every second
// position, so each cue is indexed under two neighbouring groups of four.
type finder struct {
	heads   [1 << gramBits]uint16 // one more than an index into entries
	entries []entry
}

type entry struct {
	cue
	gram   uint32
	offset int    // of the gram in the cue
	next   uint16 // the next entry with the same hash
}

// gramAt reads four bytes and folds their case. It folds some punctuation too, which standsAt sorts out.
func gramAt(b []byte) uint32 { return binary.LittleEndian.Uint32(b) | 0x20202020 }

func gramHash(gram uint32) uint16 { return uint16(gram * 0x9e3779b1 >> (32 - gramBits)) }

func (f *finder) add(c cue) {
	index := func(text string, offset int) {
		gram := gramAt([]byte(text[offset:]))
		head := &f.heads[gramHash(gram)]
		f.entries = append(f.entries, entry{c, gram, offset, *head})
		*head = uint16(len(f.entries))
	}
	offset := rarestPart(c.text)
	index(c.text, offset)
	if len(c.text) > gramSize {
		index(c.text, offset+1)
		return
	}
	for _, after := range " \t\n:;.,!)]" {
		index(c.text+string(after), 1)
	}
}

// rarestPart returns where the five bytes of text start that ordinary output is least likely to hold.
func rarestPart(text string) int {
	const byFrequency = "etsroianlcdpum/.-"
	best, lowest := 0, 1<<30
	for at := 0; at+gramSize < len(text); at++ {
		commonness := 0
		for i := at; i <= at+gramSize; i++ {
			if rank := strings.IndexByte(byFrequency, text[i]|0x20); rank >= 0 {
				commonness += len(byFrequency) + 8 - rank
			}
		}
		if commonness < lowest {
			best, lowest = at, commonness
		}
	}
	return best
}

// each calls found for the cues in text, which ends in a newline, roughly in order.
func (f *finder) each(text []byte, found func(c *cue, at int)) {
	for i := f.skip(text, 0); i+gramSize <= len(text); i = f.skip(text, i+2) {
		gram := gramAt(text[i:])
		for n := f.heads[gramHash(gram)]; n != 0; {
			e := &f.entries[n-1]
			if e.gram == gram && e.standsAt(text, i-e.offset) {
				found(&e.cue, i-e.offset)
			}
			n = e.next
		}
	}
}

// skip returns the next position, from i in steps of two, whose hash is in the index. Every byte of a log passes here.
func (f *finder) skip(text []byte, i int) int {
	for ; i+10 <= len(text); i += 8 {
		b := text[i : i+10 : i+10]
		if f.heads[gramHash(gramAt(b))]|f.heads[gramHash(gramAt(b[2:]))]|f.heads[gramHash(gramAt(b[4:]))]|f.heads[gramHash(gramAt(b[6:]))] != 0 {
			break
		}
	}
	for i+gramSize <= len(text) && f.heads[gramHash(gramAt(text[i:]))] == 0 {
		i += 2
	}
	return i
}

// equalFold compares texts of equal length, ignoring the case of ASCII letters.
func equalFold(b []byte, s string) bool {
	for i, c := range b {
		if c != s[i] && (c^0x20 != s[i] || !isLetter(c)) {
			return false
		}
	}
	return true
}

func hasPrefix(b []byte, prefix string) bool { return bytes.HasPrefix(b, []byte(prefix)) }
