package agent_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pitcrew/internal/agent"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/parsers/redact"
)

// A tree is a checkout with the file tools on it. Its parent folder is the test's too.
type tree struct {
	t     testing.TB
	dir   string
	tools []agent.Tool
	read  []string
}

func newTree(t testing.TB, files map[string]string) *tree {
	t.Helper()
	tr := &tree{t: t, dir: filepath.Join(t.TempDir(), "checkout")}
	for name, text := range files {
		tr.check(os.MkdirAll(filepath.Dir(tr.path(name)), 0o755))
		tr.check(os.WriteFile(tr.path(name), []byte(text), 0o644))
	}
	root, err := os.OpenRoot(tr.dir)
	tr.check(err)
	t.Cleanup(func() { root.Close() })
	tr.tools = append(agent.ReadTools(root, redactText, func(name string) { tr.read = append(tr.read, name) }), agent.EditTools(root, redactText)...)
	return tr
}

func (tr *tree) path(name string) string { return filepath.Join(tr.dir, name) }

func (tr *tree) check(err error) {
	if tr.t.Helper(); err != nil {
		tr.t.Fatal(err)
	}
}

func (tr *tree) file(name string) string {
	data, err := os.ReadFile(tr.path(name))
	tr.check(err)
	return string(data)
}

// use returns a tool's output, or its error after "error: ".
func (tr *tree) use(tool string, arguments ...any) string {
	at := slices.IndexFunc(tr.tools, func(t agent.Tool) bool { return t.Name == tool })
	output, err := tr.tools[at].Run(tr.t.Context(), modelsim.Use(tool, arguments...).Calls[0].Arguments)
	if err != nil {
		return "error: " + err.Error()
	}
	return output
}

func TestReading(t *testing.T) {
	tr := newTree(t, map[string]string{
		"a.txt": "\ufeffone\r\ntwo\r\nthree", "empty": "", "logo.png": "\x89PNG\x00two", "long.txt": strings.Repeat("line\n", 1000),
		"wide.js": strings.Repeat("é", 100_000), "huge.txt": strings.Repeat("x", 5<<20),
		"src/b.go": "package b // two\n", "src/deep/c.go": "package c\n", "node_modules/m/d.go": "two\n", ".git/config": "two\n",
	})
	tr.check(os.Symlink("../a.txt", tr.path("src/link.md")))
	for _, tt := range []struct {
		tool      string
		arguments []any
		want      string
	}{
		{"read_file", []any{"path", "./a.txt"}, "1\tone\n2\ttwo\n3\tthree\n"},
		{"read_file", []any{"path", "src/link.md", "start_line", 2, "end_line", 2}, "2\ttwo\n[The file has 3 lines; go on with start_line 3.]\n"},
		{"read_file", []any{"path", "a.txt", "start_line", 9}, "error: a.txt has lines 1 to 3; ask for a range within them"},
		{"read_file", []any{"path", "wide.js"}, "1\t" + strings.Repeat("é", 250) + "[…]\n"},
		{"read_file", []any{"path", "logo.png"}, "error: logo.png is a binary file of 8 bytes"},
		{"read_file", []any{"path", "huge.txt"}, "error: huge.txt is over 4 MiB, too large to work with"},
		{"read_file", []any{"path", "src"}, "error: src is a folder"},
		{"read_files", []any{"paths", []string{"empty", "gone"}}, "==> empty <==\n[The file is empty.]\n==> gone <==\ngone: no such file or directory\n"},
		{"list_files", nil, "a.txt\nempty\nhuge.txt\nlogo.png\nlong.txt\nnode_modules/\nsrc/\nwide.js\n"},
		{"glob", []any{"pattern", "*.go"}, "src/b.go\nsrc/deep/c.go\n"},
		{"glob", []any{"pattern", "**/*.go"}, "src/b.go\nsrc/deep/c.go\n"},
		{"glob", []any{"pattern", "./src/*.go"}, "src/b.go\n"},
		{"glob", []any{"pattern", "./*.go"}, "No file matches."},
		{"glob", []any{"pattern", "node_modules/**"}, "node_modules/m/d.go\n"},
		{"search", []any{"pattern", "two$"}, "a.txt:2: two\nsrc/b.go:1: package b // two\n"},
		{"search", []any{"pattern", "(?i)^ONE", "path", "a.txt"}, "a.txt:1: one\n"},
		{"search", []any{"pattern", `(absent)?(four|thre+)x*\b`}, "a.txt:3: three\n"},
		{"search", []any{"pattern", "two", "glob", "*.go"}, "src/b.go:1: package b // two\n"},
	} {
		if got := tr.use(tt.tool, tt.arguments...); got != tt.want {
			t.Errorf("%s%v = %.300q, want %q", tt.tool, tt.arguments, got, tt.want)
		}
	}
	if want := []string{"a.txt", "a.txt", "wide.js", "empty"}; !slices.Equal(tr.read, want) {
		t.Errorf("reported as read: %q", tr.read)
	}
	for _, got := range []string{tr.use("read_file", "path", "long.txt"), tr.use("search", "pattern", "line"), tr.use("read_files", "paths", slices.Repeat([]string{"long.txt"}, 12))} {
		if len(got) > 32<<10 || !strings.Contains(got, "go on with") && !strings.Contains(got, "There is more") {
			t.Errorf("%d bytes, ending in %q", len(got), got[len(got)-60:])
		}
	}
}

