package bot

import "context"

func (b *bot) addReview(context.Context) error { return nil }
