package signatures

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pitcrew/parsers/evidence"
	"pitcrew/parsers/redact"
	"pitcrew/parsers/wording"
)

// Limits on a file of signatures. A project's file is untrusted, and the time to
// check it grows with the size of its patterns times that of its examples.
const (
	// MaxFileSize is the largest file that With takes, in bytes.
	MaxFileSize = 256 << 10
	// maxFileProgram is the size of all compiled patterns: about one step for each character.
	maxFileProgram  = 10_000
	maxSignatures   = 200
	maxExampleBytes = 32 << 10
	// maxExampleWork is the most steps that the file's patterns may take on its examples.
	maxExampleWork = 30_000_000
)

// With returns a copy of c with the signatures of a YAML file in front. One with
// the id of an earlier signature replaces it. The name is for error messages.
func (c *Catalogue) With(name string, data []byte) (*Catalogue, error) {
	added, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	with := &Catalogue{layers: c.layers + 1}
	ids := map[string]bool{}
	for _, s := range added {
		ids[s.ID] = true
		with.entries = append(with.entries, entry{
			id: s.ID, layer: with.layers, match: s.match, command: s.command, reasons: s.Reasons,
			signature: func() *signature { return s.signature },
		})
	}
	for _, e := range c.entries {
		if !ids[e.id] {
			with.entries = append(with.entries, e)
		}
	}
	redactor := redact.New(redact.Options{})
	for _, s := range added {
		if err := with.checkExamples(s.signature, redactor); err != nil {
			return nil, fmt.Errorf("%s: %w", name, s.fault(err))
		}
	}
	return with, nil
}

// written is a signature and the line of its file where it starts.
type written struct {
	*signature
	line int
}

func (w written) fault(err error) error {
	return fmt.Errorf("line %d: signature %.64q: %w", w.line, w.ID, err)
}

// parse reads and validates a file of signatures.
func parse(data []byte) ([]written, error) {
	items, err := listItems(data)
	if err != nil {
		return nil, err
	}
	if len(items) > maxSignatures {
		return nil, fmt.Errorf("line %d: the file has more than %d signatures: merge those with the same advice", items[maxSignatures].Line, maxSignatures)
	}
	var all []written
	var size fileSize
	for _, item := range items {
		var d definition
		if err := conform(item, reflect.TypeFor[definition]()); err != nil {
			return nil, err
		}
		if err := item.Decode(&d); err != nil {
			return nil, fmt.Errorf("line %d: %w", item.Line, err)
		}
		w := written{newSignature(d), item.Line}
		if err := w.validate(); err != nil {
			return nil, w.fault(err)
		}
		if err := size.add(w.signature); err != nil {
			return nil, w.fault(err)
		}
		if i := slices.IndexFunc(all, func(other written) bool { return other.ID == w.ID }); i >= 0 {
			return nil, w.fault(fmt.Errorf("line %d has the same id: rename one", all[i].line))
		}
		all = append(all, w)
	}
	return all, checkWork(all)
}

// checkWork refuses a file whose examples would take long to try.
func checkWork(all []written) error {
	var ps patterns
	for _, w := range all {
		ps = append(ps, w.patterns()...)
	}
	work := 0
	for _, w := range all {
		for _, e := range slices.Concat(w.Examples, w.Counterexamples) {
			for text := range strings.Lines(strings.ToLower(e.Log)) {
				for _, p := range ps {
					if p.literals.anyIn(func(literal string) bool { return strings.Contains(text, literal) }) {
						work += p.size * len(text)
					}
				}
			}
		}
		if work > maxExampleWork {
			return w.fault(errors.New("the examples would take too long to try: shorten them, or put some plain words into each pattern"))
		}
	}
	return nil
}

// fileSize sums what the limits on a file count.
type fileSize struct{ program, examples int }

func (f *fileSize) add(s *signature) error {
	for _, p := range s.patterns() {
		f.program += p.size
	}
	for _, e := range slices.Concat(s.Examples, s.Counterexamples) {
		f.examples += len(e.Log)
	}
	switch {
	case f.program > maxFileProgram:
		return fmt.Errorf("the file's patterns come to more than about %d characters: shorten or remove some", maxFileProgram)
	case f.examples > maxExampleBytes:
		return fmt.Errorf("the file's examples come to more than %d KiB: keep only the lines that matter", maxExampleBytes>>10)
	}
	return nil
}

