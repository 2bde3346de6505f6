package identity

import (
	"context"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

// Maintained returns the project at path if a Mattermost user is its Maintainer, and
// otherwise a refusal that does not tell whether it exists.
func (d *Directory) Maintained(ctx context.Context, userID, path string) (*gitlab.Project, chat.Reply, error) {
	project, err := d.GitLab.ProjectAt(ctx, path)
	role := gitlab.NoRole
	if err == nil {
		role, err = d.Role(ctx, userID, project.ID)
	}
	switch {
	case err != nil && !gitlab.Hidden(err):
		return nil, chat.Reply{}, err
	case role < gitlab.Maintainer:
		return nil, chat.Whisper("I know no project %s of which you are a Maintainer. %s", markdown.Code(path), d.LinkHint()), nil
	}
	return project, chat.Reply{}, nil
}
