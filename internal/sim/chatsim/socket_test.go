package chatsim_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/chatsim"
)

type listener struct {
	*model.WebSocketClient
	s *scene
}

func (s *scene) dial(token, connectionID string, next int, header bool) listener {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.CACert)
	dialer := &websocket.Dialer{TLSClientConfig: &tls.Config{RootCAs: roots}}
	client, err := model.NewReliableWebSocketClientWithDialer(dialer, s.SocketURL, token, connectionID, next, header)
	check(s.t, err)
	client.Listen()
	return listener{client, s}
}

// listen connects the bot and reads the hello.
func (s *scene) listen() (l listener, connectionID string) {
	l = s.dial(s.bot.Token, "", 0, true)
	return l, l.next("hello").GetData()["connection_id"].(string)
}

// next expects an event of the given kind, or for "" the end of the socket.
func (l listener) next(kind model.WebsocketEventType) *model.WebSocketEvent {
	l.s.t.Helper()
	select {
	case event := <-l.EventChannel:
		if (event == nil) != (kind == "") || event != nil && event.EventType() != kind {
			l.s.t.Fatalf("got %+v, want %q", event, kind)
		}
		return event
	case <-l.s.ctx.Done():
		l.s.t.Fatalf("no %q event", kind)
		return nil
	}
}

func (l listener) post(kind model.WebsocketEventType) *model.Post {
	l.s.t.Helper()
	var post model.Post
	check(l.s.t, json.Unmarshal([]byte(l.next(kind).GetData()["post"].(string)), &post))
	return &post
}

func TestEventsOverTLSAndASubPath(t *testing.T) {
	s := newScene(t, chatsim.Options{TLS: true, SubPath: "/chat"})
	l, _ := s.listen()
	s.dev.Post(s.AddChannel("eng", "open", s.dev), "@pitcrew is not here")
	post := s.dev.Post(s.ci, "@pitcrew @dev help")
	event := l.next("posted")
	equal(t, "channel", event.GetBroadcast().ChannelId, s.ci.ID)
	equal(t, "sequence", event.GetSequence(), 1)
	equal(t, "mentions", event.GetData()["mentions"], any(`["`+s.bot.ID+`"]`))

	s.send(&model.Post{RootId: post.ID, Props: buttons(button("go", "Go", "http://bot.example.test"))})
	equal(t, "integration", l.post("posted").Attachments()[0].Actions[0].Integration, nil)
	equal(t, "calls", s.Faults.Calls("POST", "/api/v4/posts"), 1)
	s.dev.Edit(post, "never mind")
	equal(t, "edit", l.post("post_edited").Message, "never mind")
	s.dev.React(post, "+1")
	l.next("reaction_added")
	s.dev.Unreact(post, "+1")
	l.next("reaction_removed")
	s.dev.Delete(post)
	equal(t, "deletion", l.post("post_deleted").Id, post.ID)

	s.ci.Remove(s.bot)
	s.dev.Post(s.ci, "unheard")
	s.dev.Post(s.dev.DirectWith(s.bot), "hi")
	equal(t, "kind", l.next("posted").GetData()["channel_type"], "D")
}

func TestSocketAuthentication(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	s.dial("wrong", "", 0, true).next("")
	s.dial(s.bot.Token, "malformed", 1, true).next("")
	equal(t, "connected", s.bot.Connected(), false)
	l := s.dial(s.bot.Token, "", 0, false)
	l.next("hello")
	equal(t, "connected", s.bot.Connected(), true)
	s.bot.Deactivate()
	l.next("")
}

func TestResume(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	l, id := s.listen()
	s.dev.Post(s.ci, "sent")
	l.next("posted")
	s.DropSockets()
	l.next("")
	s.dev.Post(s.ci, "queued")

	l = s.dial(s.bot.Token, id, 1, true)
	equal(t, "replayed", l.post("posted").Message, "sent")
	equal(t, "sequence", l.next("posted").GetSequence(), 2)
}

func TestLostEventsMeanANewHello(t *testing.T) {
	burst := func(s *scene, n int) {
		for range n {
			s.dev.Post(s.ci, "burst")
		}
	}
	for name, tt := range map[string]struct {
		lose      func(*scene, listener)
		challenge bool
	}{
		"restart":   {lose: func(s *scene, _ listener) { s.Restart() }},
		"half-open": {lose: func(s *scene, _ listener) { s.SilenceSockets() }},
		"long gap":  {lose: func(s *scene, _ listener) { s.DropSockets(); s.advance(6 * time.Minute) }},
		"overflow":  {lose: func(s *scene, _ listener) { s.DropSockets(); burst(s, 257) }},
		"challenge": {lose: func(s *scene, _ listener) { s.DropSockets() }, challenge: true},
		"too far back": {lose: func(s *scene, l listener) {
			burst(s, 129)
			for range 129 {
				l.next("posted")
			}
			s.DropSockets()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, chatsim.Options{})
			l, id := s.listen()
			tt.lose(s, l)
			hello := s.dial(s.bot.Token, id, 1, !tt.challenge).next("hello")
			equal(t, "same id", hello.GetData()["connection_id"] == id, false)
			equal(t, "sequence", hello.GetSequence(), 0)
		})
	}
}

// rawSocket answers pings only while it is read.
func (s *scene) rawSocket() *websocket.Conn {
	conn, resp, err := websocket.DefaultDialer.Dial(s.SocketURL+"/api/v4/websocket", map[string][]string{"Authorization": {"Bearer " + s.bot.Token}})
	check(s.t, err)
	resp.Body.Close()
	s.t.Cleanup(func() { conn.Close() })
	_, _, err = conn.ReadMessage() // hello
	check(s.t, err)
	return conn
}

func TestPingsAndPongs(t *testing.T) {
	s := newScene(t, chatsim.Options{PingInterval: time.Millisecond})
	conn, pinged := s.rawSocket(), errors.New("pinged")
	conn.SetPingHandler(func(string) error { return pinged })
	if _, _, err := conn.ReadMessage(); !errors.Is(err, pinged) {
		t.Errorf("got %v, want a ping", err)
	}

	s = newScene(t, chatsim.Options{PongTimeout: 200 * time.Millisecond})
	s.rawSocket()
	s.until(func() bool { return !s.bot.Connected() })
}

func TestASilentSocketStaysOpen(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	conn := s.rawSocket()
	conn.SetPongHandler(func(string) error { return errors.New("pong") })
	s.SilenceSockets()
	s.dev.Post(s.ci, "lost")
	check(t, conn.WriteMessage(websocket.PingMessage, nil))
	check(t, conn.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if _, frame, err := conn.ReadMessage(); !os.IsTimeout(err) {
		t.Errorf("got %q and %v, want silence", frame, err)
	}
}
