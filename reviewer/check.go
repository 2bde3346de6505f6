package reviewer

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/config"
	"pitcrew/internal/llm"
	"pitcrew/parsers/lazy"
	"pitcrew/parsers/textfile"
)

// maxGuidance bounds a check, and each file of instructions.
const maxGuidance = 64 << 10

// A Check is one reviewer's brief: a Markdown file that says what to flag and what
// not to, under an optional header.
type Check struct {
	Name string
	Text string
	// Role picks the model.
	Role     llm.Task
	Category string
	Tiers    []config.Depth
	// Paths, if any, limit the check to changes that touch one of them.
	Paths config.Globs
	// Needs is "instructions" or "agents.md" for a check that is of no use without them.
	Needs string
	// Scope makes it a criterion, and Priority is then that of its findings.
	Scope    Scope
	Priority config.Priority

	builtIn bool
	// fault is what is wrong with the file. Such a check fails, so that it is missed.
	fault error
}

// What a check can need.
const (
	needsInstructions = "instructions"
	needsAgentsFile   = "agents.md"
)

var allTiers = []config.Depth{config.Trivial, config.Lite, config.Full}

//go:embed checks/*.md
var checkFiles embed.FS

var builtInChecks = sync.OnceValue(func() []Check {
	names, _ := fs.Glob(checkFiles, "checks/*.md")
	checks := make([]Check, len(names))
	for i, name := range names {
		data, _ := checkFiles.ReadFile(name)
		checks[i] = ParseCheck(name, data)
		checks[i].builtIn = true
	}
	return checks
})

// ParseCheck reads a check's file. The check takes the file's name.
func ParseCheck(file string, data []byte) Check { return parseCheck(file, data, "") }

// ParseCriterion is ParseCheck for a criterion, whose scope is the diff unless it says otherwise.
func ParseCriterion(file string, data []byte) Check { return parseCheck(file, data, DiffScope) }

func parseCheck(file string, data []byte, scope Scope) Check {
	name := strings.ToLower(path.Base(file))
	c := Check{
		Name: strings.TrimSuffix(name, path.Ext(name)), Role: llm.Review, Category: "standards",
		Tiers: allTiers, Scope: scope,
	}
	if err := c.parse(data); err != nil {
		c.fault = fmt.Errorf("%s: %w", file, err)
	}
	return c
}

// Err says what is wrong with the check's file.
func (c Check) Err() error { return c.fault }

var strayScope = lazy.Regexp(`(?im)^\W*scope\W+repo(?:sitory)?\W*$`)

func (c *Check) parse(data []byte) error {
	text, err := guidance(data)
	if err != nil {
		return err
	}
	if first, rest, _ := strings.Cut(text, "\n"); strings.TrimSpace(first) == "---" {
		header, body, closed := strings.Cut("\n"+rest, "\n---")
		if !closed {
			return errors.New("the header is not closed; end it with a line of ---")
		}
		if err := c.readHeader(header); err != nil {
			return err
		}
		_, text, _ = strings.Cut(body, "\n")
	}
	if c.Text = strings.TrimSpace(text); c.Text == "" {
		return errors.New("it is empty; say what to flag and what not to")
	}
	switch {
	case c.Scope == DiffScope && strayScope().MatchString(c.Text):
		return errors.New("the scope stands in the text; start the file with the three lines ---, scope: repository and ---")
	case c.Priority != "" && !c.isCriterion():
		return errors.New("only a criterion has a priority; add scope: diff to make it one")
	}
	c.Priority = cmp.Or(c.Priority, config.P2)
	return c.Paths.Validate("paths")
}

// words is one value or a list of them.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func (c *Check) readHeader(text string) error {
	var header map[string]words
	if err := yaml.Unmarshal([]byte(text), &header); err != nil {
		return fmt.Errorf("the header must hold lines of the form `key: value`, with quotes around a value that starts with *: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(header)) {
		if err := c.set(strings.ToLower(key), header[key]); err != nil {
			return fmt.Errorf("%s %w", key, err)
		}
	}
	return nil
}

func (c *Check) set(key string, values words) (err error) {
	value := strings.Join(values, ",")
	switch key {
	case "role":
		return config.Choose(&c.Role, value, llm.Review, llm.Light, llm.Judge)
	case "category":
		return config.Choose(&c.Category, value, categories...)
	case "needs":
		return config.Choose(&c.Needs, value, needsInstructions, needsAgentsFile)
	case "scope":
		return config.Choose(&c.Scope, value, DiffScope, RepositoryScope)
	case "priority":
		return c.Priority.UnmarshalText([]byte(value))
	case "paths":
		c.Paths = config.Globs(values)
	case "tiers":
		names := strings.Split(value, ",")
		c.Tiers = make([]config.Depth, len(names))
		for i := 0; i < len(names) && err == nil; i++ {
			err = config.Choose(&c.Tiers[i], names[i], allTiers...)
		}
	case "name", "title", "description": // for people
	default:
		err = errors.New("is not a key of the header, which has scope, priority, role, category, tiers, paths and needs")
	}
	return err
}

// guidance turns a file that people have written for the reviewer into text.
func guidance(data []byte) (string, error) {
	if len(data) > maxGuidance {
		return "", fmt.Errorf("it is over %d KiB, too long for a prompt; shorten it", maxGuidance>>10)
	}
	text := textfile.Decode(data)
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not text; save it as UTF-8")
	}
	return strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)), nil
}
