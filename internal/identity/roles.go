package identity

import (
	"context"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

// RoleAt returns the project at path, and a Mattermost user's role in it. In one that
// is hidden or does not exist, nobody has a role.
func (d *Directory) RoleAt(ctx context.Context, userID, path string) (*gitlab.Project, gitlab.Role, error) {
	project, err := d.GitLab.ProjectAt(ctx, path)
	role := gitlab.NoRole
	if err == nil {
		role, err = d.Role(ctx, userID, project.ID)
	}
	if gitlab.Hidden(err) {
		return nil, gitlab.NoRole, nil
	}
	return project, role, err
}

// Maintained returns the project at path if a Mattermost user is its Maintainer, and
// otherwise a refusal that does not tell whether it exists.
func (d *Directory) Maintained(ctx context.Context, userID, path string) (*gitlab.Project, chat.Reply, error) {
	project, role, err := d.RoleAt(ctx, userID, path)
	switch {
	case err != nil:
		return nil, chat.Reply{}, err
	case role < gitlab.Maintainer:
		return nil, chat.Whisper("I know no project %s of which you are a Maintainer. %s", markdown.Code(path), d.LinkHint()), nil
	}
	return project, chat.Reply{}, nil
}
