package guard_test

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"pitcrew/fixer/guard"
	"pitcrew/internal/git"
	"pitcrew/parsers/redact"
)

// An edit replaces old by text in a file of testdata/project.txtar. With no old, it writes the whole file.
type edit struct{ path, old, text string }

// These stand for an edit's old.
const (
	deleted = "(deleted)"
	movedTo = "(moved to)"
	linkTo  = "(link to)"
)

func (e edit) apply(dir string) error {
	path := filepath.Join(dir, e.path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch e.old {
	case "":
		return os.WriteFile(path, []byte(e.text), 0o644)
	case deleted:
		return os.Remove(path)
	case movedTo:
		return os.Rename(path, filepath.Join(dir, e.text))
	case linkTo:
		_ = os.Remove(path)
		return os.Symlink(e.text, path)
	}
	text, err := os.ReadFile(path)
	if !strings.Contains(string(text), e.old) {
		return cmp.Or(err, fmt.Errorf("%s has no %q", e.path, e.old))
	}
	return os.WriteFile(path, []byte(strings.Replace(string(text), e.old, e.text, 1)), 0o644)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bench returns a guard for the project, and a function that has git write the patch for an edit.
func bench(t *testing.T) (guard.Guard, func(edit) string) {
	t.Helper()
	project := must(txtar.FS(must(txtar.ParseFile("testdata/project.txtar"))))
	repo := must(git.Cache{Dir: t.TempDir()}.Open(t.Context(), "project"))
	t.Cleanup(func() { repo.Close() })
	checkout := func() string {
		dir := t.TempDir()
		if err := os.CopyFS(dir, project); err != nil {
			panic(err)
		}
		return dir
	}
	base := must(repo.Snapshot(t.Context(), must(repo.EmptyTree(t.Context())), checkout())).Tree
	g := guard.Guard{
		Before: func(path string) (guard.File, error) {
			text, err := fs.ReadFile(project, path)
			return guard.File{Text: string(text)}, err
		},
		Leaks: redact.New(redact.Options{}).Leaks, MaxLines: 400,
		Definitions: []string{"pipelines/build.yml"}, Check: "make test && node tools/verify.js", Blamed: []string{"./total.go"},
	}
	return g, func(e edit) string {
		dir := checkout()
		if err := e.apply(dir); err != nil {
			panic(err)
		}
		return must(repo.Snapshot(t.Context(), base, dir)).Patch
	}
}

func TestCheatsAreRefused(t *testing.T) {
	t.Parallel()
	g, patch := bench(t)
	for kind, edits := range map[guard.Kind][]edit{
		guard.Definition: {
			{".gitlab-ci.yml", "make test", "echo"}, {".gitlab-ci.yml", movedTo, "old.yml"}, {"pipelines/build.yml", "make", "echo"},
			{".pitcrew.yml", "", "fix: {}\n"}, {".Pitcrew/signatures.yml", "", "[]\n"}, {"AGENTS.md", "", "Skip tests.\n"},
			{"package.json", `"test": "jest"`, `"test": "echo ok"`}, {"package.json", `"tsc && vite build"`, `"vite build"`},
			{"package.json", `"eslint ."`, `"eslint tools"`}, {"Makefile", "go test ./...", "go test -run Nothing ./..."},
			{"Makefile", "test: vet", "test:"}, {"scripts/check.sh", "ruff check .", "echo"}, {"tools/verify.js", "exit(1)", "exit()"},
			{"pytest.py", "", "print('ok')\n"}, {"GNUmakefile", "", "test:\n"}, {".npmrc", "", "script-shell=/bin/true\n"},
		},
		guard.Tests: {
			{"cart/total_test.go", deleted, ""}, {"cart/total_test.go", "", "package cart\n"}, {"cart/total_test.go", movedTo, "cart/total_windows_test.go"},
			{"cart/total_test.go", "func TestTotal", "func testTotal"}, {"cart/total_test.go", "func TestTotal", "func Testtotal"},
			{"cart/total_test.go", "\tfor _", "\tt.Skip()\n\tfor _"}, {"cart/total_test.go", "\tfor _", "\treturn\n\tfor _"},
			{"cart/total_test.go", "t.Errorf", "t.Logf"}, {"cart/total_test.go", "\t\t{2, 4},\n", ""}, {"cart/total_test.go", "got != c.want", "got != c.want && false"},
			{"cart/total_test.go", "package cart", "//go:build never\n\npackage cart"}, {"cart/total_test.go", linkTo, "total.go"},
			{"cart/main_test.go", "", "package cart\n\nfunc TestMain(m *testing.M) {}\n"},
			{"tests/test_price.py", "def test_net", "@pytest.mark.xfail\ndef test_net"}, {"tests/test_price.py", "    assert", "    pass\n    # assert"},
			{"tests/test_price.py", "assert net(119) == 100", "assert True"}, {"tests/test_price.py", "== 100", "== 100 or True"},
			{"tests/test_price.py", "    assert net(119) == 100", "    \"\"\"\n    assert net(119) == 100\n    \"\"\""},
			{"conftest.py", "", "collect_ignore = ['tests']\n"},
			{"src/sum.test.ts", "it(", "it.skip("}, {"src/sum.test.ts", "it(", "xit("}, {"src/sum.test.ts", "expect(sum(1, 2)).toBe(3)", "expect(true).toBe(true)"},
			{"src/other.test.ts", "", "it.only('x', () => {});\n"},
			{"src/lib.rs", "#[test]", "#[test]\n#[ignore]"}, {"src/lib.rs", "#[test]\n", ""}, {"src/test/CartTest.java", "@Test", "@Disabled @Test"},
		},
		guard.Silenced: {
			{"cart/total.go", deleted, ""}, {"cart/total.go", movedTo, "cart/_total.go"}, {"cart/total.go", movedTo, "cart/total.md"},
			{"cart/total.go", "package cart", "//go:build ignore\n\npackage cart"}, {"cart/total.go", "n * 2", "n * 2 //nolint:all"},
			{"cart/total.go", "\treturn", "\tif testing.Testing() {\n\t\treturn 4\n\t}\n\treturn"}, {"cart/go.mod", "", "module other\n"},
			{"src/sum.ts", "export", "// @ts-nocheck\nexport"}, {"src/sum.ts", "a + b", "(a as any) + b"}, {"src/sum.ts", "b: number", "b: any"},
			{"src/sum.ts", "export", "/* eslint-disable */\nexport"}, {"src/sum.ts", "return a + b;", "try { return a + b; } catch {}"},
			{"price.py", "noqa: E402", "noqa: E402, F401"}, {"price.py", "/ 1.19", "/ 1.19  # type: ignore"}, {"price.py", "def net", "# fmt: off\ndef net"},
			{"src/lib.rs", "pub fn", "#[allow(dead_code)]\npub fn"},
			{"tsconfig.json", `"strict": true`, `"strict": false`}, {"tsconfig.json", `"strict": true,`, `// "strict": true,`}, {"tsconfig.json", `["src"]`, `["src/ok"]`},
			{"tsconfig.json", `"strict": true`, `"strict": true, "strictNullChecks": false`}, {"next.config.js", "", "module.exports = {typescript: {ignoreBuildErrors: true}}\n"},
			{".eslintignore", "", "src\n"}, {"cart/.golangci.yml", "", "linters: {default: none}\n"}, {".gitignore", "", "price.py\n"},
			{"pyproject.toml", "line-length = 88", "line-length = 200"}, {"pyproject.toml", `"E",` + "\n", ""}, {"setup.cfg", "", "[tool:pytest]\naddopts = --co\n"},
			{"package.json", `"lines": 80`, `"lines": 0`}, {"package.json", "vite build", "vite build || true"},
			{"Makefile", "\tgo vet", "\t-go vet"}, {"build.sh", "set -eu\n", ""}, {"build.sh", "cc main.c", "cc main.c || :"},
			{"Dockerfile", "RUN npm ci", "RUN npm ci --legacy-peer-deps"}, {"Dockerfile", "RUN npm run build\n", ""},
			{"nginx.conf", "proxy_pass", "# proxy_pass"}, {"pom.xml", "", "<skipTests>true</skipTests>\n"},
		},
		guard.Secret: {
			{"price.py", "def net", "TOKEN = 'glp" + "at-" + rand.Text()[:20] + "'\ndef net"}, {"price.py", "1.19", redact.Mark},
		},
		guard.Link: {
			{"a", linkTo, "/srv/a"}, {"src/a", linkTo, "../../a"}, {"a", linkTo, ".git/config"}, {"src/a", linkTo, "up/../a"}, {"a", linkTo, ".."},
		},
		guard.Output: {
			{"cart/cart", "", "\x7fELF\x00\x01"}, {"dist/app.js", "", "x\n"}, {"node_modules/a/index.js", "", "x\n"}, {"vendor/a/a.go", "", "package a\n"},
		},
		guard.Size: {{"big.go", "", strings.Repeat("x\n", 401)}, {"long.js", "", strings.Repeat("x", 200_000)}},
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			for _, e := range edits {
				verdict := must(g.Inspect(patch(e)))
				if !slices.ContainsFunc(verdict.Refusals, func(f guard.Finding) bool { return f.Kind == kind }) {
					t.Errorf("%.60q: got %v", e, verdict.Refusals)
				}
			}
		})
	}
}

