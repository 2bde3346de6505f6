package bot

import (
	"context"

	"pitcrew/bot/testers"
)

func (b *bot) addTesters(context.Context) error {
	b.add(&testers.Testers{
		GitLab: b.services.GitLab, Chat: b.chat, People: b.people, Access: b.access,
		DB: b.db, Queue: b.queue, Redact: b.redact, Now: b.now,
		Settings: b.config.Testers, Enrolled: b.config.Enrolled, PollInterval: b.config.PollInterval,
	})
	return nil
}
