package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

// postJob asks for a post to be read, and done what it says.
type postJob struct {
	PostID string `json:"post_id"`
	Direct bool   `json:"direct,omitempty"`
}

func (postJob) Kind() string { return "post" }

// Posted accepts a post that concerns the bot. Each version of it is accepted once.
func (b *bot) Posted(ctx context.Context, post chat.Post, channel chat.Channel) error {
	if _, mentioned := b.chat.Addressed(post.Text); !mentioned && !channel.Direct && len(b.triage.Links(post.Text)) == 0 {
		return nil
	}
	ctx = queue.From(ctx, queue.Origin{Request: post.ID})
	return b.queue.Once(ctx, fmt.Sprint(post.ID, "/", post.Written), postJob{PostID: post.ID, Direct: channel.Direct})
}

// Reacted passes a reaction on.
func (b *bot) Reacted(ctx context.Context, postID string) error {
	return b.triage.Reacted(ctx, postID)
}

// The attempts at which the asker hears that their command is held up, and that it has failed.
const (
	admitDelayAt   = 4
	admitFailureAt = 11 // after about a quarter of an hour
)

func (b *bot) readPost(ctx context.Context, job postJob) error {
	post, err := b.chat.Post(ctx, job.PostID)
	if chat.Final(err) || err == nil && !post.Human {
		return nil // deleted meanwhile
	} else if err != nil {
		return err
	}
	request := chat.Request{Key: post.ID, UserID: post.UserID, Place: post.Thread, Direct: job.Direct}
	if admitted, err := b.admit(ctx, request, fmt.Sprint(post.ID, "/", post.Written)); err != nil {
		return err
	} else if !admitted {
		return b.sayOverLimit(ctx, request)
	}

	// An edit that changes what is asked gets a reply of its own.
	key := fmt.Sprintf("%s/%.8x", post.ID, sha256.Sum256([]byte(post.Text)))
	reply, err := b.respond(ctx, request, key, post)
	switch attempt := queue.Attempt(ctx); {
	case err == nil:
		return b.reply(ctx, key, request, reply)
	case attempt >= admitFailureAt:
		return cmp.Or(b.reply(ctx, key, request, failed), queue.GiveUp(err)) // never in silence
	case attempt >= admitDelayAt:
		return errors.Join(err, b.reply(ctx, key+"/delayed", request, delayed))
	}
	return err
}

var (
	delayed = chat.Say("GitLab or my database is not answering. I keep trying for a quarter of an hour, and will answer here.")
	failed  = chat.Say("I could not do that just now: GitLab or my database is not answering. Please ask again in a while.")
)

// respond treats a post as a command, as links to explain, or as a question, in that order.
func (b *bot) respond(ctx context.Context, request chat.Request, commandKey string, post chat.Post) (chat.Reply, error) {
	text, mentioned := b.chat.Addressed(post.Text)
	asked := mentioned || request.Direct
	var hint chat.Reply
	if asked {
		command := request
		if name, _, _ := b.lookUp(text); name.Name != "explain" { // which, like links, is once for each post
			command.Key = commandKey
		}
		reply, err := b.run(ctx, command, cmp.Or(text, "help"))
		if !errors.Is(err, errNoCommand) {
			return reply, err
		}
		hint = reply
	}
	if len(b.triage.Links(text)) > 0 {
		request.Args = text
		return b.triage.Explain(ctx, request, asked)
	}
	if _, typo := b.mistyped(text); asked && (!typo || len(strings.Fields(text)) > 2) {
		if about, err := b.triage.FollowUp(ctx, request, post.ID); about || err != nil {
			return chat.Reply{}, err
		}
	}
	return hint, nil
}

func (b *bot) reply(ctx context.Context, key string, request chat.Request, reply chat.Reply) error {
	if reply.Text == "" {
		return nil
	}
	place := request.Place
	var err error
	if reply.Private && !request.Direct {
		place, err = b.chat.Direct(ctx, request.UserID)
	}
	if err == nil {
		_, err = b.chat.Send(ctx, key+"/reply", place, chat.Message{Text: reply.Text})
	}
	return chat.GiveUpIfFinal(err)
}
