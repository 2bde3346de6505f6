package bot

import (
	"context"
	"os"
	"slices"
	"time"

	"pitcrew/bot/retention"
	"pitcrew/internal/queue"
)

// expireJob asks for old history to be deleted.
type expireJob struct{}

func (expireJob) Kind() string { return "expire" }

func (b *bot) addRetention(context.Context) error {
	r := retention.Retention{DB: b.db, Documents: b.documents, KeepDays: b.config.KeepDays, Log: b.log}
	queue.Handle(b.queue, queue.Sweep, func(ctx context.Context, _ expireJob) error {
		// Rows are dated by either clock, and the earlier one drops none too soon.
		return r.Expire(ctx, slices.MinFunc([]time.Time{b.now(), time.Now()}, time.Time.Compare))
	})
	b.queue.Every(time.Hour, expireJob{})
	b.loops = append(b.loops, b.tidyDisk)
	return nil
}

// tidyDisk is no job, since each replica has a disk of its own.
func (b *bot) tidyDisk(ctx context.Context) error {
	for hours := time.Tick(time.Hour); ; {
		retention.ClearFolders(string(b.config.CacheDir), os.TempDir(), time.Now())
		if err := b.services.Repositories().Expire(time.Now().AddDate(0, 0, -b.config.KeepDays)); err != nil {
			b.log.Warn("unused clones in cache_dir were not removed", "error", err)
		}
		select {
		case <-hours:
		case <-ctx.Done():
			return nil
		}
	}
}
