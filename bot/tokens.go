package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pitcrew/bot/doctor"
	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
	"pitcrew/parsers/markdown"
)

const tokenWatchEvery = 6 * time.Hour

// tokenJob warns of the tokens that end soon: in the log each time, and on call once a day.
type tokenJob struct{}

func (tokenJob) Kind() string { return "token_watch" }

func (b *bot) addTokenWatch(context.Context) error {
	queue.Handle(b.queue, queue.Background, b.watchTokens)
	b.queue.Every(tokenWatchEvery, tokenJob{})
	return nil
}

func (b *bot) watchTokens(ctx context.Context, _ tokenJob) error {
	now := b.now()
	warnings, err := doctor.Expiring(ctx, b.services, b.chat, now)
	for _, w := range warnings {
		b.log.WarnContext(ctx, w.Setting+" "+w.Detail, "remedy", w.Remedy)
		if channel := b.triage.OnCallChannel; channel != "" {
			key := fmt.Sprint("token/", w.Setting, "/", now.UTC().Format(time.DateOnly))
			text := fmt.Sprintf("My %s %s. %s", markdown.Code(w.Setting), w.Detail, w.Remedy)
			_, failure := b.chat.Send(ctx, key, chat.Place{ChannelID: channel}, chat.Message{Text: text})
			err = errors.Join(err, failure)
		}
	}
	return err
}
