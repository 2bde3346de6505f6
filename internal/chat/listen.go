package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/wait"
)

// A Listener is told what happens in the bot's channels. It may be told twice, and
// when it returns an error it is told again.
type Listener interface {
	// Posted is called for a person's new or edited post.
	Posted(ctx context.Context, post Post, channel Channel) error
	// Reacted is called when a post's reactions may have changed.
	Reacted(ctx context.Context, postID string) error
}

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 30 * time.Second
)

// Listen feeds listener until ctx ends. It reconnects for as long as it takes, and
// then catches up on what it has missed.
func (c *Client) Listen(ctx context.Context, listener Listener) error {
	heard, err := c.loadCursor(ctx)
	if err != nil {
		return err
	}
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := c.session(ctx, listener, heard)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // a stop is no failure
		}
		if time.Since(began) > longestPause {
			pause = shortestPause
		}
		c.log.WarnContext(ctx, "lost Mattermost's WebSocket; reconnecting", "in", pause, "error", err)
		if !wait.For(ctx, pause) {
			return nil
		}
	}
}

// Listening reports whether Mattermost has greeted a socket that is still alive.
func (c *Client) Listening() bool { return c.listening.Load() }

// session lasts as long as one connection.
func (c *Client) session(ctx context.Context, listener Listener, heard *cursor) error {
	socket, err := model.NewWebSocketClient4WithDialer(c.dialer, "ws"+strings.TrimPrefix(c.api.URL, "http"), c.api.AuthToken)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	keepAlive(ctx, socket.Conn, c.pingEvery)
	socket.Listen()
	defer hangUp(socket)
	defer c.listening.Store(false)

	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-socket.PingTimeoutChannel: // keepAlive notices sooner
		case <-socket.ResponseChannel: // must be drained
		case event, open := <-socket.EventChannel:
			if !open {
				return closed(socket)
			}
			if err := c.dispatch(ctx, event, listener, heard); err != nil {
				return err
			}
		}
	}
}

// keepAlive makes reads fail once the server stops answering pings. The official
// client would wait on a half-open socket for ever.
func keepAlive(ctx context.Context, conn *websocket.Conn, interval time.Duration) {
	extend := func(string) error { return conn.SetReadDeadline(time.Now().Add(3 * interval)) }
	conn.SetPongHandler(extend)
	err := extend("")
	go func() {
		for err == nil && wait.For(ctx, interval) {
			err = conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(interval))
		}
	}()
}

func closed(socket *model.WebSocketClient) error {
	if socket.ListenError != nil {
		return socket.ListenError
	}
	return errors.New("the server hung up; if it always does, check mattermost.token")
}

// hangUp ends the client by way of its reader, since its Close races with pings.
func hangUp(socket *model.WebSocketClient) {
	socket.Conn.Close()
	go func() {
		for range socket.ResponseChannel { // a full channel would keep the reader alive
		}
	}()
	for range socket.EventChannel {
	}
}

func (c *Client) dispatch(ctx context.Context, event *model.WebSocketEvent, listener Listener, heard *cursor) error {
	switch event.EventType() {
	case model.WebsocketEventHello:
		c.log.InfoContext(ctx, "listening to Mattermost", "as", c.Me.Username)
		c.listening.Store(true)
		return c.catchUp(ctx, listener, heard)

	case model.WebsocketEventPosted, model.WebsocketEventPostEdited:
		var raw model.Post
		if !c.payload(event, "post", &raw) {
			return nil
		}
		if post := c.post(&raw); post.Human && heard.isNews(post) {
			channel, err := c.channelOfEvent(ctx, event, post)
			if err != nil {
				return err
			}
			if err := listener.Posted(ctx, post, channel); err != nil {
				return err
			}
		}
		return heard.advance(ctx, raw.UpdateAt)

	case model.WebsocketEventReactionAdded, model.WebsocketEventReactionRemoved:
		var reaction model.Reaction
		if c.payload(event, "reaction", &reaction) {
			return listener.Reacted(ctx, reaction.PostId)
		}
	}
	return nil
}

// payload decodes an object that Mattermost sends as JSON inside a string.
func (c *Client) payload(event *model.WebSocketEvent, name string, into any) bool {
	text, _ := event.GetData()[name].(string)
	err := json.Unmarshal([]byte(text), into)
	if err != nil {
		c.log.Warn("unreadable event", "event", event.EventType(), "error", err)
	}
	return err == nil
}

func (c *Client) channelOfEvent(ctx context.Context, event *model.WebSocketEvent, post Post) (Channel, error) {
	if kind, named := event.GetData()["channel_type"].(string); named {
		return channelOf(&model.Channel{Id: post.Thread.ChannelID, Type: model.ChannelType(kind)}), nil
	}
	channel, err := c.Channel(ctx, post.Thread.ChannelID)
	if err != nil && !Final(err) {
		return channel, fmt.Errorf("look up an edited post's channel: %w", err)
	}
	return channel, nil
}
