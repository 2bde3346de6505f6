// Package journal keeps every exchange with a model: for the operator to read, for
// the figures, and so that a job which is repeated does not pay twice.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"pitcrew/internal/llm"
	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
)

// A Subject says what an exchange is for.
type Subject struct {
	// ID names the exchange, and Run the explanation, fix or review that it is part of.
	ID  string `db:"id"`
	Run string `db:"run_id"`
	// Feature is "explain", "fix" or "review", and Step a part of it, such as a check.
	Feature string `db:"feature"`
	Step    string `db:"step"`
	Project string `db:"project"`
	// PostID is the post that the exchange was made for, if any.
	PostID        string `db:"post_id"`
	PromptVersion string `db:"prompt_version"`
}

// An Entry is a stored exchange.
type Entry struct {
	Subject
	Model            string                    `db:"model"`
	Prompt           store.JSON[[]llm.Message] `db:"prompt"`
	Answer           string                    `db:"answer"`
	Error            string                    `db:"error"`
	PromptTokens     int                       `db:"prompt_tokens"`
	CachedTokens     int                       `db:"cached_tokens"`
	CompletionTokens int                       `db:"completion_tokens"`
	Cost             float64                   `db:"cost"`
	TookMillis       int64                     `db:"took_ms"`
	CreatedAt        int64                     `db:"created_at"`
}

// Journal is the record of one installation.
type Journal struct {
	DB     *store.DB
	Redact func(string) string
	Now    func() time.Time
	// Dashboard is the public address of the pages that show it, ending in a slash, or empty.
	Dashboard string
}

// Once returns the exchange stored under subject's id, or else asks and stores it.
func (j Journal) Once(ctx context.Context, subject Subject, ask func() llm.Exchange) (llm.Exchange, error) {
	var entry Entry
	err := j.DB.GetContext(ctx, &entry, `SELECT * FROM exchanges WHERE id = $1`, subject.ID)
	if errors.Is(err, sql.ErrNoRows) {
		exchange := ask()
		return exchange, j.Record(ctx, subject, exchange)
	}
	exchange := llm.Exchange{Prompt: entry.Prompt.V, Answer: llm.Answer{
		Text: entry.Answer, Model: entry.Model, Cost: entry.Cost, Took: time.Duration(entry.TookMillis) * time.Millisecond,
		Usage: llm.Usage{Prompt: entry.PromptTokens, Cached: entry.CachedTokens, Completion: entry.CompletionTokens},
	}}
	if last := len(exchange.Prompt) - 1; last >= 0 && len(exchange.Prompt[last].Calls) > 0 {
		exchange.Prompt, exchange.Calls = exchange.Prompt[:last], exchange.Prompt[last].Calls
	}
	if entry.Error != "" {
		exchange.Err = errors.New(entry.Error)
	}
	return exchange, err
}

// Record stores an exchange, unless its id is taken. Calls that were left
// unanswered are stored as the prompt's last message.
func (j Journal) Record(ctx context.Context, subject Subject, exchange llm.Exchange) error {
	prompt := slices.Clone(exchange.Prompt)
	if len(exchange.Calls) > 0 {
		prompt = append(prompt, llm.Message{Role: llm.Assistant, Calls: exchange.Calls})
	}
	for i, message := range prompt {
		prompt[i] = message.Redacted(j.Redact)
	}
	entry := Entry{
		Subject: subject, Model: exchange.Model, Prompt: store.JSON[[]llm.Message]{V: prompt}, Answer: store.Text(llm.RedactAnswer(exchange.Text, j.Redact)),
		PromptTokens: exchange.Usage.Prompt, CachedTokens: exchange.Usage.Cached, CompletionTokens: exchange.Usage.Completion,
		Cost: exchange.Cost, TookMillis: exchange.Took.Milliseconds(), CreatedAt: j.Now().UnixMilli(),
	}
	result := "done"
	if exchange.Err != nil {
		result, entry.Error = telemetry.Failed, store.Text(j.Redact(exchange.Err.Error()))
	}
	telemetry.Model(ctx, telemetry.Exchange{
		Feature: subject.Feature, Model: exchange.Model, Result: result, Cost: exchange.Cost, Took: exchange.Took,
		Prompt: entry.PromptTokens, Cached: entry.CachedTokens, Completion: entry.CompletionTokens,
	})
	_, err := j.DB.NamedExecContext(ctx, `
		INSERT INTO exchanges (id, run_id, feature, step, project, post_id, prompt_version, model, prompt, answer, error,
		                       prompt_tokens, cached_tokens, completion_tokens, cost, took_ms, created_at)
		VALUES (:id, :run_id, :feature, :step, :project, :post_id, :prompt_version, :model, :prompt, :answer, :error,
		        :prompt_tokens, :cached_tokens, :completion_tokens, :cost, :took_ms, :created_at)
		ON CONFLICT DO NOTHING`, entry)
	return err
}
