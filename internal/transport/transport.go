// Package transport makes the one HTTP client that all outbound calls share.
package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"pitcrew/parsers/textfile"
)

const maxRedirects = 5

// Transport reaches services with the operator's certificates and proxy.
type Transport struct {
	HTTP   *http.Client
	Socket *websocket.Dialer
}

// New trusts the system's authorities and those in caFile, which may be empty.
func New(caFile string) (Transport, error) {
	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		var err error
		if trust.RootCAs, err = authorities(caFile); err != nil {
			return Transport{}, fmt.Errorf("ca_file: %w", err)
		}
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	// The copy matters: HTTP/2 adds itself to this one, and a WebSocket cannot speak it.
	base.TLSClientConfig = trust.Clone()
	base.MaxIdleConnsPerHost = 32
	return Transport{
		HTTP:   &http.Client{Transport: base, CheckRedirect: keepCredentialsHome},
		Socket: &websocket.Dialer{Proxy: base.Proxy, TLSClientConfig: trust, HandshakeTimeout: 15 * time.Second},
	}, nil
}

func authorities(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !pool.AppendCertsFromPEM([]byte(textfile.Decode(pem))) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form; convert it with `openssl x509 -inform der`", file)
	}
	return pool, nil
}

// keepCredentialsHome lets only a plain download leave the service, as GitLab's do for
// object storage. Go would pass on GitLab's own header, and any body.
func keepCredentialsHome(next *http.Request, via []*http.Request) error {
	first := via[0]
	abroad := func(r *http.Request) bool { return r.URL.Scheme != first.URL.Scheme || r.URL.Host != first.URL.Host }
	// A stranger who redirects back must not get to aim the token either.
	left := abroad(next) || slices.ContainsFunc(via, abroad)
	switch {
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case next.Method != first.Method, left && first.Method != http.MethodGet && first.Method != http.MethodHead:
		return fmt.Errorf("%s redirects a %s, which is not followed; set the address that answers itself", first.URL.Host, first.Method)
	case left:
		maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !slices.Contains(harmlessHeaders, name) })
	}
	return nil
}

var harmlessHeaders = []string{"Accept", "Range", "User-Agent"}
