package codemap

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/golden"
	"pitcrew/reviewer/codemap/syntax"
)

func TestCohortsOfAChangeSurviveARebase(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	cohorts := func(shift string) []Cohort {
		state := func(n int) files {
			return files{
				"api.py":             fmt.Sprintf("%sfrom cart import total\n\ndef checkout():\n    return total() + %d\n", shift, n),
				"cart.py":            fmt.Sprintf("%sfrom money import round_up\n\ndef total():\n    return round_up(%d)\n", shift, n),
				"money.py":           fmt.Sprintf("%sdef round_up(x):\n    return x + %d\n", shift, n),
				"tests/test_api.py":  fmt.Sprintf("def test_checkout():\n    assert get('/checkout') == %d\n", n),
				"admin.py":           fmt.Sprintf("def ban_user():\n    return %d\n", n),
				"docs/a.md":          fmt.Sprint("Page ", n),
				"docs/b.md":          fmt.Sprint("Leaf ", n),
				"unchanged/tax.py":   "import money\n\nrate = money.round_up(1)\n",
				"unchanged/ship.py":  "from money import round_up\n\nfee = round_up(1)\n",
				"unchanged/panel.py": "import admin\n\nadmin.ban_user()\n",
			}
		}
		p := newProject(t, state(1), state(2))
		return Cohorts(p.changed(), p.build(plain()).Structures(t.Context(), p.base, p.diff()))
	}
	before := cohorts("")
	var text string
	for _, c := range before {
		text += fmt.Sprintf("%s %s, %d dependents, by folder %t: %s\n%s", c.Key, c.Title, c.Dependents, c.ByFolder, c.Files, c.Diagram)
	}
	golden.Check(t, "cohorts.golden", text)
	if after := cohorts("import os\n\n"); !reflect.DeepEqual(before, after) {
		t.Errorf("after a rebase: %+v", after)
	}
}

func TestWithNoMapCohortsGoByFolder(t *testing.T) {
	t.Parallel()
	var got []string
	for _, c := range Cohorts([]string{"b/x.go", "a/a_test.go", "a/z.go", "Makefile"}, nil) {
		got = append(got, fmt.Sprint(c.Title, c.Files, c.ByFolder))
	}
	if want := []string{"a/[a/z.go a/a_test.go] true", "./[Makefile] true", "b/[b/x.go] true"}; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestEachFileIsInOneCohortWhateverTheOrder(t *testing.T) {
	t.Parallel()
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var changed []string
		for i := range 1 + random.IntN(20) {
			changed = append(changed, fmt.Sprintf("%d/%02d.go", i/7, i))
		}
		var structures []Structure
		for _, name := range changed[random.IntN(len(changed)):] { // cycles and all
			structures = append(structures, Structure{Path: name, Symbols: []Symbol{{
				Symbol: syntax.Symbol{Name: "f"}, Callers: []Place{{Path: changed[random.IntN(len(changed))]}},
			}}})
		}
		cohorts := Cohorts(changed, structures)
		var all []string
		for _, c := range cohorts {
			all = append(all, c.Files...)
		}
		if slices.Sort(all); !slices.Equal(all, changed) {
			t.Fatalf("seed %d: %q", seed, all)
		}
		slices.Reverse(changed)
		if slices.Reverse(structures); !reflect.DeepEqual(Cohorts(changed, structures), cohorts) {
			t.Fatalf("seed %d: the order matters", seed)
		}
	}
}

func FuzzNamesInADiagramStayText(f *testing.F) {
	for _, name := range []string{`a"] --> b["c`, "x\nclick f0 href \"https://example.test\"", "```", "<img src=x>", "%%{init: {}}%%", "@all", "__init__.py", "$$x$$", "fa:fa-bomb"} {
		f.Add(name)
	}
	inert := regexp.MustCompile(`^"([\pL\pN/.-]|#\d+;)*"$`)
	f.Fuzz(func(t *testing.T, name string) {
		if got := label(name); !inert.MatchString(got) || strings.Count(got, "#") > maxLabel+3 {
			t.Errorf("%q became %s", name, got)
		}
	})
}

func TestAMoveIsOneCohortAndNoTestNamesIt(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	const moved = "\nfunc Round() {}\n"
	p := newProject(t, files{"old.go": "package a\n" + moved, "new.go": "package a\n"}, files{
		"old.go": "package a\n", "new.go": "package a\n" + moved,
		"new_test.go": "package a\n\nfunc help() {}\n\nfunc TestA() {\n\thelp()\n\thelp()\n}\n",
	})
	cohorts := Cohorts(p.changed(), p.build(plain()).Structures(t.Context(), p.base, p.diff()))
	if len(cohorts) != 1 || cohorts[0].Title != "Round" || !slices.Equal(cohorts[0].Files, []string{"new.go", "old.go", "new_test.go"}) {
		t.Errorf("%+v", cohorts)
	}
}
