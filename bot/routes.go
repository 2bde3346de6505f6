package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"pitcrew/bot/dashboard"
	"pitcrew/internal/chat"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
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

func (b *bot) onPress(w http.ResponseWriter, r *http.Request) {
	var press chat.Press
	if err := json.NewDecoder(r.Body).Decode(&press); err != nil {
		http.Error(w, "the body is not a button press", http.StatusBadRequest)
		return
	}
	thread, err := b.chat.Verify(r.Context(), press)
	if errors.Is(err, chat.ErrForged) {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	text := b.runPrivately(r.Context(), press.Context.Command, func(ctx context.Context) (chat.Request, error) {
		if err != nil {
			return chat.Request{}, err
		}
		return b.requestAt(ctx, press.UserID, thread)
	})
	writeJSON(w, struct {
		Text     string `json:"ephemeral_text"`
		Verbatim bool   `json:"skip_slack_parsing"`
	}{text, true})
}

func (b *bot) onSlash(w http.ResponseWriter, r *http.Request) {
	if !b.config.Mattermost.AdmitsCommand(r.PostFormValue("token")) {
		http.Error(w, "the token is not in mattermost.command_tokens", http.StatusUnauthorized)
		return
	}
	command := cmp.Or(r.PostFormValue("text"), "help")
	if _, _, known := b.lookUp(command); !known && len(b.triage.Links(command)) > 0 {
		command = "explain " + command
	}
	text := b.runPrivately(r.Context(), command, func(ctx context.Context) (chat.Request, error) {
		place := chat.Place{ChannelID: r.PostFormValue("channel_id"), RootID: r.PostFormValue("root_id")}
		return b.requestAt(ctx, r.PostFormValue("user_id"), place)
	})
	writeJSON(w, struct {
		Text     string `json:"text"`
		Type     string `json:"response_type"`
		Verbatim bool   `json:"skip_slack_parsing"`
	}{text, "ephemeral", true})
}

// requestAt returns the request of someone at place. A slash command also works where
// the bot cannot post, and then counts as a direct message.
func (b *bot) requestAt(ctx context.Context, userID string, place chat.Place) (chat.Request, error) {
	request := chat.Request{Key: rand.Text(), UserID: userID, Place: place}
	joined, err := b.chat.IsMember(ctx, place.ChannelID, b.chat.Me.ID)
	if err != nil {
		return request, err
	}
	if !joined {
		request.Direct = true
		request.Place, err = b.chat.Direct(ctx, userID)
		return request, err
	}
	channel, err := b.chat.Channel(ctx, place.ChannelID)
	request.Direct = channel.Direct
	return request, err
}

// runPrivately runs a command while its caller waits, since only the response can show
// text to one person alone. Whatever takes longer, the command leaves in the queue.
func (b *bot) runPrivately(ctx context.Context, command string, identify func(context.Context) (chat.Request, error)) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commandTimeout)
	defer cancel()
	request, err := identify(ctx)
	ctx = queue.From(ctx, queue.Origin{Request: request.Key})
	admitted := false
	if err == nil {
		admitted, err = b.admit(ctx, request, request.Key)
	}
	reply := b.overLimit()
	if admitted {
		reply, err = b.run(ctx, request, command)
	}
	if err != nil && !errors.Is(err, errNoCommand) {
		b.log.WarnContext(ctx, "command failed", "error", err)
		reply = failed
	}
	return b.redact(reply.Text)
}

// onWebhook answers 2xx to all that is authentic, or GitLab would switch the hook off.
func (b *bot) onWebhook(w http.ResponseWriter, r *http.Request) {
	body, err := gitlab.ReadWebhook(string(b.config.GitLab.WebhookSecret), r.Header, r.Body)
	if errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, "the body is over 25 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the token or signature does not fit gitlab.webhook_secret", http.StatusUnauthorized)
		return
	}
	event, err := gitlab.ParseEvent(r.Header, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if err := b.onEvent(r.Context(), event); err != nil {
		b.log.WarnContext(r.Context(), "webhook not stored", "error", err)
		http.Error(w, "the event could not be stored", http.StatusServiceUnavailable)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(body) //nolint:errcheck // the caller has gone
}
