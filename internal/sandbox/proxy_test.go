package sandbox

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/need"
)

// A registry serves files on loopback.
type registry struct {
	*httptest.Server
	host     config.Host
	requests atomic.Int64
}

func serveFiles(t *testing.T, start func(http.Handler) *httptest.Server, files map[string][]byte) *registry {
	t.Helper()
	r := &registry{}
	r.Server = start(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		if content, found := files[request.URL.Path]; found {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(r.Close)
	r.host = config.Host(r.Listener.Addr().String())
	return r
}

func allowing(hosts ...config.Host) func(*config.Sandbox) {
	return func(s *config.Sandbox) { s.Hosts = hosts }
}

func TestTheProxyLeadsOnlyToListedHosts(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	files := map[string][]byte{"/": []byte("served\n")}
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		listed, unlisted := serveFiles(t, start, files), serveFiles(t, start, files)
		result, out := run(t, bubblewrap(t, allowing(listed.host)),
			shell(t.TempDir(), fmt.Sprintf("export no_proxy= NO_PROXY=; curl -fsk %s; curl -fsk %s", listed.URL, unlisted.URL)))
		if out != "served\n" || result.Passed() || !slices.Equal(result.Refused, []string{string(unlisted.host)}) || unlisted.requests.Load() > 0 {
			t.Errorf("%s: %+v\n%s", listed.URL, result, out)
		}
	}
}

func TestWhichHostsAListMeans(t *testing.T) {
	t.Parallel()
	p := &proxy{hosts: []config.Host{"registry.example.test", "*.files.example.test", "mirror.example.test:8081"}}
	for address, want := range map[config.Host]bool{
		"registry.example.test:443": true, "registry.example.test:80": true, "registry.example.test:22": false,
		"a.registry.example.test:443": false, "registry.example.test.other.test:443": false,
		"a.b.files.example.test:443": true, "files.example.test:443": false, "otherfiles.example.test:443": false,
		"mirror.example.test:8081": true, "mirror.example.test:443": false,
	} {
		if _, allowed := p.dialer(address.Split()); allowed != want {
			t.Errorf("%s: allowed is %v", address, allowed)
		}
	}
	own := serveFiles(t, httptest.NewServer, nil)
	dialer, _ := p.dialer("a.files.example.test", "443")
	if _, err := dialer.DialContext(t.Context(), "tcp", string(own.host)); err == nil {
		t.Error("a name under a wildcard may lead to this machine")
	}
}

func TestNpmInstallsFromAListedRegistryAndNamesAnother(t *testing.T) {
	t.Parallel()
	need.Program(t, "npm")
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for name, content := range map[string]string{"package.json": `{"name":"pad","version":"1.0.0"}`, "index.js": `console.log("padded")`} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
		_, _ = io.WriteString(archive, content)
	}
	if err := errors.Join(archive.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	r := serveFiles(t, httptest.NewServer, map[string][]byte{"/pad.tgz": packed.Bytes()})
	dir, sum := t.TempDir(), sha512.Sum512(packed.Bytes())
	write(t, filepath.Join(dir, "package.json"), `{"dependencies":{"pad":"1.0.0"}}`)
	write(t, filepath.Join(dir, "package-lock.json"), fmt.Sprintf(`{"lockfileVersion":3,"packages":{"":{"dependencies":{"pad":"1.0.0"}},
		"node_modules/pad":{"version":"1.0.0","resolved":"%s/pad.tgz","integrity":"sha512-%s"}}}`, r.URL, base64.StdEncoding.EncodeToString(sum[:])))
	// Without no_proxy, npm takes the proxy as it would for any other host.
	install := shell(dir, `unset no_proxy NO_PROXY; npm ci --registry `+r.URL+` --no-audit --no-update-notifier --fetch-retries 0; node -r pad -e ""`)

	if result, out := run(t, bubblewrap(t, nil), install); result.Passed() || !slices.Equal(result.Refused, []string{string(r.host)}) {
		t.Errorf("unlisted: %+v\n%s", result, out)
	}
	if out := passes(t, bubblewrap(t, allowing(r.host)), install); !strings.Contains(out, "padded") {
		t.Errorf("listed:\n%s", out)
	}
}

func TestGoDownloadsFromAListedMirrorOnLoopback(t *testing.T) {
	t.Parallel()
	need.Program(t, "go")
	const mod = "module example.test/pad\n"
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, _ := archive.Create("example.test/pad@v1.0.0/go.mod")
	_, _ = io.WriteString(file, mod)
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	const at = "/example.test/pad/@v/v1.0.0"
	r := serveFiles(t, httptest.NewServer, map[string][]byte{at + ".zip": packed.Bytes(), at + ".mod": []byte(mod), at + ".info": []byte(`{"Version":"v1.0.0"}`)})
	download := shell(t.TempDir(), "go mod download example.test/pad@v1.0.0; cat ~/go/pkg/mod/example.test/pad@v1.0.0/go.mod")
	download.Env = map[string]string{"GOPROXY": r.URL, "GOSUMDB": "off"}

	if result, out := run(t, bubblewrap(t, nil), download); result.Passed() || r.requests.Load() > 0 {
		t.Errorf("unlisted: %+v\n%s", result, out)
	}
	if out := passes(t, bubblewrap(t, allowing(r.host)), download); out != mod {
		t.Errorf("listed:\n%s", out)
	}
}
