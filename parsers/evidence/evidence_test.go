package evidence_test

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/evidence"
)

func script(output string) string { return gitLabLog(echo("make ci") + output) }

func TestWhereTheJobFailed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, log, section, command, suspect string }{
		{
			"in the script", gitLabLog(echo("npm ci") + "added 3 packages\n" + echo("npm test") + "Error: no tests\n"),
			"step_script", "npm test", "Error: no tests",
		},
		{
			"in an earlier command, which went on",
			gitLabLog(echo("make || true") + "main.c:3:1: error: expected ';'\n" + echo("test -f app")),
			"step_script", "test -f app", "main.c:3:1: error: expected ';'",
		},
		{
			"before the script", section("prepare_executor", "Pulling image node:99\n") + ending("failed to pull image: manifest unknown"),
			"prepare_executor", "", "ERROR: Job failed: failed to pull image: manifest unknown",
		},
		{
			"in the clone", section("get_sources", "fatal: repository not found\n") + section("cleanup_file_variables", "Cleaning up\n") + ending("exit code 1"),
			"get_sources", "", "fatal: repository not found",
		},
		{
			"after the script",
			section("step_script", echo("make")+"error: harmless\n") + section("upload_artifacts_on_success", "FATAL: too large\n") + ending("exit code 1"),
			"upload_artifacts_on_success", "", "FATAL: too large",
		},
		{"with no structure", "one\nerror: two\nthree\n", "", "", "error: two"},
	} {
		report := read(t, c.log, evidence.Options{})
		if report.Section != c.section || report.Command != c.command || len(report.Suspects) == 0 || report.Suspects[0].Text != c.suspect {
			t.Errorf("%s: got section %q, command %q and suspects %q", c.name, report.Section, report.Command, texts(report.Suspects))
		}
	}
}

func TestExcerptLeavesOutTheRunnersNoise(t *testing.T) {
	t.Parallel()
	report := read(t, script("cc main.c\nmain.c:3:1: error: expected ';'\n"), evidence.Options{})
	for _, noise := range []string{"report server", "No files to upload", "Running with"} {
		if strings.Contains(report.Excerpt, noise) {
			t.Errorf("the excerpt has %q:\n%s", noise, report.Excerpt)
		}
	}
	if want := "$ make ci\ncc main.c\nmain.c:3:1: error: expected ';'\n[…]\nERROR: Job failed: exit code 1"; !strings.HasSuffix(report.Excerpt, want) {
		t.Errorf("the excerpt is\n%s\nwant it to end in\n%s", report.Excerpt, want)
	}
}

func TestExcerptKeeps(t *testing.T) {
	t.Parallel()
	routine := repeat("copying %s\n", 2000)
	giant := strings.Repeat("var a=b(c);", 20_000)
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"the head and the tail": {script("first words\n" + routine + "last words\n"), []string{"$ make ci\nfirst words\n", "[…]", "last words\n"}},
		"diagnostics that differ in a line number": {
			script(routine + strings.Join(numbered("src/cart/total.ts(%d,7): error TS2322: Type 'string' is not assignable\n", 12), "") + routine),
			numbered("src/cart/total.ts(%d,7)", 12),
		},
		"a rare error among repeated ones": {
			script(strings.Repeat("ERROR: metrics endpoint is not reachable, will keep going\n", 400) + "fatal: bad object 0c8ce84\n" +
				strings.Repeat("ERROR: metrics endpoint is not reachable, will keep going\n", 400)),
			[]string{"fatal: bad object"},
		},
		"the middle of a giant line":             {script(giant + " TypeError: a is not a function " + giant + "\n"), []string{"TypeError: a is not a function"}},
		"a line without cues amid routine lines": {script(routine + "the tax table has two rows for Bavaria\n" + routine), []string{"two rows for Bavaria"}},
		"what Travis CI says of a stalled build": {
			"$ make\n" + routine + "No output has been received in the last 10m0s.\nCheck the details on how to adjust your build\n\nThe build has been terminated\n",
			[]string{"No output has been", "The build has been terminated"},
		},
		"each command that failed on Travis CI": {
			"$ lint\nthe style is off\nThe command \"lint\" exited with 1.\n$ build\n" + routine + "The command \"build\" exited with 0.\n" +
				"$ check\n" + routine + "the sum is off\nThe command \"check\" exited with 1.\n",
			[]string{"the style is off", "the sum is off"},
		},
	} {
		excerpt := read(t, c.log, evidence.Options{Budget: 2000}).Excerpt
		for _, want := range c.want {
			if !strings.Contains(excerpt, want) {
				t.Errorf("%s: %q is not in\n%s", name, want, excerpt)
			}
		}
	}
}

