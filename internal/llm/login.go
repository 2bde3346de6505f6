package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"pitcrew/parsers/redact"
)

const (
	personalScope = "GIGACHAT_API_PERS"
	renewEarly    = time.Minute
)

// A login exchanges GigaChat's key for tokens, which last half an hour.
type login struct {
	server     *server
	url, scope string

	turn   *semaphore.Weighted // guards the rest; unlike a mutex, a wait for it can be cancelled
	token  string
	expiry time.Time
}

func newLogin(s *server, authURL, scope string) *login {
	return &login{server: s, url: strings.TrimSpace(authURL), scope: cmp.Or(scope, personalScope), turn: semaphore.NewWeighted(1)}
}

// concurrency is how many requests at a time GigaChat takes from an account of this scope.
func (l *login) concurrency() int {
	if l.scope == personalScope {
		return 1
	}
	return 10
}

// withToken sends a request, and once more with a new token if the first was
// withdrawn before its time.
func (l *login) withToken(ctx context.Context, send func(token string) (*http.Response, error)) (*http.Response, error) {
	for refused := ""; ; {
		token, err := l.current(ctx, refused)
		if err != nil {
			return nil, err
		}
		response, err := send(token)
		r, rejected := errors.AsType[*rejection](err)
		if rejected {
			r.message = strings.ReplaceAll(r.message, token, redact.Mark)
		}
		if !rejected || r.cause() != causeKey || refused != "" {
			return response, err
		}
		refused = token
	}
}

func (l *login) current(ctx context.Context, refused string) (string, error) {
	if err := l.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer l.turn.Release(1)
	if l.token != refused && time.Until(l.expiry) > renewEarly {
		return l.token, nil
	}
	err := l.renew(ctx)
	if r, ok := errors.AsType[*rejection](err); ok && (r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized) {
		return "", fail(nil, "GigaChat gave no token (%v); check that llm.key is the authorization key, not the client secret, and that llm.scope is its scope", r)
	} else if err != nil {
		return "", reword(l.server.explain(err), strings.NewReplacer("llm.url", "llm.auth_url", "model server", "token server"))
	}
	return l.token, nil
}

func (l *login) renew(ctx context.Context) error {
	header := http.Header{
		"Authorization": {"Basic " + strings.TrimPrefix(l.server.key, "Basic ")},
		"Content-Type":  {"application/x-www-form-urlencoded"},
		"Accept":        {"application/json"},
		"RqUID":         {uuid.NewString()},
	}
	response, err := l.server.do(ctx, l.url, header, []byte(url.Values{"scope": {l.scope}}.Encode()))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := l.server.readAll(response, maxResponse)
	if err != nil {
		return err
	}
	var grant struct {
		Token  string `json:"access_token"`
		Expiry int64  `json:"expires_at"`
	}
	if json.Unmarshal(body, &grant) != nil || grant.Token == "" {
		return fail(nil, "the reply holds no access token; check llm.url")
	}
	l.token, l.expiry = grant.Token, time.UnixMilli(grant.Expiry)
	return nil
}
