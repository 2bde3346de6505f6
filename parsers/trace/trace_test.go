package trace_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"pitcrew/parsers/trace"
)

var kindNames = map[trace.Kind]string{
	trace.Command: "command ", trace.Script: "script ", trace.Service: "service ", trace.Annotation: "annotation ",
	trace.Passed: "passed ", trace.Failed: "failed ", trace.Ending: "ending ",
}

// lines returns the log's lines as "section: kind text", with the parts of a long line joined.
func lines(t testing.TB, log io.Reader) ([]string, trace.Summary) {
	t.Helper()
	var all []string
	more := false
	summary, err := trace.Read(log, func(l *trace.Line) {
		if !more {
			all = append(all, strings.TrimPrefix(l.Section.String()+": ", ": ")+kindNames[l.Kind])
		}
		all[len(all)-1] += string(l.Text)
		more = l.More
	})
	if err != nil {
		t.Fatal(err)
	}
	return all, summary
}

const stamp = "2026-01-05T10:00:00.000123Z "

func echo(command string) string { return "\x1b[32;1m$ " + command + "\x1b[0;m\n" }
func start(name string) string   { return "section_start:1700000000:" + name + "\r\x1b[0K" }
func end(name string) string     { return "section_end:1700000009:" + name + "\r\x1b[0K" }

