package triage

import (
	"context"
	"time"

	"pitcrew/internal/store"
)

// A Rating is how the answers of one model and version of the prompts were received.
// The rules' answers have neither.
type Rating struct {
	Model         string `db:"model"          json:"model"`
	PromptVersion string `db:"prompt_version" json:"prompt_version"`
	Answers       int    `db:"answers"        json:"answers"`
	Up            int    `db:"up"             json:"thumbs_up"`
	Down          int    `db:"down"           json:"thumbs_down"`
}

// Ratings counts the answers and thumbs that were given from one time up to another.
func Ratings(ctx context.Context, db *store.DB, from, to time.Time) ([]Rating, error) {
	ratings := []Rating{}
	err := db.SelectContext(ctx, &ratings, `
		SELECT coalesce(model, '') AS model, coalesce(prompt_version, '') AS prompt_version,
		       count(*) FILTER (WHERE thumb = 0) AS answers, count(*) FILTER (WHERE thumb > 0) AS up, count(*) FILTER (WHERE thumb < 0) AS down
		FROM (SELECT exchange_id, 0 AS thumb, created_at FROM answers UNION ALL SELECT exchange_id, thumb, created_at FROM thumbs) AS given
		LEFT JOIN exchanges ON exchanges.id = exchange_id
		WHERE given.created_at >= $1 AND given.created_at < $2 GROUP BY 1, 2 ORDER BY 1, 2`, from.UnixMilli(), to.UnixMilli())
	return ratings, err
}
