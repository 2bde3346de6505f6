package triage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/queue"
	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
)

// enrichJob asks for an answer's second version, with GitLab's history.
type enrichJob struct {
	AnswerID string `json:"answer_id"`
}

func (enrichJob) Kind() string { return "explain_history" }

func (t *Triage) enrich(ctx context.Context, job enrichJob) error {
	r, err := t.load(ctx, job.AnswerID)
	if err != nil {
		return err
	}
	before := t.message(r, firstPost)
	if !r.Enriched {
		r.AutoRetry = t.Explainer.Enrich(ctx, &r.Answer) && t.Enrolled.Cover(r.Job.Project)
		if err := t.offer(ctx, &r); err != nil {
			return err
		}
		r.Enriched = true
		if err := t.update(ctx, r, ""); err != nil {
			return err
		}
		telemetry.Outcome(ctx, "explain", string(r.Owner))
	}
	// An edit that changes nothing would still mark the post as edited.
	if queue.Attempt(ctx) > 1 || !reflect.DeepEqual(t.message(r, firstPost), before) {
		if err := t.publish(ctx, r.ID); err != nil {
			return err
		}
	}
	if err := t.noteFailure(ctx, r.Failure); err != nil {
		return err
	}
	if r.AutoRetry {
		if err := t.Queue.Ensure(ctx, retryJob{ProjectID: r.Job.ProjectID, JobID: r.Job.ID}); err != nil {
			return err
		}
	}
	if !t.Explainer.HasModel() || r.Excerpt == "" {
		return nil
	}
	return t.Queue.Once(ctx, r.ID, wordJob{AnswerID: r.ID})
}

// wordJob asks for an answer's last version, in the model's words.
type wordJob struct {
	AnswerID string `json:"answer_id"`
}

func (wordJob) Kind() string { return "explain_wording" }

func (t *Triage) word(ctx context.Context, job wordJob) error {
	r, err := t.load(ctx, job.AnswerID)
	if err != nil || !t.Explainer.HasModel() {
		return err
	}
	if !r.Worded {
		owner := r.Owner
		exchangeID, err := t.reword(ctx, &r)
		if err != nil {
			return err
		}
		if r.Owner != owner {
			if err := t.offer(ctx, &r); err != nil {
				return err
			}
		}
		r.Worded = true
		if err := t.update(ctx, r, exchangeID); err != nil {
			return err
		}
	}
	return t.publish(ctx, r.ID)
}

// reword returns the exchange that has worded r, or "" if the rules' wording stays.
func (t *Triage) reword(ctx context.Context, r *record) (string, error) {
	earlier, exchangeID, err := t.reusable(ctx, *r)
	if err != nil {
		return "", err
	}
	if telemetry.Cache(ctx, "explanations", exchangeID != ""); exchangeID != "" {
		r.Reuse(earlier)
		return exchangeID, nil
	}
	posts, err := t.postsOf(ctx, r.ID)
	if err != nil {
		return "", err
	} else if len(posts) == 0 {
		return "", fmt.Errorf("answer %s has no post", r.ID)
	}
	exchange, err := t.Journal.Once(ctx, t.subject(*r, "answer", r.ID, posts[0].ID), func() llm.Exchange { return t.Explainer.Word(ctx, r.Failure) })
	if err != nil || !r.Reword(exchange) {
		return "", err
	}
	return r.ID, nil
}

func (t *Triage) subject(r record, step, exchangeID, postID string) journal.Subject {
	return journal.Subject{
		ID: exchangeID, Run: r.ID, Feature: "explain", Step: step,
		Project: r.Job.Project, PostID: postID, PromptVersion: t.Explainer.PromptVersion(),
	}
}

// reusable finds the wording of the same failure in the same project, by today's
// prompts, that nobody has given a thumbs-down.
func (t *Triage) reusable(ctx context.Context, r record) (explain.Failure, string, error) {
	var row struct {
		ID   string             `db:"id"`
		Body store.JSON[record] `db:"body"`
	}
	err := t.DB.GetContext(ctx, &row, `
		SELECT answers.id, body FROM answers JOIN exchanges ON exchanges.id = answers.id
		WHERE project_id = $1 AND fingerprint = $2 AND fingerprint <> '' AND exchange_id = answers.id AND prompt_version = $3
		  AND NOT EXISTS (SELECT 1 FROM thumbs WHERE thumbs.exchange_id = answers.id AND thumb < 0)
		ORDER BY answers.created_at DESC LIMIT 1`, r.Job.ProjectID, r.Fingerprint, t.Explainer.PromptVersion())
	earlier := row.Body.V
	// What was worded from code or variables is not for readers who may not see them.
	if errors.Is(err, sql.ErrNoRows) || earlier.Debug || earlier.Grant.Code && !r.Grant.Code {
		return explain.Failure{}, "", nil
	}
	return earlier.Failure, row.ID, err
}
