package config

import (
	"errors"
	"time"
)

// Testers tunes the summoning of testers.
type Testers struct {
	// Rosters are Mattermost usernames. The narrowest path that covers a project counts.
	Rosters    map[Path][]Username `yaml:"rosters"`
	NudgeAfter time.Duration       `yaml:"nudge_after"`
}

func defaultTesters() Testers { return Testers{NudgeAfter: time.Hour} }

func (t Testers) validate() error {
	return refuse(t.NudgeAfter < time.Minute, "testers.nudge_after", "must be at least 1m")
}

// Roster returns the operator's testers for a project.
func (t Testers) Roster(project string) []Username {
	roster, _ := narrowest(t.Rosters, project)
	return roster
}

// ProjectTesters says who tests a project, where, and when they are summoned unasked.
type ProjectTesters struct {
	// Roster stands in place of the operator's.
	Roster          []Username `yaml:"roster"`
	Environment     string     `yaml:"environment"`
	AfterDeployment bool       `yaml:"after_deployment"`
	AfterRelease    bool       `yaml:"after_release"`
}

func (t ProjectTesters) validate() error {
	if t.AfterDeployment && t.Environment == "" {
		return errors.New("testers.after_deployment needs testers.environment, such as staging")
	}
	return nil
}
