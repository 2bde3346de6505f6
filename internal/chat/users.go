package chat

import (
	"context"

	"github.com/mattermost/mattermost/server/public/model"
)

// A User is a Mattermost account.
type User struct {
	ID, Username string
	// Email is empty unless the server vouches for the address.
	Email string
	Bot   bool
}

func (c *Client) user(u *model.User) User {
	user := User{ID: u.Id, Username: u.Username, Bot: u.IsBot}
	// People choose their own address, unless the server verifies it or takes it from single sign-on.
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