func listItems(data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than %d KiB: remove signatures or examples", MaxFileSize>>10)
	}
	// Text from a web page has no-break spaces, and in logs those are read as spaces too.
	data = bytes.ReplaceAll(data, []byte("\u00a0"), []byte(" "))
	var items []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, fmt.Errorf(`%w; check the indentation, and put patterns and sentences on their own line below "key: |"`, err)
		}
		list := document.Content[0]
		if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
			return nil, fmt.Errorf(`line %d: expected a list of signatures: start each with "- id: NAME"`, list.Line)
		}
		items = append(items, list.Content...)
	}
}

// conform checks that node has the shape of t, with errors in the author's terms.
// It also settles what has only one meaning: the letter case of keys, a single
// value where a list may stand, and a list of patterns.
func conform(node *yaml.Node, t reflect.Type) error {
	switch {
	case node.Kind == yaml.AliasNode:
		return fmt.Errorf("line %d: aliases are not supported: write the value out", node.Line)
	case node.Tag == "!!null":
		return nil
	case t.Kind() == reflect.Struct:
		return conformFields(node, t)
	case t.Kind() == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			single := *node
			*node = yaml.Node{Kind: yaml.SequenceNode, Line: single.Line, Content: []*yaml.Node{&single}}
		}
		for _, item := range node.Content {
			if err := conform(item, t.Elem()); err != nil {
				return err
			}
		}
	case t == reflect.TypeFor[patternLines]() && node.Kind == yaml.SequenceNode && node.Style != yaml.FlowStyle:
		// On one line, a pattern such as [a-z] would pass for a list.
		var lines []string
		for _, item := range node.Content {
			if err := conform(item, reflect.TypeFor[string]()); err != nil {
				return err
			}
			lines = append(lines, item.Value)
		}
		node.Content = nil
		node.SetString(strings.Join(lines, "\n"))
	case node.Kind != yaml.ScalarNode:
		return fmt.Errorf(`line %d: expected text: quote it, or put it on the lines below "key: |"`, node.Line)
	}
	return nil
}

func conformFields(node *yaml.Node, t reflect.Type) error {
	var keys []string
	for field := range t.Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected keys with values: use %s", node.Line, strings.Join(keys, ", "))
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		key.Value = normalised(key.Value)
		i := slices.Index(keys, key.Value)
		if i < 0 {
			return fmt.Errorf("line %d: unknown key %.64q: use one of %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
		if seen[key.Value] {
			return fmt.Errorf("line %d: %q stands twice: keep one, with all of its values", key.Line, key.Value)
		}
		seen[key.Value] = true
		if err := conform(value, t.Field(i).Type); err != nil {
			return err
		}
	}
	return nil
}

// checkExamples runs the examples of s as a job's log is run.
func (c *Catalogue) checkExamples(s *signature, redactor *redact.Redactor) error {
	for i, e := range slices.Concat(s.Examples, s.Counterexamples) {
		report, err := evidence.Read(strings.NewReader(e.Log), evidence.Options{Redactor: redactor})
		if err != nil {
			return fmt.Errorf("reading an example: %w", err)
		}
		d := c.Diagnose(report, e.Reason)
		switch counter := i >= len(s.Examples); {
		case counter && d.Signature == s.ID:
			return fmt.Errorf(`counterexample %d matches: narrow the pattern, or add "unless"`, i+1-len(s.Examples))
		case counter:
		case d.Signature != s.ID:
			return fmt.Errorf("example %d is not decided by it, and gets %q (signature %q): correct the pattern or the example", i+1, d.Summary, d.Signature)
		case e.Summary != "" && d.Summary != wording.PlainLine(e.Summary):
			return fmt.Errorf("example %d gets the summary %q, not %q: correct one of them", i+1, d.Summary, wording.PlainLine(e.Summary))
		}
	}
	return nil
}
