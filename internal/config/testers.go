package config

// Testers is the operator's part of the testers settings.
type Testers struct{}

func defaultTesters() Testers { return Testers{} }

func (Testers) validate() error { return nil }

// ProjectTesters is a project's part of the testers settings.
type ProjectTesters struct{}

func defaultProjectTesters() ProjectTesters { return ProjectTesters{} }

func (ProjectTesters) validate() error { return nil }
