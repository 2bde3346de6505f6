// Package retention deletes what has had its time: history in the databases, by the
// table in rules.go, and the folders that a killed server has left. It never drops
// the state of something that is still open.
package retention

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"pitcrew/internal/store"
)

// Retention holds keep_days over one installation.
type Retention struct {
	DB        *store.DB
	Documents store.Documents
	KeepDays  int
	Log       *slog.Logger
}

// Expire applies all rules. One that fails holds up no other, and a run that is cut
// short has still done its part.
func (r Retention) Expire(ctx context.Context, now time.Time) error {
	// A request that is reopened numbers its reviews anew, so the queue must have forgotten the old ones.
	failures := []error{r.expireRequests(ctx, now.AddDate(0, 0, -max(r.KeepDays, keyDays+1)))}
	for _, rule := range rules {
		horizon := now.AddDate(0, 0, -rule.days(r.KeepDays))
		var before any = horizon.UnixMilli()
		if rule.dated {
			before = horizon.UTC().Format(time.DateOnly)
		}
		deleted, err := r.DB.DeleteInBatches(ctx, rule.table, rule.expired, before)
		if err != nil {
			failures = append(failures, fmt.Errorf("expire %s: %w", rule.table, err))
		}
		if deleted > 0 {
			r.Log.DebugContext(ctx, "expired", "table", rule.table, "rows", deleted)
		}
	}
	return errors.Join(failures...)
}

// expireRequests drops the merge requests that ended before horizon. Their rows say which
// documents to delete, so those need not be read through, and the rows go last.
func (r Retention) expireRequests(ctx context.Context, horizon time.Time) error {
	for {
		var ended []struct{ Project, IID int64 }
		err := r.DB.SelectContext(ctx, &ended, `
			SELECT project_id AS project, iid FROM followed WHERE ended_at > 0 AND ended_at < $1 LIMIT 100`, horizon.UnixMilli())
		if err != nil || len(ended) == 0 {
			return err
		}
		for _, request := range ended {
			for _, name := range requestDocuments {
				documents := store.Collection[struct{}]{In: r.Documents, Name: name}
				if _, err := documents.Update(ctx, fmt.Sprint(request.Project, "!", request.IID), func(*struct{}) error { return store.Remove }); err != nil {
					return fmt.Errorf("expire %s: %w", name, err)
				}
			}
			if _, err := r.DB.ExecContext(ctx, `DELETE FROM followed WHERE project_id = $1 AND iid = $2 AND ended_at > 0`, request.Project, request.IID); err != nil {
				return err
			}
		}
	}
}
