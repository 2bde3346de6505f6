package testers

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

func (t *Testers) markCommand(m mark) func(context.Context, chat.Request) (chat.Reply, error) {
	return func(ctx context.Context, request chat.Request) (chat.Reply, error) {
		s, err := t.markable(ctx, request)
		if err != nil {
			return chat.Reply{}, err
		} else if s.ID == "" {
			return chat.Say("I know of no summons here. Use its buttons, or reply in its thread."), nil
		}
		user, err := t.Chat.User(ctx, request.UserID)
		if err != nil {
			return chat.Reply{}, err
		}
		if err := t.storeMark(ctx, s.ID, user, m); err != nil {
			return chat.Reply{}, err
		}
		return chat.Reply{}, t.Queue.Once(ctx, request.Key, markJob{SummonsID: s.ID, UserID: user.ID, Username: user.Username, Mark: m})
	}
}

// markable returns the summons that a command means, if it has called the asker or
// stands in a channel of theirs.
func (t *Testers) markable(ctx context.Context, request chat.Request) (summons, error) {
	id := strings.ToLower(request.Args)
	if id == "" || id == "it" {
		return t.latestIn(ctx, request.Place)
	} else if !chat.IsShortID(id) {
		return summons{}, chat.ErrUsage
	}
	s, err := t.load(ctx, id)
	if s.ID == "" || s.calls(request.UserID) || s.Thread.ChannelID == request.Place.ChannelID {
		return s, err
	}
	if member, err := t.Chat.IsMember(ctx, s.Thread.ChannelID, request.UserID); !member {
		return summons{}, err
	}
	return s, nil
}

func (t *Testers) storeMark(ctx context.Context, summonsID string, user chat.User, m mark) error {
	now := t.Now().UnixMilli()
	return t.DB.InTx(ctx, func(tx *sqlx.Tx) error {
		// Taking it again does not take a verdict back.
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO summons_marks (summons_id, user_id, username, mark, marked_at) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (summons_id, user_id) DO UPDATE SET mark = excluded.mark, marked_at = excluded.marked_at
			WHERE excluded.mark NOT IN ($6, summons_marks.mark)`, summonsID, user.ID, user.Username, m, now, taken); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE summonses SET taken_at = $1 WHERE id = $2 AND taken_at = 0`, now, summonsID)
		return err
	})
}

// markJob asks for a mark to be shown, and the summoner told.
type markJob struct {
	SummonsID string `json:"summons_id"`
	UserID    string `json:"user_id"`
	Username  string `json:"username"`
	Mark      mark   `json:"mark"`
}

func (markJob) Kind() string { return "testers_mark" }

// rootPatience is the attempt at which a summons is taken to have no post in its channel.
const rootPatience = 4

func (t *Testers) showMark(ctx context.Context, job markJob) error {
	if err := t.redraw(ctx, summons{ID: job.SummonsID}); err != nil {
		return err
	}
	s, err := t.load(ctx, job.SummonsID)
	if err != nil || s.Summoner == nil || s.Summoner.ID == job.UserID {
		return err
	} else if s.Thread.ChannelID != "" && s.Thread.RootID == "" && queue.Attempt(ctx) < rootPatience {
		return errors.New("the summons is posted, and not on record yet") // so the news would miss its thread
	}
	for _, m := range s.Marks {
		if m.Username == job.Username && m.Mark == job.Mark {
			return t.tell(ctx, s, fmt.Sprint("mark/", s.ID, "/", job.UserID, "/", m.At), []person{*s.Summoner}, markText(s, m))
		}
	}
	return nil
}
