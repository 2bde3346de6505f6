package markdown

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestOrdinaryTextReadsWell(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Text("Add a cart (again), 2 + 2: done!"), "Add a cart (again), 2 `+` 2: done!"},
		{Text("ask @all, or see (https://x.test/a)."), "ask `@all`, or see (`https://x.test/a`)."},
		{Text("/merge\r\nnow\u202e"), "`/merge` now"},
		{Prose("Run `go test ./...`, then tell @here"), "Run `go test ./...`, then tell `@here`"},
		{Document("Try:\n* one @a\n```sh\n/close\n```"), "Try:\n- one `@a`\n```text\n /close\n```"},
		{Code("a `b`"), "`` a `b` ``"},
		{Block("```"), "````text\n```\n````"},
		{Link("here", "https://x.test/a (1)"), "[here](https://x.test/a%20%281%29)"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

var (
	parser    = goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Parser()
	mentions  = regexp.MustCompile(`@|://|[#!~%&$]\w`)
	actionRow = regexp.MustCompile(`(?m)^/`)
)

// checkInert has a CommonMark parser read foreign text between two lines of ours.
func checkInert(t *testing.T, foreign string) {
	t.Helper()
	for name, inert := range map[string]func(string) string{"Text": Text, "Prose": Prose, "Document": Document, "Code": Code, "Block": Block} {
		source := []byte("before\n\n" + inert(foreign) + "\n\n**after**")
		document := parser.Parse(text.NewReader(source))
		var live strings.Builder
		ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { //nolint:errcheck // the walker has no errors
			switch node := node.(type) {
			case *ast.CodeSpan, *ast.FencedCodeBlock:
				live.WriteByte(' ')
				return ast.WalkSkipChildren, nil
			case *ast.Text:
				if entering {
					live.Write(node.Value(source))
					if node.SoftLineBreak() {
						live.WriteByte('\n')
					}
				}
			case *ast.Document, *ast.List, *ast.ListItem:
			case *ast.Paragraph, *ast.TextBlock:
				live.WriteByte('\n')
			default:
				if node.Parent() != document.LastChild() {
					t.Fatalf("%s(%q) has a %s:\n%s", name, foreign, node.Kind(), source)
				}
			}
			return ast.WalkContinue, nil
		})
		if document.LastChild().FirstChild().Kind() != ast.KindEmphasis || mentions.MatchString(live.String()) || actionRow.Match(source) {
			t.Fatalf("%s(%q) is live:\n%s", name, foreign, source)
		}
	}
}

func TestForeignTextIsInert(t *testing.T) {
	pieces := []string{
		"`", "``", "```", "~~~", "\n", "\r", " ", "    ", "\t", "@all", "/close", "![x](u)", "[a]: b", "<b>", "<!--", "> ", "# ", "- ", "1. ",
		"---", "===", "*", "_", "\\", "|", "word", "(", ")", "'", "\"", ".", ":", "!1", "#1", "https://x.test", "\u00a0", "&#64;",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var foreign strings.Builder
		for range random.IntN(9) {
			foreign.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkInert(t, foreign.String())
	}
}

func FuzzInert(f *testing.F) {
	f.Add("see `x` and @all\n```\n/close")
	f.Fuzz(checkInert)
}
