package dashboard_test

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pitcrew/bot/dashboard"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/need"
	"pitcrew/internal/store/storetest"
)

var screenshot = flag.String("screenshot", "", "`file` for a picture of the overview")

// chromium opens a page, and returns what it prints: its output and its console.
func chromium(t *testing.T, address string, flags ...string) (out, console string) {
	t.Helper()
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--enable-logging=stderr", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 { // for whom it does not start otherwise
		flags = append(flags, "--no-sandbox")
	}
	var log strings.Builder
	command := exec.CommandContext(t.Context(), need.Program(t, "chromium"), append(flags, address)...)
	command.Stderr = &log
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, ":CONSOLE") {
			console += line
		}
	}
	return string(printed), console
}

// host serves handler under a sub-path, as a proxy might, and returns the address with its password.
func (c *company) host(handler http.Handler) string {
	server := httptest.NewServer(http.StripPrefix("/pitcrew", handler))
	c.t.Cleanup(server.Close)
	return strings.Replace(server.URL, "://", "://operator:"+c.Password+"@", 1) + "/pitcrew" + dashboard.Route
}

func TestChromiumDrawsTheOverview(t *testing.T) {
	t.Parallel()
	c := newCompany(t, storetest.SQLite(t))
	size, picture := 0.05, filepath.Join(t.TempDir(), "overview.png")
	if *screenshot != "" {
		size, picture = 1, *screenshot
	}
	c.live(30, size)
	var styled sync.Map
	address := c.host(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		styled.Store(r.URL.Path, password == c.Password)
		c.handler.ServeHTTP(w, r)
	}))
	// Chromium complains of a faulty SVG attribute, and of all that the policy refuses.
	page, console := chromium(t, address, "--dump-dom", "--screenshot="+picture, "--window-size=1280,1075", "--hide-scrollbars")
	if fetched, _ := styled.Load(dashboard.Route + "static/style.css"); fetched != true || console != "" {
		t.Errorf("the style was fetched: %v; the console says:\n%s", fetched, console)
	}
	if charts := strings.Count(page, `role="img"`); charts != 12 {
		t.Errorf("%d charts", charts)
	}
}

func TestChromiumRunsNoScriptEvenIfOneGetsIn(t *testing.T) {
	t.Parallel()
	const script = `<script>document.title = "r" + "an"</script>`
	c := newCompany(t, storetest.SQLite(t))
	c.hostile(script)
	page, console := chromium(t, c.host(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.handler.ServeHTTP(w, r)
		if strings.HasSuffix(r.URL.Path, "/run") {
			fmt.Fprint(w, script)
		}
	}))+"run?id=fix1", "--dump-dom")
	expect.Shows(t, page, "<title>Run · Pitcrew</title>")
	if strings.Count(page, "<script>") != 1 || !strings.Contains(console, "Content Security Policy") {
		t.Errorf("the console says %q of:\n%s", console, page)
	}
}
