package reminders

import (
	"context"
	"errors"
	"time"

	"pitcrew/internal/identity"
	"pitcrew/internal/quantile"
	"pitcrew/internal/store"
)

// Figures say how reviews and reminders went in a period.
type Figures struct {
	// Sent counts the digests, and Pings the merge requests named in them.
	Sent  int `json:"sent"`
	Pings int `json:"pings"`
	// MergeRequests were ready for review at some time in the period. Reminded of them
	// were named in a digest, which is RemindedShare, from 0 to 1.
	MergeRequests int     `json:"merge_requests"`
	Reminded      int     `json:"reminded"`
	RemindedShare float64 `json:"reminded_share"`
	// MedianPings and MostPings are those of one reminded merge request.
	MedianPings float64 `json:"median_pings"`
	MostPings   int     `json:"most_pings"`
	// Reviewed got their first vote or comment in the period, a median of
	// FirstReviewSeconds after they were ready. Those open before enrolment are left out.
	Reviewed           int     `json:"reviewed"`
	FirstReviewSeconds float64 `json:"median_first_review_seconds"`
	// Unmatched are the GitLab usernames of people who take part in reviews, and who
	// were not found in Mattermost when last looked for.
	Unmatched []string `json:"unmatched"`
}

// Measure returns the figures from one time up to another. It needs only the SQL database.
func Measure(ctx context.Context, db *store.DB, from, to time.Time) (Figures, error) {
	var f Figures
	var pings, waits []int64
	start, end := millis(from), millis(to)
	unmatched, err := identity.Unmatched(ctx, db, from)
	if err := errors.Join(err,
		db.GetContext(ctx, &f.Sent, `SELECT count(*) FROM digests WHERE pings > 0 AND created_at >= $1 AND created_at < $2`, start, end),
		db.SelectContext(ctx, &pings, `SELECT count(*) FROM pings WHERE created_at >= $1 AND created_at < $2 GROUP BY project_id, iid`, start, end),
		db.GetContext(ctx, &f.MergeRequests, `
			SELECT count(*) FROM followed WHERE ready_at > 0 AND ready_at < $2 AND (ended_at = 0 OR ended_at >= $1)`, start, end),
		db.SelectContext(ctx, &waits, `
			SELECT first_review_at - ready_at FROM followed
			WHERE NOT backlog AND first_review_at > 0 AND first_review_at >= $1 AND first_review_at < $2`, start, end),
	); err != nil {
		return Figures{}, err
	}
	for _, n := range pings {
		f.Pings, f.MostPings = f.Pings+int(n), max(f.MostPings, int(n))
	}
	f.Reminded, f.MedianPings = len(pings), quantile.Median(pings)
	f.RemindedShare = float64(f.Reminded) / float64(max(f.MergeRequests, f.Reminded, 1))
	f.Reviewed, f.FirstReviewSeconds = len(waits), quantile.Median(waits)/1000
	f.Unmatched = append([]string{}, unmatched...)
	return f, nil
}
