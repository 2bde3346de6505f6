// Package access decides who may be shown a project's logs and changes. The bot's
// token reaches more than most people may see, so nothing is shown without asking here.
package access

import (
	"context"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
)

// Reach is how far something may be shown.
type Reach int

// From narrow to wide.
const (
	Nobody Reach = iota
	Asker        // by direct message
	Thread
)

// A Grant says where a project's logs may be shown.
type Grant struct {
	Reach Reach `json:"reach"`
	// Code is set where those readers may see the project's files too.
	Code bool `json:"code"`
}

// A Subject is what is known about the project in question.
type Subject struct {
	ID   int64
	Path string
	// Project is called only where a binding does not settle the matter. It returns
	// nil where the project could not be looked up, which then counts as private.
	Project func() *gitlab.Project
	// Debug marks the log of a job that printed its variables.
	Debug bool
}

// SubjectOf returns the subject for a project that was looked up.
func SubjectOf(project *gitlab.Project) Subject {
	return Subject{ID: project.ID, Path: project.PathWithNamespace, Project: func() *gitlab.Project { return project }}
}

type roles interface {
	Role(ctx context.Context, userID string, project int64) (gitlab.Role, error)
}

// Policy applies the rule: public logs and bound channels in the thread, anything
// else to an asker who could read it in GitLab.
type Policy struct {
	Bindings *Bindings
	People   roles
}

// Grant returns where the answer to request may go. A request with no user, such
// as a watch's, can reach only the thread.
func (p Policy) Grant(ctx context.Context, request chat.Request, subject Subject) (Grant, error) {
	if !subject.Debug {
		bound, err := p.Bindings.Binds(ctx, request.Place.ChannelID, subject)
		switch {
		case err != nil:
			return Grant{}, err
		case bound:
			return Grant{Reach: Thread, Code: true}, nil
		case publicLogs(subject.Project()):
			return Grant{Reach: Thread, Code: subject.Project().RepositoryAccessLevel != "private"}, nil
		}
	}
	if request.UserID == "" {
		return Grant{}, nil
	}
	role, err := p.People.Role(ctx, request.UserID, subject.ID)
	if err != nil || role < roleToRead(subject) {
		return Grant{}, err
	}
	grant := Grant{Reach: Asker, Code: role >= gitlab.Reporter}
	if request.Direct {
		grant.Reach = Thread
	}
	return grant, nil
}

// Public reports whether anyone at all may read all that a bound channel is shown:
// a project's logs, code and merge requests.
func Public(project *gitlab.Project) bool {
	return publicLogs(project) && project.RepositoryAccessLevel != "private" && project.MergeRequestsAccessLevel != "private"
}

// publicLogs reports whether anyone at all may read a project's job logs.
func publicLogs(project *gitlab.Project) bool {
	return project != nil && project.Visibility == "public" && project.PublicJobs && project.BuildsAccessLevel == "enabled"
}

// roleToRead follows GitLab's rules for members. An internal project is open to
// others too, but not to external users, whom only an admin can tell apart.
func roleToRead(subject Subject) gitlab.Role {
	switch {
	case subject.Debug:
		return gitlab.Developer
	case subject.Project() != nil && subject.Project().PublicJobs:
		return gitlab.Guest
	}
	return gitlab.Reporter
}
