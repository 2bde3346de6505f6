package chat

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/store"
	"pitcrew/parsers/wording"
)

const (
	markerProp = "pitcrew_key"
	// clockSkew is how far Mattermost's clock may be behind ours.
	clockSkew   = 10 * time.Minute
	uploadTries = 3
)

// A Message is Markdown in which all foreign text has been made inert.
type Message struct {
	Text    string
	Buttons []Button
	// File is attached by Send, and kept by Edit.
	File *File
}

// A File is an attachment of plain text.
type File struct{ Name, Text string }

// Send posts message unless one was posted under key before, and returns the post's id.
func (c *Client) Send(ctx context.Context, key string, place Place, message Message) (string, error) {
	marker := markerOf(key)
	return c.db.Once(ctx, store.Effect{
		Key: marker,
		Create: func() (string, error) {
			// The pending id covers what Find cannot see: an earlier request that is still being saved.
			post := &model.Post{ChannelId: place.ChannelID, RootId: place.RootID, PendingPostId: c.Me.ID + ":" + marker}
			post.Message, post.Props = c.render(marker, message)
			post.FileIds = c.upload(ctx, place, message.File)
			created, err := result(c.api.CreatePost(ctx, post))
			if err != nil {
				return "", err
			}
			return created.Id, nil
		},
		Find: func(since time.Time) (string, error) {
			posts, err := c.postsSince(ctx, place.ChannelID, since.Add(-clockSkew).UnixMilli())
			for _, post := range posts {
				if c.sentUnder(marker, post) {
					return post.Id, nil
				}
			}
			return "", err
		},
	})
}

// ErrNotSent says that there is no post to edit, or not yet.
var ErrNotSent = errors.New("nothing was sent")

// Edit replaces the text and buttons of the post that was sent under key. A post
// that someone has deleted stays deleted.
func (c *Client) Edit(ctx context.Context, key string, message Message) error {
	marker := markerOf(key)
	id, err := c.db.RemoteID(ctx, marker)
	if err != nil {
		return err
	} else if id == "" {
		return fmt.Errorf("%w under %q", ErrNotSent, key)
	}
	text, props := c.render(marker, message)
	_, err = result(c.api.PatchPost(ctx, id, &model.PostPatch{Message: &text, Props: &props}))
	if Final(err) {
		c.log.InfoContext(ctx, "post can no longer be edited", "post", id, "error", err)
		return nil
	}
	return err
}

func (c *Client) render(marker string, message Message) (string, model.StringInterface) {
	text := message.Text
	// The prop unsafe_links must stay off: it hides the buttons, and turns each link into
	// plain text. Foreign addresses stand in code spans, of which Mattermost fetches no preview.
	props := model.StringInterface{markerProp: marker, model.PostPropsFromBot: "true"}
	switch {
	case len(message.Buttons) == 0:
	case c.buttonURL == "":
		text += "\n\n" + c.typedTwins(message.Buttons)
	default:
		props[model.PostPropsAttachments] = c.attachments(marker, message.Buttons)
	}
	return wording.Clip(c.redact(strings.TrimSpace(text)), model.PostMessageMaxRunesV2), props
}

// upload returns no ids if it fails: the message matters more than its attachment.
func (c *Client) upload(ctx context.Context, place Place, file *File) []string {
	if file == nil || file.Text == "" {
		return nil
	}
	for tries := 1; ; tries++ { // nobody sees a file that is on no post
		brief, cancel := context.WithTimeout(ctx, requestTimeout/uploadTries)
		uploaded, err := result(c.api.UploadFile(brief, []byte(c.redact(file.Text)), place.ChannelID, file.Name))
		cancel()
		if err == nil && len(uploaded.FileInfos) > 0 {
			return []string{uploaded.FileInfos[0].Id}
		} else if Final(err) || tries == uploadTries {
			c.log.WarnContext(ctx, "attachment left out", "file", file.Name, "error", err)
			return nil
		}
	}
}

// sentUnder checks the author too, since anyone can copy a marker.
func (c *Client) sentUnder(marker string, post *model.Post) bool {
	return post.UserId == c.Me.ID && post.OriginalId == "" && post.GetProp(markerProp) == marker
}

// markerOf hides a key, which may name a private project, from the post's readers.
func markerOf(key string) string {
	return fmt.Sprintf("post-%.16x", sha256.Sum256([]byte(key)))
}

// Tell sends a direct message once. It passes over someone whom the bot may not write to.
func (c *Client) Tell(ctx context.Context, key, userID string, message Message) (sent bool, err error) {
	place, err := c.Direct(ctx, userID)
	if err == nil {
		_, err = c.Send(ctx, key, place, message)
	}
	if Final(err) {
		return false, nil
	}
	return err == nil, err
}
