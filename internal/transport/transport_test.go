package transport

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func get(t *testing.T, client *http.Client, address string) string {
	t.Helper()
	return send(t, client, http.MethodGet, address, "")
}

func send(t *testing.T, client *http.Client, method, address, content string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(content))
	request.Header = http.Header{"Private-Token": {"one"}, "Authorization": {"two"}}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// redirecting returns a server that redirects as its query says, or else shows what it was sent.
func redirecting(t *testing.T) (to func(status int, next string) string, address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Query().Get("status")); err == nil {
			http.Redirect(w, r, r.URL.Query().Get("to"), status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s%s%s", r.Header.Get("Private-Token"), r.Header.Get("Authorization"), body)
	}))
	t.Cleanup(server.Close)
	return func(status int, next string) string {
		return fmt.Sprintf("%s?status=%d&to=%s", server.URL, status, url.QueryEscape(next))
	}, server.URL
}

func TestTokensFollowNoRedirectToAnotherHost(t *testing.T) {
	homeTo, home := redirecting(t)
	storageTo, storage := redirecting(t)
	transport, _ := New("")
	for to, want := range map[string]string{home: "onetwo", storage: "", storageTo(http.StatusFound, home): ""} {
		if got := get(t, transport.HTTP, homeTo(http.StatusFound, to)); got != want {
			t.Errorf("%s got %q", to, got)
		}
	}
}

func TestAWriteFollowsARedirectOnlyWholeAndAtHome(t *testing.T) {
	homeTo, home := redirecting(t)
	_, storage := redirecting(t)
	transport, _ := New("")
	for address, want := range map[string]string{
		homeTo(http.StatusPermanentRedirect, home):    "onetwothree",
		homeTo(http.StatusPermanentRedirect, storage): "redirects a POST",
		homeTo(http.StatusTemporaryRedirect, storage): "redirects a POST",
		homeTo(http.StatusMovedPermanently, home):     "redirects a POST", // it would become a GET, and seem to succeed
	} {
		if got := send(t, transport.HTTP, http.MethodPost, address, "three"); !strings.Contains(got, want) {
			t.Errorf("%s got %q", address, got)
		}
	}
}

func TestAWebSocketFollowsNoRedirect(t *testing.T) {
	homeTo, _ := redirecting(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	transport, _ := New("")
	address := "ws" + strings.TrimPrefix(homeTo(http.StatusTemporaryRedirect, elsewhere.URL), "http")
	_, response, err := transport.Socket.DialContext(t.Context(), address, nil) //nolint:bodyclose // the dialer has
	if err == nil || response.StatusCode != http.StatusTemporaryRedirect {
		t.Errorf("got %v", err)
	}
}

// Go reads the proxy variables once, so they are set before any test runs.
var proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	w.WriteHeader(http.StatusTeapot)
	fmt.Fprint(w, "proxied to ", r.Host)
}))

func TestMain(m *testing.M) {
	os.Setenv("HTTP_PROXY", proxy.URL)
	os.Setenv("NO_PROXY", "localhost")
	m.Run()
}

func TestTheProxyVariablesAreHonoured(t *testing.T) {
	transport, _ := New("")
	if got := get(t, transport.HTTP, "http://gitlab.example.test"); got != "proxied to gitlab.example.test" {
		t.Errorf("HTTP: %s", got)
	}
	_, _, err := transport.Socket.DialContext(t.Context(), "ws://chat.example.test", nil) //nolint:bodyclose // there is none
	if !strings.Contains(fmt.Sprint(err), "teapot") {
		t.Errorf("WebSocket: %v", err)
	}
}

func TestAFileWithoutCertificatesIsRefused(t *testing.T) {
	file := filepath.Join(t.TempDir(), "ca.der")
	if err := os.WriteFile(file, []byte{0x30, 0x82}, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := New(file); err == nil || !strings.Contains(err.Error(), "PEM") {
		t.Errorf("got %v", err)
	}
}

func TestARateLimitHoldsAllRequestsBack(t *testing.T) {
	var bodies []string
	pauses := []string{"1", "", "60"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies = append(bodies, string(body)); pauses[len(bodies)-1] != "" {
			w.Header().Set("Retry-After", pauses[len(bodies)-1])
			http.Error(w, "slow down", http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	client := Polite(server.Client(), "GitLab")

	began := time.Now()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader("note"))
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK || time.Since(began) < time.Second {
		t.Errorf("got %s after %v", response.Status, time.Since(began))
	}
	refused, heldBack := get(t, client, server.URL), get(t, client, server.URL)
	if refused != "slow down\n" || !strings.Contains(heldBack, "GitLab's rate limit holds") || fmt.Sprint(bodies) != "[note note ]" {
		t.Errorf("got %q and %q; the server got %q", refused, heldBack, bodies)
	}
}

func TestAServiceThatNeverAnswersIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			go io.Copy(io.Discard, far) //nolint:errcheck // ends when the client hangs up
			return near, nil
		}}
		if got := get(t, Polite(&http.Client{Transport: silent}, "GitLab"), "http://127.0.0.1/"); !strings.Contains(got, "timeout awaiting") {
			t.Errorf("got %s", got)
		}
	})
}

func TestACAFileWithAByteOrderMarkIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "trusted") }))
	defer server.Close()
	file, certificate := filepath.Join(t.TempDir(), "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(file, append([]byte("\ufeff"), certificate...), 0o600); err != nil {
		t.Fatal(err)
	}
	transport, err := New(file)
	if err != nil {
		t.Fatal(err)
	}
	if got := get(t, transport.HTTP, server.URL); got != "trusted" {
		t.Error(got)
	}
}

func TestRetryAfterForms(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "NaN": 0, "3": 3 * time.Second,
		now.Add(time.Minute).Format(http.TimeFormat):  time.Minute,
		now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("RetryAfter(%q) = %s, want %s", value, got, want)
		}
	}
}
