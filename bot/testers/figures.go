package testers

import (
	"context"
	"time"

	"pitcrew/internal/store"
)

// Figures say how summonses have fared.
type Figures struct {
	Summonses int
	// Waits are the times to be taken, of those that were.
	Waits []time.Duration
}

// FiguresSince returns the figures of the summonses made since then.
func FiguresSince(ctx context.Context, db *store.DB, since time.Time) (Figures, error) {
	var rows []struct {
		CreatedAt int64 `db:"created_at"`
		TakenAt   int64 `db:"taken_at"`
	}
	err := db.SelectContext(ctx, &rows, `SELECT created_at, taken_at FROM summonses WHERE created_at >= $1`, since.UnixMilli())
	figures := Figures{Summonses: len(rows)}
	for _, row := range rows {
		if row.TakenAt != 0 {
			figures.Waits = append(figures.Waits, time.Duration(row.TakenAt-row.CreatedAt)*time.Millisecond)
		}
	}
	return figures, err
}
