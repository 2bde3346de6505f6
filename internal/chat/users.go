package chat

import (
	"context"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // an image built from scratch has no zone files

	"github.com/mattermost/mattermost/server/public/model"
)

// A User is a Mattermost account.
type User struct {
	ID, Username string
	// Email is empty unless the server vouches for the address.
	Email string
	Bot   bool

	Deactivated bool
	// Zone is nil if Mattermost knows none.
	Zone   *time.Location
	Status CustomStatus
}

// A CustomStatus is what someone has written beside their name. It stays in the
// profile after it has expired.
type CustomStatus struct {
	Emoji, Text string
	// Expires is zero for one that does not.
	Expires time.Time
}

func (c *Client) user(u *model.User) User {
	user := User{ID: u.Id, Username: u.Username, Bot: u.IsBot, Deactivated: u.DeleteAt > 0}
	if name := u.GetPreferredTimezone(); name != "" {
		user.Zone, _ = time.LoadLocation(name) // an unknown zone is none
	}
	if status := u.GetCustomStatus(); status != nil {
		user.Status = CustomStatus{Emoji: status.Emoji, Text: status.Text, Expires: status.ExpiresAt}
	}
	// People choose their own address, unless the server verifies it or takes it from single
	// sign-on, which it tells only to an admin.
	if c.verifiesEmail || u.AuthService != "" {
		user.Email = u.Email
	}
	return user
}

// User returns the account with this id.
func (c *Client) User(ctx context.Context, id string) (User, error) {
	found, err := result(c.api.GetUser(ctx, id, ""))
	if err != nil {
		return User{}, err
	}
	return c.user(found), nil
}

// Users returns the accounts with these ids, in any order. Unknown ones are left out.
func (c *Client) Users(ctx context.Context, ids []string) ([]User, error) {
	return c.users(inBatches(ctx, ids, c.api.GetUsersByIds))
}

// UsersNamed is Users for usernames, which are in lower case and have no @.
func (c *Client) UsersNamed(ctx context.Context, usernames []string) ([]User, error) {
	return c.users(inBatches(ctx, usernames, c.api.GetUsersByUsernames))
}

func (c *Client) users(found []*model.User, err error) ([]User, error) {
	users := make([]User, len(found))
	for i, u := range found {
		users[i] = c.user(u)
	}
	return users, err
}

// UserWithEmail returns the account that has this address, vouched for or not. It
// returns nil if there is none, or if the server hides addresses.
func (c *Client) UserWithEmail(ctx context.Context, email string) (*User, error) {
	found, err := result(c.api.GetUserByEmail(ctx, strings.ToLower(email), ""))
	if Final(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return new(c.user(found)), nil
}

// OutOfOffice returns those of the users who have turned automatic replies on.
func (c *Client) OutOfOffice(ctx context.Context, ids []string) (map[string]bool, error) {
	statuses, err := inBatches(ctx, ids, c.api.GetUsersStatusesByIds)
	out := map[string]bool{}
	for _, status := range statuses {
		if status.Status == model.StatusOutOfOffice {
			out[status.UserId] = true
		}
	}
	return out, err
}

// inBatches keeps a request well within the size that Mattermost takes.
func inBatches[T any](ctx context.Context, keys []string, get func(context.Context, []string) ([]T, *model.Response, error)) ([]T, error) {
	var all []T
	for batch := range slices.Chunk(keys, 500) {
		found, err := result(get(ctx, batch))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
