package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/diff"
)

const sample = "diff --git a/old name.go b/new name.go\nsimilarity index 80%\nrename from old name.go\nrename to new name.go\n" +
	"--- a/old name.go\t\n+++ b/new name.go\t\n@@ -10,3 +20,4 @@ func A() {\n one\r\n-two\n+2\n+2.5\n three\n" +
	"diff --git \"a/\\303\\251.txt\" \"b/\\303\\251.txt\"\nnew file mode 100644\n--- /dev/null\n+++ \"b/\\303\\251.txt\"\n@@ -0,0 +1 @@\n+-- a/x\n\\ No newline at end of file\n" +
	"diff --git a/logo.png b/logo.png\ndeleted file mode 100644\nindex 1111111..0000000\nBinary files a/logo.png and /dev/null differ\n" +
	"diff --git a/l b/l\ndeleted file mode 100644\n--- a/l\n+++ /dev/null\n@@ -1 +0,0 @@\n-text\n" +
	"diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+target\n"

func TestParse(t *testing.T) {
	files, err := diff.Parse(sample)
	want := []diff.File{
		{OldPath: "old name.go", Path: "new name.go", Hunks: []diff.Hunk{{
			{' ', 10, 20, "one"}, {'-', 11, 21, "two"}, {'+', 12, 21, "2"}, {'+', 12, 22, "2.5"}, {' ', 12, 23, "three"},
		}}},
		{OldPath: "é.txt", Path: "é.txt", Created: true, Hunks: []diff.Hunk{{{'+', 0, 1, "-- a/x"}}}},
		{OldPath: "logo.png", Path: "logo.png", Deleted: true, Binary: true},
		{OldPath: "l", Path: "l", Hunks: []diff.Hunk{{{'-', 1, 0, "text"}}, {{'+', 0, 1, "target"}}}},
	}
	if d := cmp.Diff(want, files); err != nil || d != "" {
		t.Fatal(err, d)
	}
	if got, want := files[0].Numbered(), "20  |one\n11 -|two\n21 +|2\n22 +|2.5\n23  |three\n"; got != want {
		t.Errorf("numbered:\n%s", got)
	}
	if span := files[0].Span(22, 40, false); len(span) != 2 || span[1].Text != "three" || files[0].Span(10, 10, true) != nil {
		t.Errorf("span = %v", span)
	}
	if _, err := diff.ParseHunks("@@ -1,5 +1,5 @@\n cut short\n"); err == nil {
		t.Error("half a hunk was taken for a whole one")
	}
}

// hunk makes a file of lines that start with their marks.
func hunk(t *testing.T, start int, lines string) diff.File {
	t.Helper()
	all := strings.Split(lines, ",")
	count := func(other string) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(l string) bool { return strings.HasPrefix(l, other) }))
	}
	hunks, err := diff.ParseHunks(fmt.Sprintf("@@ -%d,%d +%d,%d @@\n%s\n", start, count("+"), start, count("-"), strings.Join(all, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return diff.File{Hunks: hunks}
}

func TestSince(t *testing.T) {
	seen := hunk(t, 1, " a, b,+lock, c, d, e,+1,+2,+3,+4,+5, f").Marks()
	for _, tt := range []struct{ name, now, want string }{
		{"rebased, with other lines further off", " x, b,+lock, c, y, e,+1,+2,+3,+4,+5, f", ""},
		{"one line edited", " a, b,+lock, c, d, e,+1,+2,+three,+4,+5, f", "2 three 4"},
		{"one line dropped", " a, b,+lock, c, d, e,+1,+2,+4,+5, f", "2 4"},
		{"a line moved", " a, b, c,+lock, d, e,+1,+2,+3,+4,+5, f", "lock"},
		{"a change taken back", " a, b, c, d, e,+1,+2,+3,+4,+5, f", "1 2 3 4 5"},
		{"the same change made twice", " b,+lock, c, b,+lock, c, e,+1,+2,+3,+4,+5, f", "lock"},
	} {
		fresh, count := hunk(t, 70, tt.now).Since(seen, 0)
		var got []string
		for _, line := range slices.Concat(fresh.Hunks...) {
			if line.Op != diff.Kept {
				got = append(got, line.Text)
			}
		}
		if strings.Join(got, " ") != tt.want || count != len(got) {
			t.Errorf("%s: %d fresh lines %q, want %q", tt.name, count, got, tt.want)
		}
	}
}

func TestSplitLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var file diff.File
		for range 1 + random.IntN(4) {
			lines := make(diff.Hunk, 1+random.IntN(30))
			for i := range lines {
				lines[i] = diff.Line{Op: diff.Added, New: i, Text: strings.Repeat("x", random.IntN(120))}
			}
			file.Hunks = append(file.Hunks, lines)
		}
		size := 50 + random.IntN(1000)
		var joined diff.Hunk
		for _, piece := range file.Split(size) {
			lines := slices.Concat(piece.Hunks...)
			if joined = append(joined, lines...); len(lines) == 0 || piece.Size() > size && len(lines) > 1 {
				t.Fatalf("a piece of %d lines and %d bytes, for %d", len(lines), piece.Size(), size)
			}
		}
		if !slices.Equal(joined, slices.Concat(file.Hunks...)) {
			t.Fatal("the pieces are not the file")
		}
	}
}

func TestNamesInOtherScripts(t *testing.T) {
	// Git leaves them as they are, unless it has another reason for quotes.
	for header, want := range map[string]string{
		"a/корзина/合计 1.go b/корзина/合计 1.go":         "корзина/合计 1.go",
		`"a/новый \"файл\".go" "b/новый \"файл\".go"`: `новый "файл".go`,
	} {
		files, err := diff.Parse("diff --git " + header + "\nnew file mode 100644\nindex 0000000..e69de29\n")
		if err != nil || len(files) != 1 || files[0].Path != want {
			t.Errorf("%s: got %v, %v", header, files, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		files, _ := diff.Parse(text)
		for _, file := range files {
			added, removed := file.Count()
			_, again := file.Since(file.Marks(), 3)
			if _, first := file.Since(nil, 3); again != 0 || first != added+removed {
				t.Errorf("of %d changed lines, %d are fresh at first and %d again", added+removed, first, again)
			}
		}
	})
}
