package triage

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"pitcrew/bot/triage/explain"
	"pitcrew/bot/triage/history"
	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/parsers/signatures"
)

// message is what a post of one kind shows of an answer.
func (t *Triage) message(r record, kind string) chat.Message {
	if r.Offer.Note != "" {
		r.Notes = append(slices.Clip(r.Notes), r.Offer.Note)
	}
	message := chat.Message{
		Text: explain.Markdown.Answer(r.Answer),
		File: &chat.File{Name: "excerpt.log", Text: r.Excerpt},
	}
	if link := t.Journal.Link(r.ID); link != "" {
		message.Text += " · " + link
	}
	if r.Offer.Button.Label != "" {
		message.Buttons = append(message.Buttons, r.Offer.Button)
	}
	worthRetrying := r.Finding.Kind == history.Flaky || r.Owner == signatures.Infrastructure && r.Finding.Kind != history.Incident
	if worthRetrying && r.Job.ID != 0 && r.Later.URL == "" {
		message.Buttons = append(message.Buttons, chat.Button{Label: "Retry", Command: "retry " + r.ID})
	}
	if kind == firstPost && r.Grant.Reach == access.Asker && !r.Shared {
		message.Buttons = append(message.Buttons, chat.Button{Label: "Share in the thread", Command: "share " + r.ID})
	}
	return message
}

// publish makes an answer's posts show what is stored. Another job may be doing the
// same with an older version, so it goes on until nothing has changed meanwhile.
func (t *Triage) publish(ctx context.Context, answerID string) error {
	var shown record
	for {
		r, err := t.current(ctx, answerID)
		if err != nil || reflect.DeepEqual(r, shown) {
			return err
		}
		posts, err := t.postsOf(ctx, answerID)
		if err != nil {
			return err
		}
		for _, p := range posts {
			if err := t.Chat.Edit(ctx, p.Key, t.message(r, p.Kind)); err != nil {
				return err
			}
		}
		shown = r
	}
}

// current returns an answer with the incident that it is part of, while that lasts.
func (t *Triage) current(ctx context.Context, answerID string) (record, error) {
	r, err := t.load(ctx, answerID)
	if err != nil {
		return r, err
	}
	finding, err := t.incidentOf(ctx, r.Job.ID)
	if finding.Kind != "" && !r.Finding.SameCommit {
		r.Finding = finding
	}
	return r, err
}

func (t *Triage) shareCommand(ctx context.Context, request chat.Request) (chat.Reply, error) {
	r, err := t.meant(ctx, request)
	switch {
	case errors.Is(err, ErrNoAnswer) || err == nil && (r.Request.UserID != request.UserID || r.Grant.Reach != access.Asker):
		return chat.Whisper("There is nothing of yours to share here. Reply `share` to an answer that I sent you directly."), nil
	case err != nil:
		return chat.Reply{}, err
	}
	shared := post{Key: "share/" + r.ID, AnswerID: r.ID, Kind: sharedPost}
	if _, err := t.send(ctx, shared, r.Request.Place, t.message(r, sharedPost)); chat.Final(err) {
		return chat.Whisper("I cannot post in that thread any more."), nil
	} else if err != nil {
		return chat.Reply{}, err
	}
	return chat.Whisper("Shared."), t.publish(ctx, r.ID)
}
