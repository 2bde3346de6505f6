package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mattermost/mattermost/server/public/model"
)

// Thread returns a thread's posts, oldest first. Their text includes their attachments,
// where other integrations put their links.
func (c *Client) Thread(ctx context.Context, rootID string) ([]Post, error) {
	list, err := result(c.api.GetPostThread(ctx, rootID, "", false))
	if err != nil {
		return nil, err
	}
	raw := slices.DeleteFunc(list.ToSlice(), func(p *model.Post) bool { return !isCurrent(p) })
	slices.SortFunc(raw, func(a, b *model.Post) int { return cmp.Compare(a.CreateAt, b.CreateAt) })
	posts := make([]Post, len(raw))
	for i, p := range raw {
		posts[i] = c.post(p)
		for _, attachment := range p.Attachments() {
			posts[i].Text = strings.Join([]string{posts[i].Text, attachment.Pretext, attachment.TitleLink, attachment.Text}, "\n")
		}
	}
	return posts, nil
}
