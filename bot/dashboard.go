package bot

import "context"

func (b *bot) addDashboard(context.Context) error { return nil }
