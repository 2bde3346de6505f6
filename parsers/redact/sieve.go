package redact

import (
	"encoding/binary"
	"sync"
)

// A sieve finds where any of many words may occur, in any letter case, by hashing four bytes at
// every other position. It errs only towards finding too much.
type sieve [1 << 16]uint8

// An entry has four bits for each sort of word. A second hash picks one of them, which tells most
// chance hits from real ones.
const (
	anywhere = 0x0f // a cue, which counts inside a name
	atEnd    = 0xf0 // a program, whose name must end here
)

var cueSieve = sync.OnceValue(func() *sieve {
	sv := new(sieve)
	for _, cue := range vocabulary.cues {
		sv.add(cue, anywhere)
	}
	for name := range programs {
		if len(name) >= 4 {
			sv.add(head(name+" ", max(5, len(name))), atEnd)
		}
	}
	return sv
})

// add enters the word's last five bytes: one of their two groups of four is at an even position.
// A shorter word is entered with everything that can surround it.
func (sv *sieve) add(word string, sort uint8) {
	enter := func(s string) { sv[hash(gram(s))] |= check(gram(s)) & sort }
	if word = tail(word, 5); len(word) == 5 {
		enter(word)
		enter(word[1:])
		return
	}
	for c := range rune(128) {
		enter(string(c) + word)
		enter(word + string(c))
	}
}

// gram reads four bytes, with their letters in lower case.
func gram(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) | 0x20202020 }

func hash(gram uint32) uint16 { return uint16(gram * 0x9e3779b1 >> 16) }
func check(gram uint32) uint8 { return 0x11 << (gram * 0x85ebca6b >> 30) }

// next returns the first position from i at which four bytes may belong to a word, or len(s).
func (sv *sieve) next(s string, i int) int {
	for ; i+4 <= len(s); i += 8 {
		if i+10 <= len(s) {
			if b := s[i : i+10]; sv[hash(gram(b))]|sv[hash(gram(b[2:]))]|sv[hash(gram(b[4:]))]|sv[hash(gram(b[6:]))] == 0 {
				continue
			}
		}
		for j := i; j < i+8 && j+4 <= len(s); j += 2 {
			g := gram(s[j:])
			if hit := sv[hash(g)] & check(g); hit&anywhere != 0 || hit != 0 && has(head(s[j+3:], 3), boundary) {
				return j
			}
		}
	}
	return len(s)
}
