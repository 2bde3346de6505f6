package triage

import (
	"context"

	"pitcrew/bot/triage/explain"
	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

// An Explained is an answer as another feature sees it.
type Explained struct {
	explain.Answer
	// ID names the answer in commands.
	ID string
	// Request is what it answers; a watch's has no user.
	Request chat.Request
	// Thread is where it stands. It is set by Meant.
	Thread chat.Place
}

// An Offer is what another feature puts under an answer: a button, or why there is none.
type Offer struct {
	Button chat.Button `json:"button,omitzero"`
	Note   string      `json:"note,omitempty"`
}

// Meant returns the answer that a command names, or else the one in its thread, or ErrNoAnswer.
func (t *Triage) Meant(ctx context.Context, request chat.Request) (Explained, error) {
	r, err := t.meant(ctx, request)
	if err != nil {
		return Explained{}, err
	}
	posts, err := t.postsOf(ctx, r.ID)
	if err != nil {
		return Explained{}, err
	}
	return Explained{Answer: r.Answer, ID: r.ID, Request: r.Request, Thread: posts[0].thread()}, nil
}

// offerPatience is the attempt, after about a minute, at which an answer goes on without an offer.
const offerPatience = 7

// offer is asked when the history is in, and again if a model then names the owner.
func (t *Triage) offer(ctx context.Context, r *record) (err error) {
	if t.Offer != nil {
		r.Offer, err = t.Offer(ctx, Explained{Answer: r.Answer, ID: r.ID, Request: r.Request})
	}
	if queue.Attempt(ctx) < offerPatience {
		return err
	}
	return nil
}
