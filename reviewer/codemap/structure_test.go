package codemap

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/sim/need"
	"pitcrew/reviewer/codemap/syntax"
)

// In each shop, total calls round and is called by pay. Another class has a total too, which report calls.
var shops = map[string]files{
	"go": {
		"go.mod":           "module shop\n\ngo 1.22\n",
		"cart/cart.go":     "package cart\n\nimport \"shop/money\"\n\ntype Cart struct{}\n\n/* € */ func (c Cart) Total() int {\n\treturn money.Round(41)\n}\n",
		"money/money.go":   "package money\n\nfunc Round(x int) int { return x }\n",
		"pay/pay me.go":    "package pay\n\nimport \"shop/cart\"\n\nfunc Pay(c cart.Cart) int {\n\t// Total() is dear.\n\treturn c.Total()\n}\n\nvar later = cart.Cart.Total\n",
		"report/report.go": "package report\n\ntype Sheet struct{}\n\nfunc (Sheet) Total() int { return 0 }\n\nfunc Report(s Sheet) int { return s.Total() }\n",
	},
	"typescript": {
		"cart.ts":   "import { round } from './money';\n\nexport class Cart {\n  /* 🛒€€€€ */ total(): number {\n    return round(41);\n  }\n}\n",
		"money.ts":  "export function round(x: number) { return x; }\n",
		"pay.ts":    "import { Cart } from './cart';\n\nexport function pay(c: Cart) {\n  return c.total();\n}\n",
		"report.ts": "class Sheet { total() { return 0; } }\n\nexport function report(s: Sheet) { return s.total(); }\n",
	},
	"python": {
		"cart.py":   "from money import round_up\n\nclass Cart:\n    def total(self):\n        return round_up(41)\n",
		"money.py":  "def round_up(x):\n    return x\n",
		"pay.py":    "from cart import Cart\n\ndef pay(c: Cart):\n    return c.total()\n",
		"report.py": "class Sheet:\n    def total(self):\n        return 0\n\ndef report(s: Sheet):\n    return s.total()\n",
	},
	"java": {
		"shop/Cart.java":    "package shop;\nclass Cart {\n  int total() {\n    return Money.round(41);\n  }\n}\n",
		"shop/Money.java":   "package shop;\nclass Money { static int round(int x) { return x; } }\n",
		"pay/Pay.java":      "package pay;\nimport shop.Cart;\nclass Pay {\n  int pay(Cart c) { return c.total(); }\n}\n",
		"report/Sheet.java": "package report;\nclass Sheet {\n  int total() { return 0; }\n  int report() { return total(); }\n}\n",
	},
	"kotlin": {
		"shop/Cart.kt":    "class Cart {\n  fun total(): Int {\n    return round(41)\n  }\n}\n",
		"shop/Money.kt":   "fun round(x: Int) = x\n",
		"pay/Pay.kt":      "import shop.Cart\n\nfun pay(c: Cart) = c.total()\n",
		"report/Sheet.kt": "class Sheet {\n  fun total() = 0\n}\n\nfun report(s: Sheet) = s.total()\n",
	},
	"php": {
		"Shop/Cart.php":    "<?php\nclass Cart {\n  function total() {\n    return Money::round(41);\n  }\n}\n",
		"Shop/Money.php":   "<?php\nclass Money { static function round($x) { return $x; } }\n",
		"Pay/pay.php":      "<?php\nuse Shop\\Cart;\nfunction pay(Cart $c) { return $c->total(); }\n",
		"Report/Sheet.php": "<?php\nclass Sheet { function total() {} }\nfunction report(Sheet $s) { return $s->total(); }\n",
	},
	"ruby": {
		"cart.rb":   "class Cart\n  def total\n    Money.round(41)\n  end\nend\n",
		"money.rb":  "module Money\n  def self.round(x) = x\nend\n",
		"pay.rb":    "def pay\n  Cart.new.total\nend\n",
		"report.rb": "class Sheet\n  def total = 0\nend\n\ndef report = Sheet.new.total\n",
	},
	"rust": {
		"src/cart.rs":   "pub struct Cart;\nimpl Cart {\n  pub fn total(&self) -> u32 {\n    crate::money::round(41)\n  }\n}\n",
		"src/money.rs":  "pub fn round(x: u32) -> u32 { x }\n",
		"src/pay.rs":    "use crate::cart::Cart;\nfn pay(c: Cart) -> u32 { c.total() }\n",
		"src/report.rs": "struct Sheet;\nimpl Sheet { fn total(&self) -> u32 { 0 } }\nfn report(s: Sheet) -> u32 { s.total() }\n",
	},
}

// shop returns a project in which the body of total has changed.
func shop(t *testing.T, language string, more files) *project {
	before, after := files{}, files{}
	maps.Copy(before, shops[language])
	maps.Copy(before, more)
	for name, content := range before {
		after[name] = strings.ReplaceAll(content, "41", "42")
	}
	return newProject(t, before, after)
}

func TestStructureByName(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	var all string
	for _, language := range slices.Sorted(maps.Keys(shops)) {
		text, notes := shop(t, language, nil).structures(plain())
		if all += text; len(notes) > 0 {
			t.Errorf("%s: %q", language, notes)
		}
	}
	golden.Check(t, "structures.golden", all)
}

