package triage

import (
	"context"
	"errors"
	"slices"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/chat"
	"pitcrew/internal/llm"
	"pitcrew/internal/store"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

const (
	questionChars = 2000
	replyChars    = 4000
	earlierTurns  = 4
)

// questionJob asks for the reply to a follow-up question.
type questionJob struct {
	Request  chat.Request `json:"request"`
	AnswerID string       `json:"answer_id"`
	// Shared is set where the readers were shown the answer, and nothing more.
	Shared bool `json:"shared,omitempty"`
	// PostID holds the question.
	PostID string `json:"post_id"`
}

func (questionJob) Kind() string { return "explain_question" }

// FollowUp has a post answered as a question, and reports whether its thread has
// an explanation to ask about.
func (t *Triage) FollowUp(ctx context.Context, request chat.Request, postID string) (bool, error) {
	latest, err := t.latestIn(ctx, request)
	if errors.Is(err, ErrNoAnswer) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, t.Queue.Once(ctx, postID, questionJob{Request: request, AnswerID: latest.AnswerID, Shared: latest.Kind == sharedPost, PostID: postID})
}

func (t *Triage) answerQuestion(ctx context.Context, job questionJob) error {
	key := job.PostID + "/follow-up"
	if !t.Explainer.HasModel() {
		text := "Questions need a model, and none is set up (`llm.url`). The excerpt attached above has what I read. " +
			t.Chat.Typed("help") + " lists what I can do."
		_, err := t.Chat.Send(ctx, key, job.Request.Place, chat.Message{Text: text})
		return chat.GiveUpIfFinal(err)
	}
	r, err := t.load(ctx, job.AnswerID)
	if err != nil {
		return err
	}
	if job.Shared {
		r.Context = nil
	}
	turns, err := t.turns(ctx, job)
	if err != nil {
		return chat.GiveUpIfFinal(err)
	}
	exchange, err := t.Journal.Once(ctx, t.subject(r, "follow-up", chat.ShortID(key), job.PostID), func() llm.Exchange {
		return t.Explainer.FollowUp(ctx, r.Failure, turns)
	})
	if err != nil {
		return err
	}
	reply := post{Key: key, AnswerID: r.ID, Kind: followUpPost, ExchangeID: chat.ShortID(key)}
	text := markdown.Document(wording.Clip(llm.WithoutFences(exchange.Text), replyChars))
	if exchange.Err != nil {
		text = "I could not answer that, because " + markdown.Prose(exchange.Err.Error()) + ". Ask again in a while."
	}
	_, err = t.send(ctx, reply, job.Request.Place, chat.Message{Text: text})
	return chat.GiveUpIfFinal(err)
}

// turns returns the last questions about an answer in this channel, and then the new one.
func (t *Triage) turns(ctx context.Context, job questionJob) ([]explain.Turn, error) {
	var rows []struct {
		Prompt store.JSON[[]llm.Message] `db:"prompt"`
		Answer string                    `db:"answer"`
	}
	err := t.DB.SelectContext(ctx, &rows, `
		SELECT prompt, answer FROM answer_posts JOIN exchanges ON exchanges.id = exchange_id
		WHERE answer_id = $1 AND channel_id = $2 AND error = '' ORDER BY exchanges.created_at DESC LIMIT $3`,
		job.AnswerID, job.Request.Place.ChannelID, earlierTurns)
	if err != nil {
		return nil, err
	}
	var turns []explain.Turn
	for _, row := range slices.Backward(rows) {
		turns = append(turns, explain.Turn{Question: row.Prompt.V[len(row.Prompt.V)-1].Text, Answer: row.Answer})
	}
	asked, err := t.Chat.Post(ctx, job.PostID)
	question, _ := t.Chat.Addressed(asked.Text)
	return append(turns, explain.Turn{Question: wording.Clip(t.Redact(question), questionChars)}), err
}
