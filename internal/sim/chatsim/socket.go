package chatsim

import (
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/mattermost/mattermost/server/public/model"
)

const challengeTimeout = 5 * time.Second

type socket struct {
	conn    *websocket.Conn
	work    chan struct{} // tells the writer to look for frames
	silent  atomic.Bool
	session *session // nil until the client has authenticated
	frames  [][]byte // go out ahead of the session's events
}

func (k *socket) wake() {
	select {
	case k.work <- struct{}{}:
	default:
	}
}

// Connected says whether events reach u over a live socket.
func (u *User) Connected() bool {
	defer u.s.read()()
	for _, se := range u.s.sessions {
		if se.user == u && se.socket != nil {
			return true
		}
	}
	return false
}

// DropSockets cuts every WebSocket. Clients can resume, and miss nothing. To
// keep them away for a while, first add a fault on "/api/v4/websocket".
func (s *Server) DropSockets() {
	defer s.change()()
	for k := range s.sockets {
		s.hangUp(k)
	}
}

// Restart cuts every WebSocket and loses what Mattermost keeps only in memory:
// the events to resume from, and pending post ids.
func (s *Server) Restart() {
	defer s.change()()
	for k := range s.sockets {
		s.hangUp(k)
	}
	clear(s.sessions)
	clear(s.pending)
}

// SilenceSockets leaves the open WebSockets half-open: nothing more arrives on
// them, not even a ping or a close, and their events are lost. New ones work.
func (s *Server) SilenceSockets() {
	defer s.change()()
	for k := range s.sockets {
		k.silent.Store(true)
		_ = k.conn.NetConn().SetReadDeadline(time.Time{})
		if k.session != nil {
			delete(s.sessions, k.session.id)
		}
	}
}

func (s *Server) hangUp(k *socket) {
	_ = k.conn.Close()
	delete(s.sockets, k)
	if se := k.session; se != nil {
		se.socket, se.leftAt, k.session = nil, s.opts.Now(), nil
	}
}

// serveSocket upgrades even without credentials: only hello proves a token.
func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	k := &socket{conn: conn, work: make(chan struct{}, 1)}
	defer func() {
		defer s.change()()
		s.hangUp(k)
	}()
	if !s.open(k, r) {
		return
	}
	stop := make(chan struct{})
	defer close(stop)
	go s.write(k, stop)

	conn.SetReadLimit(model.SocketMaxMessageSizeKb)
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if k.silent.Load() {
			return nil
		}
		return pong(data)
	})
	conn.SetPongHandler(func(string) error {
		defer s.read()()
		s.expectPong(k)
		return nil
	})
	for {
		var req model.WebSocketRequest
		if conn.ReadJSON(&req) != nil || !s.answer(k, &req) {
			return
		}
	}
}

// open admits a socket. Resuming needs the token on the upgrade request.
func (s *Server) open(k *socket, r *http.Request) bool {
	defer s.change()()
	if s.closed {
		return false
	}
	s.sockets[k] = true
	u := s.tokens[bearer(r)]
	if u == nil {
		return k.conn.SetReadDeadline(time.Now().Add(challengeTimeout)) == nil
	}
	id := r.URL.Query().Get("connection_id")
	next, err := strconv.ParseInt(r.URL.Query().Get("sequence_number"), 10, 64)
	if id != "" && (err != nil || !model.IsValidId(id)) {
		return false
	}
	s.join(k, u, id, next)
	s.expectPong(k)
	return true
}

func (s *Server) expectPong(k *socket) {
	if k.session != nil && !k.silent.Load() {
		_ = k.conn.SetReadDeadline(time.Now().Add(s.opts.PongTimeout))
	}
}

// answer serves a client's request, and says whether the socket stays open.
func (s *Server) answer(k *socket, req *model.WebSocketRequest) bool {
	defer s.change()()
	response := model.NewWebSocketResponse(model.StatusOk, req.Seq, nil)
	isChallenge := req.Action == string(model.WebsocketAuthenticationChallenge)
	switch {
	case !s.sockets[k]:
		return false
	case k.silent.Load(), isChallenge && k.session != nil:
		return true
	case isChallenge:
		token, _ := req.Data["token"].(string)
		if s.tokens[token] == nil {
			return false
		}
		s.join(k, s.tokens[token], "", 0)
		s.expectPong(k)
	case k.session == nil:
		return true
	case req.Action == "ping":
		response.Data = map[string]any{"text": "pong", "version": s.opts.Version, "server_time": s.now()}
	case req.Action != "user_typing":
		response = model.NewWebSocketError(req.Seq, refuse(http.StatusInternalServerError, "api.web_socket_router.bad_action.app_error"))
	}
	k.frames = append(k.frames, encode(response))
	k.wake()
	return true
}

func (s *Server) write(k *socket, stop <-chan struct{}) {
	pings := time.NewTicker(s.opts.PingInterval)
	defer pings.Stop()
	for {
		// A failed write shows in the reader too, which cleans up.
		select {
		case <-stop:
			return
		case <-pings.C:
			if !k.silent.Load() {
				_ = k.conn.WriteMessage(websocket.PingMessage, nil)
			}
		case <-k.work:
			for _, frame := range s.takeFrames(k) {
				_ = k.conn.WriteMessage(websocket.TextMessage, frame)
			}
		}
	}
}

func (s *Server) takeFrames(k *socket) [][]byte {
	defer s.read()()
	frames := k.frames
	k.frames = nil
	if se := k.session; se != nil {
		for _, event := range se.unsent {
			frames = append(frames, se.frame(event))
		}
		se.unsent = nil
	}
	return frames
}