func TestWhatIsRemovedShowsWhoStillUsesIt(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	text, _ := newProject(t, files{
		"p/gone.go":  "package p\n\nfunc gone() {}\n",
		"p/edit.go":  "package p\n\nfunc shorter() {\n\tprintln(1)\n\tprintln(2)\n}\n\nfunc moved() {}\n\nfunc untouched() {}\n",
		"p/user.go":  "package p\n\nfunc user() {\n\tgone()\n\tmoved()\n}\n",
		"q/other.go": "package q\n\nfunc other(gone func()) { gone() }\n",
	}, files{
		"p/gone.go": "",
		"p/edit.go": "package p\n\nfunc shorter() {\n\tprintln(1)\n}\n\nfunc untouched() {}\n",
		"p/new.go":  "package p\n\n// It has come here from another file.\nfunc moved() {}\n",
	}).structures(plain())
	golden.Check(t, "removed.golden", text)
}

func TestACommonNameIsSaidToBePartlySearched(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	users := files{}
	for i := range 2 * maxFilesPerName {
		users[fmt.Sprintf("user%d.py", i)] = fmt.Sprintf("from cart import Cart\nsum%c = Cart().total()\n", 'a'+i%26)
	}
	if text, _ := shop(t, "python", users).structures(plain()); !strings.Contains(text, "too common a name") {
		t.Error(text)
	}
}

func sandboxed(t *testing.T, limit time.Duration) Mapper {
	need.Program(t, "bwrap")
	mapper := plain()
	mapper.Sandbox, mapper.ServerTime = sandbox.New(config.Default().Fix.Sandbox), limit
	return mapper
}

func TestRealLanguageServers(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	// Each has one more file, in which only types tell which total is meant.
	for language, c := range map[string]struct {
		program string
		more    files
	}{
		"go": {"gopls", files{"report/both.go": "package report\n\nimport \"shop/cart\"\n\nfunc ours(c cart.Cart) int { return c.Total() }\n\nfunc theirs(s Sheet) int { return s.Total() }\n"}},
		"typescript": {"typescript-language-server", files{
			"both.ts": "import { Cart } from './cart';\nfunction ours(c: Cart) { return c.total(); }\nfunction theirs(s: { total: () => 0 }) { return s.total(); }\n",
		}},
		"python": {"pyright-langserver", files{"both.py": "from cart import Cart\nfrom report import Sheet\ndef ours(c: Cart): return c.total()\ndef theirs(s: Sheet): return s.total()\n"}},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			need.Program(t, c.program)
			text, notes := shop(t, language, c.more).structures(sandboxed(t, 5*time.Minute))
			if len(notes) > 0 {
				t.Error(notes)
			}
			golden.Check(t, c.program+".golden", text)
		})
	}
}

// withLanguage maps a shop as if its files' language were another row of the table.
func withLanguage(p *project, mapper Mapper, change func(*syntax.Language)) (string, []string) {
	m := p.build(mapper)
	for _, f := range m.files {
		language := *f.language
		change(&language)
		f.language = &language
	}
	return fmt.Sprint(m.Structures(p.t.Context(), p.base, p.diff())), m.Notes()
}

func TestAServerStandsInForAMissingGrammar(t *testing.T) {
	t.Parallel()
	need.Program(t, "pyright-langserver")
	text, notes := withLanguage(newProject(t, shops["python"], files{"money.py": "def round_up(x):\n    x += 1\n    return x\n"}),
		sandboxed(t, 5*time.Minute), func(l *syntax.Language) { l.Grammar = "" })
	if !strings.Contains(text, "money.py (from pyright-langserver)\n  function round_up, lines 1-3\n    called at: cart.py:5") {
		t.Errorf("%s\n%q", text, notes)
	}
}

func TestAServerThatFailsLowersTheDepth(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	const greeting = `read -r _; m='{"jsonrpc":"2.0","id":0,"result":{"capabilities":{}}}'; printf 'Content-Length: %d\r\n\r\n%s' ${#m} "$m"; `
	for name, c := range map[string]struct {
		script, note string
		limit        time.Duration
	}{
		"hangs":               {"sleep 1000", "it took more than 1s", time.Second},
		"hangs after a hello": {greeting + "sleep 1000", "it took more than 1s", time.Second},
		"crashes":             {"echo out of memory >&2; exit 3", "out of memory", time.Minute},
		"quits":               {greeting, "it ended before it had answered", time.Minute},
		"babbles":             {`printf 'Content-Length: 5\r\n\r\nhello'; sleep 1000`, "does not speak the protocol", time.Minute},
		"is not in the image": {"no-such-server", "", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, notes := withLanguage(shop(t, "go", nil), sandboxed(t, c.limit), func(l *syntax.Language) { l.Server.Command = []string{"sh", "-c", c.script} })
			if !strings.Contains(text, "from tree-sitter") || !strings.Contains(text, "called at: pay/pay me.go:7 Pay") {
				t.Error(text)
			}
			if wantNote(t, notes, c.note); c.note == "" && len(notes) > 0 {
				t.Error(notes)
			}
		})
	}
}

func TestALibrarysNameIsNotTakenForOurs(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	text, _ := newProject(t, files{"web/web.go": `package web

import (
	"io"
	"strings"

	"shop/cart"
)

func show(cart cart.Cart, w io.Writer) {
	strings.Contains("a", "b")
	cart.Contains()
	w.Write(nil)
}
`}, files{"cart/cart.go": "package cart\n\nfunc (Cart) Contains() {}\n\nfunc (log) Write() {}\n"}).structures(plain())
	if want := "Cart.Contains, lines 3-3\n    called at: web/web.go:12 show\n  method log.Write, lines 5-5\n"; !strings.HasSuffix(text, want) {
		t.Error(text)
	}
}
