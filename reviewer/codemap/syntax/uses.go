//go:build cgo

package syntax

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

// dots are the tokens that stand between a qualifier and a name.
var dots = []string{".", "::", "->", "?.", "optional_chain", "&.", "?->", `\`}

func isName(kind string) bool {
	return strings.Contains(kind, "identifier") || kind == "name" || kind == "constant" || kind == "simple_symbol"
}

// Uses returns the names in a file that keep accepts, those of definitions among them.
// Words are found in the text, and only the accepted ones are looked up in the tree.
func (l *Language) Uses(ctx context.Context, source string, keep func(name string, line int) bool) (uses []Use) {
	tree := l.parse(ctx, source)
	if tree == nil {
		return nil
	}
	defer tree.Close()
	ctx, cancel := context.WithTimeout(ctx, maxParseTime) // a look-up costs as much as the tree is deep
	defer cancel()
	root, lines := tree.RootNode(), Split(source)
	imported := l.imported(root, source)
	for n := 1; n <= lines.Count(); n++ {
		for column, word := range Words(lines.Line(n)) {
			if !keep(word, n) || ctx.Err() != nil {
				continue
			}
			start := uint(lines.starts[n-1] + column)
			if node := root.NamedDescendantForByteRange(start, start+uint(len(word))); node != nil && isName(node.Kind()) {
				before := qualifier(node, source)
				uses = append(uses, Use{strings.Clone(word), before, n, column, l.called(node, source), slices.Contains(imported, before)})
			}
		}
	}
	return uses
}

// imported returns the last element of each path that a file imports.
func (l *Language) imported(root *sitter.Node, source string) (packages []string) {
	if l.Imports == "" {
		return nil
	}
	cursor := root.Walk()
	defer cursor.Close()
	for _, child := range root.NamedChildren(cursor) {
		if child.Kind() != l.Imports {
			continue
		}
		for word := range strings.FieldsSeq(textOf(&child, source)) {
			if quoted, err := strconv.Unquote(word); err == nil {
				packages = append(packages, path.Base(quoted))
			}
		}
	}
	return packages
}

func qualifier(name *sitter.Node, source string) string {
	dot := name.PrevSibling()
	if dot == nil || !slices.Contains(dots, dot.Kind()) {
		return ""
	}
	before := strings.TrimRight(source[:dot.StartByte()], " \t\r\n")
	return cmp.Or(strings.Clone(before[len(strings.TrimRightFunc(before, inWord)):]), "?")
}

// called reports whether a call's callee ends in this name, but for type arguments.
func (l *Language) called(name *sitter.Node, source string) bool {
	node := name
	for range 3 { // a.b<T>() nests no deeper
		if node = node.Parent(); node == nil {
			return false
		}
		field, calls := l.Calls[node.Kind()]
		if !calls {
			continue
		}
		callee := node.NamedChild(0)
		if field != "" {
			callee = node.ChildByFieldName(field)
		}
		if callee == nil || callee.StartByte() > name.StartByte() || callee.EndByte() < name.EndByte() {
			return false
		}
		rest := textOf(callee, source)[name.StartByte()-callee.StartByte():][len(textOf(name, source)):]
		return rest == "" || strings.HasPrefix(strings.TrimPrefix(rest, "::"), "<")
	}
	return false
}
