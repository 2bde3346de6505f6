package config

// Reminders is the operator's part of the reminders settings.
type Reminders struct{}

func defaultReminders() Reminders { return Reminders{} }

func (Reminders) validate() error { return nil }

// ProjectReminders is a project's part of the reminders settings.
type ProjectReminders struct{}

func defaultProjectReminders() ProjectReminders { return ProjectReminders{} }

func (ProjectReminders) validate() error { return nil }
