package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
)

type errand struct{ Name string }

func (errand) Kind() string { return "errand" }

func newQueue(t *testing.T, db *store.DB, lane Lane, work func(context.Context, errand) error, only ...string) *Queue {
	t.Helper()
	q, err := New(db, slog.New(slog.DiscardHandler), strings.NewReplacer("secret", "[gone]").Replace, only...)
	if err != nil {
		t.Fatal(err)
	}
	Handle(q, lane, work)
	return q
}

func run(t *testing.T, q *Queue) {
	ended := make(chan error)
	go func() { ended <- q.Run(t.Context()) }()
	t.Cleanup(func() { must(t, <-ended) })
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func count(t *testing.T, db *store.DB, where string) (n int) {
	t.Helper()
	must(t, db.GetContext(t.Context(), &n, `SELECT count(*) FROM river_job WHERE kind = 'errand' AND `+where))
	return n
}

func TestOnceAndEnsureAddNoTwins(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		ctx, db := t.Context(), storetest.Open(t, address)
		q := newQueue(t, db, Chat, nil)
		must(t, q.Once(ctx, "key", errand{"a"}), q.Once(ctx, "key", errand{"b"}), q.Ensure(ctx, errand{"c"}), q.Ensure(ctx, errand{"c"}))
		if got := count(t, db, "TRUE"); got != 2 {
			t.Errorf("%d jobs", got)
		}
	})
}

func TestAFailedJobIsTriedAgainAndItsErrorRedacted(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		db, attempts := storetest.Open(t, address), make(chan string, 9)
		q := newQueue(t, db, Chat, func(ctx context.Context, _ errand) error {
			attempts <- fmt.Sprint(OriginOf(ctx).Request, Attempt(ctx))
			if Attempt(ctx) == 1 {
				return errors.New("a secret\x00")
			}
			return GiveUp(errors.New("for good"))
		})
		run(t, q)
		must(t, q.Add(From(t.Context(), Origin{Request: "post"}), errand{}))
		if got := <-attempts + <-attempts; got != "post1post2" {
			t.Errorf("got %s", got)
		}
		for count(t, db, "state = 'cancelled'") == 0 {
			time.Sleep(10 * time.Millisecond)
		}
		var id int64
		must(t, db.GetContext(t.Context(), &id, `SELECT id FROM river_job WHERE kind = 'errand'`))
		job, err := q.river.JobGet(t.Context(), id)
		if must(t, err); job.Errors[0].Error != "a [gone]" {
			t.Errorf("stored %q", job.Errors[0].Error)
		}
	})
}

func TestABusyProjectStarvesNoOther(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		ctx, worked := t.Context(), make(chan string, 99)
		q := newQueue(t, storetest.Open(t, address), Fix, func(_ context.Context, job errand) error { worked <- job.Name; return nil })
		must(t, q.Add(From(ctx, Origin{Project: "old", Backlog: true}), errand{"old"}))
		for i := range 20 {
			must(t, q.Add(From(ctx, Origin{Project: "busy"}), errand{fmt.Sprint("busy", i)}))
		}
		must(t, q.Once(From(ctx, Origin{Project: "calm"}), "key", errand{"calm"}))
		run(t, q)
		var order []string
		for range 22 {
			order = append(order, <-worked)
		}
		if slices.Index(order, "calm") > 10 || slices.Index(order, "old") < 11 {
			t.Errorf("got %v", order)
		}
	})
}

func TestAStormOfEventsLeavesOneJobInLine(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		ctx, db := From(t.Context(), Origin{Project: "busy"}), storetest.Open(t, address)
		q := newQueue(t, db, Fix, nil)
		storm := func(name string, want int) {
			t.Helper()
			for i := range 30 {
				must(t, q.Once(ctx, fmt.Sprint(name, i), errand{fmt.Sprint(i % 5)}))
			}
			if got := count(t, db, "state = 'available'"); got != want {
				t.Errorf("%s: %d jobs wait", name, got)
			}
		}
		storm("first", 5)
		// A job that has begun may have read GitLab before the event.
		_, err := db.ExecContext(ctx, `UPDATE river_job SET state = 'running', attempt = 1`)
		must(t, err)
		storm("second", 5)
	})
}

func TestAServerWorksOnlyItsQueues(t *testing.T) {
	t.Parallel()
	db, worked := storetest.Open(t, storetest.Postgres(t)), make(chan string, 99)
	var front *Queue
	for _, name := range []string{"fix", "chat"} {
		front = newQueue(t, db, Fix, func(context.Context, errand) error { worked <- name; return nil }, name)
		run(t, front)
	}
	for range 10 {
		if must(t, front.Add(t.Context(), errand{})); <-worked != "fix" {
			t.Fatal("the chat server took a fix")
		}
	}
	for want, only := range map[string]string{"the queues are chat": "fixes", "SQLite": "fix"} {
		if _, err := New(storetest.Open(t, storetest.SQLite(t)), slog.Default(), nil, only); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", only, err)
		}
	}
}

func TestOnlyAJobThatNobodyWorksIsHandedOn(t *testing.T) {
	t.Parallel()
	db, started := storetest.Open(t, storetest.Postgres(t)), make(chan string, 9)
	q := newQueue(t, db, Review, func(ctx context.Context, job errand) error {
		started <- job.Name
		select {
		case <-t.Context().Done():
		case <-ctx.Done():
			t.Error(context.Cause(ctx))
		}
		return nil
	})
	must(t, q.Add(t.Context(), errand{"orphan"}), q.Add(t.Context(), errand{"slow"}))
	_, err := db.ExecContext(t.Context(), `
		UPDATE river_job SET state = 'running', attempt = 1, attempted_at = now() + interval '3 seconds' WHERE args ->> 'Name' = 'orphan'`)
	must(t, err)
	run(t, q)
	if got := <-started + " " + <-started; got != "slow orphan" || count(t, db, "attempt = 1") != 1 {
		t.Errorf("got %s", got)
	}
}
