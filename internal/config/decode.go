package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/spelling"
	"pitcrew/parsers/textfile"
)

const (
	maxFileSize = 4 << 20
	// maxValues counts an alias each time that it is used, since a short file can hold billions so.
	maxValues  = 500_000
	fileSuffix = "_file"
)

// A decoder fills settings from YAML. It walks the tree itself, because the
// library's own errors name Go types, and quote values that may be secrets.
type decoder struct {
	source string // the file or variable being read
	dir    string // where relative paths start
	inline bool   // the source has no lines to name
	values *int   // read so far from a file
}

func (d decoder) file(data []byte, into reflect.Value) error {
	if len(data) > maxFileSize {
		return fmt.Errorf("%s is over %d MiB, too large for settings", d.source, maxFileSize>>20)
	}
	d.values = new(int)
	err := d.documents(data, into)
	// Settings that were copied from a web page look right, and the error would not say why they are not.
	if before, _, found := strings.Cut(textfile.Decode(data), "\u00a0"); found && err != nil {
		return fmt.Errorf("%w\n%s line %d has a no-break space, which YAML does not take for a space; type it anew",
			err, d.source, strings.Count(before, "\n")+1)
	}
	return err
}

func (d decoder) documents(data []byte, into reflect.Value) error {
	stream, seen := yaml.NewDecoder(bytes.NewReader(data)), false
	for {
		var document yaml.Node
		switch err := stream.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s is not valid YAML: %s; check the indentation (spaces only), and quote values that start with @ or *",
				d.source, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		root := document.Content[0]
		if root.ShortTag() == "!!null" {
			continue
		}
		if seen {
			return d.errorAt(root, "a second YAML document starts here; remove the --- above it")
		}
		seen = true
		if err := d.value(root, into, ""); err != nil {
			return err
		}
	}
}

func (d decoder) value(node *yaml.Node, into reflect.Value, key string) error {
	if d.values != nil {
		if *d.values++; *d.values > maxValues {
			return d.errorAt(node, fmt.Sprintf("the settings hold over %d values, aliases counted; use fewer", maxValues))
		}
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case node.ShortTag() == "!!null":
		return nil
	case isScalar(into.Type()):
		return d.scalar(node, into, key)
	case into.Kind() == reflect.Slice:
		return d.list(node, into, key)
	case node.Kind != yaml.MappingNode:
		return d.errorAt(node, strings.TrimSpace(key+" must hold lines of the form `key: value`"))
	case into.Kind() == reflect.Map:
		return d.table(node, into, key)
	}
	return d.section(node, into, key)
}

func (d decoder) section(node *yaml.Node, into reflect.Value, section string) error {
	fields := fieldsOf(into.Type())
	seen := map[int]bool{}
	var problems []error
	for pair := range slices.Chunk(node.Content, 2) {
		name := strings.ReplaceAll(strings.ToLower(pair[0].Value), "-", "_")
		field, known := fields[name]
		switch key := join(section, name); {
		case !known:
			problems = append(problems, d.errorAt(pair[0], fmt.Sprintf("unknown key %q; the nearest valid key is %q",
				join(section, pair[0].Value), nearestKey(into.Type(), section, name))))
		case seen[field.index]:
			problems = append(problems, d.errorAt(pair[0], key+" is set twice; keep one"))
		case field.fromFile:
			problems = append(problems, d.secretFile(pair[1], into.Field(field.index), key))
		default:
			problems = append(problems, d.value(pair[1], into.Field(field.index), key))
		}
		if known {
			seen[field.index] = true
		}
	}
	return errors.Join(problems...)
}

func (d decoder) table(node *yaml.Node, into reflect.Value, key string) error {
	into.Set(reflect.MakeMap(into.Type()))
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
		entry := fmt.Sprintf("%s: %q", key, pair[0].Value)
		if err := errors.Join(d.scalar(pair[0], name, entry), d.value(pair[1], value, join(key, pair[0].Value))); err != nil {
			return err
		}
		if into.MapIndex(name).IsValid() {
			return d.errorAt(pair[0], entry+" is set twice; keep one")
		}
		into.SetMapIndex(name, value)
	}
	return nil
}

