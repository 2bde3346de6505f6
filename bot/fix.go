package bot

import "context"

func (b *bot) addFix(context.Context) error { return nil }
