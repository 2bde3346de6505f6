// Package transport makes the one HTTP client that all outbound calls share.
package transport

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/gorilla/websocket"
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
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form; convert it with `openssl x509 -inform der`", file)
	}
	return pool, nil
}

// keepCredentialsHome strips tokens from a redirect that leaves the service, as
// GitLab's to object storage does. Go would pass GitLab's own header on.
func keepCredentialsHome(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
		next.Header.Del("Private-Token")
	}
	return nil
}
