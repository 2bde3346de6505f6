package redact

import (
	_ "embed"
	"strings"
)

// A role is a set of the sections of words.txt, which explains each.
type role uint32

const (
	rolePassword role = 1 << iota
	roleSecret
	roleWeak
	roleStrong
	roleNotKey
	roleNotSecret
	roleAbout
	roleVariant
	roleProse
	roleLink
	roleScheme
	roleWrapper
	roleHook
	rolePage
	rolePrinter
	roleConsumer
	roleMailbox
	roleExtension
	roleSignIn

	roleName = rolePassword | roleSecret | roleWeak
)

//go:embed words.txt
var wordsFile string

// A dictionary holds words.txt.
type dictionary struct {
	roles                              map[string]role
	endings, translations, cues, fakes []string
}

var vocabulary = parseWords(wordsFile)

func parseWords(file string) *dictionary {
	d := &dictionary{roles: make(map[string]role, 1024)}
	lists := map[string]*[]string{"glued": &d.endings, "translation": &d.translations, "cue": &d.cues, "fake": &d.fakes}
	sections := map[string]role{
		"password": rolePassword, "secret": roleSecret, "weak": roleWeak, "strong": roleStrong,
		"not-key": roleNotKey, "not-secret": roleNotSecret, "about": roleAbout, "variant": roleVariant,
		"prose": roleProse, "link": roleLink, "scheme": roleScheme, "wrapper": roleWrapper,
		"hook": roleHook, "page": rolePage, "printer": rolePrinter, "consumer": roleConsumer,
		"mailbox": roleMailbox, "extension": roleExtension, "sign-in": roleSignIn,
	}
	var section string
	for _, row := range rows(file) {
		if row[0][0] == '[' {
			section = strings.Trim(row[0], "[]")
		} else if list := lists[section]; list != nil {
			*list = append(*list, row...)
		} else {
			for _, word := range row {
				d.roles[word] |= sections[section]
			}
		}
	}
	return d
}

// rows splits a data file into the fields of its lines, without comments and empty lines.
func rows(file string) [][]string {
	var out [][]string
	for line := range strings.Lines(file) {
		if row := strings.Fields(line); len(row) > 0 && row[0] != "#" {
			out = append(out, row)
		}
	}
	return out
}

// plays reports whether word, in any letter case, has one of the roles.
func plays(word string, r role) bool { return roleOf(word)&r != 0 }

func roleOf(word string) role {
	var folded [24]byte
	if len(word) > len(folded) {
		return 0
	}
	for i := range len(word) {
		if folded[i] = word[i]; is(word[i], upper) {
			folded[i] += 'a' - 'A'
		}
	}
	return vocabulary.roles[string(folded[:len(word)])]
}

// lastWord splits off the last word of s, whether case, digits or punctuation set it apart.
func lastWord(s string) (rest, word string) {
	end := len(s)
	for end > 0 && !is(s[end-1], letter) {
		end--
	}
	start := skipBack(s, end, lower)
	if start == end {
		start = skipBack(s, end, upper)
	} else if is(at(s, start-1), upper) {
		start--
	}
	return s[:start], s[start:end]
}

// strength is how surely a name announces a credential. The weaker the name, the more the value
// must look like one.
type strength int

const (
	none     strength = iota
	possible          // "key": only a random value counts
	likely            // "token": anything but words
	certain           // "password", "api_key": words too
)

// strengthOf judges a name by its last telling word and the words around that. Before is the text
// that precedes the name, for names of several words such as "API key".
func strengthOf(name, before string) strength {
	unknown := 0
	for rest, word := lastWord(name); word != "" && unknown < 3; rest, word = lastWord(rest) {
		r := roleOf(word)
		if r == 0 {
			rest, word, r = unglue(rest, word)
		}
		switch {
		case r&roleName != 0:
			return qualify(name, before, rest, word, r, unknown > 0)
		case r&(roleAbout|roleExtension) != 0:
			if strings.EqualFold(word, "id") && hasSuffixFold(strings.TrimRight(rest, "_-"), "secret") {
				return possible // Vault's AppRole password
			}
			return none
		case r&roleVariant == 0:
			unknown++
		}
	}
	return none
}

// unglue splits a word such as PGPASSWORD. The word must follow rest in the same name.
func unglue(rest, word string) (string, string, role) {
	for _, ending := range vocabulary.endings {
		if n := len(word) - len(ending); n > 0 && word[n]|0x20 == ending[0] && hasSuffixFold(word, ending) {
			return word[:n], word[n:], vocabulary.roles[ending]
		}
	}
	return rest, word, 0
}

// qualify weighs the telling word of a name, given the rest before it and whether unknown words follow.
func qualify(name, before, rest, word string, r role, suffixed bool) strength {
	_, qualifier := lastWord(rest)
	if qualifier == "" && r&rolePassword == 0 && oneOf(at(before, len(before)-1), " :") && is(at(before, len(before)-2), letter) {
		_, qualifier = lastWord(tail(before, 24))
	}
	q := roleOf(qualifier)
	variable := !has(name, lower) && len(name) > len(word)
	level := possible
	switch {
	case q&roleNotSecret != 0, q&roleNotKey != 0 && r&roleWeak != 0:
		return none
	case r&rolePassword != 0, r&roleSecret != 0 && (variable || q&roleStrong != 0):
		level = certain
	case q&roleStrong != 0 && (strings.EqualFold(word, "key") || strings.EqualFold(word, "pin")):
		level = certain
	case r&roleSecret != 0, variable, q&roleStrong != 0:
		level = likely
	}
	switch {
	case !suffixed:
		return level
	case variable:
		return level - 1
	case level > possible:
		return possible
	}
	return none
}

// strongestIn returns the strength of the most telling name in a short text.
func strongestIn(text string) strength {
	level := none
	for start, name := range runs(text, nameByte) {
		if len(name) >= minOpaque && random(name) {
			continue
		}
		if plays(name, roleSignIn) {
			level = max(level, possible)
		}
		level = max(level, strengthOf(strings.TrimSuffix(name, ".txt"), text[:start]))
	}
	return level
}

// concerns reports whether any word of a text, even inside a name, has to do with signing in.
func concerns(text string) bool {
	for rest, word := lastWord(text); word != ""; rest, word = lastWord(rest) {
		if word != "pass" && plays(word, rolePassword|roleSecret|roleSignIn) {
			return true
		}
	}
	return false
}

// mentions reports whether a word of text has one of the roles.
func mentions(text string, r role) bool {
	for _, word := range runs(text, alnum) {
		if plays(word, r) {
			return true
		}
	}
	return false
}
