// Package identity matches Mattermost accounts to GitLab's. A match grants what the
// GitLab account may see and do, so it rests only on what a person cannot simply claim.
// It also knows who is away.
package identity

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
)

// Directory matches people by the operator's map, then a link that they made, then
// an address that both services vouch for, then, under single sign-on, their name.
type Directory struct {
	DB     *store.DB
	Chat   *chat.Client
	GitLab *gitlab.Client
	People config.People
	Now    func() time.Time
	// Zone is the time zone of those for whom Mattermost knows none; UTC if nil.
	Zone *time.Location

	inverted sync.Once
	inverse  inverseMap
}

// GitLabUser returns the GitLab account of a Mattermost user, or nil.
func (d *Directory) GitLabUser(ctx context.Context, userID string) (*gitlab.User, error) {
	person, err := d.Chat.User(ctx, userID)
	if err != nil {
		return nil, err
	}
	return d.gitLabUser(ctx, person)
}

func (d *Directory) gitLabUser(ctx context.Context, person chat.User) (*gitlab.User, error) {
	if mapped, ok := d.People.Map[config.Username(person.Username)]; ok {
		return d.GitLab.UserNamed(ctx, string(mapped))
	}
	if user, err := d.linked(ctx, person.ID); user != nil || err != nil {
		return user, err
	}
	if person.Email != "" {
		if user, err := d.GitLab.UserWithEmail(ctx, person.Email); user != nil || err != nil {
			return user, err
		}
	}
	if d.People.SingleSignOn {
		return d.GitLab.UserNamed(ctx, person.Username)
	}
	return nil, nil
}

// Role returns a Mattermost user's role in a project; none if they are not matched.
func (d *Directory) Role(ctx context.Context, userID string, project int64) (gitlab.Role, error) {
	user, err := d.GitLabUser(ctx, userID)
	if user == nil {
		return gitlab.NoRole, err
	}
	return d.GitLab.Role(ctx, project, user.ID)
}

// LinkHint tells someone who was refused how to become known.
func (d *Directory) LinkHint() string {
	return "If I do not know your GitLab account yet, send me " + d.Chat.Typed("link GITLAB-USERNAME") + "."
}

func (d *Directory) linked(ctx context.Context, userID string) (*gitlab.User, error) {
	var id int64
	err := d.DB.GetContext(ctx, &id, `SELECT gitlab_id FROM account_links WHERE user_id = $1`, userID)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	user, err := d.GitLab.User(ctx, id)
	if gitlab.Hidden(err) {
		return nil, nil
	}
	return user, err
}
