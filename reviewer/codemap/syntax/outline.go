//go:build cgo

package syntax

import (
	"context"
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

const (
	maxDepth    = 40
	maxProblems = 20
	// A symbol of this many bytes shares no chunk with its neighbours, so that editing them
	// leaves its chunk as it was. A scrap, such as a closing brace, joins any neighbour.
	standalone = 240
	scrap      = 60
)

// Outline reads a file. What does not parse is cut by lines.
func (l *Language) Outline(ctx context.Context, source string) Outline {
	tree := l.parse(ctx, source)
	if tree == nil {
		outline := byLines(source)
		if l.Parses() {
			outline.Problems = []Problem{{1, "parsing took too long"}}
		}
		return outline
	}
	defer tree.Close()
	r := reader{language: l, lines: Split(source), cursor: tree.Walk()}
	defer r.cursor.Close()
	root := tree.RootNode()
	r.findSymbols(root, "", 0)
	r.findProblems(root, 0)
	r.Chunks = r.lines.trim(r.join(r.cut(root, Span{1, r.lines.Count()}, 0)))
	return r.Outline
}

type reader struct {
	language *Language
	Outline
	lines  Lines
	cursor *sitter.TreeCursor
}

func (r *reader) findSymbols(node *sitter.Node, parent string, depth int) {
	for _, child := range node.NamedChildren(r.cursor) {
		kind, inner := child.Kind(), parent
		if label, defines := r.language.Definitions[kind]; defines {
			for _, name := range r.names(&child) {
				inner = r.define(&child, &name, label, parent)
			}
		}
		if depth < maxDepth && slices.Contains(r.language.Through, kind) {
			r.findSymbols(&child, inner, depth+1)
		}
	}
}

// names returns the nodes that name a definition. Patterns such as {a, b} name nothing.
func (r *reader) names(definition *sitter.Node) []sitter.Node {
	for _, field := range []string{"name", "left", "property"} {
		if definition.ChildByFieldName(field) != nil {
			return slices.DeleteFunc(definition.ChildrenByFieldName(field, r.cursor), func(n sitter.Node) bool {
				return !n.IsNamed() || strings.ContainsAny(textOf(&n, r.lines.text), "{[(,")
			})
		}
	}
	if implemented := definition.ChildByFieldName("type"); implemented != nil {
		return []sitter.Node{*implemented}
	}
	for _, child := range definition.NamedChildren(r.cursor) {
		if child.Kind() == "variable_declaration" { // Kotlin wraps the name with its type
			return r.names(&child)
		} else if isName(child.Kind()) {
			return []sitter.Node{child}
		}
	}
	return nil
}

// define adds a symbol, and returns the parent of those inside it.
func (r *reader) define(definition, name *sitter.Node, kind, parent string) string {
	offset, word := LastName(textOf(name, r.lines.text))
	if word == "" || word == "_" || word == "exports" {
		return parent
	}
	if receiver := definition.ChildByFieldName("receiver"); receiver != nil {
		_, parent = LastName(textOf(receiver, r.lines.text))
	}
	if kind == "function" && parent != "" {
		kind = "method"
	}
	at := name.StartPosition()
	// The clone lets go of the source.
	word = strings.Clone(word)
	r.Symbols = append(r.Symbols, Symbol{word, strings.Clone(parent), kind, spanOf(definition), int(at.Row) + 1, int(at.Column) + offset})
	return word
}

func (r *reader) findProblems(node *sitter.Node, depth int) {
	if len(r.Problems) == maxProblems || !node.HasError() {
		return
	}
	before, what := len(r.Problems), "unexpected text"
	if node.IsMissing() {
		what = "missing " + node.Kind()
	} else if depth < maxDepth {
		for _, child := range node.Children(r.cursor) {
			r.findProblems(&child, depth+1)
		}
	}
	if len(r.Problems) == before {
		r.Problems = append(r.Problems, Problem{min(spanOf(node).First, r.lines.Count()), what})
	}
}

// cut divides the lines of a node between its children until all pieces are small.
// A comment goes with what follows it.
func (r *reader) cut(node *sitter.Node, lines Span, depth int) (pieces []Span) {
	if depth == maxDepth || depth > 0 && (lines.First == lines.Last || r.lines.size(lines.First, lines.Last) <= MaxChunk) {
		return r.lines.windows(lines)
	}
	for _, child := range node.NamedChildren(r.cursor) {
		if last := min(spanOf(&child).Last, lines.Last); last >= lines.First && !child.IsExtra() {
			pieces = append(pieces, r.cut(&child, Span{lines.First, last}, depth+1)...)
			lines.First = last + 1
		}
	}
	return append(pieces, r.lines.windows(lines)...)
}

// join merges neighbouring pieces while they fit, but not across the edge of a sizeable symbol.
func (r *reader) join(pieces []Span) (chunks []Span) {
	starts, ends := make([]bool, r.lines.Count()+2), make([]bool, r.lines.Count()+2)
	for _, s := range r.Symbols {
		if r.lines.size(s.First, s.Last) >= standalone {
			starts[s.First], ends[min(s.Last, r.lines.Count())] = true, true
		}
	}
	for _, piece := range pieces {
		if len(chunks) > 0 {
			open := &chunks[len(chunks)-1]
			edge := ends[open.Last] || slices.Contains(starts[piece.First:piece.Last+1], true)
			closing := r.lines.size(piece.First, piece.Last) < scrap && !strings.ContainsFunc(strings.ReplaceAll(r.lines.Text(piece), "end", ""), inWord)
			if r.lines.size(open.First, piece.Last) <= MaxChunk && (!edge || closing || r.lines.size(open.First, open.Last) < scrap) {
				open.Last = piece.Last
				continue
			}
		}
		chunks = append(chunks, piece)
	}
	return chunks
}
