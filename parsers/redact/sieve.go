package redact

import (
	"encoding/binary"
	"sync"
)

// A sieve finds where any of many words may occur, in any letter case, by hashing four bytes at
// every other position. It errs only towards finding too much.
type sieve [1 << 16]uint8

var cueSieve = sync.OnceValue(func() *sieve {
	sv := new(sieve)
	for _, cue := range vocabulary.cues {
		sv.add(cue)
	}
	for name := range programs {
		if len(name) >= 4 {
			sv.add(name + " ")
		}
	}
	return sv
})

// add enters five bytes of the word: one of their two groups of four is at an even position. A
// shorter word is entered with everything that can surround it.
func (sv *sieve) add(word string) {
	word = tail(word, 5)
	if len(word) == 5 {
		sv.enter(word)
		sv.enter(word[1:])
		return
	}
	for c := range byte(128) {
		edge := string(rune(c))
		sv.enter(edge + word)
		sv.enter(word + edge)
	}
}

func (sv *sieve) enter(s string) { sv[hash(gram(s))] |= check(gram(s)) }

func gram(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) }

func hash(gram uint32) uint16 { return uint16((gram | 0x20202020) * 0x9e3779b1 >> 16) }

// check is a second hash, as one bit, which tells most chance hits from real ones.
func check(gram uint32) uint8 { return 1 << ((gram | 0x20202020) * 0x85ebca6b >> 29) }

// next returns the first position from i at which four bytes may belong to a word, or len(s).
func (sv *sieve) next(s string, i int) int {
	for ; i+4 <= len(s); i += 8 {
		if i+10 <= len(s) {
			if b := s[i : i+10]; sv[hash(gram(b))]|sv[hash(gram(b[2:]))]|sv[hash(gram(b[4:]))]|sv[hash(gram(b[6:]))] == 0 {
				continue
			}
		}
		for j := i; j < i+8 && j+4 <= len(s); j += 2 {
			if g := gram(s[j:]); sv[hash(g)]&check(g) != 0 {
				return j
			}
		}
	}
	return len(s)
}
