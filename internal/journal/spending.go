package journal

import (
	"context"
	"time"
)

// Spent returns the tokens that a project has used since midnight UTC, on all replicas.
func (j Journal) Spent(ctx context.Context, project string) (tokens int, err error) {
	err = j.DB.GetContext(ctx, &tokens, `SELECT COALESCE(MAX(tokens), 0) FROM spending WHERE project = $1 AND day = $2`, project, j.today())
	return tokens, err
}

// Charge adds to what a project has spent today.
func (j Journal) Charge(ctx context.Context, project string, tokens int) error {
	_, err := j.DB.ExecContext(ctx, `
		INSERT INTO spending (project, day, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (project, day) DO UPDATE SET tokens = spending.tokens + excluded.tokens`, project, j.today(), tokens)
	return err
}

func (j Journal) today() string { return j.Now().UTC().Format(time.DateOnly) }
