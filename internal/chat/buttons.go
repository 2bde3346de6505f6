package chat

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/parsers/markdown"
)

// A Button stands for a command: pressing it and typing Command do the same.
type Button struct{ Label, Command string }

// A Press is Mattermost's report of a pressed button.
type Press struct {
	UserID  string `json:"user_id"`
	PostID  string `json:"post_id"`
	Context struct {
		Command   string `json:"command"`
		Marker    string `json:"marker"`
		Signature string `json:"signature"`
	} `json:"context"`
}

// ErrForged is a press of no button that the bot has put on that post.
var ErrForged = errors.New("the button's signature does not fit its post")

// Verify checks that a press is of one of our buttons, on the post that we put it on,
// and returns that post's thread. Mattermost signs nothing, but it hides a button's
// context from people.
func (c *Client) Verify(ctx context.Context, press Press) (Place, error) {
	signed := press.Context
	if !hmac.Equal([]byte(signed.Signature), []byte(c.sign(signed.Marker, signed.Command))) || !model.IsValidId(press.PostID) {
		return Place{}, ErrForged
	}
	post, err := result(c.api.GetPost(ctx, press.PostID, ""))
	switch {
	case err != nil && !Final(err):
		return Place{}, err
	case err != nil || !c.sentUnder(signed.Marker, post):
		return Place{}, ErrForged
	}
	return c.post(post).Thread, nil
}

func (c *Client) sign(marker, command string) string {
	mac := hmac.New(sha256.New, c.buttonKey)
	mac.Write([]byte(marker + "\n" + command))
	return hex.EncodeToString(mac.Sum(nil))
}

func (c *Client) attachments(marker string, buttons []Button) []*model.MessageAttachment {
	actions := make([]*model.PostAction, len(buttons))
	for i, button := range buttons {
		actions[i] = &model.PostAction{
			Id:   fmt.Sprint("b", i), // older servers route only letters and digits
			Type: model.PostActionTypeButton,
			Name: button.Label,
			Integration: &model.PostActionIntegration{URL: c.buttonURL, Context: map[string]any{
				"command": button.Command, "marker": marker, "signature": c.sign(marker, button.Command),
			}},
		}
	}
	return []*model.MessageAttachment{{Actions: actions}}
}

func (c *Client) typedTwins(buttons []Button) string {
	twins := make([]string, len(buttons))
	for i, button := range buttons {
		twins[i] = "**" + button.Label + ":** reply " + c.Typed(button.Command)
	}
	return strings.Join(twins, "\n")
}

// Typed returns a command the way a person would type it, as a code span.
func (c *Client) Typed(command string) string {
	return markdown.Code("@" + c.Me.Username + " " + command)
}
