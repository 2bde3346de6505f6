package gitlab

import (
	"context"
	"time"

	api "gitlab.com/gitlab-org/api/client-go/v3"
)

// A Token is what GitLab tells of the access token that asks.
type Token struct {
	Scopes []string
	// Expires is zero for one that does not.
	Expires time.Time
}

// Token describes the client's own token, be it a person's, a group's or a project's.
func (c *Client) Token(ctx context.Context) (Token, error) {
	own, err := one(c.api.PersonalAccessTokens.GetSinglePersonalAccessToken(api.WithContext(ctx)))
	if err != nil {
		return Token{}, err
	}
	token := Token{Scopes: own.Scopes}
	if own.ExpiresAt != nil {
		token.Expires = time.Time(*own.ExpiresAt) // the midnight, UTC, that starts this day
	}
	return token, nil
}
