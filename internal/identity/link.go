package identity

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/parsers/markdown"
)

const codeLifetime = time.Hour

// Commands returns the commands with which people link their own accounts, and say
// that they are away.
func (d *Directory) Commands() []chat.Command {
	return []chat.Command{
		{Name: "link", Args: "[GITLAB-USERNAME]", Help: "Prove which GitLab account is yours, or see which one I know.", Run: d.link},
		{Name: "unlink", Help: "Forget the account that you linked.", Run: d.unlink},
		{Name: "away", Args: "until DATE", Help: "Get no reminders, review requests or summonses before that day, such as `Monday`, `15 March` or `2 weeks`.", Run: d.away},
		{Name: "back", Help: "End that early.", Run: d.back},
	}
}

// link hands out a code, and on its next use looks for the code in the account's status.
func (d *Directory) link(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Args == "" {
		return d.whoAmI(ctx, request)
	}
	var username config.Username
	if username.UnmarshalText([]byte(request.Args)) != nil {
		return chat.Reply{}, chat.ErrUsage
	}
	name, again := markdown.Code(string(username)), d.Chat.Typed("link "+string(username))

	code, err := d.code(ctx, request.UserID, username)
	if err != nil {
		return chat.Reply{}, err
	}
	user, err := d.GitLab.UserNamed(ctx, string(username))
	if err != nil {
		return chat.Reply{}, err
	}
	var status string
	if user != nil {
		if status, err = d.GitLab.Status(ctx, user.ID); err != nil && !gitlab.Hidden(err) {
			return chat.Reply{}, err
		}
	}
	if !strings.Contains(strings.ToLower(status), code) {
		return chat.Whisper("To prove that %s is you, set your GitLab status to `%s` (your avatar, then **Set status**), and send %s again within an hour. "+
			"A private profile hides its status from me.", name, code, again), nil
	}
	return chat.Whisper("You are linked to %s on GitLab. You can clear your status now.", name), d.record(ctx, request.UserID, user.ID)
}

func (d *Directory) code(ctx context.Context, userID string, username config.Username) (string, error) {
	now := d.Now()
	if _, err := d.DB.ExecContext(ctx, `DELETE FROM link_codes WHERE created_at < $1`, now.Add(-codeLifetime).UnixMilli()); err != nil {
		return "", err
	}
	var code string
	err := d.DB.GetContext(ctx, &code, `
		INSERT INTO link_codes (user_id, username, code, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id, username) DO UPDATE SET code = link_codes.code RETURNING code`,
		userID, string(username), "pitcrew-"+strings.ToLower(rand.Text()[:8]), now.UnixMilli())
	return code, err
}

// record spends the code, and takes the account from whoever linked it before.
func (d *Directory) record(ctx context.Context, userID string, gitlabID int64) error {
	return d.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM link_codes WHERE user_id = $1`, userID); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM account_links WHERE user_id = $1 OR gitlab_id = $2`, userID, gitlabID); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO account_links (user_id, gitlab_id) VALUES ($1, $2)`, userID, gitlabID)
		if err != nil {
			return err
		}
		return expireMatches(ctx, tx, userID, gitlabID)
	})
}

func (d *Directory) whoAmI(ctx context.Context, request chat.Request) (chat.Reply, error) {
	user, err := d.GitLabUser(ctx, request.UserID)
	if user == nil {
		return chat.Whisper("I do not know your GitLab account. Send %s.", d.Chat.Typed("link GITLAB-USERNAME")), err
	}
	return chat.Whisper("You are %s on GitLab.", markdown.Code(user.Username)), nil
}

func (d *Directory) unlink(ctx context.Context, request chat.Request) (chat.Reply, error) {
	if request.Args != "" {
		return chat.Reply{}, chat.ErrUsage
	}
	if _, err := d.DB.ExecContext(ctx, `DELETE FROM account_links WHERE user_id = $1`, request.UserID); err != nil {
		return chat.Reply{}, err
	}
	if err := expireMatches(ctx, d.DB, request.UserID, 0); err != nil {
		return chat.Reply{}, err
	}
	return d.whoAmI(ctx, request)
}
