// Package mergerequest reads a GitLab merge request for the reviewer: whether it is to
// be reviewed (gate.go), what people have told the bot there (orders.go), and the
// change itself (change.go). It writes nothing.
package mergerequest

import (
	"cmp"
	"context"
	"slices"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/services"
	"pitcrew/reviewer"
)

// A Forge is a GitLab, as the bot's account sees it.
type Forge struct {
	GitLab *gitlab.Client
	Me     *gitlab.User
	Redact func(string) string

	cache  git.Cache
	remote git.Remote // without its address
}

// NewForge returns the configured GitLab, on which the bot is me.
func NewForge(s services.Services, me *gitlab.User) *Forge {
	return &Forge{
		GitLab: s.GitLab, Me: me, Redact: s.Redactor.Text,
		cache:  s.Repositories(),
		remote: git.Remote{Token: string(s.Config.GitLab.Token), CAFile: string(s.Config.CAFile)},
	}
}

// A View is a merge request at one moment.
type View struct {
	*Forge
	*gitlab.MergeRequest
	// Project is the target project's path as it is now.
	Project     string
	Discussions []*gitlab.Discussion
	// Settings are the target branch's, or the defaults if SettingsErr says what is wrong with those.
	Settings    config.ProjectReview
	SettingsErr error

	roles map[int64]gitlab.Role
}

// Read returns a merge request with all that was said on it.
func (f *Forge) Read(ctx context.Context, project, iid int64) (*View, error) {
	request, err := f.GitLab.MergeRequest(ctx, project, iid)
	if err != nil {
		return nil, err
	}
	v := &View{Forge: f, MergeRequest: request, Project: f.GitLab.ProjectIn(request.WebURL), roles: map[int64]gitlab.Role{}}
	if v.Discussions, err = f.GitLab.Discussions(ctx, project, iid); err != nil {
		return nil, err
	}
	name, data, err := f.GitLab.YAMLFile(ctx, project, request.TargetBranch, config.ProjectFile)
	if err != nil {
		return nil, err
	}
	settings, err := config.ParseProject(name, data)
	v.Settings, v.SettingsErr = settings.Review, err
	return v, nil
}

// Version returns the state of the change that GitLab's diff shows.
func (v *View) Version() reviewer.Version {
	return reviewer.Version{Base: v.DiffRefs.BaseSha, Head: v.DiffRefs.HeadSha, Branch: v.TargetBranch}
}

// Ready reports whether GitLab's diff has caught up with the last push.
func (v *View) Ready() bool {
	return v.DiffRefs.BaseSha != "" && v.DiffRefs.HeadSha == v.SHA && v.DetailedMergeStatus != "preparing"
}

// ByPerson reports whether a note is someone's own writing, and not the bot's or GitLab's.
func (v *View) ByPerson(note *gitlab.Note) bool { return !note.System && note.Author.ID != v.Me.ID }

// notes returns what people have written, oldest first.
func (v *View) notes() (notes []*gitlab.Note) {
	for _, discussion := range v.Discussions {
		for _, note := range discussion.Notes {
			if v.ByPerson(note) {
				notes = append(notes, note)
			}
		}
	}
	slices.SortFunc(notes, func(a, b *gitlab.Note) int { return cmp.Compare(a.ID, b.ID) })
	return notes
}

// LastNote returns the id of the last note that a person has written, or 0.
func (v *View) LastNote() int64 {
	if notes := v.notes(); len(notes) > 0 {
		return notes[len(notes)-1].ID
	}
	return 0
}

// Has reports whether the author of a note has at least a role in the project.
func (v *View) Has(ctx context.Context, note *gitlab.Note, least gitlab.Role) (bool, error) {
	role, known := v.roles[note.Author.ID]
	if !known {
		var err error
		if role, err = v.GitLab.Role(ctx, v.ProjectID, note.Author.ID); err != nil {
			return false, err
		}
		v.roles[note.Author.ID] = role
	}
	return role >= least, nil
}

// MaySettle reports whether the author of a note may close findings: GitLab lets the same people resolve threads.
func (v *View) MaySettle(ctx context.Context, note *gitlab.Note) (bool, error) {
	if note.Author.ID == v.Author.ID {
		return true, nil
	}
	return v.Has(ctx, note, gitlab.Developer)
}
