package access

import (
	"context"
	"fmt"
	"slices"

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
		b.configured[id] = append(b.configured[id], paths...)
	}
	return b, nil
}

// Binds reports whether a channel is bound to a project.
func (b *Bindings) Binds(ctx context.Context, channelID string, subject Subject) (bool, error) {
	if b.configured[channelID].Cover(subject.Path) {
		return true, nil
	}
	watching, err := b.watching(ctx, subject)
	return slices.Contains(watching, channelID), err
}

// watching returns the channels that watch a project, oldest first. A watch that nobody
// had to confirm counts only while the project is public.
func (b *Bindings) watching(ctx context.Context, subject Subject) (channels []string, _ error) {
	var watches []struct {
		ChannelID   string `db:"channel_id"`
		WhilePublic bool   `db:"while_public"`
	}
	err := b.db.SelectContext(ctx, &watches, `SELECT channel_id, while_public FROM watches WHERE project_id = $1 ORDER BY created_at, channel_id`, subject.ID)
	for _, w := range watches {
		if !w.WhilePublic || Public(subject.Project()) {
			channels = append(channels, w.ChannelID)
		}
	}
	return channels, err
}

// ChannelsOf returns the ids of a project's own channels: those that the operator has
// bound most narrowly, or those where it is watched. A watch names the project itself,
// so it goes before a group's binding.
func (b *Bindings) ChannelsOf(ctx context.Context, subject Subject) ([]string, error) {
	var channels []string
	var narrowest config.Path
	for id, paths := range b.configured {
		for _, path := range paths {
			if !path.Covers(subject.Path) || len(path) < len(narrowest) {
				continue
			}
			if len(path) > len(narrowest) {
				channels, narrowest = nil, path
			}
			channels = append(channels, id)
		}
	}
	slices.Sort(channels)
	channels = slices.Compact(channels)
	if len(narrowest) == len(subject.Path) {
		return channels, nil
	}
	watching, err := b.watching(ctx, subject)
	if len(watching) > 0 {
		return watching, err
	}
	return channels, err
}

// PathsOf returns the groups and projects that are bound to a channel, sorted.
func (b *Bindings) PathsOf(ctx context.Context, channelID string) (config.Paths, error) {
	var paths config.Paths
	err := b.db.SelectContext(ctx, &paths, `SELECT lower(path) FROM watches WHERE channel_id = $1`, channelID)
	paths = append(paths, b.configured[channelID]...)
	slices.Sort(paths)
	return slices.Compact(paths), err
}
