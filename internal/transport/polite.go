package transport

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"pitcrew/internal/telemetry"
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
// the service answers 429, it holds all of them back for as long as that asks.
func Polite(client *http.Client, service string) *http.Client {
	copied, next := *client, client.Transport
	if shared, ok := next.(*http.Transport); ok { // with models, which may think for longer
		own := shared.Clone()
		own.ResponseHeaderTimeout, next = longestSilence, own
	}
	copied.Transport = &polite{next: next, service: service}
	return &copied
}

type polite struct {
	next    http.RoundTripper
	service string
	resume  atomic.Int64 // in Unix nanoseconds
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
		pause := retryAfter(response.Header)
		p.resume.Store(max(p.resume.Load(), time.Now().Add(pause).UnixNano()))
		again, ok := rewound(request)
		if !ok || sends == maxSends || pause > longestWait {
			return response, nil
		}
		response.Body.Close()
		request = again
	}
}

func (p *polite) wait(request *http.Request) error {
	left := time.Until(time.Unix(0, p.resume.Load()))
	if left <= 0 {
		return nil
	} else if left > longestWait {
		return fmt.Errorf("%s's rate limit holds for another %s", p.service, left.Round(time.Second))
	}
	select {
	case <-request.Context().Done():
		return request.Context().Err()
	case <-time.After(left):
		return nil
	}
}

func retryAfter(header http.Header) time.Duration {
	seconds, err := strconv.Atoi(header.Get("Retry-After"))
	if err != nil {
		return time.Second
	}
	return time.Duration(min(seconds, int(longestPause.Seconds()))) * time.Second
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
