package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTitleLength = 255

func mergeRequestFields() rules {
	return rules{"title": text, "description": text, "target_branch": text, "labels": text, "reviewer_ids": number, "assignee_ids": number, "assignee_id": number, "remove_source_branch": boolean}
}

func splitLabels(lists ...string) []string {
	return labelSet(strings.Split(strings.Join(lists, ","), ","))
}

// people reads user ids. GitLab silently drops those who cannot see the merge request.
func (r *request) people(names ...string) []*User {
	var users []*User
	for _, name := range names {
		users = append(users, each(r.params[name], r.s.users.find)...)
	}
	return r.s.seated(filter(users, func(u *User) bool { return u != nil && readCode(r.project, u) }))
}

func (r *request) checkFields(into *Project) *reply {
	switch title, target := r.text("title"), r.text("target_branch"); {
	case r.params.Has("title") && strings.TrimSpace(title) == "":
		return invalid("title", "can't be blank")
	case utf8.RuneCountInString(title) > maxTitleLength:
		return invalid("title", "is too long (maximum is 255 characters)")
	case len(r.text("description")) > maxNoteBytes:
		return invalid("description", "is too long")
	case r.params.Has("target_branch") && into.repo.branches[target] == nil:
		return invalid("target_branch", "does not exist")
	case r.params.Has("source_branch") && r.project.repo.branches[r.text("source_branch")] == nil:
		return invalid("source_branch", "does not exist")
	}
	return nil
}

func createMergeRequest(r *request) *reply {
	into := r.project
	if r.params.Has("target_project_id") {
		into = r.s.projects.find(r.text("target_project_id"))
	}
	switch {
	case into == nil:
		return notFound("")
	case !comment(into, r.user):
		return forbidden()
	case into.network() != r.project.network():
		return answer(http.StatusUnprocessableEntity, object{"message": []string{"Source project is not a fork of the target project"}})
	}
	if refusal := r.checkFields(into); refusal != nil {
		return refusal
	}
	source, target := r.text("source_branch"), r.text("target_branch")
	if source == target && into == r.project {
		return answer(http.StatusBadRequest, object{"message": []string{"You can't use same project/branch for source and target"}})
	}
	if other := into.openBetween(r.project, source, target); other != nil {
		return answer(http.StatusConflict, object{"message": []string{fmt.Sprint("Another open merge request already exists for this source branch: !", other.IID)}})
	}
	m := into.open(r.user, Proposal{
		Title: r.text("title"), Description: r.text("description"), SourceBranch: source, TargetBranch: target,
		Labels: splitLabels(r.params["labels"]...), Reviewers: r.people("reviewer_ids"), Assignees: r.people("assignee_ids", "assignee_id"),
		From: r.project, AllowCollaboration: r.flag("allow_collaboration"), Preparing: true,
	})
	m.removeSource = r.flag("remove_source_branch")
	// The diff is made in the background: this answer lacks it, the next has it.
	defer func() { m.prepared = r.s.Now() }()
	return created(m.json(r.user))
}

func updateMergeRequest(r *request) *reply {
	m := r.mr
	if !m.editableBy(r.user) {
		return forbidden()
	}
	if len(r.params) == 0 {
		return badParams("at least one parameter must be provided")
	}
	if refusal := r.checkFields(r.project); refusal != nil {
		return refusal
	}
	description, commands := extractCommands(r.text("description"))
	m.edit(r.user, func(a *attributes) {
		a.title, a.target = cmp.Or(r.text("title"), a.title), cmp.Or(r.text("target_branch"), a.target)
		if r.params.Has("description") {
			a.description = description
		}
		switch r.text("state_event") {
		case "close":
			a.transition(Opened, Closed)
		case "reopen":
			a.transition(Closed, Opened)
		}
		if !develop(r.project, r.user) { // the rest is silently dropped
			return
		}
		if r.params.Has("labels") {
			a.labels = splitLabels(r.params["labels"]...)
		}
		a.labels = without(slices.Concat(a.labels, splitLabels(r.params["add_labels"]...)), splitLabels(r.params["remove_labels"]...))
		if r.params.Has("reviewer_ids") {
			a.reviewers = r.people("reviewer_ids")
		}
		if r.params.Has("assignee_ids") || r.params.Has("assignee_id") {
			a.assignees = r.people("assignee_ids", "assignee_id")
		}
	})
	if r.params.Has("remove_source_branch") {
		m.removeSource = r.flag("remove_source_branch")
	}
	m.run(r.user, commands)
	return ok(m.json(r.user))
}
