package chat

import (
	"net/http"
	"time"

	"pitcrew/internal/wait"
)

// rereading repeats a GET that has met a server's error, as GitLab's client does.
// Otherwise one such error among the look-ups of a start would end the process.
type rereading struct{ next http.RoundTripper }

func (r rereading) RoundTrip(request *http.Request) (*http.Response, error) {
	const maxReads, pause = 3, 100 * time.Millisecond
	for reads := 1; ; reads++ {
		response, err := r.next.RoundTrip(request)
		passing := err == nil && response.StatusCode >= http.StatusInternalServerError && response.StatusCode != http.StatusNotImplemented
		if !passing || request.Method != http.MethodGet || reads == maxReads || !wait.For(request.Context(), pause) {
			return response, err
		}
		response.Body.Close()
	}
}