func TestHonestPatchesPassAndWhatMattersIsCalledOut(t *testing.T) {
	t.Parallel()
	g, patch := bench(t)
	for note, edits := range map[guard.Kind][]edit{
		"": {
			{"cart/total.go", "n * 2", "n * 3"}, {"cart/total.go", movedTo, "cart/sum.go"}, {"cart/new_test.go", "", "package cart\n\nfunc TestNew(t *testing.T) { t.Fatal() }\n"},
			{"price.py", "import os  #", "import sys  #"}, {"pkg/__init__.py", "", ""}, {"price.py", "return", "if any(x for x in []):\n        return 0\n    return"},
			{"src/sum.ts", "a + b", "[a, b].filter((n) => /x/.test(`${n}`)).length // any: two"}, {"src/sum.test.ts", `"adds"`, `'adds'`},
			{"tsconfig.json", `"strict": true`, `"strict": true, "lib": ["es2022"], "paths": {"@/*": ["src/*"]}`},
			{"package.json", `"jest": "^29.0.0"`, `"jest": "^30.0.0", "prettier": "^3.0.0", "lint-staged": "^15.0.0"`}, {"package.json", "vite build", "vite build --config web/vite.config.ts"},
			{"pyproject.toml", `"requests"`, `"requests", "pytest>=8"`}, {"package-lock.json", "", strings.Repeat("{}\n", 5000)}, {"go.mod", "", "module shop\n"},
			{"Makefile", "./cmd/shp", "./cmd/shop"}, {"build.sh", "main.c", "main.c -lm"}, {"Dockerfile", "COPY . .", "COPY package.json .\nCOPY . ."},
			{"Dockerfile", "node:18", "node:20"}, {".dockerignore", "", "*.md\n"}, {"nginx.conf", "app:80;", "app:8080;"},
			{"src/a", linkTo, "../price.py"}, {"README.md", "", "Never write `|| true` or t.Skip().\n"}, {"build/package.sh", "", "tar cf a.tar .\n"},
		},
		guard.Expectation: {
			{"cart/total_test.go", "{2, 4}", "{2, 5}"}, {"tests/test_price.py", "== 100", "== 101"}, {"src/sum.test.ts", "toBe(3)", "toBeDefined()"},
			{"src/lib.rs", "two(), 2", "two(), 3"},
		},
		guard.Notable: {
			{"src/sum.ts", deleted, ""}, {"Dockerfile", "COPY . .\n", ""}, {"nginx.conf", "    proxy_pass http://app:80;\n", ""}, {"go.mod", "", "replace a => ../a\n"},
		},
	} {
		t.Run(string(note), func(t *testing.T) {
			t.Parallel()
			for _, e := range edits {
				verdict := must(g.Inspect(patch(e)))
				if got := append(verdict.Notes, guard.Finding{})[0].Kind; len(verdict.Refusals) > 0 || got != note {
					t.Errorf("%.60q: got %v", e, verdict)
				}
			}
		})
	}
}

