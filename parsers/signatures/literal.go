package signatures

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// literals are lower-case texts, of which every match of a pattern holds at
// least one. If there are none, nothing is known.
type literals []string

// anyIn reports whether a text may match, given a test for what it contains.
func (ls literals) anyIn(contains func(string) bool) bool {
	return len(ls) == 0 || slices.ContainsFunc(ls, contains)
}

// strength is the length of the shortest: the longer, the fewer lines hold it by chance.
func (ls literals) strength() int {
	if len(ls) == 0 {
		return 0
	}
	return len(slices.MinFunc(ls, func(a, b string) int { return len(a) - len(b) }))
}

// requiredLiterals reads them off a regular expression. Asking regexp/syntax
// would cost nearly as much as compiling.
func requiredLiterals(expr string) literals {
	for i := 0; i+1 < len(expr); i++ {
		if expr[i] == '\\' {
			if i++; strings.IndexByte("QxpP01234567", expr[i]) >= 0 { // an escape of more than one letter
				return nil
			}
		}
	}
	var lower literals
	found, _ := groupLiterals(expr, 0)
	for _, literal := range found {
		lower = append(lower, strings.ToLower(literal))
	}
	return lower
}

// groupLiterals reads the alternatives from i to the end of their group, and returns where that is.
func groupLiterals(expr string, i int) (all literals, end int) {
	for known := true; ; i++ {
		var branch literals
		branch, i = branchLiterals(expr, i)
		all, known = append(all, branch...), known && len(branch) > 0
		if i < len(expr) && expr[i] == '|' {
			continue
		}
		if !known {
			return nil, i
		}
		return all, i
	}
}

// branchLiterals picks the strongest of one alternative's runs of plain text and its groups.
func branchLiterals(expr string, i int) (best literals, end int) {
	run, strength := make([]byte, 0, 64), 0
	endRun := func() {
		if len(run) > strength {
			best, strength = literals{string(run)}, len(run)
		}
		run = run[:0]
	}
	for ; i < len(expr) && expr[i] != ')' && expr[i] != '|'; i++ {
		var plain string
		var inner literals
		switch c := expr[i]; c {
		case '\\':
			if i = min(i+1, len(expr)-1); expr[i] < '0' || strings.IndexByte(`:;<=>?@[\]^_{|}~`, expr[i]) >= 0 {
				plain = expr[i : i+1]
			}
		case '[':
			i = classEnd(expr, i)
		case '(':
			inner, i = groupLiterals(expr, groupStart(expr, i))
		case '{': // a count, or the name of a placeholder
			i = len(expr) - len(strings.TrimLeftFunc(expr[i+1:], isNameOrCount)) - 1
		case '.', '+', '^', '$', '?', '*', '}':
		default:
			_, size := utf8.DecodeRuneInString(expr[i:])
			plain, i = expr[i:i+size], i+size-1
		}
		optional := mayVanish(expr[min(i+1, len(expr)):])
		if plain != "" && !optional {
			run = append(run, plain...)
			continue
		}
		if endRun(); !optional && inner.strength() > strength {
			best, strength = inner, inner.strength()
		}
	}
	endRun()
	return best, i
}

func isNameOrCount(r rune) bool {
	return r == ',' || r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// mayVanish reports whether rest starts by making what came before it optional.
// Flags such as (?i) stand between the two without parting them.
func mayVanish(rest string) bool {
	for strings.HasPrefix(rest, "+") {
		rest = rest[1:]
	}
	if after, ok := strings.CutPrefix(rest, "(?"); ok {
		after, ok = strings.CutPrefix(strings.TrimLeft(after, "imsU-"), ")")
		return ok && mayVanish(after)
	}
	return rest != "" && strings.IndexByte("?*{", rest[0]) >= 0
}

// groupStart returns where the content of the group opened at i starts, after its name or flags.
func groupStart(expr string, i int) int {
	if !strings.HasPrefix(expr[i:], "(?") {
		return i + 1
	}
	switch n := strings.IndexAny(expr[i:], ":>)"); {
	case n < 0:
		return len(expr)
	case expr[i+n] == ')':
		return i + n
	default:
		return i + n + 1
	}
}

// classEnd returns the index of the bracket that closes the class opened at start.
func classEnd(expr string, start int) int {
	i := start + 1
	if strings.HasPrefix(expr[i:], "^") {
		i++
	}
	for first := i; i < len(expr); i++ {
		switch {
		case expr[i] == '\\':
			i++
		case strings.HasPrefix(expr[i:], "[:") && strings.Contains(expr[i+2:], ":]"):
			i += strings.Index(expr[i+2:], ":]") + 3
		case expr[i] == ']' && i > first:
			return i
		}
	}
	return len(expr)
}

// gramSet holds the hashes of a text's runs of four bytes. It rules out nearly
// every absent literal in a few steps, whatever the length of the text.
type gramSet [1 << 16]bool

func gram(s string) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * 0x9E3779B1 >> 16
}

func (g *gramSet) add(text string) {
	for ; len(text) >= 4; text = text[1:] {
		g[gram(text)] = true
	}
}

func (g *gramSet) mayContain(literal string) bool {
	for ; len(literal) >= 4; literal = literal[1:] {
		if !g[gram(literal)] {
			return false
		}
	}
	return true
}
