package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const maxTitleLength = 255

// basic is a merge request as lists show it: no pipeline, size or diff refs.
func (m *MergeRequest) basic() object {
	mergeStatus := "can_be_merged"
	if m.prepared.IsZero() {
		mergeStatus = "checking"
	} else if m.hasConflicts() {
		mergeStatus = "cannot_be_merged"
	}
	var assignee *User
	if len(m.assignees) > 0 {
		assignee = m.assignees[0]
	}
	reference := fmt.Sprint("!", m.IID)
	o := object{
		"id": m.ID, "iid": m.IID, "project_id": m.Project.ID, "source_project_id": m.Project.ID, "target_project_id": m.Project.ID,
		"title": m.title, "description": orNull(m.description), "state": m.state, "draft": m.draft(), "work_in_progress": m.draft(),
		"source_branch": m.SourceBranch, "target_branch": m.target, "sha": m.head().sha, "web_url": m.URL(),
		"author": m.Author.basic(), "assignee": assignee.basic(), "assignees": each(m.assignees, (*User).basic),
		"reviewers": each(m.reviewers, (*User).basic), "labels": append([]string{}, m.labels...), "milestone": nil,
		"created_at": stamp(m.created), "updated_at": stamp(m.updated), "prepared_at": stamp(m.prepared),
		"merged_at": nil, "merged_by": nil, "merge_user": nil, "closed_at": nil, "closed_by": nil,
		"merge_commit_sha": orNull(m.mergeCommit), "squash_commit_sha": nil, "squash": false, "discussion_locked": nil,
		"merge_status": mergeStatus, "detailed_merge_status": m.mergeStatus(), "has_conflicts": m.hasConflicts(),
		"blocking_discussions_resolved": m.threadsResolved(), "upvotes": m.countAwards("thumbsup"), "downvotes": m.countAwards("thumbsdown"),
		"user_notes_count": len(filter(m.notes, func(n *note) bool { return !n.system })),
		"references":       object{"short": reference, "relative": reference, "full": m.Project.Path + reference},
	}
	switch m.state {
	case Merged:
		o.with(object{"merged_at": stamp(m.ended), "merged_by": m.endedBy.basic(), "merge_user": m.endedBy.basic()})
	case Closed:
		o.with(object{"closed_at": stamp(m.ended), "closed_by": m.endedBy.basic()})
	}
	return o
}

func (m *MergeRequest) json(viewer *User) object {
	o := m.basic().with(object{
		"changes_count": nil, "diff_refs": nil, "merge_error": nil,
		"user": object{"can_merge": m.Project.updateBranch(viewer, m.target)},
	})
	if v := m.current(); !m.prepared.IsZero() {
		o["diff_refs"] = object{"base_sha": v.base.sha, "start_sha": v.start.sha, "head_sha": v.head.sha}
		if count := m.changesCount(); count != "0" {
			o["changes_count"] = count
		}
	}
	if readPipelines(m.Project, viewer) {
		o["head_pipeline"] = nil
		if m.headPipeline != nil {
			o["head_pipeline"] = m.headPipeline.json()
		}
	}
	return o
}

func getMergeRequest(r *request) *reply { return ok(r.mr.json(r.user)) }

func anyState() rule { return oneOf(Opened, Closed, Merged, "locked", "all") }

func (r *request) admitsState(m *MergeRequest) bool {
	return r.text("state") == "all" || r.admits("state", m.state)
}

func mergeRequestFilters() rules {
	return rules{
		"state": anyState(), "scope": oneOf("all"), "source_branch": text, "target_branch": text, "labels": text,
		"author_id": number, "author_username": text, "reviewer_id": number, "reviewer_username": text,
		"wip": oneOf("yes", "no"), "draft": boolean, "with_merge_status_recheck": boolean,
		"updated_after": timestamp, "updated_before": timestamp, "created_after": timestamp, "created_before": timestamp,
		"order_by": oneOf("created_at", "updated_at", "merged_at"), "sort": direction,
	}
}

// mergeRequestFilter reads the filters once, since a list may be long.
func (r *request) mergeRequestFilter() func(*MergeRequest) bool {
	updated, created := r.period("updated"), r.period("created")
	tests := []func(*MergeRequest) bool{r.admitsState, func(m *MergeRequest) bool { return updated(m.updated) && created(m.created) }}
	for name, test := range map[string]func(m *MergeRequest, value string) bool{
		"source_branch": func(m *MergeRequest, v string) bool { return m.SourceBranch == v },
		"target_branch": func(m *MergeRequest, v string) bool { return m.target == v },
		"labels":        func(m *MergeRequest, v string) bool { return len(without(splitLabels(v), m.labels)) == 0 },
		"iids":          func(m *MergeRequest, _ string) bool { return r.admits("iids", fmt.Sprint(m.IID)) },
		"wip":           func(m *MergeRequest, v string) bool { return m.draft() == (v == "yes") },
		"draft":         func(m *MergeRequest, _ string) bool { return m.draft() == r.flag("draft") },

		"author_id":         r.s.authored,
		"author_username":   r.s.authored,
		"reviewer_id":       r.s.reviewed,
		"reviewer_username": r.s.reviewed,
	} {
		if value := r.text(name); value != "" {
			tests = append(tests, func(m *MergeRequest) bool { return test(m, value) })
		}
	}
	return func(m *MergeRequest) bool {
		return !slices.ContainsFunc(tests, func(test func(*MergeRequest) bool) bool { return !test(m) })
	}
}