func TestToolsStayInTheCheckout(t *testing.T) {
	tr := newTree(t, map[string]string{"a.txt": "a", ".git/config": "private", "sub/.git": "private", "../outside/file": "private"})
	for link, target := range map[string]string{"up": "../outside", "absolute": tr.path("../outside"), "git": ".git", "sub/config": "../git/config", "loop": "loop"} {
		tr.check(os.Symlink(target, tr.path(link)))
	}
	tr.check(syscall.Mkfifo(tr.path("pipe"), 0o644))

	for _, name := range []string{
		"../outside/file", tr.path("../outside/file"), "up/file", "up/new", "absolute/file", "sub/../../outside/file",
		".git/config", ".GIT/config", ".git/hooks/new", "sub/.git", "git/config", "sub/config", "loop", "pipe/new", "pipe",
	} {
		for tool, arguments := range map[string][]any{
			"read_file": nil, "list_files": nil, "create_file": {"content", "changed"}, "replace_text": {"old_text", "private", "new_text", "changed"},
		} {
			if got := tr.use(tool, append(arguments, "path", name)...); !strings.HasPrefix(got, "error: ") {
				t.Errorf("%s(%s) = %q", tool, name, got)
			}
		}
		if got := tr.use("search", "pattern", "private", "path", name) + tr.use("search", "pattern", "private"); strings.Contains(got, "private") {
			t.Errorf("search in %s = %q", name, got)
		}
		tr.use("delete_file", "path", name) // a link itself may go
	}
	tr.check(os.Link(tr.path("../outside/file"), tr.path("twin")))
	tr.use("create_file", "path", "twin", "content", "changed")
	if got := tr.file("../outside/file") + tr.file(".git/config") + tr.file("sub/.git") + tr.file("twin"); got != "privateprivateprivatechanged" {
		t.Errorf("the files hold %q", got)
	}
}

func TestReplace(t *testing.T) {
	const mark = redact.Mark
	other := "Hn5" + "kQw8" + "Bv3zYs7"
	secret := "db_password = \"" + password + "\"\n"
	two := secret + "api_token = \"" + other + "\"\n"
	for _, tt := range []struct{ name, before, old, new, want string }{
		{"plain", "a\nb\nc", "b\n", "B\nB\n", "a\nB\nB\nc"},
		{"CRLF", "\ufeffa\r\nb\r\nc\r\n", "a\nb", "A\nB\nB", "\ufeffA\r\nB\r\nB\r\nc\r\n"},
		{"from a CRLF on", "a\r\nb\r\n", "\nb", "\nB", "a\r\nB\r\n"},
		{"mixed endings", "a\r\nb\nc\n", "b", "b\nB", "a\r\nb\nB\nc\n"},
		{"Latin-1", "caf\xe9 = 1\n", "= 1", "= 2", "caf\xe9 = 2\n"},
		{"quoted from a fence", "<s>old</s>\n", "&lt;s>old&lt;/s>", "&lt;s>new&lt;/s>", "<s>new</s>\n"},
		{"absent", "a\n", "b", "c", "error: old_text is not in"},
		{"twice", "a\nb\na\n", "a", "c", "error: old_text is in f more than once, at lines 1 and 3"},
		{"below a secret", secret + "port = 1\n", "1", "2", secret + "port = 2\n"},
		{"across a secret", secret + "port = 1\n", mark + "\"\nport = 1", mark + "\"\nport = 2", secret + "port = 2\n"},
		{"two secrets change places", two, redactText(two), "api_token = \"" + mark + "\"\ndb_password = \"" + mark + "\"\n", strings.TrimPrefix(two, secret) + secret},
		{"a secret is removed", secret, "\"" + mark + "\"", "env()", "db_password = env()\n"},
		{"an address", "// by dev@corp.io, a\n", mark + ", a", mark + ", b", "// by dev@corp.io, b\n"},
		{"a mark of the file's own", "want(\"" + mark + "\", 1)\n", mark + "\", 1", mark + "\", 2", "want(\"" + mark + "\", 2)\n"},
		{"a new mark", secret + "port = 1\n", "1", mark, "error: " + mark},
		{"a mark in halves", "[RED1", "1", "ACTED]", "error: " + mark},
		{"a part of a mark", secret, "ACTED]", "x", "error: " + mark},
		{"a right guess at the secret", secret, password[:5], "x", "error: old_text is not in"},
		{"the name that hides it", secret, "db_password", "greeting", "error: this change would reveal"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tr := newTree(t, map[string]string{"f": tt.before})
			got, want := tr.use("replace_text", "path", "f", "old_text", tt.old, "new_text", tt.new), tt.want
			if strings.HasPrefix(want, "error: ") {
				if !strings.HasPrefix(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
				want = tt.before
			}
			if after := tr.file("f"); after != want {
				t.Errorf("after %q the file is %q, want %q", got, after, want)
			}
		})
	}
}

