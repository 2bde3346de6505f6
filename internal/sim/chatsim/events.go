package chatsim

import (
	"cmp"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

const (
	maxUnsent    = 256
	maxReplay    = 128
	resumeWindow = 5 * time.Minute
)

// A session is one client's stream of events. It outlives its socket for a
// while, so that the client can resume.
type session struct {
	id     string
	user   *User
	socket *socket // nil while the client is away
	leftAt time.Time

	unsent []*model.WebSocketEvent
	sent   [][]byte // the latest frames, up to number next-1
	next   int64
}

// join attaches a socket to the session that it asks for, or else to a new one.
// Only a new stream begins with hello.
func (s *Server) join(k *socket, u *User, id string, next int64) {
	se := s.sessions[id]
	if se == nil || se.user != u || se.socket != nil || s.expired(se) {
		se = &session{user: u}
	}
	if missed := se.next - next; se.id != "" && 0 <= missed && missed <= int64(len(se.sent)) {
		k.frames = append(k.frames, se.sent[len(se.sent)-int(missed):]...)
	} else {
		delete(s.sessions, se.id)
		se.id, se.sent, se.next = model.NewId(), nil, 0
		s.sessions[se.id] = se
		hello := model.NewWebSocketEvent(model.WebsocketEventHello, "", "", u.ID, nil, "")
		hello.Add("connection_id", se.id)
		hello.Add("server_version", s.opts.Version)
		k.frames = append(k.frames, se.frame(hello))
	}
	se.socket, k.session = k, se
	k.wake()
}

func (s *Server) expired(se *session) bool {
	return se.socket == nil && s.opts.Now().Sub(se.leftAt) > resumeWindow
}

// frame numbers an event and remembers it for replay.
func (se *session) frame(event *model.WebSocketEvent) []byte {
	data, _ := event.SetSequence(se.next).ToJSON() // its data are strings and booleans
	se.next++
	se.sent = append(se.sent[max(0, len(se.sent)-maxReplay+1):], data)
	return data
}

// forget ends a session for good.
func (s *Server) forget(se *session) {
	if se.socket != nil {
		s.hangUp(se.socket)
	}
	delete(s.sessions, se.id)
}

// broadcast queues an event for each session of a member, and drops those that have fallen too far behind.
func (s *Server) broadcast(c *Channel, kind model.WebsocketEventType, fill func(*model.WebSocketEvent, *User)) {
	for _, se := range s.sessions {
		if !c.has(se.user) {
			continue
		}
		if len(se.unsent) == maxUnsent || s.expired(se) {
			s.forget(se)
			continue
		}
		event := model.NewWebSocketEvent(kind, "", c.ID, "", nil, "")
		fill(event, se.user)
		se.unsent = append(se.unsent, event)
		if se.socket != nil {
			se.socket.wake()
		}
	}
}

// announce sends an event whose one field is JSON inside a string.
func (s *Server) announce(c *Channel, kind model.WebsocketEventType, field string, value []byte) {
	s.broadcast(c, kind, func(event *model.WebSocketEvent, _ *User) { event.Add(field, string(value)) })
}

func (s *Server) announcePost(rec *record, pendingID string) {
	c, sender := rec.channel, "@"+rec.author.Name
	s.broadcast(c, model.WebsocketEventPosted, func(event *model.WebSocketEvent, to *User) {
		post := rec.wire()
		post.PendingPostId = pendingID
		event.Add("post", string(encode(post)))
		event.Add("channel_type", string(c.info.Type))
		event.Add("channel_name", c.Name)
		event.Add("channel_display_name", cmp.Or(c.info.DisplayName, sender))
		event.Add("sender_name", sender)
		event.Add("team_id", c.info.TeamId)
		event.Add("set_online", true)
		if rec.notified[to] {
			event.Add("mentions", model.ArrayToJSON([]string{to.ID}))
		}
		if rec.root != rec && rec.root.followers[to] && to != rec.author {
			event.Add("followers", model.ArrayToJSON([]string{to.ID}))
		}
	})
}
