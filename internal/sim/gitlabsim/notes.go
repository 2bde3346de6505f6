package gitlabsim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	maxNoteBytes = 1_000_000
	maxNotes     = 5000
)

// Note is a comment or a system note at one moment.
type Note struct {
	ID               int64
	Discussion       string
	Author           *User
	Body             string
	System, Resolved bool
	Mentions         []string // the users, groups or "all" that it notifies
}

type note struct {
	id               int64
	mr               *MergeRequest
	thread           *discussion
	author           *User
	body             string
	system           bool
	created, updated time.Time
	awards           []*award
}

// discussion holds what its notes share. A lone comment has one too.
type discussion struct {
	id         string
	resolvable bool
	resolver   *User
	resolved   time.Time
}

func (n *note) view() Note {
	v := Note{ID: n.id, Discussion: n.thread.id, Author: n.author, Body: n.body, System: n.system, Resolved: n.thread.resolver != nil}
	if !n.system {
		v.Mentions = n.author.s.mentions(n.body)
	}
	return v
}

// Comment adds a comment and runs its quick actions, with the author's rights.
// A comment of nothing but commands leaves no note, and returns the zero Note.
func (m *MergeRequest) Comment(author *User, body string) Note {
	defer m.Project.s.lock()()
	return m.postOrPanic(author, body, &discussion{})
}

// StartThread is Comment for a thread that can be resolved.
func (m *MergeRequest) StartThread(author *User, body string) Note {
	defer m.Project.s.lock()()
	return m.postOrPanic(author, body, &discussion{resolvable: true})
}

// Reply answers a note, which turns a lone comment into a thread.
func (m *MergeRequest) Reply(author *User, to Note, body string) Note {
	defer m.Project.s.lock()()
	return m.postOrPanic(author, body, m.threadOf(to))
}

// Resolve resolves the thread of a note.
func (m *MergeRequest) Resolve(by *User, n Note) {
	defer m.Project.s.lock()()
	thread := m.threadOf(n)
	require(thread.resolvable, "note %d is not in a thread", n.ID)
	thread.resolver, thread.resolved = by, m.Project.s.Now()
}

func (m *MergeRequest) threadOf(view Note) *discussion {
	n := m.note(view.ID)
	require(n != nil && !n.system, "!%d has no comment %d", m.IID, view.ID)
	return n.thread
}

func (m *MergeRequest) postOrPanic(author *User, body string, thread *discussion) Note {
	problem := m.noteProblem(body)
	require(problem == "", "the note %s", problem)
	if n := m.post(author, body, thread); n != nil {
		return n.view()
	}
	return Note{}
}

func (m *MergeRequest) note(id int64) *note {
	return first(m.notes, func(n *note) bool { return n.id == id })
}

func bodyProblem(body string) string {
	switch {
	case strings.TrimSpace(body) == "":
		return "can't be blank"
	case len(body) > maxNoteBytes:
		return fmt.Sprintf("is too long (maximum is %d characters)", maxNoteBytes)
	}
	return ""
}

func (m *MergeRequest) noteProblem(body string) string {
	if len(m.notes) >= maxNotes {
		return "Maximum number of comments exceeded"
	}
	return bodyProblem(body)
}

// post stores what is left of body without its commands, if anything, and runs them.
func (m *MergeRequest) post(author *User, body string, thread *discussion) (n *note) {
	body, commands := extractCommands(body)
	if body != "" {
		thread.resolvable = thread.resolvable || thread.id != ""
		n = m.add(&note{author: author, body: body, thread: thread})
		n.announce(author, "create")
	}
	m.run(author, commands)
	return n
}

// systemNote fires no webhook.
func (m *MergeRequest) systemNote(by *User, body string) {
	m.add(&note{author: by, body: body, system: true, thread: &discussion{}})
}

func (m *MergeRequest) add(n *note) *note {
	s := m.Project.s
	n.id, n.mr, n.created, n.updated = next(&s.lastID.note), m, s.Now(), s.Now()
	if n.thread.id == "" {
		n.thread.id = madeUpSHA(fmt.Sprint("discussion ", n.id))
	}
	m.notes = append(m.notes, n)
	m.touch()
	m.Project.recordActivity()
	return n
}

func (m *MergeRequest) threadsResolved() bool {
	return !m.Project.settings.ThreadsMustBeResolved ||
		!slices.ContainsFunc(m.notes, func(n *note) bool { return n.thread.resolvable && n.thread.resolver == nil })
}

func (n *note) kind() any {
	if n.thread.resolvable {
		return "DiscussionNote"
	}
	return nil
}

