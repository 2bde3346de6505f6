package evidence

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

//go:embed cues.txt
var cuesFile string

// signs is a set of things noticed about a line.
type signs uint32

// The first signs are the groups of cues.txt, which describes them.
const (
	errorLevel signs = 1 << iota
	warningLevel
	severity
	failure
	finding
	verdict
	cause
	assertion
	trouble
	diff
	symptom
	strict
	advice
	warning
	passed
	retry
	excuse
	frame
	chatter

	located   // names a file and a line
	tally     // counts failures
	clean     // counts no failures
	snippet   // quotes source code, or points into it
	changed   // is one side of a diff
	bare      // has hardly any words but its cue
	common    // starts like many other lines
	confirmed // tells of a failed test, in a run that went on to count its failures
	usual     // was in the last green run too

	// alarming cues are worth stopping for in a log too large to rank whole.
	alarming = severity | failure | verdict | cause | symptom
	// generic lines are the same for many different failures.
	generic = symptom | bare | tally | advice | strict
	// routine lines tell a person nothing about a failure.
	routine = passed | chatter | advice | common
)

var groupNames = []string{
	"errorLevel", "warningLevel", "severity", "failure", "finding", "verdict", "cause", "assertion", "trouble", "diff",
	"symptom", "strict", "advice", "warning", "passed", "retry", "excuse", "frame", "chatter",
}

func (s signs) any(of signs) bool { return s&of != 0 }

// A cue is a word or phrase that says something about the line it is in.
type cue struct {
	text  string
	sign  signs
	id    uint32
	exact bool // letter case matters
	last  bool // it must end the line
}

// lexicon is cues.txt, indexed.
type lexicon struct {
	openers [256][]*cue // cues tied to the start of a line, by first byte
	routine [256][]*cue // those of them that say that all is well
	levels  []*cue
	closers []*cue // cues tied to its end only
	all     finder
	alarms  finder
}

var cues = sync.OnceValue(func() *lexicon {
	lex := new(lexicon)
	var sign signs
	var id uint32
	for row := range strings.Lines(cuesFile) {
		row = strings.TrimRight(row, "\r\n")
		if group := slices.Index(groupNames, strings.Trim(row, "[]")); group >= 0 {
			sign = 1 << group
		} else if row != "" && !strings.HasPrefix(row, "//") {
			for entry := range strings.SplitSeq(row, " | ") {
				id++
				lex.add(strings.ReplaceAll(entry, "·", " "), sign, id)
			}
		}
	}
	return lex
})

func (lex *lexicon) add(entry string, sign signs, id uint32) {
	entry, first := strings.CutPrefix(entry, "^")
	text, last := strings.CutSuffix(entry, "$")
	c := cue{text: text, sign: sign, id: id, exact: text != strings.ToLower(text), last: last}
	switch {
	case sign.any(errorLevel | warningLevel):
		lex.levels = append(lex.levels, &c)
		if sign == errorLevel {
			lex.alarms.add(cue{text: text + " ", sign: severity, exact: true})
		}
	case first && text[0] == '#' && len(text) > 1 && text[1] != ' ' && text[1] != '#':
		for digit := '0'; digit <= '9'; digit++ {
			lex.openers[digit] = append(lex.openers[digit], &c)
		}
	case first:
		lex.openers[text[0]] = append(lex.openers[text[0]], &c)
		if sign.any(passed|chatter) && !last {
			lex.routine[text[0]] = append(lex.routine[text[0]], &c)
		}
	case len(text) < gramSize:
		lex.closers = append(lex.closers, &c)
	default:
		for _, c.text = range spellings(text) {
			lex.all.add(c)
			if sign.any(alarming) {
				lex.alarms.add(c)
			}
		}
	}
}

// spellings adds the capitalised forms that folding ASCII letters does not reach.
func spellings(text string) []string {
	first, size := utf8.DecodeRuneInString(text)
	all := []string{text, string(unicode.ToUpper(first)) + text[size:], strings.ToUpper(text)}
	return slices.CompactFunc(all, func(a, b string) bool { return len(a) == len(b) && equalFold([]byte(a), b) })
}

// level returns the level that text starts with, and its length.
func (lex *lexicon) level(text []byte) (signs, int) {
	for _, c := range lex.levels {
		if byteAt(text, 0) == c.text[0] && hasPrefix(text, c.text) {
			return c.sign, min(len(c.text)+1, skipBlanks(text, len(c.text)))
		}
	}
	return 0, 0
}

// routineOpener returns the cue, if any, that starts body and makes it progress or a test that passed.
func (lex *lexicon) routineOpener(body []byte) *cue {
	for _, c := range lex.routine[byteAt(body, 0)] {
		if byteAt(body, len(c.text)-1) == c.text[len(c.text)-1] && hasPrefix(body, c.text) {
			return c
		}
	}
	return nil
}

// opens reports whether body starts with the cue. In a cue, # stands for a number, or else for itself.
func (c *cue) opens(body []byte) bool {
	at := 0
	for i := range len(c.text) {
		switch {
		case at == len(body):
			return false
		case c.text[i] == '#' && isDigit(body[at]):
			at = skipDigits(body, at)
		case c.text[i] == body[at]:
			at++
		default:
			return false
		}
	}
	return !c.last || at == len(body)
}

// standsAt reports whether the cue is at text[at:], as words of their own.
func (c *cue) standsAt(text []byte, at int) bool {
	end := at + len(c.text)
	if at < 0 || end > len(text) || !equalFold(text[at:end], c.text) || c.exact && string(text[at:end]) != c.text {
		return false
	}
	before, after := byteAt(text, at-1), byteAt(text, end)
	if c.last && after != '\n' {
		return false
	}
	if isLetter(text[end-1]) && (isWord(after) || isJoiner(after) && isWord(byteAt(text, end+1))) {
		return false
	}
	if !isLetter(text[at]) || !isWord(before) && (!isJoiner(before) || before == '.' && !isWord(byteAt(text, at-2))) {
		return true
	}
	// The name of an exception, or of a warning: "TypeError: …", "java.io.IOException".
	return c.sign.any(severity|warning) && isUpper(text[at]) && !isUpper(text[at+1]) && (isWord(before) || before == '.') &&
		text[end-1] != 's' && (after == ':' || after == '\n' || after == ' ' && c.text == "exception")
}
