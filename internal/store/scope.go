package store

import "time"

// A Scope is the part of history that a figure is about: from one time up to another,
// in one project or, with none given, in all.
type Scope struct {
	Project  string
	From, To time.Time
}

// Where returns the condition for rows that have a project, and a time in column. It takes Args.
func (s Scope) Where(column string) string {
	where := column + " >= $1 AND " + column + " < $2"
	if s.Project != "" { // an OR would keep the index from being used
		where += " AND project = $3"
	}
	return where
}

// Args returns the values of Where's placeholders.
func (s Scope) Args() []any {
	args := []any{s.From.UnixMilli(), s.To.UnixMilli()}
	if s.Project != "" {
		args = append(args, s.Project)
	}
	return args
}