func (s *Server) authored(m *MergeRequest, user string) bool { return m.Author == s.users.find(user) }

func (s *Server) reviewed(m *MergeRequest, user string) bool {
	return slices.Contains(m.reviewers, s.users.find(user))
}

func (r *request) mergeRequestPage(projects ...*Project) *reply {
	keep := r.mergeRequestFilter()
	var found []*MergeRequest
	for _, p := range projects {
		found = append(found, filter(p.mergeRequests, keep)...)
	}
	slices.SortFunc(found, func(a, b *MergeRequest) int { return cmp.Compare(a.ID, b.ID) })
	byCreation := byTime(func(m *MergeRequest) time.Time { return m.created })
	return paginate(r, sorted(r, found, map[string]func(a, b *MergeRequest) int{
		"": byCreation, "created_at": byCreation,
		"updated_at": byTime(func(m *MergeRequest) time.Time { return m.updated }),
		"merged_at":  byTime(func(m *MergeRequest) time.Time { return m.ended }),
	}), (*MergeRequest).basic)
}

func listProjectMergeRequests(r *request) *reply { return r.mergeRequestPage(r.project) }

func listGroupMergeRequests(r *request) *reply {
	archivedToo := !r.admitsFlag("non_archived", true)
	return r.mergeRequestPage(filter(r.group.projects, func(p *Project) bool {
		return readCode(p, r.user) && (archivedToo || !p.settings.Archived)
	})...)
}

func listCommitMergeRequests(r *request) *reply {
	c := r.project.repo.resolve(r.PathValue("sha"))
	if c == nil {
		return notFound("Commit")
	}
	return paginate(r, reversed(filter(r.project.mergeRequests, func(m *MergeRequest) bool {
		return r.admitsState(m) && (m.mergeCommit == c.sha || slices.Contains(m.current().commits, c))
	})), (*MergeRequest).basic)
}

// preparedVersion is the current version, or an empty one while there is no diff yet.
func (m *MergeRequest) preparedVersion() *version {
	if m.prepared.IsZero() {
		return &version{}
	}
	return m.current()
}

func listMergeRequestDiffs(r *request) *reply {
	changes := r.mr.preparedVersion().changes
	return paginate(r, changes[:min(len(changes), maxDiffFiles)], r.diffJSON(collapsePatchBytes))
}

func listMergeRequestCommits(r *request) *reply {
	return paginate(r, r.mr.preparedVersion().commits, r.project.commitJSON)
}

func listVersions(r *request) *reply {
	m := r.mr
	return paginate(r, filter(reversed(m.versions), func(*version) bool { return !m.prepared.IsZero() }), func(v *version) object {
		size := len(v.changes)
		if !v.head.inGit() {
			size = m.changedFiles
		}
		return object{
			"id": v.id, "merge_request_id": m.ID, "created_at": stamp(v.created), "state": "collected", "real_size": fmt.Sprint(size),
			"head_commit_sha": v.head.sha, "base_commit_sha": v.base.sha, "start_commit_sha": v.start.sha,
		}
	})
}

func listMergeRequestPipelines(r *request) *reply {
	return paginate(r, r.mr.pipelines(), (*Pipeline).basic)
}

func mergeRequestFields() rules {
	return rules{"title": text, "description": text, "target_branch": text, "labels": text, "reviewer_ids": number, "assignee_ids": number, "assignee_id": number}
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

func (r *request) checkFields() *reply {
	invalid := func(field, problem string) *reply {
		return answer(http.StatusBadRequest, object{"message": object{field: []string{problem}}})
	}
	switch title, target := r.text("title"), r.text("target_branch"); {
	case r.params.Has("title") && strings.TrimSpace(title) == "":
		return invalid("title", "can't be blank")
	case utf8.RuneCountInString(title) > maxTitleLength:
		return invalid("title", "is too long (maximum is 255 characters)")
	case len(r.text("description")) > maxNoteBytes:
		return invalid("description", "is too long")
	case r.params.Has("target_branch") && r.project.repo.branches[target] == nil:
		return invalid("target_branch", "does not exist")
	case r.params.Has("source_branch") && r.project.repo.branches[r.text("source_branch")] == nil:
		return invalid("source_branch", "does not exist")
	}
	return nil
}

func createMergeRequest(r *request) *reply {
	if refusal := r.checkFields(); refusal != nil {
		return refusal
	}
	source, target := r.text("source_branch"), r.text("target_branch")
	if source == target {
		return answer(http.StatusBadRequest, object{"message": []string{"You can't use same project/branch for source and target"}})
	}
	if other := r.project.openBetween(source, target); other != nil {
		return answer(http.StatusConflict, object{"message": []string{fmt.Sprint("Another open merge request already exists for this source branch: !", other.IID)}})
	}
	m := r.project.open(r.user, Proposal{
		Title: r.text("title"), Description: r.text("description"), SourceBranch: source, TargetBranch: target,
		Labels: splitLabels(r.params["labels"]...), Reviewers: r.people("reviewer_ids"), Assignees: r.people("assignee_ids", "assignee_id"),
		Preparing: true,
	})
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
	if refusal := r.checkFields(); refusal != nil {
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
	m.run(r.user, commands)
	return ok(m.json(r.user))
}
