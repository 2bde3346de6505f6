package chatsim

import (
	"net/http"
	"slices"

	"github.com/mattermost/mattermost/server/public/model"
)

// reactable finds a post on which u may add and remove reactions.
func (s *Server) reactable(u *User, postID string) (*record, *model.AppError) {
	rec, err := s.readable(u, postID)
	if err != nil || !rec.channel.has(u) {
		return nil, errForbidden
	}
	if rec.channel.archived() {
		return nil, refuse(http.StatusForbidden, "api.reaction.save.archived_channel.app_error")
	}
	return rec, nil
}

// setReaction adds or removes a reaction. Repeating either is no error, and is announced again.
func (s *Server) setReaction(u *User, postID, emoji string, present bool) (*model.Reaction, *model.AppError) {
	rec, err := s.reactable(u, postID)
	if err != nil {
		return nil, err
	}
	if !model.IsSystemEmojiName(emoji) {
		return nil, notFound("app.emoji.get_by_name.no_result")
	}
	now := s.stamp()
	reaction := &model.Reaction{UserId: u.ID, PostId: postID, ChannelId: rec.channel.ID, EmojiName: emoji, CreateAt: now, UpdateAt: now}
	rec.post.UpdateAt = now
	rec.reactions = slices.DeleteFunc(rec.reactions, func(old *model.Reaction) bool {
		return old.UserId == u.ID && old.EmojiName == emoji
	})
	event := model.WebsocketEventReactionRemoved
	if present {
		event = model.WebsocketEventReactionAdded
		rec.reactions = append(rec.reactions, reaction)
	}
	s.announce(rec.channel, event, "reaction", encode(reaction))
	return reaction, nil
}

func (s *Server) saveReaction(r *request) (*model.Reaction, *model.AppError) {
	reaction, err := decode[model.Reaction](r)
	if err != nil {
		return nil, err
	}
	reaction.PreSave()
	if err := reaction.IsValid(); err != nil {
		return nil, err
	}
	if reaction.UserId != r.user.ID {
		return nil, errForbidden
	}
	return s.setReaction(r.user, reaction.PostId, reaction.EmojiName, true)
}

func (s *Server) deleteReaction(r *request) (statusBody, *model.AppError) {
	if r.args[0] != r.user.ID {
		return statusBody{}, errForbidden
	}
	_, err := s.setReaction(r.user, r.args[1], r.args[2], false)
	return statusOK, err
}

func (s *Server) getReactions(r *request) ([]*model.Reaction, *model.AppError) {
	rec, err := s.readable(r.user, r.args[0])
	if err != nil {
		return nil, err
	}
	return rec.reactions, nil
}
