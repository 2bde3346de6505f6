package bot

import (
	"context"
	"fmt"
	"time"

	"pitcrew/internal/chat"
)

// limitWindow is the time in which people.request_limit counts. The cap also ends a
// loop with a program that answers the bot from a person's account.
const limitWindow = 10 * time.Minute

// admit counts a request under key, and reports whether its sender is within the cap.
func (b *bot) admit(ctx context.Context, request chat.Request, key string) (bool, error) {
	now := time.Now()
	if _, err := b.db.ExecContext(ctx, `DELETE FROM requests WHERE user_id = $1 AND created_at < $2`,
		request.UserID, now.Add(-limitWindow).UnixMilli()); err != nil {
		return false, err
	}
	if _, err := b.db.ExecContext(ctx, `
		INSERT INTO requests (key, user_id, created_at) SELECT $1, $2, $3
		WHERE (SELECT count(*) FROM requests WHERE user_id = $2) < $4 ON CONFLICT DO NOTHING`,
		key, request.UserID, now.UnixMilli(), b.config.People.RequestLimit); err != nil {
		return false, err
	}
	var admitted int
	err := b.db.GetContext(ctx, &admitted, `SELECT count(*) FROM requests WHERE key = $1`, key)
	return admitted > 0, err
}

func (b *bot) overLimit() chat.Reply {
	return chat.Whisper("You have sent me %d requests in ten minutes, which is my limit for one person (`people.request_limit`). "+
		"Send this one again in a few minutes.", b.config.People.RequestLimit)
}

// sayOverLimit says so once in a window, or the refusals would keep a loop going.
func (b *bot) sayOverLimit(ctx context.Context, request chat.Request) error {
	return b.reply(ctx, fmt.Sprint("limit/", request.UserID, "/", time.Now().Truncate(limitWindow).Unix()), request, b.overLimit())
}
