//go:build cgo

package syntax

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"pitcrew/internal/sim/golden"
)

// samples holds a file for each grammar. Each mentions round in code, and in a comment or string.
func samples(t testing.TB) map[string]string {
	files, _ := filepath.Glob("testdata/*.txt")
	sources := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources[strings.TrimSuffix(filepath.Base(file), ".txt")] = string(content)
	}
	return sources
}

func describe(ctx context.Context, name, source string) string {
	var b strings.Builder
	outline := For(name).Outline(ctx, source)
	for _, s := range outline.Symbols {
		fmt.Fprintf(&b, "  %d-%d %s %s\n", s.First, s.Last, s.Kind, s.FullName())
	}
	for _, use := range For(name).Uses(ctx, source, func(name string, _ int) bool { return name == "round" }) {
		fmt.Fprintf(&b, "  round in line %d, qualifier %q, call %t\n", use.Line, use.Qualifier, use.Call)
	}
	for _, p := range outline.Problems {
		fmt.Fprintf(&b, "  problem in line %d: %s\n", p.Line, p.What)
	}
	return b.String()
}

func TestEachLanguage(t *testing.T) {
	t.Parallel()
	var all strings.Builder
	sources := samples(t)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		source := sources[name]
		want := describe(t.Context(), name, source)
		all.WriteString(name + "\n" + want)
		for _, s := range For(name).Outline(t.Context(), source).Symbols {
			if !strings.HasPrefix(Split(source).Line(s.Line)[s.Column:], s.Name) {
				t.Errorf("%s: %s is not at %d:%d", name, s.Name, s.Line, s.Column)
			}
		}
		for how, saved := range map[string]string{
			"CRLF": strings.ReplaceAll(source, "\n", "\r\n"), "a BOM": "\ufeff" + source, "no last line end": strings.TrimSpace(source),
		} {
			if got := describe(t.Context(), strings.ToUpper(name), saved); got != want {
				t.Errorf("%s with %s:\n%s\nwant\n%s", name, how, got, want)
			}
		}
	}
	golden.Check(t, "outlines.golden", all.String())
}

func TestTheTableNamesRealNodes(t *testing.T) {
	t.Parallel()
	unknown := map[string]bool{} // a row may serve several grammars, of which one must know the kind
	for _, l := range languages() {
		if l.Grammar == "" {
			continue
		}
		grammar := sitter.NewLanguage(grammars[l.Grammar]())
		for _, kind := range slices.Concat(slices.Collect(maps.Keys(l.Definitions)), slices.Collect(maps.Keys(l.Calls)), l.Through) {
			was, seen := unknown[l.Family+" "+kind]
			unknown[l.Family+" "+kind] = (was || !seen) && grammar.IdForNodeKind(kind, true) == 0
		}
	}
	for kind, isUnknown := range unknown {
		if isUnknown {
			t.Errorf("no such node: %s", kind)
		}
	}
}

func function(name string, statements int) string {
	return fmt.Sprintf("// %s works.\nfunc %[1]s() {\n%s}\n\n", name, strings.Repeat("\tif ready() {\n\t\twork(\"one more piece\")\n\t}\n", statements))
}

func TestChunksFollowTheSyntax(t *testing.T) {
	t.Parallel()
	source := "package p\n\nimport \"example.test/a/rather/long/path/to/some/library/of/ours\"\n\n" + function("first", 8) + function("huge", 200) + function("last", 8)
	lines := Split(source)
	var texts []string
	for _, chunk := range For("a.go").Outline(t.Context(), source).Chunks {
		texts = append(texts, lines.Text(chunk))
	}
	for _, name := range []string{"first", "last"} {
		if !slices.Contains(texts, strings.TrimSuffix(function(name, 8), "\n")) {
			t.Errorf("%s is not a chunk of its own, with its comment: %q", name, texts)
		}
	}
	if len(texts) < 8 {
		t.Fatalf("huge was not split: %d chunks", len(texts))
	}
	for _, text := range texts {
		if strings.Count(text, "\tif ready") != strings.Count(text, "\t}\n") {
			t.Errorf("a statement was cut in two:\n%s", text)
		}
	}
}

func TestOtherTextIsCutIntoOverlappingLines(t *testing.T) {
	t.Parallel()
	chunks := For("notes.md").Outline(t.Context(), strings.Repeat("A line of forty characters, or nearly.\n", 200)).Chunks
	if len(chunks) < 5 {
		t.Fatalf("chunks: %v", chunks)
	}
	for i, chunk := range chunks[1:] {
		if chunk.First > chunks[i].Last || chunk.Last <= chunks[i].Last {
			t.Errorf("%v does not overlap and pass %v", chunk, chunks[i])
		}
	}
}

func TestWhatDoesNotParseIsNamedAndTheRestIsRead(t *testing.T) {
	t.Parallel()
	outline := For("a.go").Outline(t.Context(), "package p\n\nfunc good() {}\n\nfunc bad( {\n}\n")
	if len(outline.Problems) == 0 || outline.Problems[0].Line != 5 || outline.Symbols[0].Name != "good" {
		t.Errorf("%+v", outline)
	}
}

func TestAParseThatIsStoppedGivesLines(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if outline := For("a.go").Outline(ctx, function("f", 3)); len(outline.Symbols) != 0 || len(outline.Chunks) != 1 || len(outline.Problems) != 1 {
		t.Errorf("%+v", outline)
	}
}

func FuzzChunksCoverTheFile(f *testing.F) {
	sources := samples(f)
	names := append(slices.Sorted(maps.Keys(sources)), "notes.md")
	for i, name := range names {
		f.Add(uint8(i), strings.Repeat(sources[name], 6))
		f.Add(uint8(i), strings.Repeat("f([{\n", 500)+strings.Repeat("x", 2*MaxChunk))
	}
	f.Fuzz(func(t *testing.T, pick uint8, source string) {
		language, lines := For(names[int(pick)%len(names)]), Split(source)
		outline := language.Outline(t.Context(), source)
		covered := make([]bool, lines.Count()+1)
		for _, chunk := range outline.Chunks {
			if chunk.First < chunk.Last && len(lines.Text(chunk)) > MaxChunk {
				t.Errorf("%v is too large", chunk)
			}
			for n := chunk.First; n <= chunk.Last; n++ {
				covered[n] = true
			}
		}
		for n := 1; n <= lines.Count(); n++ {
			if !covered[n] && strings.TrimSpace(lines.Line(n)) != "" {
				t.Fatalf("line %d is in no chunk", n)
			}
		}
		for _, use := range language.Uses(t.Context(), source, func(_ string, line int) bool { return line < 50 }) {
			if !strings.HasPrefix(lines.Line(use.Line)[use.Column:], use.Name) {
				t.Errorf("%+v is misplaced", use)
			}
		}
	})
}
