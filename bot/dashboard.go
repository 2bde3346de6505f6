package bot

import (
	"context"
	"time"

	"pitcrew/bot/dashboard"
	"pitcrew/bot/triage"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
)

// chartsJob asks for the dashboard's finished bars to be counted.
type chartsJob struct{}

func (chartsJob) Kind() string { return "dashboard_charts" }

// addDashboard comes before the features, which take the address of their runs' pages with the journal.
func (b *bot) addDashboard(context.Context) error {
	d := &dashboard.Dashboard{
		DB: b.db, Password: string(b.config.Dashboard.Password), Ratings: b.ratings, KeepDays: b.config.KeepDays,
		GitLabURL: string(b.config.GitLab.URL), Redact: b.redact, Now: b.now, Log: b.log,
	}
	// Even with no password of its own, a replica may be handed another's job.
	queue.Handle(b.queue, queue.Sweep, func(ctx context.Context, _ chartsJob) error { return d.Prepare(ctx) })
	if d.Password == "" {
		return nil
	}
	b.dashboard = d.Handler()
	b.queue.Every(time.Hour, chartsJob{})
	if b.config.PublicURL != "" {
		b.journal.Dashboard = string(b.config.PublicURL) + dashboard.Route
	}
	return nil
}

func (b *bot) ratings(ctx context.Context, scope store.Scope) (ratings []dashboard.Rating, err error) {
	found, err := triage.Ratings(ctx, b.db, scope)
	for _, rating := range found {
		ratings = append(ratings, dashboard.Rating(rating))
	}
	return ratings, err
}
