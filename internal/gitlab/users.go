package gitlab

import (
	"context"
	"strings"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// Me returns the bot's own account.
func (c *Client) Me(ctx context.Context) (*User, error) {
	return one(c.api.Users.CurrentUser(api.WithContext(ctx)))
}

// User returns the account with this id.
func (c *Client) User(ctx context.Context, id int64) (*User, error) {
	return one(c.api.Users.GetUser(id, nil, api.WithContext(ctx)))
}

// UserNamed returns the account with this username, or nil.
func (c *Client) UserNamed(ctx context.Context, username string) (*User, error) {
	users, err := one(c.api.Users.ListUsers(&api.ListUsersOptions{Username: &username}, api.WithContext(ctx)))
	if len(users) == 0 {
		return nil, err
	}
	return users[0], nil
}

// UserWithEmail returns the account that has confirmed this address, or nil.
func (c *Client) UserWithEmail(ctx context.Context, email string) (*User, error) {
	candidates, err := one(c.api.Users.ListUsers(&api.ListUsersOptions{Search: &email}, api.WithContext(ctx)))
	if err != nil {
		return nil, err
	}
	// The search also finds anyone who has typed the address as their name.
	for _, candidate := range candidates {
		user, err := c.User(ctx, candidate.ID)
		if err != nil {
			return nil, err
		}
		for _, confirmed := range ConfirmedEmails(user) {
			if strings.EqualFold(confirmed, email) {
				return user, nil
			}
		}
	}
	return nil, nil
}

// ConfirmedEmails returns the addresses that GitLab vouches for and shows the bot.
// Only a confirmed address can be made public.
func ConfirmedEmails(user *User) []string {
	var emails []string
	if user.PublicEmail != "" {
		emails = append(emails, user.PublicEmail)
	}
	if user.Email != "" && user.ConfirmedAt != nil {
		emails = append(emails, user.Email)
	}
	return emails
}

// Status returns the message in a user's status.
func (c *Client) Status(ctx context.Context, user int64) (string, error) {
	status, err := one(c.api.Users.GetUserStatus(user, api.WithContext(ctx)))
	if err != nil {
		return "", err
	}
	return status.Message, nil
}

// Role returns a user's role in a project, inherited ones included. Blocked users
// and expired members have none.
func (c *Client) Role(ctx context.Context, project, user int64) (Role, error) {
	member, err := one(c.api.ProjectMembers.GetInheritedProjectMember(project, user, api.WithContext(ctx)))
	switch {
	case Hidden(err):
		return NoRole, nil
	case err != nil:
		return NoRole, err
	case member.State != "active" || member.ExpiresAt != nil && time.Time(*member.ExpiresAt).Before(time.Now()):
		return NoRole, nil
	}
	return member.AccessLevel, nil
}