func (n *note) json() object {
	o := object{
		"id": n.id, "type": n.kind(), "body": n.body, "author": n.author.basic(), "system": n.system, "internal": false,
		"created_at": stamp(n.created), "updated_at": stamp(n.updated), "project_id": n.mr.Project.ID,
		"noteable_id": n.mr.ID, "noteable_iid": n.mr.IID, "noteable_type": "MergeRequest", "resolvable": n.thread.resolvable,
	}
	if t := n.thread; t.resolvable {
		o.with(object{"resolved": t.resolver != nil, "resolved_by": t.resolver.basic(), "resolved_at": stamp(t.resolved)})
	}
	return o
}

func (m *MergeRequest) discussionJSON(d *discussion) object {
	notes := filter(m.notes, func(n *note) bool { return n.thread == d })
	return object{"id": d.id, "individual_note": !d.resolvable, "notes": each(notes, (*note).json)}
}

func invalidNote(problem string) *reply {
	return badRequest(fmt.Sprintf("Note {:note=>[%q]}", problem))
}

func commandsOnly() *reply {
	return answer(http.StatusAccepted, object{"commands_changes": object{}, "summary": []string{}})
}

func (r *request) post(thread *discussion, render func(*note) object) *reply {
	if problem := r.mr.noteProblem(r.text("body")); problem != "" {
		return invalidNote(problem)
	}
	if n := r.mr.post(r.user, r.text("body"), thread); n != nil {
		return created(render(n))
	}
	return commandsOnly()
}

func listNotes(r *request) *reply {
	return paginate(r, sorted(r, slices.Clone(r.mr.notes), map[string]func(a, b *note) int{
		"updated_at": byTime(func(n *note) time.Time { return n.updated }),
	}), (*note).json)
}

func getNote(r *request) *reply { return ok(r.note.json()) }

func createNote(r *request) *reply { return r.post(&discussion{}, (*note).json) }

func (r *request) mayEditNote() bool {
	return !r.note.system && (r.note.author == r.user || r.project.rank(r.user) >= Maintainer)
}

// updateNote runs quick actions too. An edit that leaves nothing else deletes the note.
func updateNote(r *request) *reply {
	if !r.mayEditNote() {
		return forbidden()
	}
	if problem := bodyProblem(r.text("body")); problem != "" {
		return invalidNote(problem)
	}
	n := r.note
	body, commands := extractCommands(r.text("body"))
	defer r.mr.run(r.user, commands)
	if body == "" {
		r.mr.notes = without(r.mr.notes, []*note{n})
		return commandsOnly()
	}
	if body != n.body {
		n.body, n.updated = body, r.s.Now()
		r.mr.touch()
		n.announce(r.user, "update")
	}
	return ok(n.json())
}

func deleteNote(r *request) *reply {
	if !r.mayEditNote() {
		return forbidden()
	}
	r.mr.notes = without(r.mr.notes, []*note{r.note})
	return noContent()
}

func listDiscussions(r *request) *reply {
	seen := map[*discussion]bool{}
	threads := filter(each(r.mr.notes, func(n *note) *discussion { return n.thread }), func(d *discussion) bool {
		defer func() { seen[d] = true }()
		return !seen[d]
	})
	return paginate(r, threads, r.mr.discussionJSON)
}

func createDiscussion(r *request) *reply {
	return r.post(&discussion{resolvable: true}, func(n *note) object { return r.mr.discussionJSON(n.thread) })
}

// inDiscussion hands a handler the first note of the discussion in the path.
func inDiscussion(handle func(*request, *note) *reply) func(*request) *reply {
	return func(r *request) *reply {
		if opening := first(r.mr.notes, func(n *note) bool { return n.thread.id == r.PathValue("discussion") }); opening != nil {
			return handle(r, opening)
		}
		return notFound("Discussion")
	}
}

func getDiscussion(r *request, opening *note) *reply { return ok(r.mr.discussionJSON(opening.thread)) }

func replyToDiscussion(r *request, opening *note) *reply {
	if opening.system {
		return badRequest("Replies to system notes are not allowed.")
	}
	return r.post(opening.thread, (*note).json)
}

func resolveDiscussion(r *request, opening *note) *reply {
	thread := opening.thread
	if !thread.resolvable || !develop(r.project, r.user) && r.user != r.mr.Author {
		return forbidden()
	}
	thread.resolver, thread.resolved = nil, time.Time{}
	if r.flag("resolved") {
		thread.resolver, thread.resolved = r.user, r.s.Now()
	}
	return getDiscussion(r, opening)
}
