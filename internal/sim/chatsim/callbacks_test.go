package chatsim_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/chatsim"
)

var loopback = chatsim.Options{AllowInternal: []string{"127.0.0.0/8"}}

// integration gives one answer to every call, and hands over what it was sent.
func integration(t *testing.T, status int, answer string) (address string, bodies <-chan string) {
	calls := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		calls <- string(body)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, calls
}

func TestPress(t *testing.T) {
	for name, tt := range map[string]struct {
		id, answer      string
		status          int
		shown, err, now string
	}{
		"empty answer":     {status: 200, now: "Ready\n│ [ Go ]\n"},
		"ephemeral text":   {status: 200, answer: `{"ephemeral_text":"<http://example.test|Done>"}`, shown: "[Done](http://example.test)", now: "Ready\n│ [ Go ]\n"},
		"new text":         {status: 200, answer: `{"update":{"message":"Gone"}}`, now: "Gone\n│ [ Go ]\n"},
		"only empty props": {status: 200, answer: `{"update":{"props":{}}}`},
		"accepted":         {status: 202, err: "not 200"},
		"plain text":       {status: 200, answer: "thanks", err: "not JSON"},
		"underscore in id": {id: "try_fix", status: 200, err: "matches no route"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, loopback)
			address, _ := integration(t, tt.status, tt.answer)
			post := s.send(&model.Post{Message: "Ready", Props: buttons(button(tt.id, "Go", address))})
			shown, err := s.dev.Press(post, "Go")
			if tt.err != "" {
				if err == nil || !strings.Contains(err.Error(), tt.err) {
					t.Errorf("got %v, want an error with %q", err, tt.err)
				}
				return
			}
			check(t, err)
			equal(t, "ephemeral text", shown, tt.shown)
			equal(t, "post", s.Post(post.ID).Content(), tt.now)
		})
	}
}

func TestPressSendsTheFirstButtonWithThatID(t *testing.T) {
	s := newScene(t, loopback)
	address, bodies := integration(t, 200, "")
	post := s.send(&model.Post{Props: buttons(button("vote", "Yes", address), button("vote", "No", address))})
	_, err := s.dev.Press(post, "No")
	check(t, err)
	var click model.PostActionIntegrationRequest
	check(t, json.Unmarshal([]byte(<-bodies), &click))
	equal(t, "click", []string{click.UserId, click.PostId, click.TeamName}, []string{s.dev.ID, post.ID, "eng"})
	equal(t, "context", click.Context, map[string]any{"label": "Yes"})
	if _, err := s.AddUser("guest").Press(post, "Yes"); err == nil {
		t.Error("someone who cannot read the post pressed its button")
	}
}

func TestPrivateAddressesAreRefusedByDefault(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	address, bodies := integration(t, 200, "{}")
	s.AddCommand("eng", "pitcrew", address)
	_, pressErr := s.dev.Press(s.send(&model.Post{Props: buttons(button("", "Go", address))}), "Go")
	_, slashErr := s.dev.Slash(s.ci, "", "/pitcrew")
	if !errors.Is(pressErr, chatsim.ErrAddressForbidden) || !errors.Is(slashErr, chatsim.ErrAddressForbidden) || len(bodies) > 0 {
		t.Errorf("got %v and %v after %d calls", pressErr, slashErr, len(bodies))
	}
}

func TestSlash(t *testing.T) {
	s := newScene(t, loopback)
	address, bodies := integration(t, 200, `{"text":"On it"}`)
	token := s.AddCommand("eng", "pitcrew", address)
	root := s.dev.Post(s.ci, "Release")
	shown, err := s.dev.Slash(s.ci, root.ID, "/Pitcrew testers add @dev.")
	check(t, err)
	equal(t, "ephemeral text", shown, "On it")
	form, err := url.ParseQuery(<-bodies)
	check(t, err)
	for field, want := range map[string]string{
		"token": token, "command": "/pitcrew", "text": "testers add @dev.", "root_id": root.ID, "user_mentions_ids": s.dev.ID,
	} {
		equal(t, field, form.Get(field), want)
	}

	later := func(answer string) int {
		req, _ := http.NewRequestWithContext(s.ctx, http.MethodPost, form.Get("response_url"), strings.NewReader(answer))
		req.Header.Set("Content-Type", "application/json")
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		defer resp.Body.Close()
		return resp.StatusCode
	}
	later(`{"text":"Done"}`)
	equal(t, "shown in all", s.dev.Ephemeral(), []string{"On it", "Done"})
	later(`{"text":"For all","response_type":"in_channel"}`)
	equal(t, "public answer", s.Thread(root)[1].String(), "dev\n  For all\n")
	equal(t, "further uses", []int{later("{}"), later("{}"), later("{}"), later("{}")}, []int{200, 200, 200, 400})

	_, err = s.dev.Slash(s.dev.DirectWith(s.bot), "", "/pitcrew")
	check(t, err)
	if _, err := s.dev.Slash(s.AddChannel("sales", "leads", s.dev), "", "/pitcrew"); err == nil {
		t.Error("a command worked in another team")
	}
}
