package codemap

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"

	"pitcrew/reviewer/codemap/syntax"
)

// A term is the hash of a word, with its lowest bits free for how often it occurs.
type term = uint32

const countMask = 7

// terms are sorted, and hold each word once.
type terms []term

// MarshalBinary spares the cache a step of reflection for each term.
func (t terms) MarshalBinary() ([]byte, error) {
	return binary.Append(nil, binary.LittleEndian, []term(t))
}

func (t *terms) UnmarshalBinary(data []byte) error {
	*t = make(terms, len(data)/4)
	_, err := binary.Decode(data, binary.LittleEndian, []term(*t))
	return err
}

// count returns how often a word occurs, up to countMask.
func (t terms) count(word term) int {
	if i, _ := slices.BinarySearch(t, word); i < len(t) && t[i]&^countMask == word {
		return int(t[i] & countMask)
	}
	return 0
}

// termsOf takes each name whole and by its parts, so that "parse header" finds parseHTTPHeaders.
func termsOf(texts ...string) terms {
	all := make([]term, 0, 512)
	for _, text := range texts {
		for _, word := range syntax.Words(text) {
			if unicode.IsDigit(rune(word[0])) && len(word) > 4 { // tables of numbers would double the index
				continue
			}
			all = append(all, termOf(word))
			eachPart(word, func(part string) { all = append(all, termOf(part)) })
		}
	}
	slices.Sort(all)
	counted := all[:0]
	for _, t := range all {
		if last := len(counted) - 1; last < 0 || counted[last]&^countMask != t {
			counted = append(counted, t+1)
		} else if counted[last]&countMask < countMask {
			counted[last]++
		}
	}
	return slices.Clone(counted)
}

// eachPart visits the parts of a name in camel or snake case, if it has several.
func eachPart(name string, visit func(string)) {
	isUpper := func(i int) bool { return 'A' <= name[i] && name[i] <= 'Z' }
	isLower := func(i int) bool { return i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	start := 0
	for i := range len(name) {
		if name[i] == '_' || i > start && isUpper(i) && (!isUpper(i-1) || isLower(i+1)) {
			if i > start {
				visit(name[start:i])
			}
			if start = i; name[i] == '_' {
				start++
			}
		}
	}
	if 0 < start && start < len(name) {
		visit(name[start:])
	}
}

// termOf ignores case and the commonest English endings: Caches, cached and caching are one.
func termOf(word string) term {
	word = strings.ToLower(word)
	for _, ending := range [...]string{"s", "ing", "ed", "e", "y", "i"} {
		if len(word) >= len(ending)+3 {
			word = strings.TrimSuffix(word, ending)
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] { // mapped, map
		word = word[:n-1]
	}
	hash := uint32(2166136261) // FNV-1a, without hash/fnv's allocations
	for i := range len(word) {
		hash = (hash ^ uint32(word[i])) * 16777619
	}
	return hash &^ countMask
}

// mentions reports whether a word stands anywhere in the file. It may err towards yes.
func (f *file) mentions(word term) bool {
	return slices.ContainsFunc(f.Chunks, func(c chunk) bool { return c.Terms.count(word) > 0 })
}

// mentioning returns the files that mention each of some names, from one pass over the index.
func (m *Map) mentioning(names []string) map[term][]*file {
	found := map[term][]*file{}
	var sieve [1 << 16]bool // spares most terms the map
	for _, name := range names {
		found[termOf(name)], sieve[termOf(name)>>16] = nil, true
	}
	for _, f := range m.files {
		for _, c := range f.Chunks {
			for _, t := range c.Terms {
				if !sieve[t>>16] {
					continue
				}
				if files, wanted := found[t&^countMask]; wanted && (len(files) == 0 || files[len(files)-1] != f) {
					found[t&^countMask] = append(files, f)
				}
			}
		}
	}
	return found
}
