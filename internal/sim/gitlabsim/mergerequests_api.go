package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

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
		"id": m.ID, "iid": m.IID, "project_id": m.Project.ID, "source_project_id": m.Source.ID, "target_project_id": m.Project.ID,
		"title": m.title, "description": orNull(m.description), "state": m.state, "draft": m.draft(), "work_in_progress": m.draft(),
		"source_branch": m.SourceBranch, "target_branch": m.target, "sha": m.head().sha, "web_url": m.URL(),
		"author": m.Author.basic(), "assignee": assignee.basic(), "assignees": each(m.assignees, (*User).basic),
		"reviewers": each(m.reviewers, (*User).basic), "labels": append([]string{}, m.labels...), "milestone": nil,
		"created_at": stamp(m.created), "updated_at": stamp(m.updated), "prepared_at": stamp(m.prepared),
		"merged_at": nil, "merged_by": nil, "merge_user": nil, "closed_at": nil, "closed_by": nil,
		"merge_commit_sha": orNull(m.mergeCommit), "squash_commit_sha": nil, "squash": false, "discussion_locked": nil,
		"force_remove_source_branch": m.removeSource,
		"merge_status":               mergeStatus, "detailed_merge_status": m.mergeStatus(), "has_conflicts": m.hasConflicts(),
		"blocking_discussions_resolved": m.threadsResolved(), "upvotes": m.countAwards("thumbsup"), "downvotes": m.countAwards("thumbsdown"),
		"user_notes_count": len(filter(m.notes, func(n *note) bool { return !n.system })),
		"references":       object{"short": reference, "relative": reference, "full": m.Project.Path + reference},
	}
	if m.unchecked && m.state == Opened && !m.prepared.IsZero() {
		o.with(object{"merge_status": "unchecked", "detailed_merge_status": "unchecked", "has_conflicts": false})
	}
	if m.Source != m.Project {
		o["allow_collaboration"], o["allow_maintainer_to_push"] = m.collaborative(), m.collaborative()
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
		if count := m.size(v); count != "0" {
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

// getMergeRequest starts the check for conflicts, as a list does not. The next answer has its result.
func getMergeRequest(r *request) *reply {
	defer func() { r.mr.unchecked = false }()
	return ok(r.mr.json(r.user))
}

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

// listMergeRequestDiffs copies a flaw that has been reported of 16.x and 17.x: a large page is an error.
func listMergeRequestDiffs(r *request) *reply {
	if r.number("per_page") > 30 {
		return refuse(http.StatusInternalServerError, "500 Internal Server Error")
	}
	return paginate(r, r.mr.preparedVersion().changes, r.diffJSON(collapsePatchBytes))
}

func listMergeRequestCommits(r *request) *reply {
	return paginate(r, r.mr.preparedVersion().commits, r.project.commitJSON)
}

func listVersions(r *request) *reply {
	m := r.mr
	return paginate(r, filter(reversed(m.versions), func(*version) bool { return !m.prepared.IsZero() }), func(v *version) object {
		state := "collected"
		if v.overflow {
			state = "overflow"
		}
		return object{
			"id": v.id, "merge_request_id": m.ID, "created_at": stamp(v.created), "state": state, "real_size": m.size(v),
			"head_commit_sha": v.head.sha, "base_commit_sha": v.base.sha, "start_commit_sha": v.start.sha,
		}
	})
}

func listMergeRequestPipelines(r *request) *reply {
	return paginate(r, r.mr.pipelines(), (*Pipeline).basic)
}
