package bot

import "context"

func (b *bot) addTesters(context.Context) error { return nil }
