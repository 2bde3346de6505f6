package evidence

import (
	"encoding/binary"
	"strings"
)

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

// any reports whether text holds a cue.
func (f *finder) any(text []byte) bool {
	found := false
	f.each(text, func(*cue, int) { found = true })
	return found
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
