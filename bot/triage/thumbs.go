package triage

import (
	"context"
	"maps"
	"strings"

	"github.com/jmoiron/sqlx"

	"pitcrew/internal/chat"
)

// thumbsJob asks for a post's thumbs to be counted again.
type thumbsJob struct {
	PostID string `json:"post_id"`
}

func (thumbsJob) Kind() string { return "explain_thumbs" }

type thumb struct {
	UserID string `db:"user_id"`
	Thumb  int    `db:"thumb"`
}

// Reacted notes that a post's reactions may have changed.
func (t *Triage) Reacted(ctx context.Context, postID string) error {
	var ours int
	if err := t.DB.GetContext(ctx, &ours, `SELECT count(*) FROM answer_posts WHERE post_id = $1`, postID); err != nil || ours == 0 {
		return err
	}
	return t.Queue.Add(ctx, thumbsJob{PostID: postID})
}

// countThumbs makes the stored thumbs those on the post. It looks again after each
// change, in case a second job has meanwhile stored a newer count.
func (t *Triage) countThumbs(ctx context.Context, job thumbsJob) error {
	for {
		var rows []thumb
		if err := t.DB.SelectContext(ctx, &rows, `SELECT user_id, thumb FROM thumbs WHERE post_id = $1`, job.PostID); err != nil {
			return err
		}
		stored := map[thumb]bool{}
		for _, row := range rows {
			stored[row] = true
		}
		reactions, err := t.Chat.Reactions(ctx, job.PostID)
		if err != nil {
			return chat.GiveUpIfFinal(err)
		}
		given := thumbsAmong(reactions)
		if maps.Equal(stored, given) {
			return nil
		}
		if err := t.DB.InTx(ctx, func(tx *sqlx.Tx) error { return t.storeThumbs(ctx, tx, job.PostID, stored, given) }); err != nil {
			return err
		}
	}
}

func (t *Triage) storeThumbs(ctx context.Context, tx *sqlx.Tx, postID string, stored, given map[thumb]bool) error {
	for old := range stored {
		if given[old] {
			continue
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM thumbs WHERE post_id = $1 AND user_id = $2 AND thumb = $3`, postID, old.UserID, old.Thumb); err != nil {
			return err
		}
	}
	var exchangeID, project string
	err := tx.QueryRowContext(ctx, `
		SELECT coalesce(nullif(p.exchange_id, ''), a.exchange_id), project FROM answer_posts p JOIN answers a ON a.id = p.answer_id
		WHERE post_id = $1`, postID).Scan(&exchangeID, &project)
	for vote := range given {
		if err == nil {
			_, err = tx.ExecContext(ctx, `
				INSERT INTO thumbs (post_id, user_id, thumb, project, exchange_id, created_at) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT DO NOTHING`, postID, vote.UserID, vote.Thumb, project, exchangeID, t.Now().UnixMilli())
		}
	}
	return err
}

// thumbsAmong knows both names of each thumb, in all skin tones.
func thumbsAmong(reactions []chat.Reaction) map[thumb]bool {
	given := map[thumb]bool{}
	for _, reaction := range reactions {
		switch name, _, _ := strings.Cut(reaction.Emoji, "_"); name {
		case "+1", "thumbsup":
			given[thumb{reaction.UserID, 1}] = true
		case "-1", "thumbsdown":
			given[thumb{reaction.UserID, -1}] = true
		}
	}
	return given
}
