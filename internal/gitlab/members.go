package gitlab

import (
	"context"
	"slices"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// Owner is the highest role.
const Owner = api.OwnerPermissions

const maxMembers = 2000

// Roles is Role for many users, in one request for each hundred. Those with none are left out.
func (c *Client) Roles(ctx context.Context, project int64, users []int64) (map[int64]Role, error) {
	roles := map[int64]Role{}
	for batch := range slices.Chunk(users, maxPerPage) {
		if err := c.addRoles(ctx, project, &batch, roles); err != nil {
			return nil, err
		}
	}
	return roles, nil
}

// AllRoles returns the roles of up to 2,000 members of a project, inherited ones included.
func (c *Client) AllRoles(ctx context.Context, project int64) (map[int64]Role, error) {
	roles := map[int64]Role{}
	return roles, c.addRoles(ctx, project, nil, roles)
}

func (c *Client) addRoles(ctx context.Context, project int64, users *[]int64, roles map[int64]Role) error {
	members, err := list(ctx, maxMembers, func(page ...api.RequestOptionFunc) ([]*api.ProjectMember, *api.Response, error) {
		return c.api.ProjectMembers.ListAllProjectMembers(project, &api.ListProjectMembersOptions{ListOptions: upTo(maxMembers), UserIDs: users}, page...)
	})
	for _, member := range members {
		if member.State == "active" && (member.ExpiresAt == nil || time.Time(*member.ExpiresAt).After(time.Now())) {
			roles[member.ID] = member.AccessLevel
		}
	}
	return err
}

// GroupMembers returns the ids of a group's own members, without those that it inherits.
func (c *Client) GroupMembers(ctx context.Context, path string) ([]int64, error) {
	members, err := list(ctx, maxMembers, func(page ...api.RequestOptionFunc) ([]*api.GroupMember, *api.Response, error) {
		return c.api.Groups.ListGroupMembers(path, &api.ListGroupMembersOptions{ListOptions: upTo(maxMembers)}, page...)
	})
	ids := make([]int64, len(members))
	for i, member := range members {
		ids[i] = member.ID
	}
	return ids, err
}
