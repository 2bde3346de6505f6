package gitlabsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ciConfig is a merged configuration, parsed.
type ciConfig struct {
	stages    []string
	variables variables
	workflow  flat[ciRule]
	jobs      []*script // in running order
}

// script is a job of .gitlab-ci.yml, with the file's defaults filled in.
type script struct {
	name         string
	Stage        string            `yaml:"stage"`
	Variables    variables         `yaml:"variables"`
	Before       flat[string]      `yaml:"before_script"`
	Script       flat[string]      `yaml:"script"`
	After        flat[string]      `yaml:"after_script"`
	AllowFailure *bool             `yaml:"allow_failure"`
	Tags         flat[string]      `yaml:"tags"`
	When         string            `yaml:"when"`
	Rules        flat[ciRule]      `yaml:"rules"`
	Only         *policy           `yaml:"only"`
	Except       *policy           `yaml:"except"`
	Needs        *flat[dependency] `yaml:"needs"`
	Environment  jobEnvironment    `yaml:"environment"`
	Artifacts    struct {
		Paths flat[string] `yaml:"paths"`
		When  string       `yaml:"when"`
	} `yaml:"artifacts"`

	Other map[string]yaml.Node `yaml:",inline"`
}

// inertKeywords make no difference to what this shell runner does with a job.
var inertKeywords = []string{"image", "services", "cache", "interruptible", "timeout", "extends", "retry", "coverage", "dependencies", "resource_group"}

// flat is one item, or a list that may hold lists.
type flat[T any] []T

func (f *flat[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		*f = make(flat[T], 1)
		return node.Decode(&(*f)[0])
	}
	var lists []flat[T]
	err := node.Decode(&lists)
	*f = append(flat[T]{}, slices.Concat(lists...)...)
	return err
}

// shortOrLong decodes a keyword that is a mapping, or for short only that mapping's main value.
func shortOrLong[Short, Long any](node *yaml.Node, short *Short, long *Long) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode(long)
	}
	return node.Decode(short)
}

type variables map[string]string

func (v *variables) UnmarshalYAML(node *yaml.Node) error {
	var given map[string]yaml.Node
	err := node.Decode(&given)
	*v = variables{}
	for name, node := range given {
		var long struct{ Value string }
		err = cmp.Or(err, shortOrLong(&node, &long.Value, &long))
		(*v)[name] = long.Value
	}
	return err
}

type dependency struct {
	Job      string
	Optional bool
}

func (n *dependency) UnmarshalYAML(node *yaml.Node) error {
	type long dependency
	return shortOrLong(node, &n.Job, (*long)(n))
}

type jobEnvironment struct{ Name string }

func (e *jobEnvironment) UnmarshalYAML(node *yaml.Node) error {
	type long jobEnvironment
	return shortOrLong(node, &e.Name, (*long)(e))
}

// parse checks the configuration. A keyword that the runner would otherwise ignore is an error.
func (m *mergedCI) parse() (*ciConfig, error) {
	var file struct {
		Stages    []string     `yaml:"stages"`
		Variables variables    `yaml:"variables"`
		Before    flat[string] `yaml:"before_script"`
		After     flat[string] `yaml:"after_script"`
		Default   script       `yaml:"default"`
		Workflow  struct {
			Rules flat[ciRule] `yaml:"rules"`
		} `yaml:"workflow"`
		Other map[string]yaml.Node `yaml:",inline"`
	}
	if err := yaml.Unmarshal([]byte(m.text()), &file); err != nil {
		return nil, err
	}
	config := &ciConfig{stages: file.Stages, variables: file.Variables, workflow: file.Workflow.Rules}
	if config.stages == nil {
		config.stages = []string{".pre", "build", "test", "deploy", ".post"}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Other)) {
		if strings.HasPrefix(name, ".") || slices.Contains(inertKeywords, name) {
			continue
		}
		job := &script{
			name: name, Stage: "test", When: onSuccess, Tags: file.Default.Tags, Artifacts: file.Default.Artifacts,
			Before: slices.Concat(file.Before, file.Default.Before), After: slices.Concat(file.After, file.Default.After),
		}
		node := file.Other[name]
		if err := node.Decode(job); err != nil {
			return nil, invalidConfig("jobs:%s config is invalid: %v", name, err)
		}
		if err := job.check(config.stages); err != nil {
			return nil, err
		}
		config.jobs = append(config.jobs, job)
	}
	if len(config.jobs) == 0 {
		return nil, configError("jobs config should contain at least one visible job")
	}
	slices.SortStableFunc(config.jobs, func(a, b *script) int {
		return cmp.Compare(slices.Index(config.stages, a.Stage), slices.Index(config.stages, b.Stage))
	})
	return config, nil
}

func (sc *script) check(stages []string) error {
	switch unknown := without(slices.Sorted(maps.Keys(sc.Other)), inertKeywords); {
	case len(unknown) > 0:
		return unimplemented(fmt.Sprintf("%q, in job %q", unknown[0], sc.name))
	case len(sc.Script) == 0:
		return invalidConfig("jobs:%s config should implement the script:, run:, or trigger: keyword", sc.name)
	case !slices.Contains(stages, sc.Stage):
		return invalidConfig("%s job: chosen stage %s does not exist; available stages are %s", sc.name, sc.Stage, strings.Join(stages, ", "))
	case sc.Rules != nil && (sc.Only != nil || sc.Except != nil):
		return invalidConfig("jobs:%s config key may not be used with `rules`: only, except", sc.name)
	case !slices.Contains([]string{onSuccess, onFailure, always, Manual}, sc.When):
		return unimplemented(fmt.Sprintf("when: %s, in job %q", sc.When, sc.name))
	}
	return nil
}

func (sc *script) allowedToFail() bool { return sc.AllowFailure != nil && *sc.AllowFailure }