var logs = []struct {
	name, log string
	want      []string
}{
	{"colours, links and titles", "\x1b[1;31mred\x1b[0;m \x1b]8;;https://example.test\x07link\x1b]8;;\x07\x1b(B\n", []string{"red link"}},
	{"a broken escape swallows no text", "one \x1b]two\nthree\x1b\n", []string{"one two", "three"}},
	{"progress leaves its last frame", "10%\r50%\r100% done\n5%\r\x1b[2K9%\r   \r\n", []string{"100% done", "9%"}},
	{"a marker amid progress", "10%\r" + start("step_script") + "20%\r\x1b[2K30%\n", []string{"10%", "step_script: 30%"}},
	{"a command amid progress", "10%\r\x1b[32;1m$ make\x1b[0;m\r20%\n", []string{"10%", "command $ make", "20%"}},
	{"a spinner that moves the cursor", "wait\x1b[1Gready\nab\bc\n", []string{"ready", "ac"}},
	{"lines that end in a carriage return", "one\rtwo\r", []string{"one", "two"}},
	{"a hidden note", "\x1b[8mha:////4Kx=\x1b[0m[Pipeline] sh\n", []string{"[Pipeline] sh"}},
	{"no final newline", "one\ntwo", []string{"one", "two"}},
	{
		"sections that share a line",
		start("get_sources") + "Fetching\n" + end("get_sources") + start("step_script") + "Executing\n",
		[]string{"get_sources: Fetching", "step_script: Executing"},
	},
	{
		"a script's own sections, nested and never closed",
		start("step_script") + start("deps[collapsed=true]") + "Dependencies\n" + start("inner") + "done\n" + start("after_script") + "later\n",
		[]string{"step_script: Dependencies", "step_script: done", "after_script: later"},
	},
	{
		"a script cannot go back to the runner's sections",
		start("step_script") + start("get_sources") + "forged\n",
		[]string{"step_script: forged"},
	},
	{
		"output without a newline before a marker",
		start("step_script") + "error: boom" + end("step_script") + "\nERROR: Job failed: exit code 1\n",
		[]string{"step_script: error: boom", "step_script: ending ERROR: Job failed: exit code 1"},
	},
	{
		"a command that starts mid-line, and a dollar in its output",
		"100%" + echo("yarn test") + "$ jest\n",
		[]string{"100%", "command $ yarn test", "$ jest"},
	},
	{
		"a collapsed command", echo("if true; then # collapsed multi-line command"),
		[]string{"command $ if true; then # collapsed multi-line command"},
	},
	{
		"a command echoed in full",
		start("section_script_step_1[hide_duration=true,collapsed=true]") + echo("if true; then\n  echo error\nfi") + "error\n" + end("section_script_step_1"),
		[]string{"command $ if true; then", "script   echo error", "script fi", "error"},
	},
	{
		"PowerShell", "\x1b[32;1m$ .\\build.ps1\x1b[0;m\r\nAt line:1 char:1\r\n",
		[]string{`command $ .\build.ps1`, "At line:1 char:1"},
	},
	{
		"pasted from the job page",
		"Running with gitlab-runner 17.9.0\nRestoring cache\nExecuting \"step_script\" stage of the job script\n$ make\nRunning after_script\n$ ls\n",
		[]string{
			"Running with gitlab-runner 17.9.0", "restore_cache: Restoring cache", `step_script: Executing "step_script" stage of the job script`,
			"step_script: command $ make", "after_script: Running after_script", "after_script: command $ ls",
		},
	},
	{"another program's cache", "Restoring cache\n", []string{"Restoring cache"}},
	{
		"a continuation", stamp + "01O to\n" + stamp + "01O+ken\n" + stamp + "01O next\n",
		[]string{"token", "next"},
	},
	{
		"a continuation after other streams",
		stamp + "01O to\n" + stamp + "01E war\n" + stamp + "0fO db up\n" + stamp + "01O+ken\n" + stamp + "01E+ning\n",
		[]string{"token", "warning", "service db up"},
	},
	{
		"a marker and its continuation",
		stamp + "00O section_start:1:step_script\r\n" + stamp + "00O+\x1b[0KExecuting\n",
		[]string{"step_script: Executing"},
	},
	{"fewer digits in the time", "2026-01-05T10:00:00.12Z 01O one\n", []string{"one"}},
	{"cut by tail", "00.000123Z 01O one\n" + stamp + "01O two\n", []string{"00.000123Z 01O one", "two"}},
	{"a tool's own timestamps stay", "one\ntwo\n" + stamp + "three\n", []string{"one", "two", stamp + "three"}},
	{
		"GitHub Actions",
		stamp + "##[group]Run make\n" + stamp + "shell: bash\n" + stamp + "##[endgroup]\n" + stamp + "$ cc\n" + stamp + "##[error]a.c is wrong\n" +
			stamp + "##[error]Process completed with exit code 2.\n" + stamp + "Post job cleanup.\n",
		[]string{
			"command ##[group]Run make", "script shell: bash", "script ##[endgroup]", "$ cc", "annotation ##[error]a.c is wrong",
			"failed ##[error]Process completed with exit code 2.", "cleanup_file_variables: Post job cleanup.",
		},
	},
	{
		"Travis CI",
		"travis_fold:start:x\r\x1b[0Ktravis_time:start:0a\r\x1b[0K$ yarn lint\r\n$ eslint .\r\ntravis_time:end:0a:start=1\r\x1b[0K\r\n" +
			"The command \"yarn lint\" exited with 0.\r\ntravis_fold:end:x\r\n" +
			"The command \"eval npm ci\" failed. Retrying, 2 of 3.\r\nThe command \"if true; then\r\nfalse; fi\" exited with 1.\r\nDone. Your build exited with 1.\r\n",
		[]string{
			"command $ yarn lint", "$ eslint .", `passed The command "yarn lint" exited with 0.`, `The command "eval npm ci" failed. Retrying, 2 of 3.`,
			`script The command "if true; then`, `failed false; fi" exited with 1.`, "ending Done. Your build exited with 1.",
		},
	},
	{
		"Jenkins", "Started by timer\n+ mvn test\n+ A diff\nBuild step 'Execute shell' marked build as failure\nFinished: FAILURE\n",
		[]string{"Started by timer", "command + mvn test", "+ A diff", "failed Build step 'Execute shell' marked build as failure", "ending Finished: FAILURE"},
	},
	{
		"rpmbuild", "error: Bad exit status from /var/tmp/rpm-tmp.a (%build)\n",
		[]string{"failed error: Bad exit status from /var/tmp/rpm-tmp.a (%build)"},
	},
	{
		"a line of many parts", strings.Repeat("\x1b[31mword\x1b[0m ", 20_000) + "end\nnext\n",
		[]string{strings.Repeat("word ", 20_000) + "end", "next"},
	},
}

func TestLines(t *testing.T) {
	t.Parallel()
	for _, c := range logs {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(c.log, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			for form, log := range map[string]io.Reader{
				"as it is":        strings.NewReader(c.log),
				"byte by byte":    iotest.OneByteReader(strings.NewReader(c.log)),
				"with a BOM":      strings.NewReader("\ufeff" + c.log),
				"with CRLF":       strings.NewReader(strings.ReplaceAll(c.log, "\n", "\r\n")),
				"no-break spaces": strings.NewReader(strings.ReplaceAll(c.log, " ", "\u00a0")),
				"in UTF-16":       strings.NewReader(utf16),
			} {
				if got, _ := lines(t, log); !slices.Equal(got, c.want) {
					t.Errorf("%s (-want +got):\n%s", form, cmp.Diff(c.want, got))
				}
			}
		})
	}
}

