package chatsim

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
)

// ErrAddressForbidden means that a button or command leads to a private
// address which is not in Options.AllowInternal.
var ErrAddressForbidden = errors.New("address forbidden by AllowedUntrustedInternalConnections")

const maxCallbackAnswer = 1 << 20

// callbackClient filters when it dials, so that redirects are filtered too.
func callbackClient(opts Options) *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		if err := mayCall(host, opts.AllowInternal); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return &http.Client{Timeout: opts.CallbackTimeout, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

func mayCall(host string, allowed []string) error {
	ip, _ := netip.ParseAddr(host)
	if host == "localhost" {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if !ip.IsLoopback() {
		return fmt.Errorf("the simulator calls only loopback, not %s", host)
	}
	covers := func(entry string) bool {
		prefix, _ := netip.ParsePrefix(entry)
		return entry == host || prefix.Contains(ip)
	}
	if !slices.ContainsFunc(allowed, covers) {
		return ErrAddressForbidden
	}
	return nil
}

// callBack posts to an integration, for which anything but 200 is a failure.
func (s *Server) callBack(url string, header http.Header, body []byte) (answer []byte, contentType string, err error) {
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	req.Header = header
	req.Header.Set("Accept", "application/json")
	resp, err := s.callbacks.Do(req)
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("the integration answered %s, not 200", resp.Status)
	}
	answer, err = io.ReadAll(io.LimitReader(resp.Body, maxCallbackAnswer))
	return answer, resp.Header.Get("Content-Type"), err
}

// Ephemeral returns all the texts that were shown to u alone, oldest first.
func (u *User) Ephemeral() []string {
	defer u.s.read()()
	return slices.Clone(u.ephemeral)
}

// whisper shows text to u alone, and returns it.
func (u *User) whisper(text string) string {
	if text != "" {
		u.ephemeral = append(u.ephemeral, text)
	}
	return text
}
