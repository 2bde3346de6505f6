package config

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// ProjectFile holds a project's own settings. It is read from the default
// branch, so that a change cannot set its own rules.
const ProjectFile = ".pitcrew.yml"

// Project is a project's own settings. It must hold no Secret and no File,
// which would let a repository read the bot's disk.
type Project struct {
	Explain   ProjectExplain   `yaml:"explain"`
	Reminders ProjectReminders `yaml:"reminders"`
	Testers   ProjectTesters   `yaml:"testers"`
	Fix       ProjectFix       `yaml:"fix"`
	Review    ProjectReview    `yaml:"review"`
}

// ProjectExplain tunes the explanation of a project's failed jobs.
type ProjectExplain struct {
	AutoRetry  bool   `yaml:"auto_retry"`
	Dockerfile string `yaml:"dockerfile"`
	// NginxArtifact is the rendered file in the failed job's artifacts.
	NginxArtifact string `yaml:"nginx_artifact"`
	NginxTemplate string `yaml:"nginx_template"`
}

// DefaultProject returns the settings of a project with no ProjectFile.
func DefaultProject() Project {
	return Project{
		Explain:   ProjectExplain{Dockerfile: "Dockerfile"},
		Reminders: defaultProjectReminders(),
		Fix:       defaultProjectFix(),
		Review:    defaultProjectReview(),
	}
}

// Spellings returns the names under which people save a YAML file. The first that exists counts.
func Spellings(name string) []string {
	return []string{name, strings.TrimSuffix(name, ".yml") + ".yaml"}
}

// ParseProject reads a ProjectFile that was saved as name. Beside an error it returns the defaults.
func ParseProject(name string, data []byte) (Project, error) {
	project := DefaultProject()
	if err := (decoder{source: name}).file(data, reflect.ValueOf(&project).Elem()); err != nil {
		return DefaultProject(), err
	}
	if err := errors.Join(project.Reminders.validate(), project.Testers.validate(), project.Fix.validate(), project.Review.validate()); err != nil {
		return DefaultProject(), fmt.Errorf("%s: %w", name, err)
	}
	return project, nil
}
