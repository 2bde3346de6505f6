package gitlabsim

import (
	"cmp"
	"net/http"
	"strings"
	"time"
)

// award is an emoji on a merge request, or on one of its notes.
type award struct {
	id      int64
	name    string
	user    *User
	mr      *MergeRequest
	note    *note
	created time.Time
}

// Award puts an emoji, such as "thumbsup", on the merge request.
func (m *MergeRequest) Award(by *User, name string) {
	defer m.Project.s.lock()()
	require(m.award(by, name, nil) != nil, "%s has awarded %s to !%d already", by.Username, name, m.IID)
}

// Revoke takes an emoji back.
func (m *MergeRequest) Revoke(by *User, name string) {
	defer m.Project.s.lock()()
	a := m.findAward(by, name, nil)
	require(a != nil, "%s has not awarded %s to !%d", by.Username, name, m.IID)
	a.revoke()
}

func emojiName(name string) string {
	name = strings.Trim(name, ":")
	return cmp.Or(map[string]string{"+1": "thumbsup", "-1": "thumbsdown"}[name], name)
}

// awardsOn gives the awards of a note, or with nil those of the merge request.
func (m *MergeRequest) awardsOn(n *note) *[]*award {
	if n != nil {
		return &n.awards
	}
	return &m.awards
}

func (m *MergeRequest) findAward(by *User, name string, on *note) *award {
	return first(*m.awardsOn(on), func(a *award) bool { return a.user == by && a.name == emojiName(name) })
}

func (m *MergeRequest) countAwards(name string) int {
	return len(filter(m.awards, func(a *award) bool { return a.name == name }))
}

// award returns nil if the user has given that emoji already.
func (m *MergeRequest) award(by *User, name string, on *note) *award {
	if m.findAward(by, name, on) != nil {
		return nil
	}
	s, awards := m.Project.s, m.awardsOn(on)
	a := &award{next(&s.lastID.other), emojiName(name), by, m, on, s.Now()}
	*awards = append(*awards, a)
	a.changed("award")
	return a
}

func (a *award) revoke() {
	awards := a.mr.awardsOn(a.note)
	*awards = without(*awards, []*award{a})
	a.changed("revoke")
}

func (a *award) changed(action string) {
	if a.note != nil {
		a.note.updated = a.user.s.Now()
	}
	a.mr.Project.fire(EmojiEvents, func() object { return a.event(action) })
}

func (a *award) json() object {
	o := object{
		"id": a.id, "name": a.name, "user": a.user.basic(), "created_at": stamp(a.created), "updated_at": stamp(a.created),
		"awardable_type": "MergeRequest", "awardable_id": a.mr.ID,
	}
	if a.note != nil {
		o.with(object{"awardable_type": "Note", "awardable_id": a.note.id})
	}
	return o
}

func listAwards(r *request) *reply { return paginate(r, *r.mr.awardsOn(r.note), (*award).json) }

func createAward(r *request) *reply {
	if r.note != nil && r.note.system {
		return notFound("Award Emoji")
	}
	if a := r.mr.award(r.user, r.text("name"), r.note); a != nil {
		return created(a.json())
	}
	return refuse(http.StatusNotFound, "404 Award Emoji Name has already been taken Not Found")
}

func deleteAward(r *request) *reply {
	a := first(*r.mr.awardsOn(r.note), func(a *award) bool { return a.id == r.id("award") })
	if a == nil {
		return notFound("")
	}
	if a.user != r.user && !r.user.Admin {
		return unauthorized()
	}
	a.revoke()
	return noContent()
}
