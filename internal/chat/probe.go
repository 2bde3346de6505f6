package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

// ErrCallBack says that Mattermost's call to Pitcrew has failed. It does not tell why.
var ErrCallBack = errors.New("the call from Mattermost has failed")

// Unauthorized reports whether err says that the token is wrong or has expired.
func Unauthorized(err error) bool {
	refusal, ok := errors.AsType[*model.AppError](err)
	return ok && refusal.StatusCode == http.StatusUnauthorized
}

// IsAdmin reports whether the bot's account administers the whole server.
func (c *Client) IsAdmin(ctx context.Context) (bool, error) {
	me, err := result(c.api.GetMe(ctx, ""))
	return err == nil && me.IsSystemAdmin(), err
}

// TokenExpiry returns when the first of the bot's tokens in use ends, or zero. A bot may
// not read its tokens, but each has a session, which ends with it or after a century.
func (c *Client) TokenExpiry(ctx context.Context) (time.Time, error) {
	sessions, err := result(c.api.GetSessions(ctx, c.Me.ID, ""))
	var first time.Time
	for _, session := range sessions {
		ends := time.UnixMilli(session.ExpiresAt)
		limited := session.ExpiresAt > 0 && ends.Before(time.UnixMilli(session.CreateAt).AddDate(99, 0, 0))
		if session.IsUserAccessToken() && limited && !session.IsExpired() && (first.IsZero() || ends.Before(first)) {
			first = ends
		}
	}
	return first, err
}

// Hello opens a WebSocket and waits for the greeting, which alone proves that it works.
func (c *Client) Hello(ctx context.Context) error {
	socket, err := model.NewWebSocketClient4WithDialer(c.dialer, "ws"+strings.TrimPrefix(c.api.URL, "http"), c.api.AuthToken)
	if err != nil {
		return err
	}
	socket.Listen()
	defer hangUp(socket)
	for {
		select {
		case <-ctx.Done():
			return fmt.Errorf("no hello came: %w", ctx.Err())
		case event, open := <-socket.EventChannel:
			if !open {
				return closed(socket)
			} else if event.EventType() == model.WebsocketEventHello {
				return nil
			}
		}
	}
}

// A Team is one that the bot has joined.
type Team struct{ ID, Name string }

// Teams returns them all.
func (c *Client) Teams(ctx context.Context) ([]Team, error) {
	found, err := result(c.api.GetTeamsForUser(ctx, c.Me.ID, ""))
	teams := make([]Team, len(found))
	for i, team := range found {
		teams[i] = Team{ID: team.Id, Name: team.Name}
	}
	return teams, err
}

// TryButton presses a button for help, on a post that the bot makes in its conversation
// with itself, where nobody sees it, and then deletes.
func (c *Client) TryButton(ctx context.Context) (err error) {
	alone, err := c.Direct(ctx, c.Me.ID)
	if err != nil {
		return err
	}
	post := &model.Post{ChannelId: alone.ChannelID}
	post.Message, post.Props = c.render(markerOf(rand.Text()), Message{Text: "A trial of the buttons.", Buttons: []Button{{"Help", "help"}}})
	created, err := result(c.api.CreatePost(context.WithoutCancel(ctx), post))
	if err != nil {
		return err
	}
	defer func() {
		if _, left := c.api.DeletePost(context.WithoutCancel(ctx), created.Id); left != nil {
			err = errors.Join(err, fmt.Errorf("delete the trial's post: %w", left))
		}
	}()
	_, err = c.api.DoPostAction(ctx, created.Id, post.Attachments()[0].Actions[0].Id)
	return callBack(err, "api.post.do_action.action_integration")
}

// TrySlash asks for help by a team's slash command, and returns ErrNotFound if it has none.
// Only the bot is shown the answer.
func (c *Client) TrySlash(ctx context.Context, team Team) error {
	alone, err := c.Direct(ctx, c.Me.ID)
	if err != nil {
		return err
	}
	_, err = result(c.api.ExecuteCommandWithTeam(ctx, alone.ChannelID, team.ID, "/"+Trigger+" help"))
	return callBack(err, "api.command.execute_command.failed")
}

func callBack(err error, failureID string) error {
	if refusal, ok := errors.AsType[*model.AppError](err); ok && strings.HasPrefix(refusal.Id, failureID) {
		return fmt.Errorf("%w: %s", ErrCallBack, refusal.Message)
	}
	return err
}