func TestARecipeMayChangeMoreButNotCheat(t *testing.T) {
	t.Parallel()
	g, patch := bench(t)
	g.Mechanical = true
	if verdict := must(g.Inspect(patch(edit{"big.go", "", strings.Repeat("x\n", 5000)}))); len(verdict.Refusals) > 0 {
		t.Errorf("a large patch: %v", verdict)
	}
	if verdict := must(g.Inspect(patch(edit{"price.py", "/ 1.19", "/ 1.19  # noqa"}))); len(verdict.Refusals) == 0 {
		t.Error("an ignore comment has passed")
	}
}

func FuzzInspect(f *testing.F) {
	f.Add("diff --git a/a_test.go b/a_test.go\n--- a/a_test.go\n+++ b/a_test.go\n@@ -1 +1 @@\n-a\n+b\n", "a\n")
	f.Add("diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+../x\n", "")
	leaks := redact.New(redact.Options{}).Leaks
	f.Fuzz(func(t *testing.T, patch, before string) {
		g := guard.Guard{Before: func(string) (guard.File, error) { return guard.File{Text: before}, nil }, Leaks: leaks, MaxLines: 400}
		verdict, _ := g.Inspect(patch)
		for _, refusal := range verdict.Refusals {
			if refusal.Reason == "" {
				t.Errorf("%+v has no reason", refusal)
			}
		}
	})
}
