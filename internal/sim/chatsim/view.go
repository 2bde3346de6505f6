package chatsim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

// A Post is a post as it was when it was read. Methods that take one use only
// its identity, so an old copy serves.
type Post struct {
	ID      string
	RootID  string // empty for a root
	Channel *Channel
	Author  *User
	Created time.Time
	Text    string
	Edited  bool
	Deleted bool

	Props       model.StringInterface      // as clients get them
	Attachments []*model.MessageAttachment // with their integrations; do not change them
	Buttons     []string                   // labels
	Files       []File
	Reactions   map[string][]string // usernames by emoji

	// Notified has the sorted usernames of those whom the post alerted when it
	// was created: by a mention, a keyword, or by being in the conversation.
	Notified []string
}

// A File is attached to a post.
type File struct{ Name, Content string }

func (s *Server) snapshot(rec *record) Post {
	p := Post{
		ID: rec.post.Id, RootID: rec.post.RootId, Channel: rec.channel, Author: rec.author,
		Created: time.UnixMilli(rec.post.CreateAt), Text: rec.post.Message,
		Edited: rec.post.EditAt != 0, Deleted: rec.deleted(),
		Props: maps.Clone(rec.post.GetProps()), Attachments: rec.attachments,
	}
	for _, action := range rec.actions() {
		p.Buttons = append(p.Buttons, action.Name)
	}
	for _, f := range rec.files {
		p.Files = append(p.Files, File{f.info.Name, f.data})
	}
	for _, reaction := range rec.reactions {
		if p.Reactions == nil {
			p.Reactions = map[string][]string{}
		}
		p.Reactions[reaction.EmojiName] = append(p.Reactions[reaction.EmojiName], s.users.byID[reaction.UserId].Name)
	}
	for u := range rec.notified {
		p.Notified = append(p.Notified, u.Name)
	}
	slices.Sort(p.Notified)
	return p
}

func (s *Server) snapshots(rows []*record) []Post {
	posts := make([]Post, 0, len(rows))
	for _, rec := range rows {
		if !rec.deleted() {
			posts = append(posts, s.snapshot(rec))
		}
	}
	return posts
}

// Post reads a post by its id, even a deleted one. The id must exist.
func (s *Server) Post(id string) Post {
	defer s.read()()
	return s.snapshot(s.record(id))
}

// Posts returns a channel's posts, replies included, oldest first.
func (s *Server) Posts(c *Channel) []Post {
	defer s.read()()
	return s.snapshots(c.rows)
}

// Thread returns the thread that p is in: the root, then the replies in order.
func (s *Server) Thread(p Post) []Post {
	defer s.read()()
	return s.snapshots(s.record(p.ID).thread())
}

func (s *Server) record(id string) *record {
	rec := s.posts[id]
	if rec == nil {
		panic(fmt.Sprintf("chatsim: no post has the id %q", id))
	}
	return rec
}

// WaitReply waits for a bot's post that follows p in its thread and shows text
// anywhere, attachments and buttons included. Any post has the empty text.
func (s *Server) WaitReply(ctx context.Context, p Post, text string) (Post, error) {
	return s.waitFor(ctx, text, p.Created, func() []Post { return s.Thread(p) })
}

// WaitPost is WaitReply for a whole channel. It returns the oldest such post.
func (s *Server) WaitPost(ctx context.Context, c *Channel, text string) (Post, error) {
	return s.waitFor(ctx, text, time.Time{}, func() []Post { return s.Posts(c) })
}

func (s *Server) waitFor(ctx context.Context, text string, after time.Time, read func() []Post) (Post, error) {
	var posts []Post
	var found int
	err := s.Wait(ctx, func() bool {
		posts = read()
		found = slices.IndexFunc(posts, func(p Post) bool {
			return p.Author.profile.IsBot && p.Created.After(after) && strings.Contains(p.Content(), text)
		})
		return found >= 0
	})
	if err != nil {
		return Post{}, fmt.Errorf("no bot's post shows %q: %w; the latest posts:\n%s", text, err, transcript(posts[max(0, len(posts)-5):]))
	}
	return posts[found], nil
}
