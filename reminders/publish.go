package reminders

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

// said is what has been posted about a merge request.
type said struct {
	// Thread is that of the request in the project's channel, if there is one.
	Thread chat.Place `json:"thread,omitzero"`
	// Asked are the reviewers who need no more asking, and Directly those of them who
	// have the request as a direct message.
	Asked    []int64 `json:"asked,omitempty"`
	Directly []int64 `json:"directly,omitempty"`
	// Shown stands for what the requests show.
	Shown string `json:"shown,omitempty"`
	// Quorum is the round of which the author has heard, and Raised the last raising.
	Quorum string    `json:"quorum,omitempty"`
	Raised time.Time `json:"raised,omitzero"`
}

func (s said) equal(other said) bool { return reflect.DeepEqual(s, other) }

func (rec record) key(what ...any) string {
	return fmt.Sprint("review/", rec.ref(), "/", millis(rec.AskedAt), "/", what)
}

// A publisher makes the posts about one merge request match its record.
type publisher struct {
	*Reminders
	project *project
	rec     record
	people  map[int64]contact
}

// publish returns what has been said by now, beside an error too.
func (r *Reminders) publish(ctx context.Context, p *project, rec record) (said, error) {
	pub := &publisher{Reminders: r, project: p, rec: rec}
	var steps []func(context.Context) error
	shown := fmt.Sprintf("%.8x", sha256.Sum256([]byte(pub.request().Text)))
	// An attempt that broke off may have posted more than it could record.
	if !rec.AskedAt.IsZero() && (shown != rec.Said.Shown || queue.Attempt(ctx) > 1) {
		steps = append(steps, func(ctx context.Context) error { return pub.show(ctx, shown) })
	}
	if rec.Ready() && rec.Approved() && rec.Said.Quorum != rec.round(p.settings.PushVoidsVotes) {
		steps = append(steps, pub.tellAuthor)
	}
	if rec.raising() {
		steps = append(steps, pub.raise)
	}
	if len(steps) == 0 {
		return rec.Said, nil
	}
	ids := append([]int64{rec.Author.ID}, rec.Said.Directly...)
	for _, reviewer := range rec.Reviewers {
		ids = append(ids, reviewer.ID)
	}
	for _, turn := range rec.Turns {
		ids = append(ids, turn.ID)
	}
	var err error
	if pub.people, err = r.contacts(ctx, p, slices.DeleteFunc(ids, func(id int64) bool { return id == 0 })); err != nil {
		return rec.Said, err
	}
	for _, step := range steps {
		err = errors.Join(err, step(ctx))
	}
	return pub.rec.Said, err
}

func (rec record) raising() bool {
	return !rec.RaisedAt.IsZero() && !rec.RaisedAt.Equal(rec.Said.Raised)
}

// show asks those who have not been asked, and edits the requests that are out.
func (p *publisher) show(ctx context.Context, shown string) error {
	before, message := p.rec.Said, p.request()
	if p.rec.Ready() && p.project.settings.ReviewRequests {
		if err := p.ask(ctx, message); err != nil {
			return err
		}
	}
	if queue.Attempt(ctx) > 1 {
		before = p.rec.Said
	}
	// Those who may no longer read the project keep what they have seen, and get no more.
	bound, err := p.Bindings.Binds(ctx, before.Thread.ChannelID, access.SubjectOf(p.project.Project))
	if bound {
		err = p.Chat.Edit(ctx, p.rec.key("ask"), message)
	}
	for _, id := range before.Directly {
		if p.people[id].reachable() {
			err = errors.Join(err, p.Chat.Edit(ctx, p.rec.key("ask", id), message))
		}
	}
	if err == nil {
		p.rec.Said.Shown = shown
	}
	return err
}

// ask notifies each new reviewer once: by the channel's post, by a reply to it, since
// an edit notifies nobody, or directly where a mention would not reach them.
func (p *publisher) ask(ctx context.Context, message chat.Message) error {
	said := &p.rec.Said
	reply := said.Thread.RootID != ""
	if !reply && said.Asked == nil {
		thread, err := p.post(ctx, p.rec.key("ask"), message)
		if err != nil {
			return err
		}
		said.Thread = thread
	}
	bound, err := p.Bindings.Binds(ctx, said.Thread.ChannelID, access.SubjectOf(p.project.Project))
	if err != nil {
		return err
	}
	for _, reviewer := range p.rec.Reviewers {
		if slices.Contains(said.Asked, reviewer.ID) {
			continue
		}
		if p.people[reviewer.ID].available() && p.rec.awaits(reviewer) {
			if err := p.notify(ctx, reviewer.ID, bound, reply, message); err != nil {
				return err
			}
		}
		said.Asked = append(said.Asked, reviewer.ID)
	}
	return nil
}

func (p *publisher) notify(ctx context.Context, reviewer int64, inChannel, reply bool, message chat.Message) (err error) {
	said, user := &p.rec.Said, p.people[reviewer].user
	if inChannel {
		if inChannel, err = p.Chat.IsMember(ctx, said.Thread.ChannelID, user.ID); err != nil || inChannel && !reply {
			return err
		}
	}
	if inChannel {
		_, err = p.Chat.Send(ctx, p.rec.key("also", reviewer), said.Thread, chat.Message{Text: "@" + user.Username + " your review is wanted here."})
		if !chat.Final(err) { // or the post has been deleted
			return err
		}
	}
	sent, err := p.Chat.Tell(ctx, p.rec.key("ask", reviewer), user.ID, message)
	if sent {
		said.Directly = append(said.Directly, reviewer)
	}
	return err
}

// post posts in the first of the project's channels that takes it. With none, it
// returns no thread.
func (p *publisher) post(ctx context.Context, key string, message chat.Message) (chat.Place, error) {
	channels, err := p.Bindings.ChannelsOf(ctx, access.SubjectOf(p.project.Project))
	if err != nil {
		return chat.Place{}, err
	}
	for _, channel := range channels {
		switch id, err := p.Chat.Send(ctx, key, chat.Place{ChannelID: channel}, message); {
		case err == nil:
			return chat.Place{ChannelID: channel, RootID: id}, nil
		case !chat.Final(err):
			return chat.Place{}, err
		}
	}
	return chat.Place{}, nil
}

func (p *publisher) tellAuthor(ctx context.Context) error {
	round := p.rec.round(p.project.settings.PushVoidsVotes)
	if author := p.people[p.rec.Author.ID]; author.reachable() {
		if _, err := p.Chat.Tell(ctx, fmt.Sprint("quorum/", p.rec.ref(), "/", round), author.user.ID, p.approval()); err != nil {
			return err
		}
	}
	p.rec.Said.Quorum = round
	return nil
}

// raise tells the channel that reminding has not helped; with no channel, the author.
func (p *publisher) raise(ctx context.Context) error {
	key, message := fmt.Sprint("raise/", p.rec.ref(), "/", millis(p.rec.RaisedAt)), p.stuck()
	thread, err := p.post(ctx, key, message)
	if author := p.people[p.rec.Author.ID]; err == nil && thread.RootID == "" && author.reachable() {
		_, err = p.Chat.Tell(ctx, key+"/author", author.user.ID, message)
	}
	if err == nil {
		p.rec.Said.Raised = p.rec.RaisedAt
	}
	return err
}
