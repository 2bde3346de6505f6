package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/config"
)

const (
	knockPatience = 10 * time.Second
	// mostSkew is what the sweep allows between the clocks.
	mostSkew = time.Minute
)

// A service is known by how it answers a request that has no token.
type service struct {
	name, setting string
	route         string
	status        int
	field         string // of the answer's JSON
	// subPaths are those that its manual suggests.
	subPaths []string
}

var (
	gitLab     = service{"GitLab", "gitlab.url", "/api/v4/version", http.StatusUnauthorized, "message", []string{"/gitlab"}}
	mattermost = service{"Mattermost", "mattermost.url", "/api/v4/system/ping", http.StatusOK, "status", []string{"/mattermost", "/chat"}}
)

// An answer is a response, read and closed.
type answer struct {
	status int
	header http.Header
	body   []byte
	tls    *tls.ConnectionState
	// location is where a redirect leads.
	location string
}

// knock makes one request, and follows no redirect.
func (e *exam) knock(ctx context.Context, method, address, body string, header http.Header) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, knockPatience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	maps.Copy(request.Header, header)
	response, err := e.services.Transport.HTTP.Transport.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header, tls: response.TLS}
	if to, err := response.Location(); err == nil {
		to.User, to.RawQuery, to.Fragment = nil, "", ""
		a.location = to.String()
	}
	a.body, err = io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return a, err
}

func (s service) gave(a answer) bool {
	var fields map[string]json.RawMessage
	return a.status == s.status && json.Unmarshal(a.body, &fields) == nil && fields[s.field] != nil
}

func (e *exam) answersAt(ctx context.Context, s service, base string) bool {
	a, err := e.knock(ctx, http.MethodGet, base+s.route, "", nil)
	return err == nil && s.gave(a)
}

// reach checks a service's address, certificate and clock. Some gateways pass only
// requests that have a token, so an address is not blamed where signIn works.
func (e *exam) reach(ctx context.Context, s service, base config.URL, signIn func(context.Context) error) bool {
	var first answer
	found := e.check(ctx, s.name+" address", func(ctx context.Context) Finding {
		if base == "" {
			return failed("it is not set").mend(s.setting, "Give the address under which people open %s.", s.name)
		}
		var err error
		if first, err = e.knock(ctx, http.MethodGet, string(base)+s.route, "", nil); err != nil {
			return unreachable(s.setting, string(base), err)
		}
		if moved, isAPI := strings.CutSuffix(first.location, s.route); isAPI {
			return failed("%s redirects, which requests with a token or a body do not survive", base).mend(s.setting, "Set it to %s.", moved)
		}
		if s.gave(first) || signIn(ctx) == nil {
			return ok("%s", base)
		}
		return e.lookAround(ctx, s, string(base), first)
	})
	if found {
		e.report(s.name+" certificate", certificate(s.setting, string(base), first.tls))
	}
	if there, err := http.ParseTime(first.header.Get("Date")); found && err == nil && time.Since(there).Abs() > mostSkew {
		e.report(s.name+" clock", warning("it is %s apart from this machine's, so changes may be noticed late and signed webhooks refused",
			time.Since(there).Abs().Round(time.Minute)).mend(s.setting, "Set both clocks by NTP."))
	}
	return found
}

// lookAround finds out what was meant by an address where something else answers. It
// asks only that host, and without a token.
func (e *exam) lookAround(ctx context.Context, s service, base string, first answer) Finding {
	wrong := failed("%s does not answer at %s: %s gives status %d", s.name, base, s.route, first.status)
	at, _ := url.Parse(base) // the settings have checked it
	origin := at.Scheme + "://" + at.Host
	candidates := slices.Clone(s.subPaths)
	if home, err := e.knock(ctx, http.MethodGet, origin+"/", "", nil); err == nil && strings.HasPrefix(home.location, origin+"/") {
		candidates = append(candidates, lineage(strings.TrimPrefix(home.location, origin))...)
	}
	for _, subPath := range slices.Concat(lineage(at.EscapedPath()), candidates) {
		if e.answersAt(ctx, s, origin+subPath) {
			return wrong.mend(s.setting, "Set it to %s, where it does.", origin+subPath)
		}
	}
	for _, other := range []service{gitLab, mattermost} {
		if e.answersAt(ctx, other, base) {
			return wrong.mend(s.setting, "That is the address of %s, which belongs in %s.", other.name, other.setting)
		}
	}
	switch {
	case at.Scheme == "http" && first.status == http.StatusBadRequest:
		return wrong.mend(s.setting, "The port seems to speak TLS: start the address with https://.")
	case first.location != "":
		return wrong.mend(s.setting, "It redirects to %s. If that is a sign-in page, let /api/v4 pass the gateway.", first.location)
	case first.status >= http.StatusInternalServerError:
		return wrong.mend(s.setting, "%s is down or still starting, or the proxy before it cannot reach it.", s.name)
	}
	return wrong.mend(s.setting, "Give the address under which people open %s, with its sub-path if it has one.", s.name)
}

// lineage returns "/a/b", "/a" and "" for "/a/b/".
func lineage(subPath string) (paths []string) {
	for subPath = path.Clean("/" + subPath); subPath != "/"; subPath = path.Dir(subPath) {
		paths = append(paths, subPath)
	}
	return append(paths, "")
}

// unreachable explains why a request got no answer.
func unreachable(setting, base string, err error) Finding {
	f := failed("%s cannot be reached: %v", base, err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case is[x509.UnknownAuthorityError](err):
		return f.mend("ca_file", "Name a PEM file with the authority that issued its certificate, and any in between that the server does not send.")
	case is[x509.HostnameError](err):
		return f.mend(setting, "Use a name that the certificate is made out to.")
	case is[*tls.CertificateVerificationError](err):
		return f.mend(setting, "Renew the certificate, or set this machine's clock right.")
	case is[tls.RecordHeaderError](err):
		return f.mend(setting, "That port does not speak TLS: name the one that does, or start the address with http://.")
	case operation != nil && operation.Op == "proxyconnect":
		return f.mend(setting, "The proxy in HTTPS_PROXY or HTTP_PROXY does not answer. Correct it, or add the host to NO_PROXY.")
	case is[*net.DNSError](err):
		return f.mend(setting, "Check the host's spelling, and this machine's DNS.")
	case onThisMachine(base):
		return f.mend(setting, "Check the port, and that the service runs. In a container, localhost is the container itself.")
	}
	return f.mend(setting, "Check the host and port, the firewalls between, and HTTPS_PROXY and NO_PROXY.")
}

func is[E error](err error) bool { return errors.As(err, new(E)) }

func hostOf(address string) string {
	parsed, _ := url.Parse(address) // the settings have checked it
	return parsed.Hostname()
}

func onThisMachine(address string) bool {
	return hostOf(address) == "localhost" || net.ParseIP(hostOf(address)).IsLoopback()
}

func certificate(setting, base string, state *tls.ConnectionState) Finding {
	switch {
	case state == nil && onThisMachine(base):
		return skipped("plain HTTP, within this machine")
	case state == nil:
		return warning("plain HTTP, so tokens cross the network readable").mend(setting, "Use https://, with ca_file if the authority is your own.")
	}
	first := slices.MinFunc(state.VerifiedChains[0], func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	until := first.NotAfter.UTC().Format(time.DateOnly)
	if time.Until(first.NotAfter) < notice {
		return warning("it expires on %s", until).mend(setting, "Renew the certificate of %q.", first.Subject)
	}
	return ok("trusted, and valid until %s", until)
}