func TestCausesSurviveInLargeLogs(t *testing.T) {
	t.Parallel()
	for _, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			report := read(t, s.log(3<<20), evidence.Options{})
			if len(report.Suspects) == 0 || !slices.Contains(texts(report.Shown), s.cause) || report.Command != "make ci" {
				t.Errorf("command %q, shown %q", report.Command, texts(report.Shown))
			}
		})
	}
}

// Not parallel, since it counts what the whole process allocates.
func TestMemoryDoesNotGrowWithTheLog(t *testing.T) {
	allocated := func(log string) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read(t, log, evidence.Options{})
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, s := range shapes {
		if s.name == "progress" { // so little of it stays visible that 1 MiB does not fill the sieve
			continue
		}
		if small, large := allocated(s.log(1<<20)), allocated(s.log(10<<20)); large > small+2<<20 {
			t.Errorf("%s: %d bytes for 1 MiB, and %d for 10 MiB", s.name, small, large)
		}
	}
}

func TestGreenLinesCountForLess(t *testing.T) {
	t.Parallel()
	const cause = "the tax table is missing"
	usual := func(id string) string { return "ERROR: cache " + id + " is unreachable: Connection refused\n" }
	log := script(cause + "\n" + usual("a41f9c"))
	if got := read(t, log, evidence.Options{}).Suspects[0].Text; got == cause {
		t.Fatal("the case needs no green run")
	}
	if got := read(t, log, evidence.Options{Green: strings.NewReader(usual("77be02"))}); got.Suspects[0].Text != cause {
		t.Errorf("suspects are %q", texts(got.Suspects))
	}
	if got := read(t, log, evidence.Options{Green: iotest.ErrReader(io.ErrUnexpectedEOF)}); len(got.Notes) != 1 || len(got.Suspects) == 0 {
		t.Errorf("with a green run that cannot be read, notes are %q and suspects %q", got.Notes, texts(got.Suspects))
	}
}

func TestFingerprint(t *testing.T) {
	t.Parallel()
	const a, b = "a.c:3:1: error: 'x' undeclared\n", "b.c:9:1: error: 'y' undeclared\n"
	test := func(name, got, took string) string {
		return "FAIL: " + name + " (" + took + ")\n  expected: 200\n  actual: " + got + "\n1 failed in " + took + "\n"
	}
	for _, c := range []struct {
		name, one, other string
		same             bool
	}{
		{"another time", test("test_pay", "500", "0.31s"), test("test_pay", "500", "12ms"), true},
		{"another order", a + b, b + a, true},
		{"moved lines", a, "a.c:41:7: error: 'x' undeclared\n", true},
		{"other routine output", repeat("copying %s\n", 900) + a, a + repeat("creating %s\n", 40), true},
		{"another address", "dial tcp 10.0.0.7:5432: connection refused\n", "dial tcp 10.2.9.131:5432: connection refused\n", true},
		{"another temporary folder", "cp: cannot stat '/tmp/tmp.AbCdEf/app'\n", "cp: cannot stat '/tmp/tmp.ZyXwVu/app'\n", true},
		{"another runner's folder", "/builds/aXb/0/shop/app/" + a, "/builds/cYd/3/shop/app/" + a, true},
		{"another date", "Mon Mar 4 10:00:01 ERROR job 4f9a21bc77 is stuck\n", "Tue Apr 30 23:59:12 ERROR job abcdefabcd is stuck\n", true},
		{"another test", test("test_pay", "500", "1s"), test("test_ship", "500", "1s"), false},
		{"another value", test("test_pay", "500", "1s"), test("test_pay", "404", "1s"), false},
		{"one more failed test", test("test_pay", "500", "1s"), test("test_pay", "500", "1s") + "FAIL: test_ship\n", false},
		{"one more error", a, a + b, false},
		{"another file", a, "b.c:3:1: error: 'x' undeclared\n", false},
		{"another file above a linter's finding", "src/a.js\n  1:1  error  No var  no-var\n", "src/b.js\n  1:1  error  No var  no-var\n", false},
		{"another status", "curl: (22) The requested URL returned error: 403\n", "curl: (22) The requested URL returned error: 503\n", false},
		{"another version", "error: no matching version for pad@9.9.9\n", "error: no matching version for pad@1.0.7\n", false},
		{"another message on the next line", "Error:\n  the cart is empty\n", "Error:\n  the tax is unknown\n", false},
	} {
		one, other := read(t, script(c.one), evidence.Options{}).Fingerprint, read(t, script(c.other), evidence.Options{}).Fingerprint
		if one == "" || other == "" || (one == other) != c.same {
			t.Errorf("%s: the fingerprints are %q and %q", c.name, one, other)
		}
	}
	for _, log := range []string{
		script(""), script("make: *** [Makefile:3: ci] Error 1\n"), script("Build failed\n3 errors\nexit status 2\n"), script("warning: old option\n"),
		gitLabLog(echo("./prepare.sh") + earlier + echo("exit 1")),
	} {
		if report := read(t, log, evidence.Options{}); report.Fingerprint != "" {
			t.Errorf("there is a fingerprint for\n%s", report.Excerpt)
		}
	}
}

