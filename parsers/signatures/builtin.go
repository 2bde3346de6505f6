package signatures

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed catalogue/*.yml
var files embed.FS

// Catalogue is a set of signatures. It never changes, and is safe for concurrent use.
type Catalogue struct {
	entries []entry
	layers  int
}

// entry is a signature with the little that has to be known before it is needed.
type entry struct {
	id             string
	layer          int // zero if built in; each file that is added lies above those before
	match, command patterns
	reasons        []string
	signature      func() *signature
}

// Builtin returns the signatures that come with Pitcrew.
func Builtin() *Catalogue { return builtin() }

var builtin = sync.OnceValue(loadBuiltin)

// loadBuiltin leaves each signature as text until one of its patterns matches,
// since parsing all the YAML would cost more than reading a log. That relies on
// the layout of the files, which a test holds against a full parse.
func loadBuiltin() *Catalogue {
	c := &Catalogue{}
	names, err := fs.Glob(files, "catalogue/*.yml")
	mustLoad(err)
	for _, name := range names {
		data, err := files.ReadFile(name)
		mustLoad(err)
		for _, item := range strings.Split(string(data), "\n- id: ")[1:] {
			c.entries = append(c.entries, lazyEntry(item))
		}
	}
	return c
}

// lazyEntry takes the text of a list item after its "- id: ".
func lazyEntry(item string) entry {
	item, _, _ = strings.Cut(item, "\n  examples:\n")
	id, rest, _ := strings.Cut(item, "\n")
	e := entry{id: id, signature: sync.OnceValue(func() *signature {
		var d definition
		mustLoad(yaml.Unmarshal([]byte("  id: "+item), &d))
		return newSignature(d)
	})}
	key, value, _ := strings.Cut(strings.TrimSpace(rest), ": ")
	switch key {
	case "match":
		e.match = newPatterns(blockScalar(value))
	case "command":
		e.command = newPatterns(blockScalar(value))
	case "reasons":
		list, _, _ := strings.Cut(value[1:], "]")
		e.reasons = strings.Split(list, ", ")
	}
	return e
}

// blockScalar returns the indented lines after the "|" that starts value.
func blockScalar(value string) patternLines {
	block, end := strings.TrimPrefix(value, "|\n"), 0
	for line := range strings.Lines(block) {
		if !strings.HasPrefix(line, "    ") {
			break
		}
		end += len(line)
	}
	return patternLines(block[:end])
}

func mustLoad(err error) {
	if err != nil {
		panic(fmt.Errorf("built-in signatures: %w", err))
	}
}
