// Package chat is Pitcrew's side of Mattermost: it hears posts, sends each message
// once, signs buttons, and defines what a command is.
package chat

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/internal/transport"
)

const requestTimeout = 20 * time.Second

// Refusals that asking again will not change.
var (
	ErrNotFound = errors.New("not found in Mattermost")
	ErrRefused  = errors.New("refused by Mattermost")
)

// Options say how to reach Mattermost.
type Options struct {
	URL, Token string
	// ButtonURL is where Mattermost reports presses. Without one, a message
	// names the commands that its buttons stand for.
	ButtonURL string
	Transport transport.Transport
	DB        *store.DB
	// Redact is applied to everything that is sent.
	Redact func(string) string
	Log    *slog.Logger
}

// Client acts as the bot's account.
type Client struct {
	// Me is the bot.
	Me User

	api       *model.Client4
	mention   *regexp.Regexp
	dialer    *websocket.Dialer
	pingEvery time.Duration
	listening atomic.Bool
	db        *store.DB
	redact    func(string) string
	log       *slog.Logger
	buttonURL string
	buttonKey []byte
	// verifiesEmail is set where nobody can use an address without proving it.
	verifiesEmail bool
}

// Connect checks the token and learns who the bot is.
func Connect(ctx context.Context, opts Options) (*Client, error) {
	c := &Client{
		api: model.NewAPIv4Client(opts.URL), dialer: opts.Transport.Socket, pingEvery: 10 * time.Second,
		db: opts.DB, redact: opts.Redact, log: opts.Log, buttonURL: opts.ButtonURL,
	}
	c.api.HTTPClient = transport.Polite(opts.Transport.HTTP, "Mattermost")
	c.api.HTTPClient.Transport, c.api.HTTPClient.Timeout = rereading{c.api.HTTPClient.Transport}, requestTimeout
	c.api.SetToken(opts.Token)

	me, err := result(c.api.GetMe(ctx, ""))
	if err != nil {
		return nil, fmt.Errorf("sign in to Mattermost (check mattermost.url, mattermost.token and ca_file): %w", err)
	}
	c.Me, c.mention = c.user(me), mentionOf(me.Username)
	server, err := result(c.clientConfig(ctx))
	if err != nil {
		return nil, fmt.Errorf("read Mattermost's settings: %w", err)
	}
	c.verifiesEmail = server["RequireEmailVerification"] == "true"
	key, err := c.db.Value(ctx, "button key", rand.Text())
	c.buttonKey = []byte(key)
	return c, err
}

// clientConfig adds the parameter that servers before 11 insist on, and the official client has dropped.
func (c *Client) clientConfig(ctx context.Context) (map[string]string, *model.Response, error) {
	response, err := c.api.DoAPIGet(ctx, "/config/client?format=old", "")
	if err != nil {
		return nil, model.BuildResponse(response), err
	}
	defer response.Body.Close()
	return model.DecodeJSONFromResponse[map[string]string](response)
}

// Permalink returns the address of a post.
func (c *Client) Permalink(postID string) string {
	return c.api.URL + "/_redirect/pl/" + postID
}

// A Channel is where posts are.
type Channel struct {
	ID string
	// Direct is set for the bot's conversation with one person.
	Direct bool
	// Open is set where anyone in the team may join.
	Open bool
}

func channelOf(c *model.Channel) Channel {
	return Channel{ID: c.Id, Direct: c.Type == model.ChannelTypeDirect, Open: c.Type == model.ChannelTypeOpen}
}

// Channel returns the channel with this id.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	found, err := result(c.api.GetChannel(ctx, id))
	if err != nil {
		return Channel{}, err
	}
	return channelOf(found), nil
}

// ChannelID returns the id of the channel named team/channel, which the bot must have joined.
func (c *Client) ChannelID(ctx context.Context, name string) (string, error) {
	team, channel, _ := strings.Cut(name, "/")
	found, err := result(c.api.GetChannelByNameForTeamName(ctx, channel, team, ""))
	joined := false
	if err == nil {
		joined, err = c.IsMember(ctx, found.Id, c.Me.ID)
	}
	switch {
	case err != nil && !Final(err):
		return "", err
	case !joined:
		return "", fmt.Errorf("@%s is in no channel %s: spell it as its URL does, and add the bot to the team and the channel", c.Me.Username, name)
	}
	return found.Id, nil
}

// IsMember reports whether a user has joined a channel.
func (c *Client) IsMember(ctx context.Context, channelID, userID string) (bool, error) {
	_, err := result(c.api.GetChannelMember(ctx, channelID, userID, ""))
	if Final(err) {
		return false, nil
	}
	return err == nil, err
}

// Direct returns the bot's conversation with a user.
func (c *Client) Direct(ctx context.Context, userID string) (Place, error) {
	channel, err := result(c.api.CreateDirectChannel(ctx, c.Me.ID, userID))
	if err != nil {
		return Place{}, err
	}
	return Place{ChannelID: channel.Id}, nil
}

// Final reports whether err is a refusal that asking again will not change.
func Final(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrRefused)
}

// GiveUpIfFinal ends a job whose thread or channel is gone.
func GiveUpIfFinal(err error) error {
	if Final(err) {
		return queue.GiveUp(err)
	}
	return err
}

// result sorts the failures of an API call into the final and the passing.
func result[T any](value T, response *model.Response, err error) (T, error) {
	if err == nil || response == nil {
		return value, err
	}
	switch response.StatusCode {
	case http.StatusNotFound:
		err = fmt.Errorf("%w: %w", ErrNotFound, err)
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusNotImplemented:
		err = fmt.Errorf("%w: %w", ErrRefused, err)
	default: // a proxy's page would otherwise read as broken JSON
		err = fmt.Errorf("status %d from Mattermost: %w", response.StatusCode, err)
	}
	return value, err
}
