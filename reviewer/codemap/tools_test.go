package codemap

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/internal/sim/golden"
)

func use(t *testing.T, m *Map, name, arguments string) string {
	for _, tool := range m.Tools(nil) {
		if tool.Name == name {
			out, err := tool.Run(t.Context(), arguments)
			if err != nil {
				return "error: " + err.Error()
			}
			return out
		}
	}
	return "no such tool"
}

func TestTools(t *testing.T) {
	t.Parallel()
	needTreeSitter(t)
	m := shop(t, "go", files{"broken.py": "def fine(): pass\n\ndef broken(:\n    pass\n", "README.md": "The shop.\n"}).build(plain())
	var transcript strings.Builder
	for _, call := range []string{
		`semantic_search {"query":"rounding money","limit":1}`,
		`semantic_search {"query":"zebra"}`,
		`semantic_search {"query":" "}`,
		`find_usages {"name":"Total"}`,
		`find_usages {"name":"Cart.Total()"}`,
		`find_usages {"name":"Total","path":"./report/report.go"}`,
		`find_usages {"name":"Total","path":"money/money.go"}`,
		`find_usages {"name":"Pay"}`,
		`find_usages {"name":"()"}`,
		`outline {"path":"cart/cart.go"}`,
		`outline {"path":"README.md"}`,
		`outline {"path":"../cart.go"}`,
		`syntax_errors {"path":"broken.py"}`,
		`syntax_errors {"path":"cart/cart.go"}`,
	} {
		name, arguments, _ := strings.Cut(call, " ")
		fmt.Fprintf(&transcript, "> %s\n%s\n\n", call, strings.TrimSpace(use(t, m, name, arguments)))
	}
	golden.Check(t, "tools.golden", transcript.String())
	wantNote(t, m.Notes(), "do not fully parse: broken.py.")
}

func TestAChangedFileThatIsTooLargeIsNamed(t *testing.T) {
	t.Parallel()
	wantNote(t, newProject(t, files{"table.go": strings.Repeat("//\n", maxFileSize)}).build(plain()).Notes(), "over 1 MiB: table.go")
}
