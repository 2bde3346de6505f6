package gitlabsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// script is a job of .gitlab-ci.yml, with the file's defaults filled in.
type script struct {
	name         string
	Stage        string            `yaml:"stage"`
	Variables    map[string]string `yaml:"variables"`
	Before       commands          `yaml:"before_script"`
	Script       commands          `yaml:"script"`
	After        commands          `yaml:"after_script"`
	AllowFailure bool              `yaml:"allow_failure"`
	Tags         []string          `yaml:"tags"`

	Other map[string]yaml.Node `yaml:",inline"`
}

// commands are one string, or a list that may hold lists.
type commands []string

func (c *commands) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*c = commands{node.Value}
		return nil
	}
	var lists []commands
	err := node.Decode(&lists)
	*c = append(commands{}, slices.Concat(lists...)...)
	return err
}

// inertKeywords make no difference to what a shell runner does with a job.
var inertKeywords = []string{"image", "cache", "interruptible", "timeout"}

// parseCI returns the stages and the jobs, in running order. Its error is what
// GitLab would show. It panics on a keyword that it would otherwise ignore.
func parseCI(source string) (stages []string, jobs []*script, err error) {
	var file struct {
		Stages    []string             `yaml:"stages"`
		Variables map[string]string    `yaml:"variables"`
		Before    commands             `yaml:"before_script"`
		After     commands             `yaml:"after_script"`
		Default   script               `yaml:"default"`
		Other     map[string]yaml.Node `yaml:",inline"`
	}
	if err := yaml.Unmarshal([]byte(source), &file); err != nil {
		return nil, nil, err
	}
	if file.Stages == nil {
		file.Stages = []string{"build", "test", "deploy"}
	}
	stages = slices.Concat([]string{".pre"}, file.Stages, []string{".post"})

	for _, name := range slices.Sorted(maps.Keys(file.Other)) {
		require(name != "include" && name != "workflow" && name != "services", "the runner does not implement %q", name)
		if strings.HasPrefix(name, ".") || slices.Contains(inertKeywords, name) {
			continue
		}
		job := &script{
			name: name, Stage: "test", Variables: maps.Clone(file.Variables), Tags: file.Default.Tags,
			Before: slices.Concat(file.Before, file.Default.Before), After: slices.Concat(file.After, file.Default.After),
		}
		node := file.Other[name]
		if err := node.Decode(job); err != nil {
			return nil, nil, fmt.Errorf("jobs:%s config is invalid: %w", name, err)
		}
		for keyword := range job.Other {
			require(slices.Contains(inertKeywords, keyword), "the runner does not implement %q, in job %q", keyword, name)
		}
		if len(job.Script) == 0 {
			return nil, nil, fmt.Errorf("jobs:%s config should implement the script:, run:, or trigger: keyword", name)
		}
		if !slices.Contains(stages, job.Stage) {
			return nil, nil, fmt.Errorf("%s job: chosen stage %s does not exist; available stages are %s", name, job.Stage, strings.Join(stages, ", "))
		}
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		return nil, nil, errors.New("jobs config should contain at least one visible job")
	}
	slices.SortStableFunc(jobs, func(a, b *script) int {
		return cmp.Compare(slices.Index(stages, a.Stage), slices.Index(stages, b.Stage))
	})
	return stages, jobs, nil
}
