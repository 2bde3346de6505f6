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
)

// Limits on a file of signatures.
const (
	// MaxFileSize is the largest file that With takes, in bytes.
	MaxFileSize = 256 << 10
	maxPatterns = 1000
)

// With returns a copy of c with the signatures of a YAML file in front. One with
// the id of an earlier signature replaces it. The name is for error messages.
func (c *Catalogue) With(name string, data []byte) (*Catalogue, error) {
	added, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	with := &Catalogue{}
	ids := map[string]bool{}
	for _, s := range added {
		ids[s.ID] = true
		with.entries = append(with.entries, entry{
			id: s.ID, own: true, match: s.match, command: s.command, reasons: s.Reasons,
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
	var all []written
	count := 0
	for _, item := range items {
		var d definition
		if err := conform(item, reflect.TypeOf(d)); err != nil {
			return nil, err
		}
		if err := item.Decode(&d); err != nil {
			return nil, fmt.Errorf("line %d: %w", item.Line, err)
		}
		w := written{newSignature(d), item.Line}
		if count += len(w.Reasons) + len(w.patterns()); count > maxPatterns {
			return nil, w.fault(fmt.Errorf("the file has more than %d patterns and reasons: remove some", maxPatterns))
		}
		if err := w.validate(); err != nil {
			return nil, w.fault(err)
		}
		if i := slices.IndexFunc(all, func(other written) bool { return other.ID == w.ID }); i >= 0 {
			return nil, w.fault(fmt.Errorf("line %d has the same id: rename one", all[i].line))
		}
		all = append(all, w)
	}
	return all, nil
}

func listItems(data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than %d KiB: shorten its examples", MaxFileSize>>10)
	}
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
// It also settles what has only one meaning: the letter case of keys, and a
// single value where a list may stand.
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
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		key.Value = normalised(key.Value)
		i := slices.Index(keys, key.Value)
		if i < 0 {
			return fmt.Errorf("line %d: unknown key %.64q: use one of %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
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
		case e.Summary != "" && d.Summary != oneLine(e.Summary):
			return fmt.Errorf("example %d gets the summary %q, not %q: correct one of them", i+1, d.Summary, oneLine(e.Summary))
		}
	}
	return nil
}
