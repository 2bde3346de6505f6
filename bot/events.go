package bot

import (
	"context"
	"errors"
	"net/http"

	"pitcrew/internal/gitlab"
	"pitcrew/internal/queue"
)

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

// onEvent hands what has happened in an enrolled project to every feature.
func (b *bot) onEvent(ctx context.Context, event gitlab.Event) (err error) {
	if b.config.Enrolled.Cover(event.Project) {
		ctx = queue.From(ctx, queue.Origin{Request: event.Key, Project: event.Project, Backlog: event.Backlog})
		for _, f := range b.features {
			err = errors.Join(err, f.OnEvent(ctx, event))
		}
	}
	return err
}
