package chat

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/store/storetest"
	"pitcrew/internal/transport"
)

type scene struct {
	*chatsim.Server
	bot, dev *chatsim.User
	channel  *chatsim.Channel
	client   *Client
	heard    sync.Map // by text
}

func newScene(t *testing.T) *scene { return sceneOn(t, chatsim.Options{}) }

func sceneOn(t *testing.T, options chatsim.Options) *scene {
	t.Parallel()
	s := &scene{Server: chatsim.Start(options)}
	t.Cleanup(s.Close)
	s.bot, s.dev = s.AddBot("pitcrew"), s.AddUser("dev")
	s.channel = s.AddChannel("eng", "ci", s.bot, s.dev)
	plain, _ := transport.New("")
	var err error
	s.client, err = Connect(t.Context(), Options{
		URL: s.URL, Token: s.bot.Token, Transport: plain, DB: storetest.Open(t, storetest.SQLite(t)),
		Redact: strings.NewReplacer("secret", "[gone]").Replace, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *scene) listen(t *testing.T) {
	ended := make(chan error)
	go func() { ended <- s.client.Listen(t.Context(), s) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	for !s.bot.Connected() {
		time.Sleep(time.Millisecond)
	}
}

func (s *scene) Posted(_ context.Context, post Post, _ Channel) error {
	s.heard.Store(post.Text, true)
	return nil
}

func (s *scene) Reacted(context.Context, string) error { return nil }

func (s *scene) hears(t *testing.T, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, heard := s.heard.Load(text); heard {
			return
		}
	}
	t.Fatalf("never heard %q", text)
}

func TestADeadSocketIsNoticed(t *testing.T) {
	s := newScene(t)
	s.client.pingEvery = 100 * time.Millisecond
	s.listen(t)
	s.SilenceSockets()
	s.dev.Post(s.channel, "into the void")
	s.hears(t, "into the void")
}

func TestALongGapIsCaughtUpWithoutHoles(t *testing.T) {
	s := newScene(t)
	time.Sleep(20 * time.Millisecond) // the simulator's writes run a little ahead of the clock
	s.dev.Post(s.channel, "before the installation")
	time.Sleep(20 * time.Millisecond)
	s.listen(t)
	edited := s.dev.Post(s.channel, "first wording")
	s.hears(t, edited.Text)

	mend := s.Faults.Add(faults.Fault{Path: "/api/v4/websocket", Status: http.StatusBadGateway})
	s.Restart()
	s.dev.Edit(edited, "second wording")
	s.dev.Delete(s.dev.Post(s.channel, "deleted"))
	s.bot.Post(s.channel, "our own")
	for i := range sinceLimit + 100 {
		s.dev.Post(s.channel, fmt.Sprint(i))
	}
	mend()

	for i := range sinceLimit + 100 {
		s.hears(t, fmt.Sprint(i))
	}
	s.hears(t, "second wording")
	for _, text := range []string{"before the installation", "deleted", "our own"} {
		if _, heard := s.heard.Load(text); heard {
			t.Errorf("heard %q", text)
		}
	}
}

func TestAMessageIsSentOnceWhateverBecomesOfTheAnswer(t *testing.T) {
	s := newScene(t)
	for i, fault := range []faults.Fault{{Status: http.StatusTooManyRequests}, {After: true, Status: http.StatusBadGateway}, {After: true, Drop: true}} {
		fault.Method, fault.Path, fault.Times = http.MethodPost, "/api/v4/posts", 1
		s.Faults.Add(fault)
		send := func() (string, error) {
			return s.client.Send(t.Context(), fmt.Sprint(i), Place{ChannelID: s.channel.ID}, Message{Text: fmt.Sprint("message ", i)})
		}
		if _, err := send(); Final(err) {
			t.Fatalf("%+v counts as final: %v", fault, err)
		}
		s.Restart()
		id, err := send()
		var sent []string
		for _, post := range s.Posts(s.channel) {
			if post.Text == fmt.Sprint("message ", i) {
				sent = append(sent, post.ID)
			}
		}
		if err != nil || len(sent) != 1 || sent[0] != id {
			t.Errorf("%+v: got %v and the posts %v", fault, err, sent)
		}
	}
}

func TestAMessageIsRedactedAndFitsAndOutlivesItsAttachment(t *testing.T) {
	s := newScene(t)
	s.Faults.Add(faults.Fault{Path: "/api/v4/files", Status: http.StatusNotImplemented})
	message := Message{Text: "a secret " + strings.Repeat("я", 20_000), File: &File{Name: "a.log", Text: "text"}}
	id, err := s.client.Send(t.Context(), "key", Place{ChannelID: s.channel.ID}, message)
	if err != nil || !strings.HasPrefix(s.Post(id).Text, "a [gone] я") {
		t.Fatal(err)
	}
	s.bot.Delete(s.Post(id))
	if err := s.client.Edit(t.Context(), "key", message); err != nil {
		t.Errorf("an edit of a deleted post: %v", err)
	}
}

func TestButtonsAndLinksAreShown(t *testing.T) {
	s := newScene(t)
	s.client.buttonURL = "http://127.0.0.1/press"
	id, err := s.client.Send(t.Context(), "key", Place{ChannelID: s.channel.ID}, Message{Text: "Failed.", Buttons: []Button{{"Retry", "retry"}}})
	if err != nil {
		t.Fatal(err)
	}
	if post := s.Post(id); len(post.Buttons) != 1 || post.Props["unsafe_links"] != nil {
		t.Errorf("got the buttons %q and the props %v", post.Buttons, post.Props)
	}
}

func TestAnOlderServerTellsItsSettings(t *testing.T) {
	s := sceneOn(t, chatsim.Options{Version: "10.11.0", RequireEmailVerification: true})
	if user, err := s.client.User(t.Context(), s.dev.ID); err != nil || user.Email != "dev@example.test" {
		t.Errorf("got %+v, %v", user, err)
	}
}

func TestABotInNoChannelHasNothingToCatchUp(t *testing.T) {
	s := newScene(t)
	s.channel.Remove(s.bot)
	if err := s.client.catchUp(t.Context(), s, &cursor{}); err != nil {
		t.Error(err)
	}
}

func TestAnAttachmentOutlastsAPassingFault(t *testing.T) {
	s := newScene(t)
	s.Faults.Add(faults.Fault{Path: "/api/v4/files", After: true, Drop: true, Times: 1})
	id, err := s.client.Send(t.Context(), "key", Place{ChannelID: s.channel.ID}, Message{Text: "text", File: &File{Name: "a.log", Text: "text"}})
	if err != nil || len(s.Post(id).Files) != 1 {
		t.Errorf("got %v, %v", s.Posts(s.channel), err)
	}
}

func TestAReadIsRepeatedAndAWriteIsNot(t *testing.T) {
	s := newScene(t)
	s.Faults.Add(faults.Fault{Status: http.StatusBadGateway, Times: 2})
	if _, err := s.client.ChannelID(t.Context(), "eng/ci"); err != nil {
		t.Error(err)
	}
	s.Faults.Add(faults.Fault{Status: http.StatusBadGateway, Times: 1})
	if _, err := s.client.Send(t.Context(), "key", Place{ChannelID: s.channel.ID}, Message{Text: "text"}); err == nil || !strings.Contains(err.Error(), "status 502") {
		t.Errorf("got %v", err)
	}
}

func TestAddressed(t *testing.T) {
	client := &Client{mention: mentionOf("pitcrew")}
	for text, want := range map[string]string{
		"@pitcrew help": "help", "@PitCrew: help": "help", "help @pitcrew.": "help", "> quoted\n\n@pitcrew why": "> quoted\n\n why",
		"@pitcrew2 help": "-", "@pitcrew.two help": "-", "mail@pitcrew help": "-", "type `@pitcrew help`": "-",
		"> @pitcrew help": "-", "```\n@pitcrew help": "-",
	} {
		got, mentioned := client.Addressed(text)
		if !mentioned {
			got = "-"
		}
		if got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzAddressed(f *testing.F) {
	f.Add("> quoted\n\n`x` @PitCrew: help")
	f.Add("```\n@pitcrew\n```\n(@pitcrew)")
	client := &Client{mention: mentionOf("pitcrew")}
	f.Fuzz(func(t *testing.T, text string) {
		rest, mentioned := client.Addressed(text)
		if removed := strings.Count(text, "@") - strings.Count(rest, "@"); mentioned && removed != 1 || !mentioned && rest != strings.TrimSpace(text) {
			t.Errorf("%q leaves %q, mentioned %v", text, rest, mentioned)
		}
	})
}
