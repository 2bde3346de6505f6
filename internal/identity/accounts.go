package identity

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/store"
)

// How long a finding is trusted. A link, an unlink or a change of the settings ends it sooner.
const (
	matchLifetime    = 24 * time.Hour
	mismatchLifetime = time.Hour
)

// An Account is a GitLab user, and who that is in Mattermost.
type Account struct {
	GitLabID int64  `db:"gitlab_id"`
	Username string `db:"username"`
	Bot      bool   `db:"bot"`
	// Active is unset for an account that is blocked, deactivated or gone.
	Active bool `db:"active"`
	// UserID is the Mattermost user, or empty.
	UserID string `db:"user_id"`
}

// Account is the inverse of GitLabUser: it finds the Mattermost user for whom that
// returns this account. Findings are stored, so asking again takes no request.
func (d *Directory) Account(ctx context.Context, gitlabID int64) (Account, error) {
	now, settings := d.Now(), d.inverseMap().fingerprint
	var account Account
	err := d.DB.GetContext(ctx, &account, `
		SELECT gitlab_id, username, bot, active, user_id FROM accounts
		WHERE gitlab_id = $1 AND settings = $2 AND (checked_at > $3 OR checked_at > $4 AND (bot OR user_id <> ''))`,
		gitlabID, settings, now.Add(-mismatchLifetime).UnixMilli(), now.Add(-matchLifetime).UnixMilli())
	if !errors.Is(err, sql.ErrNoRows) {
		return account, err
	}
	if account, err = d.match(ctx, gitlabID); err != nil {
		return Account{}, err
	}
	_, err = d.DB.ExecContext(ctx, `
		INSERT INTO accounts (gitlab_id, username, bot, active, user_id, settings, checked_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (gitlab_id) DO UPDATE SET username = excluded.username, bot = excluded.bot, active = excluded.active,
			user_id = excluded.user_id, settings = excluded.settings, checked_at = excluded.checked_at`,
		gitlabID, account.Username, account.Bot, account.Active, account.UserID, settings, now.UnixMilli())
	return account, err
}

// Unmatched returns the GitLab usernames of the people who were looked for in
// Mattermost since then, and not found.
func Unmatched(ctx context.Context, db *store.DB, since time.Time) (usernames []string, err error) {
	err = db.SelectContext(ctx, &usernames, `
		SELECT username FROM accounts WHERE user_id = '' AND active AND NOT bot AND checked_at >= $1 ORDER BY username`, since.UnixMilli())
	return usernames, err
}

// match only collects candidates. The proof is GitLabUser's, so the two cannot disagree.
func (d *Directory) match(ctx context.Context, gitlabID int64) (Account, error) {
	user, err := d.GitLab.User(ctx, gitlabID)
	if gitlab.Hidden(err) {
		return Account{GitLabID: gitlabID}, nil
	} else if err != nil {
		return Account{}, err
	}
	account := Account{GitLabID: gitlabID, Username: user.Username, Bot: user.Bot, Active: user.State == "active"}
	if user.Bot {
		return account, nil
	}
	for _, find := range []func(context.Context, *gitlab.User) ([]chat.User, error){d.byMap, d.byLink, d.byEmail, d.byName} {
		candidates, err := find(ctx, user)
		if err != nil {
			return Account{}, err
		}
		for _, candidate := range candidates {
			proven, err := d.gitLabUser(ctx, candidate)
			if err != nil {
				return Account{}, err
			}
			if proven == nil || proven.ID != gitlabID || candidate.Bot {
				continue
			}
			account.UserID = candidate.ID
			if !candidate.Deactivated { // or they may have a newer account
				return account, nil
			}
		}
	}
	return account, nil
}

func (d *Directory) byMap(ctx context.Context, user *gitlab.User) ([]chat.User, error) {
	users, err := d.Chat.UsersNamed(ctx, d.inverseMap().names[strings.ToLower(user.Username)])
	slices.SortFunc(users, func(a, b chat.User) int { return strings.Compare(a.Username, b.Username) })
	return users, err
}

func (d *Directory) byLink(ctx context.Context, user *gitlab.User) ([]chat.User, error) {
	var ids []string
	if err := d.DB.SelectContext(ctx, &ids, `SELECT user_id FROM account_links WHERE gitlab_id = $1`, user.ID); err != nil {
		return nil, err
	}
	return d.Chat.Users(ctx, ids)
}

func (d *Directory) byEmail(ctx context.Context, user *gitlab.User) (users []chat.User, err error) {
	for _, email := range gitlab.ConfirmedEmails(user) {
		found, err := d.Chat.UserWithEmail(ctx, email)
		if err != nil {
			return nil, err
		} else if found != nil {
			users = append(users, *found)
		}
	}
	return users, nil
}

func (d *Directory) byName(ctx context.Context, user *gitlab.User) ([]chat.User, error) {
	if !d.People.SingleSignOn {
		return nil, nil
	}
	return d.Chat.UsersNamed(ctx, []string{strings.ToLower(user.Username)})
}

// inverseMap is the operator's map, from GitLab usernames to Mattermost's.
type inverseMap struct {
	names map[string][]string
	// fingerprint changes with any setting that decides a match.
	fingerprint string
}

func (d *Directory) inverseMap() inverseMap {
	d.inverted.Do(func() {
		d.inverse.names = map[string][]string{}
		for inChat, inGitLab := range d.People.Map {
			d.inverse.names[string(inGitLab)] = append(d.inverse.names[string(inGitLab)], string(inChat))
		}
		d.inverse.fingerprint = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, d.People.Map, d.People.SingleSignOn)))
	})
	return d.inverse
}

// expireMatches drops what was found about either account. Any unmatched account may
// now be this user's, so those are looked for again, and stay on the operator's list.
func expireMatches(ctx context.Context, db sqlx.ExecerContext, userID string, gitlabID int64) error {
	if _, err := db.ExecContext(ctx, `DELETE FROM accounts WHERE user_id = $1 OR gitlab_id = $2`, userID, gitlabID); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, `UPDATE accounts SET settings = '' WHERE user_id = '' AND NOT bot`)
	return err
}
