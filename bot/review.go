package bot

import (
	"context"

	"pitcrew/reviewer"
	"pitcrew/reviewer/mergerequest"
	"pitcrew/reviewer/serve"
)

func (b *bot) addReview(context.Context) error {
	r, err := reviewer.New(b.services)
	if err != nil {
		return err
	}
	r.DB = b.db
	b.add(&serve.Reviews{
		Reviewer: r, Forge: mergerequest.NewForge(b.services, b.me), Chat: b.chat, People: b.people, Access: b.access,
		DB: b.db, Documents: b.documents, Queue: b.queue, Journal: b.journal, Now: b.now,
		Enrolled: b.config.Enrolled, Delay: b.config.Review.Delay, PollInterval: b.config.PollInterval,
	})
	return nil
}
