package bot

import "context"

func (b *bot) addTokenWatch(context.Context) error { return nil }
