package bot

import "context"

func (b *bot) addModels(context.Context) error { return nil }