func TestCreateAndDelete(t *testing.T) {
	secret := "PASSWORD=" + password + "\n"
	tr := newTree(t, map[string]string{"run.cmd": "\ufeffold\r\n", ".env": secret, "old.txt": "x"})
	tr.check(os.Chmod(tr.path("run.cmd"), 0o755))
	tr.use("create_file", "path", "run.cmd", "content", "a\nb\n")
	tr.use("create_file", "path", "new/deep/file", "content", "c\n")
	tr.use("create_file", "path", ".env", "content", "PORT=1\n")
	tr.use("create_file", "path", "copy.env", "content", redactText(secret))
	tr.use("delete_file", "path", "old.txt")

	if got := tr.file("run.cmd") + tr.file("new/deep/file") + tr.file(".env"); got != "\ufeffa\r\nb\r\nc\n"+secret {
		t.Errorf("the files hold %q", got)
	}
	if info, _ := os.Stat(tr.path("run.cmd")); info.Mode()&0o100 == 0 {
		t.Error("the file is no longer executable")
	}
	if got := tr.use("list_files"); got != ".env\nnew/\nrun.cmd\n" {
		t.Errorf("the folder holds %q", got)
	}
}

// Two checkouts that differ only in a secret must look the same through every search.
func TestSearchTellsNothingOfASecret(t *testing.T) {
	with := func(secret string) *tree {
		return newTree(t, map[string]string{"f": "password = \"" + secret + "\"\n"})
	}
	one, another := with(password), with("#Hn5"+"kQw8"+"Bv3zYs7!")
	atoms := []string{"= ", `"`, `\b`, `\B`, "^", "$", "|", ".", ".*", `\w`, `\[`, "RED", password[:1], password[:4], ".{14}", regexp.QuoteMeta(redact.Mark)}
	random, hits := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		var pattern strings.Builder
		for range 1 + random.IntN(5) {
			pattern.WriteString(atoms[random.IntN(len(atoms))])
		}
		a, b := one.use("search", "pattern", pattern.String()), another.use("search", "pattern", pattern.String())
		if a != b {
			t.Fatalf("%q finds %q in one and %q in the other", pattern.String(), a, b)
		}
		hits += strings.Count(a, "f:1:")
	}
	if hits == 0 {
		t.Error("no pattern found anything")
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("token = \"abc123XYZ789qq\" # dev@corp.io\r\nb\n", redact.Mark+"\" #", redact.Mark+"\"\n#")
	f.Fuzz(func(t *testing.T, before, old, replacement string) {
		tr := newTree(t, map[string]string{"f": before})
		got := tr.use("replace_text", "path", "f", "old_text", old, "new_text", replacement)
		after := tr.file("f")
		if strings.Count(after, redact.Mark) > strings.Count(before, redact.Mark) || strings.HasPrefix(got, "error: ") && after != before {
			t.Errorf("after %q the file is %q", got, after)
		}
	})
}

func TestToolSchema(t *testing.T) {
	want := `{"type":"object","properties":{"text":{"type":"string","description":"what to print"},"times":{"type":"integer"}},"required":["text"],"additionalProperties":false}`
	if got := echo().Schema; string(got) != want {
		t.Errorf("schema = %s", got)
	}
	for _, tool := range append(newTree(t, map[string]string{"f": ""}).tools, failing("bare", nil)) {
		var schema struct {
			Properties map[string]struct{ Type string }
		}
		if err := json.Unmarshal(tool.Schema, &schema); err != nil || schema.Properties == nil {
			t.Errorf("not every chat template can render %s: %v", tool.Schema, err)
		}
	}
}
