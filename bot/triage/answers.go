package triage

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"

	"pitcrew/bot/triage/explain"
	"pitcrew/bot/triage/history"
	"pitcrew/internal/chat"
	"pitcrew/internal/store"
)

// A record is a stored answer.
type record struct {
	explain.Answer
	ID      string       `json:"id"`
	Request chat.Request `json:"request"`
	// Enriched and Worded are the steps done, which a repeated job skips.
	Enriched  bool  `json:"enriched,omitempty"`
	Worded    bool  `json:"worded,omitempty"`
	AutoRetry bool  `json:"auto_retry,omitempty"`
	Offer     Offer `json:"offer,omitzero"`
	// Shared is set once an answer that went to the asker is in their thread too.
	Shared bool `json:"-"`
}

// create stores an answer, unless an earlier attempt has.
func (t *Triage) create(ctx context.Context, r record) error {
	_, err := t.DB.ExecContext(ctx, `
		INSERT INTO answers (id, project_id, job_id, fingerprint, project, job, owner, category, body, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT DO NOTHING`,
		r.ID, r.Job.ProjectID, r.Job.ID, r.Fingerprint, r.Job.Project, store.Text(t.Redact(r.Job.Name)), string(r.Owner), string(r.Category),
		store.JSON[record]{V: r}, t.Now().UnixMilli())
	return err
}

// update stores a better version of an answer, worded in the given exchange or by the rules.
func (t *Triage) update(ctx context.Context, r record, exchangeID string) error {
	_, err := t.DB.ExecContext(ctx, `UPDATE answers SET body = $1, exchange_id = $2, owner = $3, category = $4, flaky = flaky OR $5 WHERE id = $6`,
		store.JSON[record]{V: r}, exchangeID, string(r.Owner), string(r.Category), r.Finding.Kind == history.Flaky, r.ID)
	return err
}

func (t *Triage) load(ctx context.Context, id string) (record, error) {
	var row struct {
		Body   store.JSON[record]          `db:"body"`
		Later  store.JSON[history.Attempt] `db:"later_attempt"`
		Shares int                         `db:"shares"`
	}
	err := t.DB.GetContext(ctx, &row, `
		SELECT body, later_attempt, (SELECT count(*) FROM answer_posts WHERE answer_id = answers.id AND kind = $2) AS shares
		FROM answers WHERE id = $1`, id, sharedPost)
	// Other jobs change these two, so they are kept outside the body.
	r := row.Body.V
	r.Shared, r.Later = row.Shares > 0, cmp.Or(row.Later.V, r.Later)
	return r, err
}

// A post shows an answer, or follows one up.
type post struct {
	ID         string `db:"post_id"`
	Key        string `db:"key"`
	AnswerID   string `db:"answer_id"`
	Kind       string `db:"kind"`
	ChannelID  string `db:"channel_id"`
	RootID     string `db:"root_id"`
	ExchangeID string `db:"exchange_id"`
	CreatedAt  int64  `db:"created_at"`
}

// The kinds of post.
const (
	firstPost    = "answer"
	sharedPost   = "shared"
	followUpPost = "follow-up"
)

func (p post) thread() chat.Place { return chat.Place{ChannelID: p.ChannelID, RootID: p.RootID} }

// send posts message once and records it. It returns p with its id and thread.
func (t *Triage) send(ctx context.Context, p post, place chat.Place, message chat.Message) (post, error) {
	var err error
	if p.ID, err = t.Chat.Send(ctx, p.Key, place, message); err != nil {
		return p, err
	}
	p.ChannelID, p.RootID, p.CreatedAt = place.ChannelID, place.RootID, t.Now().UnixMilli()
	if p.RootID == "" {
		p.RootID = p.ID
	}
	_, err = t.DB.NamedExecContext(ctx, `
		INSERT INTO answer_posts (post_id, key, answer_id, kind, channel_id, root_id, exchange_id, created_at)
		VALUES (:post_id, :key, :answer_id, :kind, :channel_id, :root_id, :exchange_id, :created_at)
		ON CONFLICT DO NOTHING`, p)
	return p, err
}

// postsOf returns the posts that show an answer, the first one first.
func (t *Triage) postsOf(ctx context.Context, answerID string) (posts []post, err error) {
	err = t.DB.SelectContext(ctx, &posts, `
		SELECT * FROM answer_posts WHERE answer_id = $1 AND kind <> $2 ORDER BY created_at`, answerID, followUpPost)
	return posts, err
}

// ErrNoAnswer says that a command names no answer, and stands in no thread with one.
var ErrNoAnswer = errors.New("no answer is meant")

// latestIn returns the post of the newest answer in a thread. In a conversation with
// the bot, people seldom reply in threads, so any answer there will do.
func (t *Triage) latestIn(ctx context.Context, request chat.Request) (post, error) {
	var latest post
	err := t.DB.GetContext(ctx, &latest, `
		SELECT * FROM answer_posts WHERE kind <> $1 AND root_id = $2 ORDER BY created_at DESC LIMIT 1`, followUpPost, request.Place.RootID)
	if errors.Is(err, sql.ErrNoRows) && request.Direct {
		err = t.DB.GetContext(ctx, &latest, `
			SELECT * FROM answer_posts WHERE kind <> $1 AND channel_id = $2 ORDER BY created_at DESC LIMIT 1`, followUpPost, request.Place.ChannelID)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return latest, ErrNoAnswer
	}
	return latest, err
}

// meant returns the answer that a command names, or else the one in its thread.
func (t *Triage) meant(ctx context.Context, request chat.Request) (record, error) {
	id := strings.ToLower(request.Args)
	if id == "" {
		latest, err := t.latestIn(ctx, request)
		if err != nil {
			return record{}, err
		}
		id = latest.AnswerID
	}
	if !chat.IsShortID(id) {
		return record{}, chat.ErrUsage
	}
	r, err := t.load(ctx, id)
	if errors.Is(err, sql.ErrNoRows) {
		return r, ErrNoAnswer
	} else if err != nil {
		return r, err
	}
	// A button can be pressed before its sender has heard back. Whatever followed would miss the thread.
	posts, err := t.postsOf(ctx, id)
	if err == nil && len(posts) == 0 {
		err = errors.New("the answer's post is not on record yet")
	}
	return r, err
}