// list also takes a single value, and names separated by commas.
func (d decoder) list(node *yaml.Node, into reflect.Value, key string) error {
	items := []*yaml.Node{node}
	switch {
	case node.Kind == yaml.SequenceNode:
		items = node.Content
	case node.Kind == yaml.ScalarNode && into.Type().Elem().Kind() == reflect.String:
		items = nil
		for item := range strings.FieldsFuncSeq(node.Value, func(r rune) bool { return r == ',' || r == '\n' }) {
			items = append(items, literal(item, node.Line))
		}
	}
	into.SetZero()
	for _, item := range items {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.value(item, value, key); err != nil {
			return err
		}
		if !value.IsZero() {
			into.Set(reflect.Append(into, value))
		}
	}
	return nil
}

func (d decoder) scalar(node *yaml.Node, into reflect.Value, key string) error {
	if node.Kind != yaml.ScalarNode {
		return d.errorAt(node, key+" must be a single value; put it in quotes if it has brackets or a colon")
	}
	trimmed := *node
	if trimmed.Value = strings.TrimSpace(node.Value); trimmed.Value == "" {
		return nil
	}
	if into.CanInt() || into.Kind() == reflect.Bool { // quotes around these change nothing
		trimmed.Tag, trimmed.Style = "", 0
	}
	var wrongType *yaml.TypeError
	switch err := trimmed.Decode(into.Addr().Interface()); {
	case errors.As(err, &wrongType):
		return d.errorAt(node, key+" must be "+expected(into.Type()))
	case err != nil && strings.HasPrefix(err.Error(), "must "):
		return d.errorAt(node, key+" "+err.Error())
	case err != nil:
		return d.errorAt(node, key+": "+err.Error())
	}
	if into.Type() == reflect.TypeFor[File]() {
		into.SetString(d.path(into.String()))
	}
	return nil
}

func (d decoder) secretFile(node *yaml.Node, into reflect.Value, key string) error {
	data, err := os.ReadFile(d.path(strings.TrimSpace(node.Value)))
	if err != nil {
		// The path is left out: people paste the secret itself here.
		return d.errorAt(node, fmt.Sprintf("%s must name a readable file: %v", key, errors.Unwrap(err)))
	}
	secret := strings.TrimSpace(textfile.Decode(data))
	switch {
	case secret == "":
		return d.errorAt(node, key+" names an empty file")
	case strings.ContainsRune(secret, 0):
		return d.errorAt(node, key+" names a file that is not text; save it as UTF-8")
	case into.Kind() == reflect.String && strings.ContainsAny(secret, "\r\n"):
		return d.errorAt(node, key+" names a file of several lines; leave only the secret in it")
	}
	return d.value(literal(secret, node.Line), into, key)
}

func (d decoder) path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(d.dir, file)
}

func (d decoder) errorAt(node *yaml.Node, problem string) error {
	if d.inline {
		return fmt.Errorf("%s: %s", d.source, problem)
	}
	return fmt.Errorf("%s line %d: %s", d.source, node.Line, problem)
}

func literal(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: line}
}

func expected(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "a duration with its unit, such as 90s or 5m"
	case t.Kind() == reflect.Bool:
		return "true or false"
	}
	return "a whole number"
}

func isScalar(t reflect.Type) bool {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return true
	}
	return t.Kind() != reflect.Struct && t.Kind() != reflect.Map && t.Kind() != reflect.Slice
}

type field struct {
	index    int
	fromFile bool
}

// fieldsOf returns a section's fields by key. A secret has two keys.
func fieldsOf(section reflect.Type) map[string]field {
	fields := map[string]field{}
	for i := range section.NumField() {
		f := section.Field(i)
		name := f.Tag.Get("yaml")
		if name == "-" {
			continue
		}
		fields[name] = field{index: i}
		if f.Type == reflect.TypeFor[Secret]() || f.Type == reflect.TypeFor[[]Secret]() {
			fields[name+fileSuffix] = field{index: i, fromFile: true}
		}
	}
	return fields
}

// keysOf returns the dotted key of every setting below a section.
func keysOf(section reflect.Type) []string {
	var keys []string
	for name, f := range fieldsOf(section) {
		inner := section.Field(f.index).Type
		if inner.Kind() != reflect.Struct || isScalar(inner) {
			keys = append(keys, name)
			continue
		}
		for _, key := range keysOf(inner) {
			keys = append(keys, join(name, key))
		}
	}
	slices.Sort(keys)
	return keys
}

// nearestKey looks at deeper keys too, for those who write gitlab_url for gitlab.url.
func nearestKey(section reflect.Type, prefix, name string) string {
	nearest, _ := spelling.Nearest(name, append(slices.Sorted(maps.Keys(fieldsOf(section))), keysOf(section)...))
	return join(prefix, nearest)
}

func join(section, name string) string {
	return strings.TrimPrefix(section+"."+name, ".")
}
