package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"

	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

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

func writeJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(body) //nolint:errcheck // the caller has gone
}
