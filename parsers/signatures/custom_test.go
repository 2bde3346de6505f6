package signatures

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/evidence"
)

const noSeat = "$ make\nLIC-17: no seat is free for designer\ncart.c:1:1: error: no licence\nERROR: Job failed: exit code 1\n"

func ownFile(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/signatures.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func with(t *testing.T, c *Catalogue, file string) *Catalogue {
	t.Helper()
	c, err := c.With("signatures.yml", []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// minimal is a valid signature on one line, with more keys.
func minimal(id, more string) string {
	return fmt.Sprintf("- {id: %s, owner: developer, category: build, summary: It broke., %s}\n", id, more)
}

func TestAnOwnSignatureDecidesHoweverItsFileWasSaved(t *testing.T) {
	t.Parallel()
	file := ownFile(t)
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(file)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	want := Diagnosis{
		Signature: "licence-server", Owner: Infrastructure, Category: Access,
		Summary: "The licence server has no free seat for designer.",
		Advice:  Advice{[]string{"Retry the job in ten minutes."}, []string{"Release the stale seats of designer."}},
		Line:    evidence.Line{Number: 2, Text: "LIC-17: no seat is free for designer"},
	}
	for name, saved := range map[string]string{
		"clean":              file,
		"CRLF":               strings.ReplaceAll(file, "\n", "\r\n"),
		"no-break spaces":    strings.ReplaceAll(file, " ", "\u00a0"),
		"BOM":                "\ufeff" + file,
		"UTF-16":             wide,
		"blank lines":        "\n# ours\n" + strings.ReplaceAll(file, "\n", "\n\n"),
		"trailing spaces":    strings.ReplaceAll(file, "\n", "  \n"),
		"letter case":        strings.NewReplacer("owner: infrastructure", "Owner: Infrastructure", "access", "ACCESS").Replace(file),
		"one step, no list":  strings.Replace(file, "developer:\n      -", "developer:", 1),
		"patterns in a list": strings.Replace(file, "match: |\n    LIC-\\d+: no seat is free for %{product}", "match:\n    - 'LIC-\\d+: no seat is free for %{product}'\n    - LIC-0", 1),
		"two documents":      "---\n" + minimal("other", "match: other") + "---\n" + file,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, with(t, Builtin(), saved).Diagnose(read(t, noSeat), "script_failure")); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	if d := Builtin().Diagnose(read(t, noSeat), ""); d.Owner != Developer {
		t.Errorf("With changed the built-in catalogue: %+v", d)
	}
}

func TestPrecedence(t *testing.T) {
	t.Parallel()
	const goTest = "$ ./check\n--- FAIL: TestTotal (0.00s)\nERROR: Job failed: exit code 1\n"
	for _, c := range []struct{ name, operator, project, log, reason, want string }{
		{"empty files change nothing", "", "# none yet\n", goTest, "", "go-test"},
		{"the project before the operator", minimal("operator", "match: 'FAIL: TestTotal'"), minimal("project", "match: FAIL"), goTest, "", "project"},
		{"the same id replaces", "", minimal("go-test", "match: something else"), goTest, "", ""},
		{"an own hint yields to a cause", minimal("operator", "match: FAIL, role: hint"), "", goTest, "", "go-test"},
		{"a reason", minimal("operator", "reasons: [User_Blocked]"), "", "", "user_blocked", "operator"},
		{"a command", "", minimal("project", `command: '^\./check$'`), "$ ./check\nERROR: Job failed: exit code 1\n", "", "project"},
		{"given is absent", "", minimal("project", "match: FAIL, given: nightly"), goTest, "", "go-test"},
		{"given is the command", "", minimal("project", "match: FAIL, given: check"), goTest, "", "project"},
		{"an earlier command's line", "", minimal("project", "match: no seat"), "$ ./warm-up\nno seat\n" + goTest, "", "go-test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if d := with(t, with(t, Builtin(), c.operator), c.project).Diagnose(read(t, c.log), c.reason); d.Signature != c.want {
				t.Errorf("decided by %q, want %q", d.Signature, c.want)
			}
		})
	}
}

func TestTextFromTheLogIsNeverATemplate(t *testing.T) {
	c := with(t, Builtin(), "- {id: a, owner: unknown, category: script, match: 'said %{message}', summary: 'It said {message}[ to {host}].'}")
	if got, want := c.Diagnose(read(t, "error: said [{command}] {host}\n"), "").Summary, "It said [{command}] {host}."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAdviceNeverPutsShellSyntaxFromTheLogIntoACommand(t *testing.T) {
	for name, want := range map[string]string{"TestTotal/empty": "`go test -run TestTotal/empty ./...`", "TestTotal/$(id)": "`go test -run TEST ./...`"} {
		if got := Builtin().Diagnose(read(t, "--- FAIL: "+name+" (0.00s)\n"), "").Advice.Developer[0]; !strings.Contains(got, want) {
			t.Errorf("got %q, want it to say %s", got, want)
		}
	}
}

func TestABadFileIsRefusedWithLineAndRemedy(t *testing.T) {
	t.Parallel()
	good := minimal("good", "match: seat")
	many := func(n int, more string) (file string) {
		for i := range n {
			file += minimal(fmt.Sprint("s", i), more)
		}
		return file
	}
	for _, c := range []struct{ name, file, place, remedy string }{
		{"not YAML", "- id: a\n\tmatch: b\n", "line 2", "check the indentation"},
		{"not a list", "id: a\n", "line 1", `start each with "- id: NAME"`},
		{"not a signature", good + "- seat\n", "line 2", "use id, match"},
		{"an empty item", good + "-\n", "line 2", `give it an "id"`},
		{"a misspelt key", good + minimal("a", "macth: b"), "line 2", "use one of id, match"},
		{"a key twice", good + minimal("a", "match: b, Match: c"), "line 2", "keep one"},
		{"a mapping for text", good + minimal("a", "match: {error: b}"), "line 2", "quote it"},
		{"an unquoted class", good + "- id: a\n  match: [a-z]\n", "line 3", "quote it"},
		{"an alias", "- &a {id: a, owner: unknown, category: git, summary: b, match: c}\n- *a\n", "line 2", "write the value out"},
		{"the same id", good + good, "line 2", "line 1 has the same id: rename one"},
		{"nothing to match", good + minimal("a", "role: hint"), "line 2", `one of "match"`},
		{"two things to match", good + minimal("a", "match: b, command: c"), "line 2", `one of "match"`},
		{"context without a line", good + minimal("a", "command: b, next: c"), "line 2", `use them with "match"`},
		{"no summary", "- {id: a, match: b, owner: unknown, category: git}", "line 1", `give it a "summary"`},
		{"an unknown owner", strings.Replace(good, "developer", "ops", 1), "line 1", `use one of ["developer" "infrastructure" "unknown"]`},
		{"an unknown category", strings.Replace(good, "build", "misc", 1), "line 1", `use one of ["build"`},
		{"a look-ahead", good + minimal("a", "match: 'a(?!b)'"), "line 2", "RE2 syntax"},
		{"a pattern for everything", good + minimal("a", "match: '.*'"), "line 2", "add some words"},
		{"a slot without a capture", strings.Replace(good, "It broke.", "'{what} broke.'", 1), "line 1", "put %{what}"},
		{"a wrong example", good + minimal("a", "match: cart, examples: [{log: tax}]"), "line 2", "correct the pattern or the example"},
		{"a wrong summary", good + minimal("a", "match: cart, examples: [{log: cart, summary: Other.}]"), "line 2", "correct one of them"},
		{"a matching counterexample", good + minimal("a", "match: cart, counterexamples: [{log: cart}]"), "line 2", "narrow the pattern"},
		{"too much advice", good + minimal("a", "match: b, advice: {developer: [a, b, c]}"), "line 2", "keep 2 steps"},
		{"a long summary", strings.Replace(good, "It broke.", strings.Repeat("a", maxSentence+1), 1), "line 1", "keep it to 300"},
		{"a complex pattern", good + minimal("a", "match: '(ab?){900}'"), "line 2", "split it"},
		{"a long pattern", good + minimal("a", "match: '"+strings.Repeat("(", 100_000)+"'"), "line 2", "split it"},
		{"too many signatures", many(maxSignatures+1, "match: b"), "line 201", "merge those"},
		{"too much to match", many(30, "match: 'a{900}'"), "line 12", "shorten or remove some"},
		{"too much to try", many(2, "match: a, examples: [{log: "+strings.Repeat("a", 20<<10)+"}]"), "line 2", "keep only the lines that matter"},
		{"too slow to try", many(9, `match: '\w{900}', examples: [{log: `+strings.Repeat("a", 3000)+"}]"), "line 2", "put some plain words"},
		{"too large", strings.Repeat("#\n", MaxFileSize), "256 KiB", "remove signatures"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := Builtin().With("ours.yml", []byte(c.file))
			for _, want := range []string{"ours.yml: ", c.place, c.remedy} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Fatalf("got %.300v, want it to say %q", err, want)
				}
			}
		})
	}
}

