package bot

import (
	"context"
	"fmt"

	"pitcrew/bot/triage"
	"pitcrew/bot/triage/explain"
)

func (b *bot) addTriage(ctx context.Context) error {
	explainer, err := explain.New(b.services)
	if err != nil {
		return err
	}
	b.triage = &triage.Triage{
		Explainer: explainer, GitLab: b.services.GitLab, Chat: b.chat, People: b.people, Access: b.access,
		DB: b.db, Queue: b.queue, Journal: b.journal, Redact: b.redact, Now: b.now,
		Enrolled: b.config.Enrolled, PollInterval: b.config.PollInterval,
	}
	if name := b.config.Explain.OnCallChannel; name != "" {
		if b.triage.OnCallChannel, err = b.chat.ChannelID(ctx, string(name)); err != nil {
			return fmt.Errorf("explain.on_call_channel: %w", err)
		}
	}
	b.add(b.triage)
	return nil
}
