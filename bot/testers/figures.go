package testers

import (
	"context"
	"errors"
	"time"

	"pitcrew/internal/quantile"
	"pitcrew/internal/store"
)

// Figures say how summonses have fared.
type Figures struct {
	Summonses int `json:"summonses"`
	// Taken of them were, a median of TakenSeconds after they were posted.
	Taken        int     `json:"taken"`
	TakenSeconds float64 `json:"median_taken_seconds"`
}

// Measure returns the figures of the summonses from one time up to another.
func Measure(ctx context.Context, db *store.DB, from, to time.Time) (Figures, error) {
	const period = ` FROM summonses WHERE created_at >= $1 AND created_at < $2`
	var f Figures
	var waits []int64
	err := errors.Join(
		db.GetContext(ctx, &f.Summonses, `SELECT count(*)`+period, from.UnixMilli(), to.UnixMilli()),
		db.SelectContext(ctx, &waits, `SELECT taken_at - created_at`+period+` AND taken_at > 0`, from.UnixMilli(), to.UnixMilli()))
	f.Taken, f.TakenSeconds = len(waits), quantile.Median(waits)/1000
	return f, err
}
