// Package trace turns the bytes of a CI log into the lines that a person
// would see, marked with their section and role. It reads GitLab's format in
// full, and the step markers of GitHub Actions, Azure Pipelines, Travis CI and
// Jenkins. Memory does not grow with the log or with its longest line.
package trace

import (
	"errors"
	"io"
)

// MaxSize is the largest log that is read, in bytes.
const MaxSize = 512 << 20

var (
	// ErrTooLarge refuses a log over MaxSize.
	ErrTooLarge = errors.New("the log is larger than 512 MiB: cut it down to the step that failed, for example with tail -c 100M")
	// ErrBinary refuses input that does not start as text.
	ErrBinary = errors.New("the log is binary data, not text: unpack it if it is an archive, or save it as UTF-8")
)

// Kind is the role of a line.
type Kind uint8

// The roles of a line.
const (
	Output     Kind = iota // printed by a tool, or by the runner about its own work
	Command                // the echo of a command; see CommandText
	Script                 // more of a command's text or settings, echoed before it runs
	Service                // printed by a service container
	Annotation             // an error that the CI system highlights
	Passed                 // the CI system says that the last command passed
	Failed                 // the CI system says that the last command failed
	Ending                 // the closing line of a job that failed
)

// Line is one line without timestamps, colours, markers and overwritten text.
// Blank lines are not reported.
type Line struct {
	// Number counts from 1: as the job page does in a GitLab log, and as an editor does in any other.
	Number int
	// Text is valid until the visitor returns. It need not be valid UTF-8.
	Text    []byte
	Section Section
	Kind    Kind
	// Red is set if some of the text was printed in red.
	Red bool
	// AfterBlank is set if a blank line came before this one.
	AfterBlank bool
	// More is set on each part of a very long line but the last.
	More bool
}

// Summary is what the log says about the job as a whole.
type Summary struct {
	Succeeded bool // the last closing line reports success
	Cut       bool // the runner stopped collecting output at its size limit
	Debug     bool // the job ran with CI_DEBUG_TRACE, which prints every variable
	// Checkout is the folder that the repository was cloned into, with a final slash, if the log names it.
	Checkout string
}

// Read calls visit for each line of log, in order.
func Read(log io.Reader, visit func(*Line)) (Summary, error) {
	in, err := open(log)
	if err != nil {
		return Summary{}, err
	}
	out := screen{visit: visit}
	if err := in.copyTo(&out); err != nil {
		return Summary{}, err
	}
	return out.job.Summary, nil
}
