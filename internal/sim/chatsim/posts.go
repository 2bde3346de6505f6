package chatsim

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

// A record is a row of the posts table, with what hangs on it.
type record struct {
	post    *model.Post // as clients get it: its buttons lead nowhere
	author  *User
	channel *Channel
	root    *record // itself, for a root

	attachments []*model.MessageAttachment // with their integrations; replaced, never changed
	files       []*upload
	reactions   []*model.Reaction
	notified    map[*User]bool

	// Only a root has these.
	replies   []*record // those not deleted
	followers map[*User]bool
}

func (rec *record) deleted() bool { return rec.post.DeleteAt != 0 }

// thread is the root and its replies, oldest first.
func (rec *record) thread() []*record { return append([]*record{rec.root}, rec.root.replies...) }

// store keeps post, and hides where its buttons lead.
func (rec *record) store(post *model.Post) {
	rec.attachments = nil
	if attachments := post.Attachments(); attachments != nil {
		_ = json.Unmarshal(encode(attachments), &rec.attachments) // a deep copy
	}
	post.StripActionIntegrations()
	rec.post = post
}

// wire is the post as the API sends it.
func (rec *record) wire() *model.Post {
	post := rec.post.Clone()
	post.Metadata = &model.PostMetadata{}
	if rec.deleted() {
		post.Message = ""
		return post
	}
	post.ReplyCount = int64(len(rec.root.replies))
	post.HasReactions = len(rec.reactions) > 0
	post.Metadata.Reactions = rec.reactions
	post.Metadata.Files = infos(rec.files)
	return post
}

const pendingWindow = 30 * time.Second

type pendingPost struct {
	rec     *record
	expires time.Time
}

func (s *Server) create(author *User, post *model.Post) (*record, *model.AppError) {
	c := s.channels.byID[post.ChannelId]
	switch {
	case !c.has(author) || author.profile.DeleteAt != 0:
		return nil, errForbidden
	case c.archived():
		return nil, badRequest("api.post.create_post.can_not_post_to_deleted.error")
	case post.Id != "":
		return nil, badRequest("app.post.save.existing.app_error")
	}
	pendingID := post.PendingPostId
	if first, seen := s.pending[pendingID]; seen && s.opts.Now().Before(first.expires) {
		return first.rec, nil
	}

	rec := &record{author: author, channel: c}
	rec.root = rec
	if post.RootId != "" {
		root := s.posts[post.RootId]
		switch {
		case root == nil || root.deleted() || root.root != root:
			return nil, badRequest("api.post.create_post.root_id.app_error")
		case root.channel != c:
			return nil, badRequest("api.post.create_post.channel_root_id.app_error")
		}
		rec.root = root
	}

	post.SanitizeInput()
	post.SanitizeProps()
	post.UserId, post.CreateAt, post.PendingPostId = author.ID, s.stamp(), ""
	if author.profile.IsBot {
		post.AddProp(model.PostPropsFromBot, "true")
	}
	post.PreSave()
	if err := post.IsValid(s.opts.MaxPostSize); err != nil {
		return nil, err
	}
	s.attachFiles(rec, post)
	rec.store(post)

	s.posts[post.Id] = rec
	c.rows = append(c.rows, rec)
	c.info.LastPostAt = post.CreateAt
	c.info.TotalMsgCount++
	if rec.root == rec {
		c.info.LastRootPostAt = post.CreateAt
		c.info.TotalMsgCountRoot++
	} else {
		rec.root.replies = append(rec.root.replies, rec)
		rec.root.post.UpdateAt = post.CreateAt
	}
	if pendingID != "" {
		s.pending[pendingID] = pendingPost{rec, s.opts.Now().Add(pendingWindow)}
	}
	s.notify(rec)
	s.announcePost(rec, pendingID)
	return rec, nil
}

