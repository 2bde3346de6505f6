package triage

import (
	"context"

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

// Ratings counts the answers and thumbs that were given in a scope. It leaves out
// those whose exchange is no longer kept, since their model is not known.
func Ratings(ctx context.Context, db *store.DB, scope store.Scope) ([]Rating, error) {
	ratings := []Rating{}
	err := db.SelectContext(ctx, &ratings, `
		SELECT coalesce(model, '') AS model, coalesce(prompt_version, '') AS prompt_version,
		       count(*) FILTER (WHERE thumb = 0) AS answers, count(*) FILTER (WHERE thumb > 0) AS up, count(*) FILTER (WHERE thumb < 0) AS down
		FROM (
			SELECT exchange_id, 0 AS thumb FROM answers WHERE `+scope.Where("created_at")+`
			UNION ALL
			SELECT exchange_id, thumb FROM thumbs WHERE `+scope.Where("created_at")+`
		) AS given LEFT JOIN exchanges ON exchanges.id = exchange_id
		WHERE exchange_id = '' OR model IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2`, scope.Args()...)
	return ratings, err
}
