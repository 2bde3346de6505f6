// Package markdown makes foreign text inert, for Mattermost and GitLab alike: it
// mentions nobody, runs no quick action, loads no image and breaks out of nothing.
//
// A backslash does not defuse a mention, so whatever could mean something goes
// into a code span, where both services leave it alone and it can still be copied.
package markdown

import (
	"regexp"
	"strings"
	"unicode"

	"pitcrew/parsers/wording"
)

// live finds what Markdown, a mention, a reference, a link, an emoji, a formula
// or a quick action could start from.
var live = regexp.MustCompile("[@`*_~<>\\[\\]\\\\|#$&%^]|!.|://|^/|^[-+=]+$|^:.+:$|(?i)www\\.|mailto:")

// Text returns s as one line of inert text.
func Text(s string) string {
	words := strings.Fields(Printable(s))
	for i, word := range words {
		if !live.MatchString(word) {
			continue
		}
		// Punctuation around the word stays outside its span.
		rest := strings.TrimLeft(word, `("'`)
		core := strings.TrimRight(rest, `.,;:?)"'`)
		words[i] = word[:len(word)-len(rest)] + Code(core) + rest[len(core):]
	}
	return strings.Join(words, " ")
}

var span = regexp.MustCompile("(?:^| )([(\"']*)`([^`]+)`([.,;:?)\"']*)")

// Prose is Text for writers who mark their own code spans, which it keeps.
func Prose(s string) string {
	s = wording.OneLine(Printable(s))
	var parts []string
	for at := span.FindStringSubmatchIndex(s); at != nil; at = span.FindStringSubmatchIndex(s) {
		parts = append(parts, Text(s[:at[0]]), s[at[2]:at[3]]+Code(s[at[4]:at[5]])+s[at[6]:at[7]])
		s = s[at[1]:]
	}
	return wording.OneLine(strings.Join(append(parts, Text(s)), " "))
}

// Document is Prose for text of several lines. It keeps paragraphs, list items and
// fenced code.
func Document(s string) string {
	var out, code []string
	fenced := false
	for line := range strings.SplitSeq(strings.TrimSpace(Printable(s)), "\n") {
		trimmed := strings.TrimSpace(line)
		switch fence := strings.HasPrefix(trimmed, "```") && !strings.Contains(strings.TrimLeft(trimmed, "`"), "`"); {
		case fence && fenced:
			out, code, fenced = append(out, Block(strings.Join(code, "\n"))), nil, false
		case fence:
			fenced = true
		case fenced:
			code = append(code, line)
		case strings.HasPrefix(trimmed, "- ") || strings.HasPrefix(trimmed, "* "):
			out = append(out, "- "+Prose(trimmed[2:]))
		default:
			out = append(out, Prose(trimmed))
		}
	}
	if fenced {
		out = append(out, Block(strings.Join(code, "\n")))
	}
	return strings.Join(out, "\n")
}

// Code returns s as a code span, on one line.
func Code(s string) string {
	// Three backticks at the start of a line would open a block in older parsers.
	s = strings.ReplaceAll(wording.OneLine(Printable(s)), "``", "''")
	switch {
	case s == "":
		return ""
	case strings.Contains(s, "`"):
		return "`` " + s + " ``"
	}
	return "`" + s + "`"
}

var backticks = regexp.MustCompile("`{3,}")

// Block returns s as a fenced block, which must start a line.
func Block(s string) string {
	s = Printable(s)
	fence := "```"
	for _, run := range backticks.FindAllString(s, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	// Older GitLabs know only three-backtick fences, and would run what follows an inner one.
	s = strings.ReplaceAll("\n"+s, "\n/", "\n /")
	return fence + "text" + s + "\n" + fence
}

var urlEscapes = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", ">", "%3E", "`", "%60", `\`, "%5C", "@", "%40", "\n", "", "\r", "")

// Link returns a link to url under a label that is already inert.
func Link(label, url string) string {
	return "[" + label + "](" + urlEscapes.Replace(url) + ")"
}

// Printable drops control characters, and those that reverse the text around them.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)
}
