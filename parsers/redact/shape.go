package redact

import "strings"

const (
	minPassword = 6  // below this, only a name can tell that a value is a credential
	minOpaque   = 16 // below this, chance makes too many words look random
)

// followers lists, for each of a to z, the letters that commonly follow it in the words of source code.
var followers = [26]string{
	"bcdfgiklmnprstuvxy", "aeijlorsuy", "acehiklorstu", "abdeilorsu", "abcdefgilmnopqrstvwxy", "aefilorstuy", "aehilnorsu",
	"aeiortu", "abcdefglmnoprstvxz", "o", "eis", "adeilostuy", "abeimopsuy", "acdefgiklnopstuv", "abcdfgiklmnoprstuvw",
	"aehiloprstuy", "u", "acdefgiklmnorstuvy", "acehiklopstuwy", "acdefhiloprstuy", "abcdefgilmnprst", "aeio", "aehinor", "aceipt", "inpst", "e",
}

// random reports whether s looks generated rather than made of words: many of its neighbouring
// characters are a rare pair of letters, a letter and a digit, or a small and a capital letter.
func random(s string) bool {
	pairs, odd := 0, 0
	for i := 1; i < len(s); i++ {
		a, b := s[i-1], s[i]
		if !is(a, alnum) || !is(b, alnum) || is(a, digit) && is(b, digit) {
			continue
		}
		pairs++
		if is(a, digit) || is(b, digit) || is(a, lower) && is(b, upper) || !oneOf(b|0x20, followers[a|0x20-'a']) {
			odd++
		}
	}
	if len(s) >= minOpaque && (all(s, lower) || all(s, upper|digit)) {
		return odd*4 > pairs // without changes of case, chance makes fewer odd pairs
	}
	return odd >= 3 && odd*5 >= pairs*2
}

// wordy reports whether s is letters that could be a word.
func wordy(s string) bool { return len(s) >= 3 && all(s, letter) && all(s[1:], lower) && !random(s) }

// opaque reports whether s is long and random, and no digest with a label such as deps-<sha>.
func opaque(s string) bool {
	if len(s) < minOpaque || !random(s) {
		return false
	}
	digest, label := false, false
	for _, part := range runs(s, alnum) {
		digest = digest || len(part) >= 32 && all(part, hexDigit)
		label = label || all(part, lower) && !all(part, hexDigit) && wordy(part)
	}
	return !digest || !label
}

// generated reports whether s is opaque in a way that hashes, UUIDs and most identifiers are not.
func generated(s string) bool { return has(s, upper) && has(s, lower) && opaque(s) }

// generatedPassword is the like for a word that is too short to be opaque.
func generatedPassword(s string) bool {
	return len(s) >= 10 && has(s, digit) && has(s, upper) && has(s, lower) && random(s) && chosen(s)
}

// passwordLike reports whether s is more than words: it is random, or has digits or symbols in it.
func passwordLike(s string) bool {
	return len(s) >= minPassword && has(s, letter) && !has(s, blank) &&
		(has(s, digit) || strings.ContainsAny(s[:len(s)-1], "!#$%^*@~+") || len(s) >= 10 && random(s))
}

// chosen reports whether s passes for a password where little else speaks for it.
func chosen(s string) bool {
	return len(s) >= 8 && passwordLike(s) && !slug(s) && !harmless(s) && !qualified(s)
}

// login reports whether s is user:password.
func login(s string) bool {
	user, password, _ := strings.Cut(s, ":")
	return all(user, nameByte) && chosen(password) && all(password, ^divider) && has(password, upper)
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
	return parts > 1 && (!is(s[len(s)-1], digit) || is(s[0], lower) && namesSecret(s)) &&
		(len(s) < 28 && !has(s, digit) || !opaque(s))
}

// harmless reports whether s stands for a credential, or says where one is kept.
func harmless(s string) bool {
	return placeholder(s) || reference(s) || path(s) || number(s) || pattern(s) || strings.Contains(head(s, 16), "://")
}

// pattern reports whether s is a regular expression, or escapes a character.
func pattern(s string) bool {
	return hasAnyPrefix(s, "/^", `\U000`) || strings.Contains(s, "]") && (strings.Contains(s, "a-z") || strings.Contains(s, "0-9"))
}

func placeholder(s string) bool {
	if !has(s, alnum) || strings.Trim(s, "xX*.-_") == "" || strings.Contains(s, "****") {
		return true
	}
	if hasAnyPrefix(strings.TrimPrefix(s, `\`), "-----", Mark[:len(Mark)-1], "[MASKED", "ENC[", "ENC(", "!vault", "VALUE_SPECIFIED_IN") {
		return true
	}
	inner := strings.Trim(s, "[]<>(){}*_")
	return inner != s && oneOf(s[0], "[<({*_") && all(inner, letter|joiner|blank) && !random(inner) ||
		hasAnyPrefix(strings.ToLower(head(s, 5)), "your-", "your_")
}

// reference reports whether s is a variable, a template or a format verb.
func reference(s string) bool {
	if hasAnyPrefix(s, "${", "$(", "{{", "#{", "%(", "%{", "<%", `\$`, "$env:", "{$", "$$") || strings.Contains(s, "${") && strings.Contains(s, "}") && !opaque(s) {
		return true
	}
	end := skip(s, 1, alnum|joiner)
	switch name := s[min(1, len(s)):min(end, len(s))]; at(s, 0) {
	case '$':
		return (!has(name, lower) || !has(name, digit) && !generated(name) || !random(name)) && name != "" && !oneOf(at(s, end), "!#%^*") &&
			(!is(name[0], digit) || len(s) == 2)
	case '%':
		return len(s) <= 4 || len(name) == 1 && strings.Count(s, "%") > 1 || at(s, end) == '%' && end+1 == len(s)
	case '{':
		return oneOf(at(s, end), "}[") && (!has(name, digit) || !has(name, upper) || !has(name, lower))
	}
	return false
}

func path(s string) bool {
	if hasAnyPrefix(s, "./", "../", "~/", `.\`) || len(s) > 3 && is(s[0], letter) && (s[1:3] == `:\` || s[1:3] == ":/") {
		return true
	}
	if end := skip(s, 2, lower|joiner); at(s, 0) == '/' && (end > 3 && at(s, end) == '/' || !random(s)) {
		return true
	}
	dot := strings.LastIndexByte(s, '.')
	return dot > 0 && len(s)-dot > 2 && all(s[dot+1:], lower) &&
		(plays(s[dot+1:], roleExtension) || plays(s[dot+1:], roleName|roleVariant|roleAbout) && !opaque(s))
}

// number reports whether s is a number, a quantity, a time or a version.
func number(s string) bool {
	s = strings.TrimLeft(head(s, 64), "v^~<>=+-")
	if digits, isHex := strings.CutPrefix(s, "0x"); isHex {
		return len(digits) <= 16 && all(digits, hexDigit)
	}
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
