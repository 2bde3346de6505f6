package evidence_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pitcrew/parsers/evidence"
)

// failure is a case of testdata/failures, whose README gives the format.
type failure struct {
	command, location      string
	output                 string
	shown, kept, forbidden []string
}

func readFailures(t testing.TB) []*failure {
	t.Helper()
	files, _ := filepath.Glob("testdata/failures/*.txt")
	var all []*failure
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for row := range strings.Lines(string(data)) {
			row = strings.TrimRight(row, "\r\n")
			if command, ok := strings.CutPrefix(row, "== "); ok {
				all = append(all, &failure{command: command})
			} else {
				all[len(all)-1].add(row)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("no cases")
	}
	return all
}

func (f *failure) add(row string) {
	if row == "" {
		row = " "
	}
	text := row[1:]
	switch row[0] {
	case '@':
		f.location = text[1:]
		return
	case '*':
		routine := repeat(text+"\n", 300)
		f.output, f.forbidden = f.output+routine, append(f.forbidden, strings.Split(routine, "\n")...)
		return
	case '!':
		f.shown, f.kept = append(f.shown, text), append(f.kept, text)
	case '+':
		f.kept = append(f.kept, text)
	case '-':
		f.forbidden = append(f.forbidden, text)
	}
	f.output += text + "\n"
}

// earlier is what a command that passed printed before the one that failed.
const earlier = "gpg: keyserver receive failed: No route to host\nerror: could not lock the cache, going on without it\nAll set\n"

var frames = map[string]func(command, output string) string{
	"GitLab": func(command, output string) string {
		return gitLabLog(echo("./prepare.sh") + earlier + echo(command) + output)
	},
	"GitHub": func(command, output string) string {
		step := func(command string) string {
			return "##[group]Run " + command + "\n" + command + "\nshell: /usr/bin/bash -e {0}\n##[endgroup]\n"
		}
		log := checkout + step("./prepare.sh") + earlier + step(command) + output + "##[error]Process completed with exit code 1.\n" +
			"Post job cleanup.\nfatal: not a git repository\n"
		return "2024-03-01T10:00:00.1234567Z " + strings.ReplaceAll(log, "\n", "\n2024-03-01T10:00:01.1234567Z ")
	},
	"Travis": func(command, output string) string {
		step := func(command, output string) string {
			return "travis_time:start:0a\r\x1b[0K$ " + command + "\n" + output + "travis_time:end:0a:start=1,finish=2,duration=1\r\x1b[0K\n"
		}
		log := checkout + step("./prepare.sh", earlier) + step(command, output) + "\x1b[31;1mThe command \"" + command + "\" exited with 1.\x1b[0m\n" +
			step("./upload.sh", repeat("upload of %s failed: Error: no token\n", 100)) + "\nDone. Your build exited with 1.\n"
		return strings.ReplaceAll(log, "\n", "\r\n")
	},
	"bare": func(_, output string) string { return checkout + output },
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for _, f := range readFailures(t) {
		t.Run(f.command, func(t *testing.T) {
			t.Parallel()
			for _, name := range slices.Sorted(maps.Keys(frames)) {
				report := read(t, frames[name](f.command, f.output), evidence.Options{Budget: 4000})
				if faults := f.check(report); len(faults) > 0 {
					t.Fatalf("in %s:\n%s\nshown:\n%s", name, strings.Join(faults, "\n"), strings.Join(texts(report.Shown), "\n"))
				}
			}
		})
	}
}

func (f *failure) check(report evidence.Report) (faults []string) {
	shown, kept := texts(report.Shown), texts(report.Lines)
	for _, line := range f.shown {
		if !slices.Contains(shown, line) {
			faults = append(faults, "not shown: "+line)
		}
	}
	for _, line := range f.kept {
		if !slices.Contains(kept, line) {
			faults = append(faults, "not kept: "+line)
		}
	}
	for _, line := range shown {
		if slices.Contains(f.forbidden, line) || strings.Contains(earlier, line+"\n") && f.location != "" {
			faults = append(faults, "noise shown: "+line)
		}
	}
	wanted := func(l evidence.Location) bool {
		return strings.TrimSuffix(fmt.Sprintf("%s:%d", l.Path, l.Line), ":0") == f.location
	}
	if f.location != "" && !slices.ContainsFunc(report.Locations[:min(len(report.Locations), 2)], wanted) {
		faults = append(faults, fmt.Sprintf("locations are %v, want %s", report.Locations, f.location))
	}
	return faults
}

func TestFailuresHaveTheirOwnFingerprints(t *testing.T) {
	t.Parallel()
	seen := map[string]string{}
	for _, f := range readFailures(t) {
		fingerprint := read(t, frames["GitLab"]("make ci", f.output), evidence.Options{}).Fingerprint
		if other, taken := seen[fingerprint]; taken && fingerprint != "" {
			t.Errorf("%s and %s have one fingerprint", f.command, other)
		}
		if fingerprint == "" && f.location != "" {
			t.Errorf("%s has no fingerprint", f.command)
		}
		seen[fingerprint] = f.command
	}
}
