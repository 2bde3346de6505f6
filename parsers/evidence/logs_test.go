package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/parsers/evidence"
	"pitcrew/parsers/redact"
)

var redactor = redact.New(redact.Options{})

func read(t testing.TB, log string, opts evidence.Options) evidence.Report {
	t.Helper()
	opts.Redactor = redactor
	report, err := evidence.Read(strings.NewReader(log), opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func texts(lines []evidence.Line) []string {
	var all []string
	for _, l := range lines {
		all = append(all, l.Text)
	}
	return all
}

var nouns = strings.Fields("core util parse stream auth token cache order router config client buffer schema logger query event key session render worker")

// repeat fills in format n times, each time with another word.
func repeat(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, nouns[i%len(nouns)]+nouns[i/len(nouns)%len(nouns)])
	}
	return b.String()
}

const checkout = "Initialized empty Git repository in /builds/shop/app/.git/\n"

func echo(command string) string { return "\x1b[32;1m$ " + command + "\x1b[0;m\n" }

func section(name, output string) string {
	return "section_start:1:" + name + "\r\x1b[0K" + output + "section_end:2:" + name + "\r\x1b[0K"
}

func ending(detail string) string { return "\x1b[31;1mERROR: Job failed: " + detail + "\n\x1b[0;m\n" }

// gitLabLog is a job whose script printed script, with the usual noise before and after.
func gitLabLog(script string) string {
	return "\x1b[0KRunning with gitlab-runner 17.9.0\x1b[0;m\n" +
		section("get_sources", checkout) +
		section("restore_cache", "FATAL: file does not exist\nFailed to extract cache\n") +
		section("step_script", script) +
		section("after_script", echo("./report.sh")+"error: the report server is away\n") +
		section("upload_artifacts_on_failure", "WARNING: junit.xml: no matching files\nERROR: No files to upload\n") +
		ending("exit code 1")
}

// numbered fills in format with 1 to n.
func numbered(format string, n int) []string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf(format, i+1))
	}
	return all
}
