package trace

import (
	"bytes"
	"strings"
)

// job follows the CI system's own lines to tell where in the job a line stands.
type job struct {
	Summary
	section   Section
	gitLab    bool
	marked    bool // sections have markers, so headings are only text
	echoes    bool // commands have a mark of their own, so "$ " is only text
	jenkins   bool // commands are the shell's "+ " lines
	annotated bool // GitHub Actions has reported an error, so clean-up is not where the job failed
	inGroup   bool // inside the header of a GitHub Actions step
	unfolded  bool // inside the section in which the GitLab runner echoes all lines of a command
	travis    bool
	timed     bool // Travis CI has started its clock for the next command
	quoted    int  // lines so far of what Travis CI says about a command that has ended
	running   bool // that command runs, so "$ " is only text
}

func (j *job) marker(opens bool, name string) {
	j.gitLab = true
	j.unfolded = opens && strings.HasPrefix(name, "section_script_step")
	// A section lasts until the next one opens: the runner often reports its error after closing it.
	// The runner may try its preparations again, but never goes back from the script: that is the script's own marker.
	if section := sectionNamed(name); opens && section != NoSection && (section >= j.section || j.section < StepScript) {
		j.section, j.marked = section, true
	}
}

// travisMarker reports whether text is a marker of Travis CI, and acts on it.
func (j *job) travisMarker(text []byte) bool {
	if hasPrefix(text, "travis_time:") {
		j.travis, j.timed, j.running, j.quoted = true, hasPrefix(text, "travis_time:start"), false, 0
		return true
	}
	return hasPrefix(text, "travis_fold:")
}

// classify returns the role of a line; echo says that it had the runner's command colour.
// It runs on every line, so the first byte decides what is worth comparing.
func (j *job) classify(text []byte, echo bool) Kind {
	if echo {
		j.echoes = true
		return Command
	}
	if j.quoted > 0 || !j.marked && hasPrefix(text, `The command "`) {
		return j.outcome(text)
	}
	switch text[0] {
	case '$':
		if !j.echoes && !j.running && hasPrefix(text, "$ ") {
			j.running = j.timed
			return Command
		}
	case '#':
		if hasPrefix(text, "##[") {
			return j.workflowCommand(text)
		}
	case '+':
		j.noteDebug(text)
		if j.jenkins && len(text) > 2 && text[1] == ' ' && (text[2]-'a' < 26 || text[2] == '.' || text[2] == '/') {
			return Command
		}
	case 'e':
		if !j.marked && hasPrefix(text, "error: Bad exit status from ") { // rpmbuild
			return Failed
		}
	case 'B', 'C', 'D', 'E', 'F', 'I', 'J', 'N', 'P', 'R', 'S', 'T', 'U':
		if !j.inGroup {
			return j.sentence(text)
		}
	}
	if j.inGroup {
		return Script
	}
	return Output
}

// sentence recognises what CI systems say in plain words.
func (j *job) sentence(text []byte) Kind {
	switch {
	case hasPrefix(text, "ERROR: Job failed"), string(text) == "Finished: FAILURE", hasPrefix(text, "Done. Your build exited with 1"):
		j.Succeeded = false
		return Ending
	case string(text) == "Job succeeded", string(text) == "Finished: SUCCESS", hasPrefix(text, "Done. Your build exited with 0"):
		j.Succeeded = true
	case hasPrefix(text, "Job's log exceeded limit of "):
		j.Cut = true
	case hasPrefix(text, "Running with gitlab-runner "):
		j.gitLab = true
	case hasPrefix(text, "Started by "):
		j.jenkins = !j.gitLab
	case hasPrefix(text, "Initialized empty Git repository in "), hasPrefix(text, "Reinitialized existing Git repository in "):
		if _, folder, _ := bytes.Cut(text, []byte(" in ")); j.Checkout == "" {
			j.Checkout = strings.TrimSuffix(string(folder), ".git/")
		}
	case hasPrefix(text, "DEBUG: "):
		j.noteDebug(text)
	case j.marked:
	case hasPrefix(text, "No output has been received in the last "), hasPrefix(text, "The job exceeded the maximum "),
		hasPrefix(text, "Build step '") && bytes.HasSuffix(text, []byte("marked build as failure")):
		return Failed
	case j.annotated && string(text) == "Post job cleanup.":
		j.section = Cleanup
	default:
		j.heading(text)
	}
	return Output
}

// outcome reads what Travis CI says when a command has ended. It quotes the command, with its line breaks.
func (j *job) outcome(text []byte) Kind {
	const longestCommand = 100
	switch {
	case bytes.Contains(text, []byte(`" exited with `)), bytes.Contains(text, []byte(`" failed and exited with `)):
		j.quoted, j.timed, j.running = 0, false, false
		if bytes.HasSuffix(text, []byte(" exited with 0.")) {
			return Passed
		}
		return Failed
	case j.running, !j.travis, j.quoted == longestCommand, bytes.Contains(text, []byte(`" failed`)):
		j.quoted = 0 // a tool's own words, or an attempt that will be repeated
		return Output
	}
	j.quoted++
	return Script
}

// heading follows the sections of a GitLab log that has lost its markers.
func (j *job) heading(text []byte) {
	for s := j.section + 1; int(s) < len(sections); s++ {
		// Other programs restore caches too: only the script's own headings prove a GitLab log.
		if heading := sections[s].heading; heading[0] == text[0] && hasPrefix(text, heading) && (j.gitLab || s == StepScript || s == AfterScript) {
			j.section, j.gitLab = s, true
			return
		}
	}
}

// workflowCommand reads the "##[…]" lines of GitHub Actions and Azure Pipelines.
func (j *job) workflowCommand(text []byte) Kind {
	j.inGroup = false
	switch {
	case j.marked:
	case hasPrefix(text, gitHubStep), hasPrefix(text, azureStep):
		j.echoes, j.inGroup, j.section = true, hasPrefix(text, gitHubStep), NoSection
		return Command
	case hasPrefix(text, "##[error]"):
		j.annotated = true
		if bytes.Contains(text, []byte("completed with exit code")) || bytes.Contains(text, []byte("exited with code")) {
			return Failed
		}
		return Annotation
	case hasPrefix(text, "##[endgroup]"):
		return Script
	}
	return Output
}

func (j *job) noteDebug(text []byte) {
	if _, value, ok := bytes.Cut(text, []byte("CI_DEBUG_TRACE=")); ok {
		value = bytes.TrimLeft(value, `$\"'`)
		j.Debug = j.Debug || hasPrefix(value, "true") || hasPrefix(value, "1")
	}
}

const (
	gitHubStep = "##[group]Run "
	azureStep  = "##[section]Starting: "
)

// CommandText returns the command in a line of kind Command, without its prompt.
func CommandText(line string) string {
	for _, prompt := range []string{"$ ", "+ ", gitHubStep, azureStep} {
		if command, ok := strings.CutPrefix(line, prompt); ok {
			return command
		}
	}
	return line
}
