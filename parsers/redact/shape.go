package redact

import "strings"

const (
	minPassword = 6  // below this, only a name can tell that a value is a credential
	minOpaque   = 16 // below this, chance makes too many words look random
)

// random reports whether s looks generated rather than made of words.
func random(s string) bool {
	letters, total, inWords, switches := 0, 0, 0, 0
	for _, part := range runs(s, alnum) {
		total += len(part)
		shouted := !has(part, lower)
		for start, run := range runs(part, letter) {
			letters += len(run)
			if start > 0 {
				switches++
			}
			for rest, word := lastWord(run); word != ""; rest, word = lastWord(rest) {
				if (shouted || has(word, lower)) && pronounceable(word) {
					inWords += len(word)
				}
			}
		}
	}
	return letters >= 2 && (inWords*2 < total || switches >= 3 && switches*8 >= total)
}

func pronounceable(word string) bool {
	if len(word) < 3 || len(word) == 3 && is(word[0], upper) && is(word[1], lower) && !is(word[1], vowel) || !has(word, vowel) {
		return false
	}
	for _, consonants := range fields(word, vowel) {
		if len(consonants) > 4 {
			return false
		}
	}
	return true
}

// opaque reports whether s is long and random, and no digest with a label such as deps-<sha>.
func opaque(s string) bool {
	if len(s) < minOpaque || !random(s) {
		return false
	}
	digest, label := false, false
	for _, part := range runs(s, alnum) {
		digest = digest || len(part) >= 32 && all(part, hexDigit)
		label = label || all(part, lower) && !all(part, hexDigit) && pronounceable(part)
	}
	return !digest || !label
}

// generated reports whether s is opaque in a way that hashes, UUIDs and most identifiers are not.
func generated(s string) bool { return has(s, upper) && has(s, lower) && opaque(s) }

// passwordLike reports whether s is more than words: it is random, or has digits or symbols in it.
func passwordLike(s string) bool {
	return len(s) >= minPassword && has(s, letter) && !has(s, blank) &&
		(has(s, digit) || strings.ContainsAny(s[:len(s)-1], "!#$%^*@~+") || len(s) >= 10 && random(s))
}

// chosen reports whether s passes for a password where little else speaks for it.
func chosen(s string) bool {
	return len(s) >= 8 && passwordLike(s) && !slug(s) && !harmless(s) && !qualified(s)
}

// slug reports whether s is a resource's name, such as shop-tls-2024 or TestLogin/case_2.
func slug(s string) bool {
	const joiners = "-_./:"
	if !strings.ContainsAny(s, joiners) || opaque(s) {
		return false
	}
	for i := range len(s) {
		if !is(s[i], alnum) && !oneOf(s[i], joiners) {
			return false
		}
	}
	return !has(s, upper) || !has(s, lower) || strings.ContainsAny(s, "/:") && !random(s)
}

// qualified reports whether s is a dotted name in source code, such as cfg.DB.Password.
func qualified(s string) bool {
	s = strings.TrimLeft(s, "&*!@")
	parts := 0
	for start, part := range runs(s, nameByte) {
		if start > 0 && !oneOf(s[start-1], ":>?") || strings.Contains(strings.TrimSuffix(part, "-"), "-") {
			return false
		}
		parts += 1 + strings.Count(part, ".")
	}
	return parts > 1 && !is(s[len(s)-1], digit) && !opaque(s)
}

// harmless reports whether s stands for a credential, or says where one is kept.
func harmless(s string) bool {
	return placeholder(s) || reference(s) || path(s) || number(s) || strings.Contains(head(s, 16), "://")
}

func placeholder(s string) bool {
	if !has(s, alnum) || strings.Trim(s, "xX*.-_") == "" || strings.Contains(s, "****") {
		return true
	}
	if hasAnyPrefix(s, Mark[:len(Mark)-1], "[MASKED", "ENC[", "ENC(", "!vault", "VALUE_SPECIFIED_IN") {
		return true
	}
	inner := strings.Trim(s, "[]<>(){}*_")
	return inner != s && oneOf(s[0], "[<({*_") && all(inner, letter|joiner|blank) && !random(inner) ||
		hasAnyPrefix(strings.ToLower(head(s, 5)), "your-", "your_")
}

// reference reports whether s is a variable, a template or a format verb.
func reference(s string) bool {
	if hasAnyPrefix(s, "${", "$(", "{{", "#{", "%(", "%{", "<%", `\$`, "$env:", "{$", "$$") {
		return true
	}
	end := skip(s, 1, alnum|joiner)
	switch name := s[min(1, len(s)):min(end, len(s))]; at(s, 0) {
	case '$':
		return (!has(name, lower) || !has(name, digit) && !generated(name) || !random(name)) && name != "" && !oneOf(at(s, end), "!#%^*") &&
			(!is(name[0], digit) || len(s) == 2)
	case '%':
		return len(s) <= 4 || at(s, end) == '%' && end+1 == len(s)
	case '{':
		return at(s, end) == '}' || at(s, end) == '['
	}
	return false
}

func path(s string) bool {
	if hasAnyPrefix(s, "./", "../", "~/", `.\`) || len(s) > 3 && is(s[0], letter) && (s[1:3] == `:\` || s[1:3] == ":/") {
		return true
	}
	if end := skip(s, 1, lower|joiner); at(s, 0) == '/' && (end > 3 && at(s, end) == '/' || !random(s)) {
		return true
	}
	dot := strings.LastIndexByte(s, '.')
	return dot > 0 && len(s)-dot > 2 && all(s[dot+1:], lower) &&
		(plays(s[dot+1:], roleExtension) || plays(s[dot+1:], roleName|roleVariant|roleAbout) && !opaque(s))
}

// number reports whether s is a number, a quantity, a time or a version.
func number(s string) bool {
	s = strings.TrimLeft(head(s, 64), "v^~<>=+-")
	whole := skip(s, 0, digit)
	if whole == 0 {
		return false
	}
	if whole < 5 && at(s, whole) == '.' && is(at(s, whole+1), digit) && !generated(s) {
		return true
	}
	unit := s[skipAny(s, 0, "0123456789.,:_+-/TZ%"):]
	return unit == "" || len(s) < 10 && len(unit) <= 3 && all(unit, letter) && oneOf(unit[0]|0x20, "smhdkgb")
}

// sentence reports whether a text with spaces is a message rather than a passphrase.
func sentence(s string) bool {
	words, common := 0, 0
	for _, word := range fields(s, blank) {
		words++
		if word = strings.Trim(word, ".,:;!?()"); plays(word, roleProse|roleName) || reference(word) || strings.Contains(word, Mark) {
			common++
		}
	}
	return common*3 >= words
}
