package queue

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/riverqueue/river"

	"pitcrew/internal/store/storetest"
)

func TestANewJobNeedsNoPoll(t *testing.T) {
	t.Parallel()
	ctx, db, done := t.Context(), storetest.Open(t, filepath.Join(t.TempDir(), "pitcrew.db")), make(chan string, 1)
	config := &river.Config{
		Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}}, Workers: river.NewWorkers(),
		FetchPollInterval: time.Hour, Logger: slog.New(slog.DiscardHandler),
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(_ context.Context, job *river.Job[errand]) error {
		done <- job.Args.Name
		return nil
	}))
	client, err := river.NewClient(wakeInProcess(db.River, config), config)
	must(t, err)
	must(t, client.Start(ctx))
	t.Cleanup(func() { <-client.Stopped() })

	for _, name := range []string{"found at the start, maybe", "second", "third"} {
		must(t, db.InTx(ctx, func(tx *sqlx.Tx) error {
			_, err := client.InsertTx(ctx, tx.Tx, errand{name}, nil)
			return err
		}))
		select {
		case <-done:
		case <-time.After(time.Minute):
			t.Fatalf("the job %q waits for a poll", name)
		}
	}
}
