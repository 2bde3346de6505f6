package gitlabsim

import (
	"fmt"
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

	// Of a thread on the diff: its file, and its line on each side that it is on.
	Path             string
	OldLine, NewLine int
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
	position   *position // nil unless it is on the diff
}

func (n *note) view() Note {
	v := Note{ID: n.id, Discussion: n.thread.id, Author: n.author, Body: n.body, System: n.system, Resolved: n.thread.resolver != nil}
	if at := n.thread.position; at != nil {
		v.Path, v.OldLine, v.NewLine = at.newPath, at.oldLine, at.newLine
	}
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
	m.resolve(thread, by)
}

// resolve tells nobody of it, unless the thread is the last open one.
func (m *MergeRequest) resolve(thread *discussion, by *User) {
	if thread.resolve(by); !m.hasOpenThreads() {
		m.systemNote(by, "resolved all threads")
		m.announce(by, "update", nil, nil)
	}
}

func (m *MergeRequest) hasOpenThreads() bool {
	return slices.ContainsFunc(m.notes, func(n *note) bool { return n.thread.resolvable && n.thread.resolver == nil })
}

// Unresolve opens the thread of a note again.
func (m *MergeRequest) Unresolve(n Note) {
	defer m.Project.s.lock()()
	m.threadOf(n).resolve(nil)
}

// resolve with nil reopens the thread.
func (d *discussion) resolve(by *User) {
	if d.resolver, d.resolved = by, (time.Time{}); by != nil {
		d.resolved = by.s.Now()
	}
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

// opening is the first note of a discussion.
func (m *MergeRequest) opening(discussionID string) *note {
	return first(m.notes, func(n *note) bool { return n.thread.id == discussionID })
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
	return !m.Project.settings.ThreadsMustBeResolved || !m.hasOpenThreads()
}