// edit notifies nobody, and leaves the old version behind as a deleted row.
func (s *Server) edit(rec *record, patch *model.PostPatch) *model.AppError {
	if rec.channel.archived() {
		return badRequest("api.post.patch_post.can_not_update_post_in_deleted.error")
	}
	if rec.post.IsSystemMessage() {
		return badRequest("api.post.update_post.system_message.app_error")
	}
	old, post := rec.post, rec.post.Clone()
	post.Patch(patch)
	post.SanitizeProps()
	post.PreCommit()
	if err := post.IsValid(s.opts.MaxPostSize); err != nil {
		return err
	}
	oldAttachments := rec.attachments
	s.attachFiles(rec, post)
	if patch.Props != nil {
		rec.store(post)
	}
	rec.post = post

	now := s.stamp()
	if post.Message != old.Message || !slices.Equal(post.FileIds, old.FileIds) ||
		!slices.EqualFunc(rec.attachments, oldAttachments, sameAttachment) {
		post.EditAt = now
	}
	post.UpdateAt, rec.root.post.UpdateAt, rec.channel.info.LastPostAt = now, now, now
	old.Id, old.OriginalId, old.UpdateAt, old.DeleteAt = model.NewId(), post.Id, now, now
	rec.channel.history = append(rec.channel.history, &record{post: old, channel: rec.channel, root: rec.root})
	s.announce(rec.channel, model.WebsocketEventPostEdited, "post", encode(rec.wire()))
	return nil
}

func sameAttachment(a, b *model.MessageAttachment) bool { return bytes.Equal(encode(a), encode(b)) }

// remove takes a root's replies with it, but announces only the root.
func (s *Server) remove(rec *record) {
	last, now := encode(rec.post), s.stamp()
	for _, gone := range append([]*record{rec}, rec.replies...) {
		gone.post.DeleteAt, gone.post.UpdateAt = now, now
	}
	rec.root.replies = slices.DeleteFunc(rec.root.replies, (*record).deleted)
	rec.root.post.UpdateAt = now
	s.announce(rec.channel, model.WebsocketEventPostDeleted, "post", last)
}

// readable finds a post that u may read.
func (s *Server) readable(u *User, id string) (*record, *model.AppError) {
	rec := s.posts[id]
	if rec == nil || rec.deleted() {
		return nil, notFound("app.post.get.app_error")
	}
	if !rec.channel.readableBy(u) {
		return nil, errForbidden
	}
	return rec, nil
}

// own finds a post that u may change.
func (s *Server) own(u *User, id string) (*record, *model.AppError) {
	rec, err := s.readable(u, id)
	if err != nil {
		return nil, err
	}
	if rec.author != u || !rec.channel.has(u) {
		return nil, errForbidden
	}
	return rec, nil
}

func (s *Server) createPost(r *request) (*model.Post, *model.AppError) {
	post, err := decode[*model.Post](r)
	if err != nil || post == nil || post.IsSystemMessage() {
		return nil, errBadBody
	}
	pendingID := post.PendingPostId
	rec, err := s.create(r.user, post)
	if err != nil {
		return nil, err
	}
	if rec.deleted() || !rec.channel.readableBy(r.user) {
		return nil, refuse(http.StatusInternalServerError, "api.post.deduplicate_create_post.failed_to_get")
	}
	saved := rec.wire()
	saved.PendingPostId = pendingID
	return saved, nil
}

// createEphemeralPost needs a system admin.
func createEphemeralPost(*request) (*model.Post, *model.AppError) { return nil, errForbidden }

func (s *Server) getPost(r *request) (*model.Post, *model.AppError) {
	rec, err := s.readable(r.user, r.args[0])
	if err != nil {
		return nil, err
	}
	return rec.wire(), nil
}

func (s *Server) patchPost(r *request) (*model.Post, *model.AppError) {
	patch, err := decode[model.PostPatch](r)
	if err != nil {
		return nil, err
	}
	rec, err := s.own(r.user, r.args[0])
	if err != nil {
		return nil, errForbidden // also for a post that is gone
	}
	if err := s.edit(rec, &patch); err != nil {
		return nil, err
	}
	return rec.wire(), nil
}

func (s *Server) deletePost(r *request) (statusBody, *model.AppError) {
	rec, err := s.own(r.user, r.args[0])
	if err != nil {
		return statusBody{}, err
	}
	if rec.channel.archived() {
		return statusBody{}, badRequest("api.post.delete_post.can_not_delete_post_in_deleted.error")
	}
	s.remove(rec)
	return statusOK, nil
}
