package bot

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	probePatience = 2 * time.Second
	// restartAfter is how long a fault lasts before the server counts as dead. A
	// restart mends no outage, so it is only for a server that is itself stuck.
	restartAfter = 5 * time.Minute
)

// health answers probes. They are open to all, so they name a fault and nothing more.
type health struct {
	checks map[string]func(context.Context) bool
	now    func() time.Time

	mu    sync.Mutex
	since map[string]time.Time // of each fault
}

func (b *bot) health() *health {
	return &health{now: b.now, since: map[string]time.Time{}, checks: map[string]func(context.Context) bool{
		"database":   func(ctx context.Context) bool { return b.db.Ping(ctx) == nil },
		"mattermost": func(context.Context) bool { return b.chat.Listening() },
	}}
}

// probe fails once a fault has lasted for grace.
func (h *health) probe(grace time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), probePatience)
		defer cancel()
		status, report := http.StatusOK, ""
		for _, name := range slices.Sorted(maps.Keys(h.checks)) {
			state := "up"
			if lasted, down := h.note(name, h.checks[name](ctx)); down {
				if state = "down"; lasted >= grace {
					status = http.StatusServiceUnavailable
				}
			}
			report += name + ": " + state + "\n"
		}
		w.Header().Set("Content-Type", "text/plain")
		w.WriteHeader(status)
		fmt.Fprint(w, report)
	}
}

func (h *health) note(name string, up bool) (lasted time.Duration, down bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if up {
		delete(h.since, name)
		return 0, false
	}
	if h.since[name].IsZero() {
		h.since[name] = h.now()
	}
	return h.now().Sub(h.since[name]), true
}
