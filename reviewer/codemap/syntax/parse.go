package syntax

// #include <stddef.h>
// void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
import "C"

import (
	"context"
	"sync"
	"time"
	"unsafe"

	kotlin "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"
	sitter "github.com/tree-sitter/go-tree-sitter"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	ruby "github.com/tree-sitter/tree-sitter-ruby/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// Available says whether this build has tree-sitter.
const Available = true

const (
	maxParseTime = 10 * time.Second
	// feedSize is how much text the parser gets at a time. Between feeds it can be stopped.
	feedSize = 4 << 10
)

var grammars = map[string]func() unsafe.Pointer{
	"go": golang.Language, "java": java.Language, "javascript": javascript.Language, "kotlin": kotlin.Language,
	"php": php.LanguagePHP, "python": python.Language, "ruby": ruby.Language, "rust": rust.Language,
	"typescript": typescript.LanguageTypescript, "tsx": typescript.LanguageTSX,
}

// The binding sends each of the parser's allocations through Go and back to malloc.
// This gives it malloc itself.
var allocateDirectly = sync.OnceFunc(func() { C.ts_set_allocator(nil, nil, nil, nil) })

// parse returns a tree to close, or nil if there is no grammar or no time.
func (l *Language) parse(ctx context.Context, source string) *sitter.Tree {
	if !l.Parses() {
		return nil
	}
	allocateDirectly()
	ctx, cancel := context.WithTimeout(ctx, maxParseTime)
	defer cancel()
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(sitter.NewLanguage(grammars[l.Grammar]())); err != nil {
		panic(err) // go.mod pins versions that fit
	}
	text := []byte(source + "\n") // some grammars want the last line ended
	tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		if offset >= len(text) || ctx.Err() != nil {
			return nil
		}
		return text[offset:min(offset+feedSize, len(text))]
	}, nil, nil)
	if tree != nil && ctx.Err() != nil {
		tree.Close()
		return nil
	}
	return tree
}

func textOf(node *sitter.Node, source string) string {
	return source[min(int(node.StartByte()), len(source)):min(int(node.EndByte()), len(source))]
}

func spanOf(node *sitter.Node) Span {
	first, end := int(node.StartPosition().Row)+1, node.EndPosition()
	if end.Column == 0 { // it ends with a line break
		return Span{first, max(first, int(end.Row))}
	}
	return Span{first, int(end.Row) + 1}
}
