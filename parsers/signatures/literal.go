package signatures

import "strings"

// requiredLiteral returns, in lower case, the longest run of plain ASCII that is
// in every match of a regular expression, or "" if it can tell of none. Asking
// regexp/syntax would cost nearly as much as compiling.
func requiredLiteral(expr string) string {
	for i := 0; i+1 < len(expr); i++ {
		if expr[i] == '\\' {
			if i++; strings.IndexByte("QxpP01234567", expr[i]) >= 0 { // an escape of more than one letter
				return ""
			}
		}
	}
	literal, _ := groupLiteral(expr, 0)
	return strings.ToLower(literal)
}

// groupLiteral reads from start to the end of the group, and returns where that is.
func groupLiteral(expr string, start int) (best string, end int) {
	run, alternatives := make([]byte, 0, 64), false
	endRun := func() {
		if len(run) > len(best) {
			best = string(run)
		}
		run = run[:0]
	}
	i := start
	for ; i < len(expr) && expr[i] != ')'; i++ {
		c, plain, inner := expr[i], false, ""
		switch c {
		case '\\':
			i = min(i+1, len(expr)-1)
			c = expr[i]
			plain = c < '0' || strings.IndexByte(`:;<=>?@[\]^_{|}~`, c) >= 0
		case '[':
			i = classEnd(expr, i)
		case '(':
			inner, i = groupLiteral(expr, groupStart(expr, i))
		case '{': // a count, or the name of a placeholder
			i = len(expr) - len(strings.TrimLeftFunc(expr[i+1:], isNameOrCount)) - 1
		case '|':
			alternatives = true
		default:
			plain = c < 0x80 && strings.IndexByte(`.+^$?*}`, c) < 0
		}
		optional := mayVanish(expr[min(i+1, len(expr)):])
		if plain && !optional {
			run = append(run, c)
			continue
		}
		endRun()
		if !optional && len(inner) > len(best) {
			best = inner
		}
	}
	if endRun(); alternatives {
		return "", i
	}
	return best, i
}

func isNameOrCount(r rune) bool {
	return r == ',' || r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// mayVanish reports whether rest starts by making what came before it optional.
// Flags such as (?i) stand between the two without parting them.
func mayVanish(rest string) bool {
	rest = strings.TrimLeft(rest, "+")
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
