package codeowners

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = `# Who looks after what
*                 @fallback
*.go              @Gopher @shop/backend
/cmd/             @cli
/docs/*           @writer   # and @editor
lib/              @librarian
api/v1/spec.yml   spec@example.test, @@maintainer
my\ notes/        @noter
\#draft.md        @drafter
/{a,b}.txt        @braces
/unowned/
/документы/*.md   @scribe
[broken           @nobody

[Database][2] @dba
/db/
/db/seeds/ @seeder
!/db/**/*.md
/db/README.md @late

^[DATABASE]
*.sql @sequel
`

func TestOwners(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	forms := map[string]string{
		"PowerShell": utf16,
		"plain":      sample,
		"Windows":    "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"old Mac":    strings.ReplaceAll(sample, "\n", "\r"),
		"indented":   strings.ReplaceAll(strings.ReplaceAll(sample, "\n", " \n\n\t"), "  ", "\t"),
	}
	for form, text := range forms {
		file := Parse([]byte(text))
		for path, want := range map[string]string{
			".gitignore":           "@fallback",
			"cart/total.go":        "@gopher @shop/backend",
			"cmd/web/main.go":      "@cli",
			"tools/cmd/run.sh":     "@fallback",
			"docs/index.md":        "@editor @writer", // GitLab knows no comment at the end of a line
			"docs/deep/index.md":   "@fallback",
			"lib/a":                "@librarian",
			"vendor/lib/deep/a":    "@librarian",
			"x/api/v1/spec.yml":    "@@maintainer spec@example.test",
			"my notes/a":           "@noter",
			"#draft.md":            "@drafter",
			"a.txt":                "@fallback",
			"{a,b}.txt":            "@braces",
			"документы/目录.md":      "@scribe",
			"unowned/a":            "",
			"db/schema.rb":         "@dba @fallback",
			"db/seeds/users.rb":    "@fallback @seeder",
			"db/seeds/users.sql":   "@fallback @sequel",
			"db/README.md":         "@fallback",
			"db/migrate/notes.txt": "@dba @fallback",
		} {
			if got := strings.Join(file.Owners(path), " "); got != want {
				t.Errorf("%s: the owners of %s are %q, want %q", form, path, got, want)
			}
		}
	}
}

// The needles are only a shortcut.
func FuzzOwners(f *testing.F) {
	f.Add(sample, "db/seeds/a.sql")
	f.Add("a/**/b[0-9]?.c @x\n/a/** @y", "a/b1x.c")
	f.Fuzz(func(t *testing.T, text, path string) {
		file := Parse([]byte(text))
		quick := file.Owners(path)
		for _, rules := range file.sections {
			for i := range rules {
				rules[i].needle = ""
			}
		}
		if slow := file.Owners(path); !slices.Equal(quick, slow) && strings.ToValidUTF8(text+" "+path, "") == text+" "+path {
			t.Errorf("with needles %q, without %q", quick, slow)
		}
	})
}

// A large file, against as many paths as are looked up for one merge request.
func BenchmarkOwners(b *testing.B) {
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "services/s%d/**/*.go @team%d\n", i, i%50)
	}
	for b.Loop() {
		file := Parse([]byte(text.String()))
		for i := range 300 {
			file.Owners(fmt.Sprintf("services/s%d/internal/api/handler.go", i))
		}
	}
}
