package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pitcrew/internal/sandbox"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/redact"
	"pitcrew/parsers/signatures"
	"pitcrew/parsers/wording"
)

// A Check is what has to pass.
type Check struct {
	// Steps run in one shell. With Strict, as on a runner, the first that fails ends it.
	Steps  []string
	Strict bool
	// Dir is the folder of the repository that they start in.
	Dir   string
	Env   map[string]string
	Image string
	// Withheld says why the steps must not, or cannot, be run in the sandbox.
	Withheld string
}

func (c Check) text() string { return strings.Join(c.Steps, "\n") }

const (
	// stepMark starts the line that announces a step, as a runner prints it.
	stepMark = "\x1b[32;1m$ "
	// A check leaves its shell's variables and folder here, so that recipes and the
	// agent find the tools that it has installed or activated.
	saveShell    = `trap 'export PWD; export -p > "$HOME/.check"' EXIT` + "\n"
	restoreShell = `if [ -r "$HOME/.check" ]; then . "$HOME/.check" 2>/dev/null; fi` + "\n"
)

func (c Check) script() string {
	var script strings.Builder
	script.WriteString(saveShell)
	if c.Strict {
		script.WriteString("set -e; if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi\n")
	}
	fmt.Fprintf(&script, "cd %s || exit\n", quote(path.Join(".", c.Dir)))
	for _, step := range c.Steps {
		shown, _, _ := strings.Cut(strings.TrimSpace(step), "\n")
		fmt.Fprintf(&script, "printf '%%s\\n' %s\n%s\n", quote(stepMark+shown+"\x1b[0;m"), step)
	}
	return script.String()
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// A Failure is what a log says of why a check has failed. It is redacted.
type Failure struct {
	signatures.Diagnosis
	Command, Excerpt, Fingerprint string
	// Lines state the cause, and Files are those that they name.
	Lines, Files []string
}

const excerptSize = 6000

// ReadFailure reads a job's log, or a command's output. The reason is GitLab's, if it gives one.
func ReadFailure(log io.Reader, reason string, redactor *redact.Redactor) (Failure, error) {
	report, err := evidence.Read(log, evidence.Options{Budget: excerptSize, Redactor: redactor})
	if errors.Is(err, evidence.ErrBinary) || errors.Is(err, evidence.ErrTooLarge) {
		report, err = evidence.Report{Empty: true, Excerpt: err.Error()}, nil
	}
	f := Failure{Diagnosis: signatures.Builtin().Diagnose(report, reason), Command: report.Command, Excerpt: report.Excerpt, Fingerprint: report.Fingerprint}
	for _, line := range append([]evidence.Line{f.Line}, report.Suspects[:min(len(report.Suspects), 3)]...) {
		if line.Text != "" {
			f.Lines = append(f.Lines, line.Text)
		}
	}
	for _, location := range report.Locations {
		f.Files = append(f.Files, location.Path)
	}
	return f, err
}

// A run is a script's end in the sandbox.
type run struct {
	sandbox.Result
	output  []byte
	steps   int // begun
	failure Failure
}

// quiet keeps tools from calling home, which would only fill the list of refused hosts.
var quiet = map[string]string{
	"NO_COLOR": "1", "npm_config_update_notifier": "false", "npm_config_audit": "false", "npm_config_fund": "false", "npm_config_fetch_retries": "0",
	"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_RETRIES": "1", "DO_NOT_TRACK": "1", "NEXT_TELEMETRY_DISABLED": "1",
	// Python would take an edit within the same second for no change.
	"PYTHONDONTWRITEBYTECODE": "1",
}

// The two homes. What the agent's commands leave in theirs has no bearing on a check.
const (
	checkHome = "home"
	agentHome = "agent-home"
)

func (w *work) shell(ctx context.Context, dir, home, script string) (run, error) {
	env := maps.Clone(quiet)
	maps.Copy(env, w.Supplies.Env)
	maps.Copy(env, w.Check.Env)
	var output bytes.Buffer
	result, err := w.Sandbox.Run(ctx, sandbox.Command{
		Args: []string{"sh", "-c", `if command -v bash >/dev/null; then exec bash -c "$0" bash; fi; exec sh -c "$0" sh`, script},
		Dir:  dir, At: w.Supplies.Root, Home: filepath.Join(w.dir, home), Mounts: w.Supplies.Mounts,
		Env: env, Image: w.Check.Image, Network: true,
	}, &output)
	return run{Result: result, output: output.Bytes()}, err
}

func (w *work) check(ctx context.Context, dir string) (run, error) {
	r, err := w.shell(ctx, dir, checkHome, w.Check.script())
	if err != nil || r.Passed() {
		return r, err
	}
	r.steps = bytes.Count(r.output, []byte(stepMark))
	ending := fmt.Sprintf("\nERROR: Job failed: exit code %d\n", max(r.Status, 1))
	r.failure, err = ReadFailure(io.MultiReader(bytes.NewReader(r.output), strings.NewReader(ending)), "", w.Redactor)
	return r, err
}

var missingTool = regexp.MustCompile(`(?m)([^\s:]+): (?:command )?not found$|^make.*: (\S+): No such file or directory$|python[\d.]*: No module named (\S+)$`)

// lack says what the sandbox lacks, if that and not the code is why a run has failed.
func (r run) lack() string {
	f := r.failure
	if r.Passed() || r.Limit != "" {
		return r.Limit
	}
	unreached := slices.DeleteFunc(slices.Clone(r.Refused), func(host string) bool {
		return f.Owner == signatures.Developer && !strings.Contains(strings.Join(f.Lines, "\n"), host)
	})
	tool := missingTool.FindStringSubmatch(f.Excerpt)
	switch {
	case len(unreached) > 0:
		return "it may not reach " + strings.Join(unreached, ", ") + ". Add what it needs to fix.sandbox.hosts"
	case tool != nil && (r.Status == 127 || f.Owner != signatures.Developer || slices.ContainsFunc(f.Lines, missingTool.MatchString)):
		return strings.Join(tool[1:], "") + " is not installed there"
	case f.Owner == signatures.Infrastructure || f.Category == signatures.Network:
		return strings.TrimSuffix(f.Summary, ".")
	}
	return ""
}

// unlike says why a run does not show the failure that CI has reported, or, with none reported, any failure of the code.
func (r run) unlike(reported *Failure) string {
	switch f, lack := r.failure, r.lack(); {
	case reported == nil:
		return lack
	case r.Passed():
		return "the job passes there as it is"
	case r.Limit == "" && f.Fingerprint != "" && f.Fingerprint == reported.Fingerprint:
		return ""
	case lack != "":
		return lack
	case slices.ContainsFunc(f.Lines, func(line string) bool { return slices.ContainsFunc(reported.Lines, sameWords(line)) }):
		return ""
	case f.Category == signatures.DockerBuild && f.Summary == reported.Summary:
		return "" // each builder has its own words for it
	case f.Fingerprint == "" && reported.Fingerprint == "" && f.Command == strings.TrimSuffix(reported.Command, " # collapsed multi-line command"):
		return "" // a check that fails without a word
	}
	return "the job fails there for another cause: " + strings.TrimSuffix(r.failure.Summary, ".")
}

// incidental is what differs between two machines' words for one failure.
var incidental = regexp.MustCompile(`[^\s"'(]*/[^\s"'):]*|[\d\s\\]+`)

// sameWords also finds a line inside another, as Ansible or a build tool quotes it.
func sameWords(line string) func(string) bool {
	words := incidental.ReplaceAllString(line, "")
	return func(other string) bool {
		return len(words) > 12 && !general.MatchString(line) && strings.Contains(incidental.ReplaceAllString(other, ""), words)
	}
}

// general finds the lines that any failure of a tool ends with.
var general = regexp.MustCompile(`(?i)job failed|exit (?:code|status)|^make.*\*\*\*|test failed$|^FAILED \(`)

// report is what the agent hears of a run that has failed.
func (r run) report() string {
	if lack := r.lack(); lack != "" {
		return r.failure.Excerpt + "\nIn the sandbox, " + wording.Clip(lack, 400) + "."
	}
	return r.failure.Excerpt
}
