package bot_test

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

func signed(secret string, at time.Time, body []byte) http.Header {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "one.%d.%s", at.Unix(), body)
	return http.Header{
		"Webhook-Id": {"one"}, "Webhook-Timestamp": {fmt.Sprint(at.Unix())},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
}

func TestASignedWebhookMustBeFreshAndWhole(t *testing.T) {
	t.Parallel()
	s, secret := stage.New(t, stage.Options{}), gitlab.NewWebhookSecret()
	s.Config.GitLab.WebhookSecret = config.Secret(secret)
	s.Start()
	body, now := fmt.Appendf(nil, `{"object_kind": "push", "padding": "%300000s"}`, ""), time.Now()
	for name, c := range map[string]struct {
		header http.Header
		want   int
	}{
		"signed now":       {signed(secret, now, body), http.StatusNoContent},
		"an hour ago":      {signed(secret, now.Add(-time.Hour), body), http.StatusUnauthorized},
		"an hour ahead":    {signed(secret, now.Add(time.Hour), body), http.StatusUnauthorized},
		"for another body": {signed(secret, now, body[1:]), http.StatusUnauthorized},
		"with another key": {signed(gitlab.NewWebhookSecret(), now, body), http.StatusUnauthorized},
		"with no key":      {signed("", now, body), http.StatusUnauthorized},
	} {
		if got := post(t, s, gitlab.WebhookRoute, c.header, body); got != c.want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

// A call is a request that is written by hand, and may stay unfinished.
type call struct {
	net.Conn
	answers *bufio.Reader
}

func begin(t *testing.T, s *stage.Stage, route, rest string) call {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Config.Listen)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: pitcrew\r\n%s", route, rest)
	return call{conn, bufio.NewReader(conn)}
}

// status waits for the next answer. It is 0 if the server hangs up instead.
func (c call) status() int {
	response, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestRequestsAreLimitedInSize(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	for route, limit := range map[string]int{chat.ButtonRoute: 256 << 10, chat.CommandRoute: 256 << 10, gitlab.WebhookRoute: 25 << 20} {
		if got := begin(t, s, route, fmt.Sprintf("Content-Length: %d\r\n\r\n", limit+1)).status(); got != http.StatusRequestEntityTooLarge {
			t.Errorf("%s: got %d", route, got)
		}
	}
	if got := begin(t, s, chat.ButtonRoute, "Padding: "+strings.Repeat("x", 70<<10)+"\r\n\r\n").status(); got != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long header: got %d", got)
	}
	untold := begin(t, s, gitlab.WebhookRoute, fmt.Sprintf("X-Gitlab-Token: %s\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n", s.Config.GitLab.WebhookSecret, 26<<20))
	go io.WriteString(untold, strings.Repeat("x", 26<<20)) //nolint:errcheck // the server hangs up
	if got := untold.status(); got != http.StatusRequestEntityTooLarge {
		t.Errorf("a body that does not tell its size: got %d", got)
	}
}

func TestUnfinishedRequestsAreCutOffAndHoldUpNoOther(t *testing.T) {
	t.Parallel()
	s, secret := stage.New(t, stage.Options{}), gitlab.NewWebhookSecret()
	s.Config.GitLab.WebhookSecret = config.Secret(secret)
	s.Start()
	noHeader := begin(t, s, chat.ButtonRoute, "")
	// The server says "continue" when it starts to read a body.
	large := fmt.Sprintf("Webhook-Timestamp: %d\r\nContent-Length: 1000000\r\nExpect: 100-continue\r\n\r\n", time.Now().Unix())
	var noBody []call
	for range 4 {
		noBody = append(noBody, begin(t, s, gitlab.WebhookRoute, large))
		if got := noBody[len(noBody)-1].status(); got != http.StatusContinue {
			t.Fatalf("got %d", got)
		}
	}
	body := []byte(`{"object_kind": "push"}`)
	if got := post(t, s, gitlab.WebhookRoute, signed(secret, time.Now(), body), body); got != http.StatusNoContent {
		t.Errorf("an ordinary webhook meanwhile: got %d", got)
	}
	if header, body := noHeader.status(), noBody[0].status(); header != 0 || body != http.StatusUnauthorized {
		t.Errorf("got %d and %d", header, body)
	}
}
