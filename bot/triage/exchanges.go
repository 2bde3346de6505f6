package triage

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/llm"
	"pitcrew/internal/store"
)

type exchangeRow struct {
	ID               string                    `db:"id"`
	PostID           string                    `db:"post_id"`
	Model            string                    `db:"model"`
	PromptVersion    string                    `db:"prompt_version"`
	Prompt           store.JSON[[]llm.Message] `db:"prompt"`
	Answer           string                    `db:"answer"`
	Error            string                    `db:"error"`
	PromptTokens     int                       `db:"prompt_tokens"`
	CachedTokens     int                       `db:"cached_tokens"`
	CompletionTokens int                       `db:"completion_tokens"`
	TookMillis       int64                     `db:"took_ms"`
	CreatedAt        int64                     `db:"created_at"`
}

// exchange returns the exchange stored under id, or else asks and stores it. A job
// that is repeated therefore does not pay twice.
func (t *Triage) exchange(ctx context.Context, id, postID string, ask func() explain.Exchange) (explain.Exchange, error) {
	var row exchangeRow
	err := t.DB.GetContext(ctx, &row, `SELECT * FROM exchanges WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		row, err = t.storeExchange(ctx, id, postID, ask())
	}
	exchange := explain.Exchange{Prompt: row.Prompt.V, Answer: llm.Answer{Text: row.Answer, Model: row.Model}}
	if row.Error != "" {
		exchange.Err = errors.New(row.Error)
	}
	return exchange, err
}

func (t *Triage) storeExchange(ctx context.Context, id, postID string, exchange explain.Exchange) (exchangeRow, error) {
	prompt := slices.Clone(exchange.Prompt)
	for i := range prompt {
		prompt[i].Text = t.Redact(prompt[i].Text)
	}
	row := exchangeRow{
		ID: id, PostID: postID, Model: exchange.Model, PromptVersion: t.Explainer.PromptVersion(),
		Prompt: store.JSON[[]llm.Message]{V: prompt}, Answer: store.Text(exchange.Text),
		PromptTokens: exchange.Usage.Prompt, CachedTokens: exchange.Usage.Cached, CompletionTokens: exchange.Usage.Completion,
		TookMillis: exchange.Took.Milliseconds(), CreatedAt: t.Now().UnixMilli(),
	}
	if exchange.Err != nil {
		row.Error = store.Text(exchange.Err.Error())
	}
	_, err := t.DB.NamedExecContext(ctx, `
		INSERT INTO exchanges (id, post_id, model, prompt_version, prompt, answer, error,
		                       prompt_tokens, cached_tokens, completion_tokens, took_ms, created_at)
		VALUES (:id, :post_id, :model, :prompt_version, :prompt, :answer, :error,
		        :prompt_tokens, :cached_tokens, :completion_tokens, :took_ms, :created_at)`, row)
	return row, err
}
