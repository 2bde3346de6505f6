package gitlabsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	ciFile       = ".gitlab-ci.yml"
	referenceTag = "!reference"
	maxCINesting = 10
)

// mapping is a YAML mapping.
type mapping = map[string]any

// mergedCI is a project's CI configuration with includes, extends and references worked in.
type mergedCI struct {
	project  *Project
	commit   *commit
	top      mapping
	included []string
}

// mergeCI reads the configuration at a commit. Its error is what GitLab would show.
func (p *Project) mergeCI(c *commit) (*mergedCI, error) {
	source, _ := p.repo.file(c, ciFile)
	if strings.TrimSpace(source) == "" {
		return nil, configError("Please provide content of " + ciFile)
	}
	m := &mergedCI{project: p, commit: c}
	var err error
	if m.top, err = m.load(source); err != nil {
		return nil, err
	}
	extended := mapping{}
	for name := range m.top {
		if extended[name], err = m.extend(name, 0); err != nil {
			return nil, err
		}
	}
	m.top = extended
	resolved, err := m.resolve(m.top, 0)
	if err != nil {
		return nil, err
	}
	m.top = resolved.(mapping)
	if stages, given := m.top["stages"].([]any); given {
		m.top["stages"] = slices.Concat([]any{".pre"}, without(stages, []any{".pre", ".post"}), []any{".post"})
	}
	return m, nil
}

// configError is worded as GitLab words it.
type configError string

func (e configError) Error() string { return string(e) }

func invalidConfig(format string, args ...any) error {
	return configError(fmt.Sprintf(format, args...))
}

func unimplemented(what string) error {
	return invalidConfig("the simulator does not implement %s", what)
}

func (m *mergedCI) text() string { return "---\n" + string(must(yaml.Marshal(m.top))) }

// load parses one file, and lays it over those that it includes.
func (m *mergedCI) load(source string) (mapping, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		return nil, err
	}
	markReferences(&document)
	var own mapping
	if err := document.Decode(&own); err != nil {
		return nil, configError("Invalid configuration format")
	}
	below := mapping{}
	for _, include := range listed(own["include"]) {
		if entry, isMapping := include.(mapping); isMapping && len(entry) == 1 {
			include = entry["local"]
		}
		name, isLocal := include.(string)
		if !isLocal || strings.Contains(name, "://") || strings.Contains(name, "*") {
			return nil, unimplemented("includes other than single local files")
		}
		if name = strings.TrimPrefix(name, "/"); slices.Contains(m.included, name) {
			continue
		}
		m.included = append(m.included, name)
		source, found := m.project.repo.file(m.commit, name)
		if !found {
			return nil, invalidConfig("Local file `%s` does not exist!", name)
		}
		part, err := m.load(source)
		if err != nil {
			return nil, err
		}
		below = overlay(below, part)
	}
	delete(own, "include")
	return overlay(below, own), nil
}

// markReferences turns each tagged list into a mapping from the tag, which survives decoding.
func markReferences(node *yaml.Node) {
	for _, child := range node.Content {
		markReferences(child)
	}
	if node.Tag == referenceTag {
		*node = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
			{Kind: yaml.ScalarNode, Tag: "!!str", Value: referenceTag}, {Kind: yaml.SequenceNode, Content: node.Content},
		}}
	}
}

// listed reads a value that may be one item or a list.
func listed(value any) []any {
	if list, isList := value.([]any); isList || value == nil {
		return list
	}
	return []any{value}
}

// overlay merges mappings deeply. Anything else, lists too, is replaced.
func overlay(below, above mapping) mapping {
	all := mapping{}
	maps.Copy(all, below)
	for key, value := range above {
		lower, both := all[key].(mapping)
		if upper, isMapping := value.(mapping); both && isMapping && lower[referenceTag] == nil && upper[referenceTag] == nil {
			value = overlay(lower, upper)
		}
		all[key] = value
	}
	return all
}

// extend lays an entry over those that it extends. The keyword itself stays, as in GitLab.
func (m *mergedCI) extend(name string, depth int) (any, error) {
	entry, isMapping := m.top[name].(mapping)
	if !isMapping {
		return m.top[name], nil
	}
	if depth > maxCINesting {
		return nil, invalidConfig("%s: circular dependency detected in `extends`", name)
	}
	below := mapping{}
	for _, parent := range listed(entry["extends"]) {
		base, err := m.extend(fmt.Sprint(parent), depth+1)
		if err != nil {
			return nil, err
		}
		keys, isMapping := base.(mapping)
		if !isMapping {
			return nil, invalidConfig("%s: unknown keys in `extends` (%v)", name, parent)
		}
		below = overlay(below, keys)
	}
	return overlay(below, entry), nil
}

// resolve replaces references. One to a list leaves a list within a list, as in GitLab.
func (m *mergedCI) resolve(value any, depth int) (_ any, err error) {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			if list[i], err = m.resolve(item, depth); err != nil {
				return nil, err
			}
		}
		return list, nil
	case mapping:
		if path, isReference := value[referenceTag].([]any); isReference {
			var target any = m.top
			for _, key := range path {
				keys, _ := target.(mapping)
				target = keys[fmt.Sprint(key)]
			}
			if target == nil || depth > maxCINesting {
				return nil, invalidConfig("!reference %q could not be found, or is part of a circular chain", path)
			}
			return m.resolve(target, depth+1)
		}
		keys := mapping{}
		for key, item := range value {
			if keys[key], err = m.resolve(item, depth); err != nil {
				return nil, err
			}
		}
		return keys, nil
	}
	return value, nil
}
