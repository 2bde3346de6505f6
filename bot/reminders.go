package bot

import (
	"context"
	"time"

	"pitcrew/reminders"
)

func (b *bot) addReminders(context.Context) (err error) {
	b.people.Zone, err = time.LoadLocation(string(b.config.Reminders.TimeZone))
	b.add(&reminders.Reminders{
		GitLab: b.services.GitLab, Chat: b.chat, People: b.people, Bindings: b.access.Bindings,
		DB: b.db, Documents: b.documents, Queue: b.queue, Redact: b.redact, Now: b.now,
		Settings: b.config.Reminders, Enrolled: b.config.Enrolled, PollInterval: b.config.PollInterval, Me: b.me.ID,
	})
	return err
}
