package reminders

import (
	"context"
	"slices"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
)

// A contact is how a GitLab account can be reached about one project.
type contact struct {
	// user is zero for someone who is not matched.
	user  chat.User
	role  gitlab.Role
	reads bool
	away  *identity.Absence
}

// reachable reports whether the person may be told about the project's merge requests.
func (c contact) reachable() bool { return c.user.ID != "" && !c.user.Deactivated && c.reads }

// available reports whether they can be asked to do something about one, too.
func (c contact) available() bool { return c.reachable() && c.away == nil }

// contacts looks people up by their GitLab ids, in three requests for all of them.
func (r *Reminders) contacts(ctx context.Context, p *project, ids []int64) (map[int64]contact, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	roles, err := r.GitLab.Roles(ctx, p.ID, ids)
	if err != nil {
		return nil, err
	}
	contacts, byUser := map[int64]contact{}, map[string]int64{}
	var userIDs []string
	for _, id := range ids {
		account, err := r.People.Account(ctx, id)
		if err != nil {
			return nil, err
		}
		contacts[id] = contact{role: roles[id], reads: account.Active && p.readableBy(roles[id])}
		if account.UserID != "" {
			userIDs, byUser[account.UserID] = append(userIDs, account.UserID), id
		}
	}
	users, err := r.Chat.Users(ctx, userIDs)
	if err != nil {
		return nil, err
	}
	away, err := r.People.Away(ctx, users)
	for _, user := range users {
		c := contacts[byUser[user.ID]]
		c.user = user
		if absence, isAway := away[user.ID]; isAway {
			c.away = &absence
		}
		contacts[byUser[user.ID]] = c
	}
	return contacts, err
}
