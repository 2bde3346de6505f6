package transport

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func get(t *testing.T, client *http.Client, address string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	request.Header = http.Header{"Private-Token": {"one"}, "Authorization": {"two"}}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestTokensFollowNoRedirectToAnotherHost(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header.Get("Private-Token"), r.Header.Get("Authorization"))
	})
	home, storage := httptest.NewServer(handler), httptest.NewServer(handler)
	defer home.Close()
	defer storage.Close()
	transport, _ := New("")
	for to, want := range map[string]string{home.URL: "onetwo", storage.URL: ""} {
		if got := get(t, transport.HTTP, home.URL+"?to="+to); got != want {
			t.Errorf("%s got %q", to, got)
		}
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
