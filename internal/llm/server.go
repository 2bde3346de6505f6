package llm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/sync/semaphore"

	"pitcrew/parsers/lazy"
)

const (
	chatPath       = "/chat/completions"
	embeddingsPath = "/embeddings"
	// maxResponse is several times the longest answer that any model gives.
	maxResponse = 4 << 20
)

// A server carries requests to one provider, for all of its models.
type server struct {
	url, key string
	invalid  error // what is wrong with the options
	http     http.Client
	gate     gate
	slots    *semaphore.Weighted
	login    *login // nil where the key itself is the token
}

func newServer(opts Options) *server {
	s := &server{url: opts.URL, key: strings.TrimSpace(opts.Key)}
	s.gate = gate{key: s.key, redact: opts.Redact}
	if opts.HTTP != nil {
		s.http.Transport = opts.HTTP.Transport
	}
	// A redirect would hand the prompt to an address that nobody configured.
	s.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	allowed := math.MaxInt
	if opts.Protocol == GigaChat {
		s.login = newLogin(s, opts.AuthURL, opts.Scope)
		allowed = s.login.concurrency()
	}
	s.slots = semaphore.NewWeighted(int64(cmp.Or(max(opts.Concurrency, 0), allowed)))

	switch {
	case address(s.url, chatPath) == nil:
		s.invalid = fail(nil, "llm.url must be the model server's address, starting with http:// or https://")
	case s.login != nil && address(opts.AuthURL, chatPath) == nil:
		s.invalid = fail(nil, "llm.auth_url must be the address at which GigaChat gives out tokens")
	case strings.ContainsFunc(s.key, unicode.IsControl):
		s.invalid = fail(nil, "llm.key must be one line, without control characters")
	}
	return s
}

var versionSegment = lazy.Regexp(`/v\d+(?:alpha|beta)?\d*(?:/|$)`)

// address completes a server's address as people type it, or returns nil.
func address(typed, path string) *url.URL {
	u, err := url.Parse(strings.TrimSpace(typed))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	typedPath := strings.TrimRight(u.Path, "/")
	base := strings.TrimSuffix(strings.TrimSuffix(typedPath, chatPath), embeddingsPath)
	if base == typedPath && !versionSegment().MatchString(base) {
		base += "/v1"
	}
	u.Path = base + path
	return u
}

// post sends a request as JSON. It returns a response only for 200, and otherwise
// a *rejection if the server answered at all.
func (s *server) post(ctx context.Context, path string, header http.Header, request any) (*http.Response, error) {
	if s.invalid != nil {
		return nil, s.invalid
	}
	payload, err := json.Marshal(request)
	if err != nil {
		return nil, fail(nil, "the request has no JSON form: %v", err)
	}
	header.Set("Content-Type", "application/json")
	send := func(token string) (*http.Response, error) {
		if token != "" {
			header.Set("Authorization", "Bearer "+token)
		}
		return s.do(ctx, address(s.url, path).String(), header, payload)
	}
	if s.login == nil {
		return send(s.key)
	}
	return s.login.withToken(ctx, send)
}

func (s *server) do(ctx context.Context, address string, header http.Header, payload []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(payload))
	if err != nil {
		return nil, s.unreachable(err)
	}
	req.Header = header.Clone()
	response, err := s.http.Do(req)
	if err != nil {
		return nil, s.unreachable(err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	body, err := s.readAll(response, maxResponse)
	if err != nil {
		return nil, err
	}
	return nil, newRejection(response, body)
}

func (s *server) readAll(response *http.Response, limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return nil, s.unreachable(err)
	case int64(len(body)) > limit:
		return nil, tooLarge(limit)
	}
	return body, nil
}

func tooLarge(limit int64) error {
	return fail(ErrMalformed, "the model server sent more than %d MiB; check llm.url", limit>>20)
}

func (s *server) unreachable(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // without the address, which may hold a credential
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fail(nil, "the model server's certificate is not trusted (%s); check llm.url and ca_file", s.gate.quote(err.Error()))
	}
	return fail(ErrUnavailable, "cannot reach the model server (%s); check llm.url", s.gate.quote(err.Error()))
}

// explain turns a rejection into a failure, and leaves any other error as it is.
func (s *server) explain(err error) error {
	if r, ok := errors.AsType[*rejection](err); ok {
		return r.explain(s.gate)
	}
	return err
}
