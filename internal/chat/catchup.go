package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/store"
)

// Times are Mattermost's Unix milliseconds.
const (
	// overlap is read again after a gap, since posts do not arrive strictly in order.
	overlap = int64(time.Minute / time.Millisecond)
	// An edit or a reaction does not move a channel's last post, so channels that
	// were in use this long before a gap are read too.
	recentUse = int64(24 * time.Hour / time.Millisecond)
	// longestGap bounds the catching up, well within the time that keys are kept.
	longestGap = 7 * 24 * time.Hour
	saveEvery  = int64(10 * time.Second / time.Millisecond)
)

// A cursor is how far the bot has heard.
type cursor struct {
	db               *store.DB
	installed, saved int64
}

func (c *Client) loadCursor(ctx context.Context) (*cursor, error) {
	now := strconv.FormatInt(time.Now().UnixMilli(), 10)
	heard := &cursor{db: c.db}
	for name, into := range map[string]*int64{"installed at": &heard.installed, "heard until": &heard.saved} {
		value, err := c.db.Value(ctx, name, now)
		if err != nil {
			return nil, err
		}
		if *into, err = strconv.ParseInt(value, 10, 64); err != nil {
			return nil, err
		}
	}
	return heard, nil
}

// isNews is false for old posts that come by again because someone pinned them.
func (h *cursor) isNews(post Post) bool {
	return post.Written > time.Now().Add(-longestGap).UnixMilli()
}

func (h *cursor) since() int64 {
	return max(h.saved-overlap, h.installed-1, time.Now().Add(-longestGap).UnixMilli())
}

func (h *cursor) advance(ctx context.Context, to int64) error {
	if to < h.saved+saveEvery {
		return nil
	}
	h.saved = to
	return h.db.SetValue(ctx, "heard until", strconv.FormatInt(to, 10))
}

// catchUp tells listener what happened while no socket was open. Resuming the
// socket would cover only short gaps, so this is the one way for all of them.
func (c *Client) catchUp(ctx context.Context, listener Listener, heard *cursor) error {
	channels, err := c.channels(ctx)
	if err != nil && !Final(err) {
		return fmt.Errorf("list the bot's channels: %w", err)
	}
	since := heard.since()
	for _, channel := range channels {
		if channel.DeleteAt != 0 || channel.LastPostAt < since-recentUse {
			continue
		}
		posts, err := c.postsSince(ctx, channel.Id, since)
		if err != nil && !Final(err) {
			return fmt.Errorf("read missed posts: %w", err)
		}
		for _, raw := range posts {
			var err error
			switch post := c.post(raw); {
			case post.Human && post.Written > since:
				err = listener.Posted(ctx, post, channelOf(channel))
			case post.UserID == c.Me.ID && isCurrent(raw):
				err = listener.Reacted(ctx, post.ID)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// channels returns those that the bot is in. For a bot in none, Mattermost begins the
// list and then writes its 404 into it, which the official client cannot read.
func (c *Client) channels(ctx context.Context) (channels []*model.Channel, _ error) {
	response, err := c.api.DoAPIGet(ctx, "/users/me/channels", "")
	if err != nil {
		return result(channels, model.BuildResponse(response), err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || bytes.HasPrefix(body, []byte(`[{"id":"app.channel.get_channels.not_found`)) {
		return nil, err
	}
	err = json.Unmarshal(body, &channels)
	return channels, err
}
