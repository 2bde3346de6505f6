//go:build !cgo

package syntax

import "context"

// Available says whether this build has tree-sitter.
const Available = false

// Outline cuts a file by lines.
func (*Language) Outline(_ context.Context, source string) Outline { return byLines(source) }

// Uses finds nothing.
func (*Language) Uses(context.Context, string, func(name string, line int) bool) []Use { return nil }
