package config

// Fix is the operator's part of the fix settings.
type Fix struct{}

func defaultFix() Fix { return Fix{} }

func (Fix) validate() error { return nil }

// ProjectFix is a project's part of the fix settings.
type ProjectFix struct{}

func defaultProjectFix() ProjectFix { return ProjectFix{} }

func (ProjectFix) validate() error { return nil }
