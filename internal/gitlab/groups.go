package gitlab

import (
	"context"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// ProjectsIn returns the project at path, or up to limit of those in the group at path
// and below it, oldest first. A group's archived projects are left out, and those that
// are only shared with it. The values have the names and addresses, but no settings.
func (c *Client) ProjectsIn(ctx context.Context, path string, limit int) ([]*Project, error) {
	projects, err := list(ctx, limit, func(page ...api.RequestOptionFunc) ([]*Project, *api.Response, error) {
		return c.api.Groups.ListGroupProjects(path, &api.ListGroupProjectsOptions{
			ListOptions: upTo(limit), IncludeSubGroups: new(true), WithShared: new(false), Archived: new(false),
			Simple: new(true), OrderBy: new("id"), Sort: new("asc"),
		}, page...)
	})
	if !Hidden(err) {
		return projects, err
	}
	project, err := c.ProjectAt(ctx, path)
	if err != nil {
		return nil, err
	}
	return []*Project{project}, nil
}