func FuzzWith(f *testing.F) {
	f.Add(ownFile(f), noSeat)
	f.Add(minimal("a", `match: '(?i)%{file}:(?P<line>\d+)|[[:alpha:]]\Qx', next: b, above: '%{host}', role: root`), "a.c:1\nb\n")
	f.Add(minimal("a", "command: make"), "$ make\nPASS a\n  b\n=== RUN\n--- PASS\nRunning after_script\n")
	f.Fuzz(func(t *testing.T, file, log string) {
		c, err := Builtin().With("ours.yml", []byte(file))
		if err != nil {
			c = Builtin()
		}
		report, err := evidence.Read(strings.NewReader(log), evidence.Options{Redactor: testRedactor()})
		if err != nil {
			return
		}
		d := c.Diagnose(report, "")
		if oneOf("owner", d.Owner, owners) != nil || oneOf("category", d.Category, categories) != nil ||
			d.Summary == "" || !utf8.ValidString(d.Summary) || strings.Contains(d.Summary, "\n") {
			t.Errorf("got %+v", d)
		}
	})
}

// BenchmarkWith checks and uses an ordinary file, and one with the costliest patterns that the limits let through.
func BenchmarkWith(b *testing.B) {
	report := read(b, strings.Repeat(strings.Repeat("ab", 120)+"\n", 36))
	var slowest string
	for i := range 10 {
		slowest += minimal(fmt.Sprint("s", i), `match: '(?:\w?){450}\d\w', counterexamples: [{log: `+strings.Repeat("ab", 160)+"}]")
	}
	for name, file := range map[string]string{"ordinary": ownFile(b), "slowest": slowest} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				c, err := Builtin().With("ours.yml", []byte(file))
				if err != nil {
					b.Fatal(err)
				}
				c.Diagnose(report, "")
			}
		})
	}
}
