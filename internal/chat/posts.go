package chat

import (
	"cmp"
	"context"
	"slices"

	"github.com/mattermost/mattermost/server/public/model"
)

// A Place is a thread, or with no RootID the channel itself.
type Place struct {
	ChannelID string `json:"channel_id"`
	RootID    string `json:"root_id,omitempty"`
}

// A Post is something that was said.
type Post struct {
	ID, UserID, Text string
	// Thread is where an answer to the post belongs.
	Thread Place
	// Written is when the text last changed, in Unix milliseconds.
	Written int64
	// Human is unset for the posts of bots, webhooks and the server, and for deleted ones.
	Human bool
}

func (c *Client) post(p *model.Post) Post {
	automated := p.UserId == c.Me.ID || p.IsSystemMessage() ||
		p.GetProp(model.PostPropsFromBot) == "true" || p.GetProp(model.PostPropsFromWebhook) == "true"
	return Post{
		ID: p.Id, UserID: p.UserId, Text: p.Message,
		Thread:  Place{ChannelID: p.ChannelId, RootID: cmp.Or(p.RootId, p.Id)},
		Written: max(p.CreateAt, p.EditAt),
		Human:   !automated && isCurrent(p),
	}
}

// isCurrent is false for deleted posts, and for the copies that an edit leaves.
func isCurrent(p *model.Post) bool {
	return p.DeleteAt == 0 && p.OriginalId == ""
}

// Post returns the post with this id, as it reads now.
func (c *Client) Post(ctx context.Context, id string) (Post, error) {
	found, err := result(c.api.GetPost(ctx, id, ""))
	if err != nil {
		return Post{}, err
	}
	return c.post(found), nil
}

// A Reaction is one person's emoji on a post.
type Reaction struct{ UserID, Emoji string }

// Reactions returns the reactions that a post has now.
func (c *Client) Reactions(ctx context.Context, postID string) ([]Reaction, error) {
	found, err := result(c.api.GetReactions(ctx, postID))
	reactions := make([]Reaction, len(found))
	for i, r := range found {
		reactions[i] = Reaction{UserID: r.UserId, Emoji: r.EmojiName}
	}
	return reactions, err
}

const (
	sinceLimit = 1000 // rows that Mattermost returns for "since", picked before sorting
	pageSize   = 200
)

// postsSince returns a channel's posts that changed after since, oldest first.
func (c *Client) postsSince(ctx context.Context, channelID string, since int64) ([]*model.Post, error) {
	changed, err := result(c.api.GetPostsSince(ctx, channelID, since, false))
	if err != nil {
		return nil, err
	}
	posts := changed.ToSlice()
	for page, holes := 0, len(posts) >= sinceLimit; holes; page++ {
		newest, err := result(c.api.GetPostsForChannel(ctx, channelID, page, pageSize, "", false, false))
		if err != nil {
			return nil, err
		}
		batch := newest.ToSlice()
		posts = append(posts, batch...)
		holes = len(batch) == pageSize && batch[pageSize-1].CreateAt > since
	}
	slices.SortFunc(posts, func(a, b *model.Post) int {
		return cmp.Or(cmp.Compare(a.CreateAt, b.CreateAt), cmp.Compare(a.Id, b.Id))
	})
	return slices.CompactFunc(posts, func(a, b *model.Post) bool { return a.Id == b.Id }), nil
}