func TestNumbers(t *testing.T) {
	t.Parallel()
	for log, want := range map[string][]int{
		"one\n\n\ntwo\n": {1, 4},
		start("step_script") + "one\n\n\ntwo\n" + end("step_script") + "\nthree\n": {1, 2, 3},
	} {
		var got []int
		if _, err := trace.Read(strings.NewReader(log), func(l *trace.Line) { got = append(got, l.Number) }); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q has the numbers %v (%v), want %v", log, got, err, want)
		}
	}
}

func TestSummary(t *testing.T) {
	t.Parallel()
	for log, want := range map[string]trace.Summary{
		"Job succeeded\n": {Succeeded: true},
		"Job succeeded\nERROR: Job failed: exit code 1\n":                {},
		"\x1b[33;1mJob's log exceeded limit of 4194304 bytes.\n":         {Cut: true},
		"++ export CI_DEBUG_TRACE=true\n":                                {Debug: true},
		"++ export CI_DEBUG_TRACE=false\n":                               {},
		"Initialized empty Git repository in /builds/shop/web/app/.git/": {Checkout: "/builds/shop/web/app/"},
	} {
		if _, got := lines(t, strings.NewReader(log)); got != want {
			t.Errorf("%q: got %+v, want %+v", log, got, want)
		}
	}
}

// The runner may cut a line anywhere, and put other streams between the halves.
func TestContinuationsAreInvisible(t *testing.T) {
	t.Parallel()
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var plain, stamped strings.Builder
		for n := range 200 {
			line := fmt.Sprintf("\x1b[31mline\x1b[0m %d %sé", n, strings.Repeat("x", random.IntN(3000)))
			plain.WriteString(line + "\n")
			for flag := " "; line != ""; flag = "+" {
				cut := 1 + random.IntN(len(line)+500)
				cut = min(cut, len(line))
				stamped.WriteString(stamp + "01O" + flag + line[:cut] + "\n")
				if line = line[cut:]; random.IntN(3) == 0 {
					stamped.WriteString(stamp + "0fO tick\n")
				}
			}
		}
		want, _ := lines(t, strings.NewReader(plain.String()))
		got, _ := lines(t, strings.NewReader(stamped.String()))
		if got = slices.DeleteFunc(got, func(l string) bool { return l == "service tick" }); !slices.Equal(got, want) {
			t.Fatalf("seed %d: the lines differ", seed)
		}
	}
}

type endless struct{}

func (endless) Read(b []byte) (int, error) {
	for i := copy(b, "text"); i < len(b); i *= 2 {
		copy(b[i:], b[:i])
	}
	return len(b), nil
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, logs[0].log); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	large, err := os.Create(filepath.Join(t.TempDir(), "large.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer large.Close()
	if err := large.Truncate(trace.MaxSize + 1); err != nil {
		t.Fatal(err)
	}
	broken := errors.New("connection reset")
	for name, c := range map[string]struct {
		log  io.Reader
		want error
	}{
		"an archive":           {&packed, trace.ErrBinary},
		"a large file, unread": {large, trace.ErrTooLarge},
		"an endless stream":    {endless{}, trace.ErrTooLarge},
		"a broken download":    {io.MultiReader(strings.NewReader("one\n"), iotest.ErrReader(broken)), broken},
		"binary output later":  {strings.NewReader(strings.Repeat("text\n", 200) + packed.String()), nil},
	} {
		if _, err := trace.Read(c.log, func(*trace.Line) {}); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range logs[:len(logs)-1] {
		f.Add(c.log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		number := 0
		_, err := trace.Read(strings.NewReader(log), func(l *trace.Line) {
			if l.Number < max(number, 1) {
				t.Errorf("line %d follows line %d", l.Number, number)
			}
			if slices.ContainsFunc(l.Text, func(c byte) bool { return c < ' ' && c != '\t' }) {
				t.Errorf("a control character is left in %q", l.Text)
			}
			number = l.Number
		})
		if err != nil && !errors.Is(err, trace.ErrBinary) {
			t.Fatal(err)
		}
	})
}
