// Package evidence finds the lines of a CI log that say why the job failed.
//
// It reads the log once, in flat memory. A sieve keeps the pages most likely
// to matter. Each of their lines is judged alone, by the words in cues.txt and
// by its form; lines are gathered into blocks and weighed in their context; and
// the budget goes to the best blocks, their surroundings and the end of the
// command that failed. docs/logs.md gives the rules.
package evidence

import (
	"io"

	"pitcrew/parsers/redact"
	"pitcrew/parsers/trace"
)

const (
	// DefaultBudget is the size of an excerpt, in characters.
	DefaultBudget = 10_000
	// MaxSize is the largest log that is read, in bytes.
	MaxSize = trace.MaxSize
)

// Read stops with one of these as soon as it knows.
var (
	ErrTooLarge = trace.ErrTooLarge
	ErrBinary   = trace.ErrBinary
)

// Options say how to read a log.
type Options struct {
	// Budget is the most characters in the excerpt. Zero means DefaultBudget.
	Budget int
	// Green is the log of the job's last green run, if there is one. Its lines count for less.
	Green io.Reader
	// Redactor is required.
	Redactor *redact.Redactor
}

// Line is a line of the log.
type Line struct {
	// Number is the line's number on GitLab's job page, for #L links.
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Location is a place in a file.
type Location struct {
	// Path is relative to the repository where that can be told.
	Path string `json:"path"`
	// Line is zero if only the file was named.
	Line int `json:"line"`
}

// Report is what a log says about its failure. Every string in it is redacted and valid UTF-8.
type Report struct {
	// Section and Command say where the job failed. The command has no "$ ".
	Section, Command string
	// Excerpt is what a model gets: at most Budget characters, in log order, with omissions marked.
	Excerpt string
	// Lines are the log lines in Excerpt.
	Lines []Line
	// Shown is what a person sees: at most ten lines and 2,000 characters, in log order.
	Shown []Line
	// Suspects are the lines likely to state the cause, best first.
	Suspects []Line
	// Ending is the runner's closing line, such as "ERROR: Job failed: exit code 137".
	Ending string
	// Locations are the project's files that the cause names, best first.
	Locations []Location
	// Fingerprint is the same for the same failure in another run or job.
	// It is empty if no line states a specific cause.
	Fingerprint string
	// Empty means no text at all, Succeeded that the log ends in "Job
	// succeeded", and Debug that the job ran with CI_DEBUG_TRACE.
	Empty, Succeeded, Debug bool
	// Notes are sentences about the log itself, such as that the runner cut it.
	Notes []string
}
