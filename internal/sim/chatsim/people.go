package chatsim

import (
	"cmp"

	"github.com/mattermost/mattermost/server/public/model"
)

// Post starts a thread.
func (u *User) Post(c *Channel, text string) Post {
	return u.say(&model.Post{ChannelId: c.ID, Message: text})
}

// Reply answers in the thread of any post, root or reply.
func (u *User) Reply(to Post, text string) Post {
	return u.say(&model.Post{ChannelId: to.Channel.ID, RootId: cmp.Or(to.RootID, to.ID), Message: text})
}

func (u *User) say(post *model.Post) Post {
	defer u.s.change()()
	rec, err := u.s.create(u, post)
	must(err)
	return u.s.snapshot(rec)
}

// Edit replaces the text of one of u's posts.
func (u *User) Edit(p Post, text string) Post {
	defer u.s.change()()
	rec, err := u.s.own(u, p.ID)
	must(err)
	must(u.s.edit(rec, &model.PostPatch{Message: &text}))
	return u.s.snapshot(rec)
}

// Delete removes one of u's posts; a root takes its replies with it.
func (u *User) Delete(p Post) {
	defer u.s.change()()
	rec, err := u.s.own(u, p.ID)
	must(err)
	u.s.remove(rec)
}

// React adds an emoji by its name, such as "+1".
func (u *User) React(p Post, emoji string) { u.react(p, emoji, true) }

// Unreact takes a reaction back.
func (u *User) Unreact(p Post, emoji string) { u.react(p, emoji, false) }

func (u *User) react(p Post, emoji string, present bool) {
	defer u.s.change()()
	_, err := u.s.setReaction(u, p.ID, emoji, present)
	must(err)
}