func TestLocations(t *testing.T) {
	t.Parallel()
	for output, want := range map[string][]evidence.Location{
		"/builds/shop/app/src/a.c:3:1: error: one\nsrc/../lib/b.c:9:1: error: two\n":        {{"src/a.c", 3}, {"lib/b.c", 9}},
		"src\\Cart.cs(18,20): error CS0103: no rate\n":                                      {{"src/Cart.cs", 18}},
		"TypeError: no\n    at f (node_modules/x/index.js:1:2)\n    at g (src/a.js:40:2)\n": {{"src/a.js", 40}},
		"old.c:1:1: warning: unused\nsrc/a.c:3:1: error: one\n":                             {{"src/a.c", 3}},
		"/usr/include/stdio.h:3:1: error: one\n":                                            nil,
		"error: cannot reach example.com:443\n":                                             nil,
	} {
		if diff := cmp.Diff(want, read(t, script(output), evidence.Options{}).Locations); diff != "" {
			t.Errorf("%q (-want +got):\n%s", output, diff)
		}
	}
}

func TestSecretsAreRemovedEverywhere(t *testing.T) {
	t.Parallel()
	secret := "Zq8" + strings.Repeat("vT4k", 5)
	giant := strings.Repeat("word ", 20_000)
	failure := "error: the server refused " + secret + "\n"
	for name, log := range map[string]string{
		"named far above":         script("DB_PASSWORD=" + secret + "\n" + repeat("copying %s\n", 90_000) + failure),
		"named in a giant line":   script(giant + "DB_PASSWORD=" + secret + " " + giant + "\n" + failure),
		"named after the script":  section("step_script", failure) + section("after_script", "DB_PASSWORD="+secret+"\n"),
		"split by a colour":       script("error: DB_PASSWORD=" + secret[:9] + "\x1b[0m" + secret[9:] + "\n"),
		"in the command":          gitLabLog(echo("deploy --password "+secret) + "error: no\n"),
		"where a line is clipped": script(strings.Join(padded("error: DB_PASSWORD="+secret+" "+giant), "")),
	} {
		report := read(t, log, evidence.Options{})
		all := strings.Join(slices.Concat(texts(report.Shown), texts(report.Suspects), []string{report.Excerpt, report.Command}), "\n")
		if strings.Contains(all, secret[:6]) || strings.Contains(all, secret[6:14]) || !strings.Contains(all, "error") {
			t.Errorf("%s: got\n%s", name, all)
		}
	}
}

// padded returns text at the offsets around which long lines are cut.
func padded(text string) (lines []string) {
	for _, offset := range []int{170, 190, 440, 1110, 1130, 1500, 1515} {
		lines = append(lines, strings.Repeat("pad ", offset/4)+text+"\n")
	}
	return lines
}

func TestNotes(t *testing.T) {
	t.Parallel()
	for log, want := range map[string]string{
		"":              "empty",
		"\n\x1b[0K\r\n": "empty",
		section("step_script", "one\nJob's log exceeded limit of 4194304 bytes.\n"): "cut the log",
	} {
		if report := read(t, log, evidence.Options{}); len(report.Notes) != 1 || !strings.Contains(report.Notes[0], want) || report.Empty != (want == "empty") {
			t.Errorf("%q: notes are %q, empty is %v", log, report.Notes, report.Empty)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	if _, err := evidence.Read(strings.NewReader("\x7fELF\x02\x01\x01\x00\x00\x00"), evidence.Options{Redactor: redactor}); !errors.Is(err, evidence.ErrBinary) {
		t.Errorf("a program: got %v", err)
	}
	for name, opts := range map[string]evidence.Options{"no redactor": {}, "a negative budget": {Redactor: redactor, Budget: -1}} {
		if _, err := evidence.Read(strings.NewReader("text"), opts); err == nil {
			t.Errorf("%s is accepted", name)
		}
	}
}
