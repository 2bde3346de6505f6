package access

import (
	"context"
	"fmt"

	"pitcrew/internal/config"
	"pitcrew/internal/store"
)

// Bindings are the channels whose members may all read certain projects: because
// the operator says so, or because a Maintainer has had a project watched there.
type Bindings struct {
	db         *store.DB
	configured map[string]config.Paths // by channel id
}

type channelFinder interface {
	ChannelID(ctx context.Context, name string) (string, error)
}

// Bind resolves the operator's channels to ids, so that a binding does not pass to
// a channel that takes the name later.
func Bind(ctx context.Context, db *store.DB, finder channelFinder, channels map[config.Channel]config.Paths) (*Bindings, error) {
	b := &Bindings{db: db, configured: map[string]config.Paths{}}
	for name, paths := range channels {
		id, err := finder.ChannelID(ctx, string(name))
		if err != nil {
			return nil, fmt.Errorf("channels: %w", err)
		}
		b.configured[id] = paths
	}
	return b, nil
}

// Binds reports whether a channel is bound to a project.
func (b *Bindings) Binds(ctx context.Context, channelID string, subject Subject) (bool, error) {
	if b.configured[channelID].Cover(subject.Path) {
		return true, nil
	}
	var watches int
	err := b.db.GetContext(ctx, &watches, `SELECT count(*) FROM watches WHERE project_id = $1 AND channel_id = $2`, subject.ID, channelID)
	return watches > 0, err
}
