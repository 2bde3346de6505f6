package transport

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"pitcrew/internal/telemetry"
	"pitcrew/internal/wait"
)

const (
	// longestWait is how long a request waits for a rate limit. Past it, the request
	// fails without being sent, and its job is tried again later.
	longestWait  = 5 * time.Second
	longestPause = 10 * time.Minute
	maxSends     = 3
	// longestSilence is past the minute after which GitLab itself gives a request up.
	longestSilence = 65 * time.Second
)

// Polite returns a copy of client for one service. It measures each request, and when
// the service answers 429, it holds back those that the limit covers, for as long as that asks.
func Polite(client *http.Client, service string) *http.Client {
	copied, next := *client, cmp.Or(client.Transport, http.DefaultTransport)
	if shared, ok := next.(*http.Transport); ok { // with models, which may think for longer
		own := shared.Clone()
		own.ResponseHeaderTimeout, next = longestSilence, own
	}
	copied.Transport = &polite{next: next, service: service, resume: map[string]time.Time{}}
	return &copied
}

type polite struct {
	next    http.RoundTripper
	service string

	mu     sync.Mutex
	resume map[string]time.Time // by endpoint
}

const allEndpoints = ""

// endpointOf returns a request's method and path, without the ids.
func endpointOf(request *http.Request) string {
	return request.Method + strings.Join(strings.FieldsFunc(request.URL.EscapedPath(), unicode.IsDigit), "")
}

// hold tells the two kinds of limit apart. The general ones of both services answer in
// plain text. Those that GitLab has for single endpoints answer in JSON, are on by
// default, and last up to ten minutes, in which all else still works.
func (p *polite) hold(request *http.Request, response *http.Response, pause time.Duration) {
	endpoint := allEndpoints
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		endpoint = endpointOf(request)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.resume, func(_ string, at time.Time) bool { return time.Until(at) < 0 })
	if until := time.Now().Add(pause); until.After(p.resume[endpoint]) {
		p.resume[endpoint] = until
	}
}

// RoundTrip repeats even a POST after a 429, which says that it was not carried out.
func (p *polite) RoundTrip(request *http.Request) (*http.Response, error) {
	for sends := 1; ; sends++ {
		if err := p.wait(request); err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
		end := telemetry.Outbound(request.Context(), p.service)
		response, err := p.next.RoundTrip(request)
		if err != nil {
			end(telemetry.Failed)
			return nil, err
		}
		if end(strconv.Itoa(response.StatusCode)); response.StatusCode != http.StatusTooManyRequests {
			return response, nil
		}
		pause := min(cmp.Or(RetryAfter(response.Header, time.Now()), time.Second), longestPause)
		p.hold(request, response, pause)
		again, ok := rewound(request)
		if !ok || sends == maxSends || pause > longestWait {
			return response, nil
		}
		response.Body.Close()
		request = again
	}
}

func (p *polite) wait(request *http.Request) error {
	p.mu.Lock()
	left := max(time.Until(p.resume[allEndpoints]), time.Until(p.resume[endpointOf(request)]))
	p.mu.Unlock()
	if left <= 0 {
		return nil
	} else if left > longestWait {
		return fmt.Errorf("%s's rate limit holds for another %s", p.service, left.Round(time.Second))
	}
	if !wait.For(request.Context(), left) {
		return request.Context().Err()
	}
	return nil
}

// RetryAfter returns the pause that a server asks for, in seconds or by a date, up to a day. It is 0 if it names none.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	seconds, _ := strconv.ParseFloat(value, 64)
	if date, err := http.ParseTime(value); err == nil {
		seconds = date.Sub(now).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	return 0
}

func rewound(request *http.Request) (*http.Request, bool) {
	if request.Body == nil || request.Body == http.NoBody {
		return request, true
	} else if request.GetBody == nil {
		return nil, false
	}
	again := request.Clone(request.Context())
	var err error
	again.Body, err = request.GetBody()
	return again, err == nil
}
