package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

func (n *note) kind() any {
	if n.thread.position != nil {
		return "DiffNote"
	}
	if n.thread.resolvable {
		return "DiscussionNote"
	}
	return nil
}

const subject = "noteable" //nolint:misspell // GitLab's word for what a note is on

func (n *note) subject() object {
	return object{subject + "_type": "MergeRequest", subject + "_id": n.mr.ID}
}

func (n *note) json() object {
	o := object{
		"id": n.id, "type": n.kind(), "body": n.body, "author": n.author.basic(), "system": n.system, "internal": false,
		"created_at": stamp(n.created), "updated_at": stamp(n.updated), "project_id": n.mr.Project.ID,
		subject + "_iid": n.mr.IID, "resolvable": n.thread.resolvable && !n.system,
	}.with(n.subject())
	if at := n.thread.position; at != nil {
		o["position"], o["commit_id"] = at.json(), nil
	}
	if t := n.thread; t.resolvable && !n.system {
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
	at, refusal := r.position()
	if refusal == nil && at != nil {
		refusal = r.mr.checkPosition(at)
	}
	if refusal != nil {
		return refusal
	}
	return r.post(&discussion{resolvable: true, position: at}, func(n *note) object { return r.mr.discussionJSON(n.thread) })
}

// inDiscussion hands a handler the first note of the discussion in the path.
func inDiscussion(handle func(*request, *note) *reply) func(*request) *reply {
	return func(r *request) *reply {
		if opening := r.mr.opening(r.PathValue("discussion")); opening != nil {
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
	return cmp.Or(r.resolve(opening.thread), getDiscussion(r, opening))
}

func (m *MergeRequest) mayResolve(u *User) bool { return develop(m.Project, u) || u == m.Author }

// resolve returns a refusal, or nil.
func (r *request) resolve(thread *discussion) *reply {
	if !thread.resolvable || !r.mr.mayResolve(r.user) {
		return forbidden()
	}
	if !r.flag("resolved") {
		thread.resolve(nil)
	} else if thread.resolver == nil {
		r.mr.resolve(thread, r.user)
	}
	return nil
}

func updateThreadNote(r *request, opening *note) *reply {
	switch {
	case r.note.thread != opening.thread:
		return notFound("Note")
	case r.params.Has("body") == r.params.Has("resolved"):
		return badParams("body, resolved are missing, exactly one parameter must be provided")
	case r.params.Has("body"):
		return updateNote(r)
	}
	return cmp.Or(r.resolve(opening.thread), getNote(r))
}
