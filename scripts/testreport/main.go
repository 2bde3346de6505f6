// Testreport runs `go test` with its arguments. It prints a line for each
// package and the output of what failed, as `go test` does, and closes with
// what that hides: why tests were skipped, each reason once.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	cmd := exec.CommandContext(context.Background(), "go", append([]string{"test", "-json"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	r := report{out: out, output: map[test][]string{}, skipped: map[string][]test{}, counts: map[string]int{}}
	lines := bufio.NewScanner(events)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Fprintln(out, lines.Text())
		}
		r.add(e)
	}
	r.close()
	_ = events.Close() // after a failed read, go test must not wait on the pipe
	return errors.Join(lines.Err(), cmd.Wait())
}

// A test without a name is its package.
type test struct{ Package, Test string }

// An event is a line of `go test -json`.
type event struct {
	test
	Action, Output string
}

type report struct {
	out     io.Writer
	output  map[test][]string // of what is still running
	skipped map[string][]test // by reason
	counts  map[string]int    // by action
}

func (r *report) add(e event) {
	switch e.Action {
	case "build-output":
		fmt.Fprint(r.out, e.Output)
	case "output":
		if !progress.MatchString(e.Output) {
			r.output[e.test] = append(r.output[e.test], e.Output)
		}
	case "pass", "fail", "skip":
		output := r.output[e.test]
		delete(r.output, e.test)
		if e.Test == "" {
			r.endPackage(e, output)
		} else {
			r.endTest(e, output)
		}
	}
}

var (
	progress = regexp.MustCompile(`^(=== (RUN|PAUSE|CONT|NAME) |\s*--- SKIP: )`)
	logged   = regexp.MustCompile(`^\s+\S+\.go:\d+: (.+)`)
)

func (r *report) endTest(e event, output []string) {
	r.counts[e.Action]++
	switch e.Action {
	case "fail":
		fmt.Fprint(r.out, strings.Join(output, ""))
	case "skip":
		reason := "no reason given"
		for _, line := range output {
			if match := logged.FindStringSubmatch(line); match != nil {
				reason = match[1]
			}
		}
		r.skipped[reason] = append(r.skipped[reason], e.test)
	}
}

func (r *report) endPackage(e event, output []string) {
	switch {
	case e.Action == "fail":
		// A timeout or a crash leaves its trace with a test that never ends.
		for t, unfinished := range r.output {
			if t.Package == e.Package {
				fmt.Fprint(r.out, strings.Join(unfinished, ""))
			}
		}
		fmt.Fprint(r.out, strings.Join(output, ""))
	case e.Action == "pass" && len(output) > 0:
		fmt.Fprint(r.out, output[len(output)-1])
	}
}

func (r *report) close() {
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		tests := r.skipped[reason]
		fmt.Fprintf(r.out, "SKIP\t%s\n\t%s %s", reason, tests[0].Package, tests[0].Test)
		if len(tests) > 1 {
			fmt.Fprintf(r.out, " and %d more", len(tests)-1)
		}
		fmt.Fprintln(r.out)
	}
	fmt.Fprintf(r.out, "%d passed, %d failed, %d skipped\n", r.counts["pass"], r.counts["fail"], r.counts["skip"])
}
