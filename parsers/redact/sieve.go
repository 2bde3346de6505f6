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
		sv[hash(gram(word))], sv[hash(gram(word[1:]))] = 1, 1
		return
	}
	for c := range byte(128) {
		edge := string(rune(c))
		sv[hash(gram(edge+word))], sv[hash(gram(word+edge))] = 1, 1
	}
}

func gram(s string) uint32 { return binary.LittleEndian.Uint32([]byte(s[:4])) }

func hash(gram uint32) uint16 { return uint16((gram | 0x20202020) * 0x9e3779b1 >> 16) }

// next returns the first position from i at which four bytes may belong to a word, or len(s).
func (sv *sieve) next(s string, i int) int {
	for ; i+10 <= len(s); i += 8 {
		b := s[i : i+10]
		if sv[hash(gram(b))]|sv[hash(gram(b[2:]))]|sv[hash(gram(b[4:]))]|sv[hash(gram(b[6:]))] != 0 {
			break
		}
	}
	for ; i+4 <= len(s); i += 2 {
		if sv[hash(gram(s[i:]))] != 0 {
			return i
		}
	}
	return len(s)
}
