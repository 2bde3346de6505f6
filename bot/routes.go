package bot

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"pitcrew/bot/dashboard"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
)

const (
	smallBody      = 256 << 10
	maxWebhookBody = 25 << 20 // GitLab's own limit
	// largeAtOnce bounds the memory that strangers can take, since a signature
	// can be checked only once its whole body is in.
	largeAtOnce = 4
	readTimeout = 15 * time.Second
	// commandTimeout is within the 30 seconds that Mattermost waits.
	commandTimeout = 25 * time.Second
)

func (b *bot) serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	handle := func(pattern string, maxBody int64, handler http.HandlerFunc) {
		routes.Handle(pattern, measured(pattern, limited(maxBody, handler)))
	}
	handle("POST "+chat.ButtonRoute, smallBody, b.onPress)
	handle("POST "+chat.CommandRoute, smallBody, b.onSlash)
	handle("POST "+gitlab.WebhookRoute, maxWebhookBody, b.onWebhook)
	if b.dashboard != nil {
		handle("GET "+dashboard.Route, 0, b.dashboard.ServeHTTP)
	}
	health := b.health()
	routes.Handle("GET /healthz", health.probe(restartAfter))
	routes.Handle("GET /readyz", health.probe(0))
	routes.HandleFunc("GET /metrics", b.onMetrics)
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: 5 * time.Second, ReadTimeout: readTimeout,
		WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog:    slog.NewLogLogger(b.log.Handler(), slog.LevelError), // which redacts
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	}
}

// limited refuses a body over maxBody, and has those that may be large take turns.
func limited(maxBody int64, next http.Handler) http.HandlerFunc {
	next = http.MaxBytesHandler(next, maxBody)
	turns := make(chan struct{}, largeAtOnce)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxBody {
			http.Error(w, fmt.Sprintf("the body is over %d KiB", maxBody>>10), http.StatusRequestEntityTooLarge)
			return
		}
		if unknown := r.ContentLength < 0; r.ContentLength > smallBody || unknown && maxBody > smallBody {
			select {
			case turns <- struct{}{}:
				defer func() { <-turns }()
			case <-time.After(readTimeout):
				http.Error(w, "too many large requests at once", http.StatusServiceUnavailable)
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}
