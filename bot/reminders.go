package bot

import "context"

func (b *bot) addReminders(context.Context) error { return nil }
