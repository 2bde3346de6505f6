// Package ciscript finds out from GitLab's merged CI configuration what a job runs,
// and what may run in the sandbox in its place.
package ciscript

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Job is one job of a pipeline, with its defaults filled in.
type Job struct {
	// Steps are its before_script and script.
	Steps []string
	// Variables are expanded. Those that only GitLab's settings hold are missing.
	Variables map[string]string
	Image     string
	// Services is set if it needs containers beside its own.
	Services bool
	// Deploys is set if it may change something outside its own folder.
	Deploys bool
}

// definition has the keywords that matter of a job, of `default`, or of the file's top level.
type definition struct {
	Stage       string               `yaml:"stage"`
	Before      yaml.Node            `yaml:"before_script"`
	Script      yaml.Node            `yaml:"script"`
	Image       yaml.Node            `yaml:"image"`
	Services    yaml.Node            `yaml:"services"`
	Environment yaml.Node            `yaml:"environment"`
	Variables   map[string]yaml.Node `yaml:"variables"`
	Parallel    yaml.Node            `yaml:"parallel"`
	Inherit     struct {
		Default   yaml.Node `yaml:"default"`
		Variables yaml.Node `yaml:"variables"`
	} `yaml:"inherit"`
}

// ErrNoScript means that the configuration has no script under a job's name, as for a job of a child pipeline.
var ErrNoScript = errors.New("GitLab's merged configuration has no script for the job")

// instance splits the name of one of several parallel jobs: "test 2/3", or "test: [linux, 20]".
var instance = regexp.MustCompile(`^(.*?)(?: (\d+)/(\d+)|: \[(.*)\])$`)

// Find returns the job with this name. Predefined are the variables that GitLab would add.
func Find(merged, name string, predefined map[string]string) (Job, error) {
	var file map[string]yaml.Node
	if err := yaml.Unmarshal([]byte(merged), &file); err != nil {
		return Job{}, fmt.Errorf("read GitLab's merged configuration: %w", err)
	}
	node, parts := file[name], []string(nil)
	if node.IsZero() {
		if parts = instance.FindStringSubmatch(name); parts != nil {
			node = file[parts[1]]
		}
	}
	var own, defaults definition
	var globals map[string]yaml.Node
	if err := errors.Join(node.Decode(&own), new(file["default"]).Decode(&defaults), new(file["variables"]).Decode(&globals)); err != nil {
		return Job{}, fmt.Errorf("read GitLab's merged configuration: %w", err)
	}
	inherited := func(key string, job, byDefault yaml.Node) *yaml.Node {
		for _, node := range []yaml.Node{job, byDefault, file[key]} {
			if !node.IsZero() && node.ShortTag() != "!!null" {
				return &node
			}
			if !inherits(&own.Inherit.Default, key) {
				break
			}
		}
		return new(yaml.Node)
	}
	script := scalars(&own.Script)
	if len(script) == 0 {
		return Job{}, ErrNoScript
	}

	maps.DeleteFunc(globals, func(name string, _ yaml.Node) bool { return !inherits(&own.Inherit.Variables, name) })
	variables := variables{}
	for name, value := range predefined {
		variables[name] = variable{value: value, final: true}
	}
	variables.add(globals)
	variables.add(own.Variables)
	if parts != nil {
		variables.addInstance(field(&own.Parallel, "matrix"), parts[2], parts[3], parts[4])
	}
	image := inherited("image", own.Image, defaults.Image)
	job := Job{
		Steps:     append(scalars(inherited("before_script", own.Before, defaults.Before)), script...),
		Variables: variables.expanded(),
		Image:     variables.expand(cmp.Or(resolved(image).Value, field(image, "name").Value)),
		Services:  len(resolved(inherited("services", own.Services, defaults.Services)).Content) > 0,
	}
	job.Deploys = !own.Environment.IsZero() || deployName.MatchString(name) || deployStage.MatchString(own.Stage) || slices.ContainsFunc(job.Steps, deploys)
	return job, nil
}

func inherits(rule *yaml.Node, name string) bool {
	if rule = resolved(rule); rule.Kind == yaml.SequenceNode {
		return slices.Contains(scalars(rule), name)
	}
	return rule.Value != "false"
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// field returns an empty node where there is no such key.
func field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping = resolved(mapping); mapping.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				return resolved(pair[1])
			}
		}
	}
	return new(yaml.Node)
}

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 10_000

// scalars flattens a value, or nested lists of values.
func scalars(node *yaml.Node) (values []string) {
	room := maxNodes
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		node, room = resolved(node), room-1
		if node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null" {
			values = append(values, node.Value)
		}
		for _, item := range node.Content {
			if node.Kind == yaml.SequenceNode && room > 0 {
				walk(item)
			}
		}
	}
	walk(node)
	return values
}

type variable struct {
	value string
	final bool // needs no more expanding
}

type variables map[string]variable

func (v variables) add(nodes map[string]yaml.Node) {
	for name, node := range nodes {
		v[name] = variable{value: cmp.Or(resolved(&node).Value, field(&node, "value").Value), final: field(&node, "expand").Value == "false"}
	}
}

// addInstance adds what sets one of several parallel jobs apart.
func (v variables) addInstance(matrix *yaml.Node, index, total, combination string) {
	if index != "" {
		v["CI_NODE_INDEX"], v["CI_NODE_TOTAL"] = variable{value: index}, variable{value: total}
	}
	values := strings.Split(combination, ", ")
	for _, entry := range matrix.Content {
		entry = resolved(entry)
		fits := entry.Kind == yaml.MappingNode && len(entry.Content) == 2*len(values)
		for i := 0; fits && i < len(values); i++ {
			fits = slices.Contains(scalars(entry.Content[2*i+1]), values[i])
		}
		if fits {
			for i, value := range values {
				v[entry.Content[2*i].Value] = variable{value: value}
			}
			return
		}
	}
}

// maxValue is far above any real variable, and bounds what references can make of a few.
const maxValue = 32 << 10

func (v variables) expand(text string) string {
	room := maxValue
	return os.Expand(text, func(name string) string {
		if name == "$" {
			return name
		}
		value := v.get(name)
		value = value[:min(len(value), room)]
		room -= len(value)
		return value
	})
}

func (v variables) get(name string) string {
	found, known := v[name]
	if known && !found.final {
		v[name] = variable{final: true} // what refers to itself finds nothing
		v[name] = variable{value: v.expand(found.value), final: true}
	}
	return v[name].value
}

// expanded leaves PATH out: on a runner, it would add to one that is not known here.
func (v variables) expanded() map[string]string {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(v)) {
		values[name] = v.get(name)
	}
	delete(values, "PATH")
	return values
}
