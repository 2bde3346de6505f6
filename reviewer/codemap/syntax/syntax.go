// Package syntax reads one source file with tree-sitter: what it defines, where it
// can be cut into chunks, and which names it uses. languages.yml holds all that
// differs between languages. Without cgo, or without a grammar, files are cut by lines.
package syntax

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"pitcrew/reviewer/codemap/lsp"
)

//go:embed languages.yml
var table []byte

// A Language is a row of languages.yml, which explains the fields.
type Language struct {
	Name, ID, Grammar, Family string
	Imports                   string
	Extensions, Through       []string
	Definitions, Calls        map[string]string
	Siblings, Packages        bool
	Server                    lsp.Server
}

var languages = sync.OnceValue(func() map[string]*Language {
	var rows []*Language
	if err := yaml.Unmarshal(table, &rows); err != nil {
		panic(err)
	}
	byExtension := map[string]*Language{}
	for _, row := range rows {
		row.ID, row.Family = cmp.Or(row.ID, strings.ToLower(row.Name)), cmp.Or(row.Family, row.Name)
		for _, extension := range row.Extensions {
			byExtension[extension] = row
		}
	}
	return byExtension
})

var plainText = &Language{}

// For returns the language of a file. That of any other text has no name.
func For(file string) *Language {
	return cmp.Or(languages()[strings.ToLower(path.Ext(file))], plainText)
}

// Parses reports whether this build has the language's grammar.
func (l *Language) Parses() bool { return Available && l.Grammar != "" }

// Version changes with the table and the build, so that outlines can be cached under it.
func Version() string { return fmt.Sprintf("%.4x-%t", sha256.Sum256(table), Available) }

// A Span is a run of lines, counted from 1, with both ends.
type Span struct{ First, Last int }

// Holds reports whether a line is in the span.
func (s Span) Holds(line int) bool { return s.First <= line && line <= s.Last }

// A Symbol is something that a file defines outside its functions.
type Symbol struct {
	Name, Parent, Kind string
	Span
	// Line and Column, in bytes from 0, are where its name stands.
	Line, Column int
}

// FullName is the name behind that of its class or receiver.
func (s Symbol) FullName() string {
	if s.Parent == "" {
		return s.Name
	}
	return s.Parent + "." + s.Name
}

// An Outline is the shape of a file.
type Outline struct {
	// Symbols are in the file's order, so each stands before those inside it.
	Symbols []Symbol
	// Chunks cover all lines that are not blank.
	Chunks []Span
	// Problems are the first places that the grammar does not understand.
	Problems []Problem
}

// At returns the innermost symbol around a line.
func (o Outline) At(line int) (innermost Symbol, found bool) {
	for _, s := range o.Symbols {
		if s.First > line {
			break
		}
		if s.Holds(line) {
			innermost, found = s, true
		}
	}
	return innermost, found
}

// A Problem is a syntax error, or syntax that is newer than the grammar.
type Problem struct {
	Line int
	What string
}

// A Use is a name in code, and not in a comment or string.
type Use struct {
	Name string
	// Qualifier is the name before its dot, or "?" if something else stands there.
	Qualifier    string
	Line, Column int
	Call         bool
	// Imported says that the file imports a package of the qualifier's name.
	Imported bool
}
