package signatures

import (
	"slices"
	"strings"

	"pitcrew/parsers/evidence"
)

// line is a line of the log, prepared for matching.
type line struct {
	source      evidence.Line
	text, lower string // without indentation and the prefixes of wrapping tools
	rank        int    // its place among the suspects; unranked if it is none
	block       int    // the same for the lines of one command or one test
	aside       bool   // printed before or after the command that failed, or by a test that passed
	command     string // the last one echoed before it
}

const (
	endingRank = -1 // the runner's closing line outranks every suspect
	unranked   = 1 << 20
)

func newLine(text string) line { return line{text: text, lower: strings.ToLower(text), rank: unranked} }

// leads reports whether l is one of the best suspects.
func (l line) leads() bool { return l.rank != endingRank && l.rank < leading }

var (
	// wrapper is what a tool puts before the lines of another that it runs: BuildKit, Compose, mock,
	// Turborepo, pnpm, Maven, Ant, Terraform's frame, and the marks of other CI systems.
	wrapper = lazily(`
		^(?:#\d+ (?:\d+\.\d+ )?|\d+\.\d{1,3} |[a-z][\w-]*[-_]\d+ +\| |DEBUG(?: util\.py:\d+)?: |[\w@/-]+:(?:build|test|lint|typecheck): |\S+ (?:build|test|lint|typecheck): |\[(?:INFO|info|javac|exec|junit)\] |│|##\[error\])
	`)
	// echo is a command, a line of source code or a passed test: what it says did not happen.
	echo = lazily(`
		^(?:\$ |\++ |echo |>? *\d+ *[|│] |##\[group\]Run |(?:Step|STEP) \d+/\d+ ?: |\[[\w -]*\d+/\d+\] RUN |✓|✔|√|--- PASS|=== RUN|ok \d|\[ +OK \]|PASS )
		\.\.\. ok$
		\sPASSED\b
	`)
	// colour is an escape sequence that some CI systems spell out in their logs.
	colour = lazily(`\^\[\[[\d;]*m`)
	// boundaries part the output of one command or test from that of the next.
	boundaries = []string{"$ ", "##[group]Run ", "=== RUN", "--- PASS", "--- SKIP", "[ RUN ", "[       OK ]"}
	// cleanUp starts what a CI system does once the job has failed.
	cleanUp = []string{"Running after_script", "Running after script", "Uploading artifacts for failed job", "Saving cache for failed job", "Cleaning up project directory", "Cleaning up file based variables", "Post job cleanup"}
)

// unwrapped returns a line as its tool printed it.
func unwrapped(text string) line {
	if strings.Contains(text, "^[[") {
		text = colour()[0].regexp().ReplaceAllString(text, "")
	}
	l := newLine(strings.TrimSpace(text))
	if _, prefix := wrapper().find(l); prefix != nil {
		return newLine(strings.TrimSpace(l.text[len(prefix[0]):]))
	}
	return l
}

func startsWithAny(text string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}
