package bot

import "context"

// addModels gives the models what only a server has: budgets that replicas share,
// and settings that change while it runs.
func (b *bot) addModels(context.Context) error {
	b.services.Govern(b.journal, b.log)
	b.loops = append(b.loops, func(ctx context.Context) error {
		b.services.ReloadModels(ctx, b.log)
		return nil
	})
	return nil
}
