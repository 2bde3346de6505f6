package testers

import (
	"context"
	"errors"
	"slices"

	"pitcrew/internal/chat"
	"pitcrew/internal/queue"
)

// announceJob asks for a summons to be posted.
type announceJob struct {
	SummonsID string `json:"summons_id"`
}

func (announceJob) Kind() string { return "testers_announce" }

func (s summons) key(reader person) string { return "summons/" + s.ID + "/" + reader.ID }

// channel is the reader of the post in the thread.
func (s summons) channel() person { return person{MayRead: s.Open} }

// directly returns who gets a copy by direct message: those whom the thread's post
// would not reach, and those who may read more than it shows.
func (s summons) directly() []person {
	people := slices.Clone(s.Called)
	if s.Summoner != nil && !s.calls(s.Summoner.ID) && !s.Summoner.Outside {
		people = append(people, *s.Summoner)
	}
	return slices.DeleteFunc(people, func(p person) bool { return !p.Outside && (s.Open || !p.MayRead) })
}

func (t *Testers) announce(ctx context.Context, job announceJob) error {
	s, err := t.load(ctx, job.SummonsID)
	if err != nil {
		return err
	}
	if s.Thread.ChannelID != "" {
		id, err := t.Chat.Send(ctx, s.key(s.channel()), s.Request.Place, t.message(s, s.channel()))
		if err == nil && s.Thread.RootID == "" {
			s.Thread.RootID = id
			_, err = t.DB.ExecContext(ctx, `UPDATE summonses SET root_id = $1 WHERE id = $2`, id, s.ID)
		}
		if err != nil && !chat.Final(err) {
			return err
		}
	}
	for _, reader := range s.directly() {
		err = errors.Join(err, t.whisper(ctx, s.key(reader), reader, t.message(s, reader)))
	}
	if err != nil {
		return err
	}
	if queue.Attempt(ctx) > 1 {
		s.Marks = nil // an earlier attempt may have posted it without them
	}
	return t.redraw(ctx, s)
}

// redraw makes the posts show the marks, if those differ from shown's. Another job may
// be doing the same with older ones, so it goes on until nothing has changed meanwhile.
func (t *Testers) redraw(ctx context.Context, shown summons) error {
	for {
		s, err := t.load(ctx, shown.ID)
		if err != nil || slices.Equal(s.Marks, shown.Marks) {
			return err
		}
		for _, reader := range append(s.directly(), s.channel()) {
			if err := t.Chat.Edit(ctx, s.key(reader), t.message(s, reader)); err != nil && !errors.Is(err, chat.ErrNotSent) {
				return err
			}
		}
		shown = s
	}
}

// tell says something to people in a summons's thread, or directly to those outside it.
func (t *Testers) tell(ctx context.Context, s summons, key string, people []person, text string) (err error) {
	var inside []person
	for _, p := range people {
		if p.Outside {
			err = errors.Join(err, t.whisper(ctx, key+"/"+p.ID, p, chat.Message{Text: text + t.threadLink(s)}))
		} else {
			inside = append(inside, p)
		}
	}
	if len(inside) > 0 {
		if _, failure := t.Chat.Send(ctx, key, s.Thread, chat.Message{Text: mentions(inside) + " " + text}); !chat.Final(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (t *Testers) whisper(ctx context.Context, key string, to person, message chat.Message) error {
	_, err := t.Chat.Tell(ctx, key, to.ID, message)
	return err
}

// nudgeJob asks for the one reminder of a summons that nobody has taken.
type nudgeJob struct {
	SummonsID string `json:"summons_id"`
}

func (nudgeJob) Kind() string { return "testers_nudge" }

func (t *Testers) nudge(ctx context.Context, job nudgeJob) error {
	s, err := t.load(ctx, job.SummonsID)
	if err != nil {
		return err
	}
	newest, err := t.latestIn(ctx, s.Thread)
	if err != nil {
		return err
	}
	superseded := newest.ProjectID == s.ProjectID && newest.ID != s.ID
	if len(s.Marks) == 0 && !superseded {
		people, err := t.stillAtWork(ctx, s.Called)
		if err != nil {
			return err
		}
		if len(people) == 0 && s.Summoner != nil {
			people = []person{*s.Summoner}
		}
		if err := t.tell(ctx, s, "nudge/"+s.ID, people, nudgeText(s)); err != nil {
			return err
		}
	}
	_, err = t.DB.ExecContext(ctx, `UPDATE summonses SET nudged = TRUE WHERE id = $1`, s.ID)
	return err
}

func (t *Testers) stillAtWork(ctx context.Context, people []person) ([]person, error) {
	ids := make([]string, len(people))
	for i, p := range people {
		ids[i] = p.ID
	}
	users, err := t.Chat.Users(ctx, ids)
	if err != nil {
		return nil, err
	}
	away, err := t.People.Away(ctx, users)
	return slices.DeleteFunc(people, func(p person) bool { _, isAway := away[p.ID]; return isAway }), err
}
