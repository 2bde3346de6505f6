package gitlabsim

import (
	"net/http"
	"strings"
)

type route struct {
	pattern string
	handle  func(*request) *reply
	needs   ability // in the path's project; nil if seeing the project is enough
	params  rules
}

func (s *Server) routes() http.Handler {
	const (
		project = "/projects/{project}"
		repo    = project + "/repository"
		mr      = project + "/merge_requests/{mr}"
	)
	routes := []route{
		{"GET /version", getVersion, nil, nil},
		{"GET /user", getCurrentUser, nil, nil},
		{"GET /personal_access_tokens/self", getOwnToken, nil, nil},
		{"GET /users", listUsers, nil, rules{"username": text, "search": text, "active": boolean}},
		{"GET /users/{user}", getUser, nil, nil},
		{"GET /users/{user}/status", getUserStatus, nil, nil},

		{"GET /groups/{group}", getGroup, nil, rules{"with_projects": oneOf("false")}},
		{"GET /groups/{group}/projects", listGroupProjects, nil, projectFilters().with(rules{"include_subgroups": boolean, "with_shared": boolean})},
		{"GET /groups/{group}/members", listMembers(direct), nil, memberFilters()},
		{"GET /groups/{group}/members/{user}", getMember(direct), nil, nil},
		{"GET /groups/{group}/members/all", listMembers(inherited), nil, memberFilters()},
		{"GET /groups/{group}/members/all/{user}", getMember(inherited), nil, nil},
		{"GET /groups/{group}/merge_requests", listGroupMergeRequests, nil, mergeRequestFilters().with(rules{"non_archived": boolean})},
		{"GET /projects", listProjects, nil, projectFilters().with(rules{"membership": boolean})},
		{"GET " + project, getProject, nil, nil},
		{"GET " + project + "/members", listMembers(direct), nil, memberFilters()},
		{"GET " + project + "/members/{user}", getMember(direct), nil, nil},
		{"GET " + project + "/members/all", listMembers(inherited), nil, memberFilters()},
		{"GET " + project + "/members/all/{user}", getMember(inherited), nil, nil},
		{"GET " + project + "/protected_branches", listProtectedBranches, readCode, nil},
		{"GET " + project + "/hooks", listHooks, maintain, nil},
		{"POST " + project + "/hooks", createHook, maintain, hookFields()},
		{"GET " + project + "/hooks/{id}", onHook(getHook), maintain, nil},
		{"PUT " + project + "/hooks/{id}", onHook(editHook), maintain, hookFields()},
		{"DELETE " + project + "/hooks/{id}", onHook(deleteHook), maintain, nil},
		{"POST " + project + "/hooks/{id}/test/push_events", onHook(testHook), maintain, nil},

		{"GET " + project + "/jobs", listProjectJobs, readJobs, rules{"scope": anyStatus(), "include_retried": boolean}},
		{"GET " + project + "/jobs/{job}", getJob, readJobs, nil},
		{"GET " + project + "/jobs/{job}/trace", getTrace, readJobs, nil},
		{"GET " + project + "/jobs/{job}/artifacts", getArtifactsArchive, readJobs, nil},
		{"GET " + project + "/jobs/{job}/artifacts/{path...}", getArtifact, readJobs, nil},
		{"POST " + project + "/jobs/{job}/retry", retryJob, updateJobs, nil},
		{"GET " + project + "/pipelines", listPipelines, readPipelines, pipelineFilters()},
		{"GET " + project + "/pipelines/latest", getLatestPipeline, readPipelines, rules{"ref": text}},
		{"GET " + project + "/pipelines/{pipeline}", getPipeline, readPipelines, nil},
		{"GET " + project + "/pipelines/{pipeline}/jobs", listPipelineJobs, readJobs, rules{"scope": anyStatus(), "include_retried": boolean}},
		{"GET " + project + "/pipelines/{pipeline}/bridges", listTriggerJobs, readJobs, rules{"scope": anyStatus()}},
		{"GET " + project + "/pipelines/{pipeline}/test_report", getTestReport, readJobs, nil},
		{"POST " + project + "/pipeline", createPipeline, updateJobs, rules{"ref": mandatory}},
		{"POST " + project + "/pipelines/{pipeline}/cancel", cancelPipeline, updateJobs, nil},
		{"GET " + project + "/ci/lint", lintCI, readCode, lintFields()},
		{"POST " + project + "/statuses/{sha}", setCommitStatus, updateJobs, statusFields()},
		{"GET " + repo + "/commits/{sha}/statuses", listCommitStatuses, readJobs, rules{"ref": text, "stage": text, "name": text, "pipeline_id": number, "all": boolean}},

		{"GET " + repo + "/files/{path}/raw", getRawFile, readCode, rules{"ref": text}},
		{"GET " + repo + "/tree", listTree, readCode, rules{"ref": text, "path": text, "recursive": boolean}},
		{"GET " + repo + "/branches", listBranches, readCode, rules{"search": text}},
		{"GET " + repo + "/branches/{name}", getBranch, readCode, nil},
		{"DELETE " + repo + "/branches/{name}", deleteBranch, develop, nil},
		{"GET " + repo + "/commits", listCommits, readCode, rules{"ref_name": text, "path": text, "since": timestamp, "until": timestamp, "first_parent": boolean}},
		{"GET " + repo + "/commits/{sha}", getCommit, readCode, rules{"stats": oneOf("false")}},
		{"GET " + repo + "/commits/{sha}/diff", getCommitDiff, readCode, rules{"unidiff": boolean}},
		{"GET " + repo + "/commits/{sha}/merge_requests", listCommitMergeRequests, readCode, rules{"state": anyState()}},
		{"GET " + repo + "/compare", compareRefs, readCode, rules{"from": mandatory, "to": mandatory, "straight": boolean, "unidiff": boolean}},
		{"GET " + repo + "/merge_base", getMergeBase, readCode, rules{"refs": mandatory}},
		{"GET " + repo + "/tags", listTags, readCode, rules{"search": text, "order_by": oneOf("name", "updated"), "sort": direction}},
		{"GET " + repo + "/tags/{name}", getTag, readCode, nil},

		{"GET " + project + "/merge_requests", listProjectMergeRequests, readCode, mergeRequestFilters().with(rules{"iids": number})},
		{"POST " + project + "/merge_requests", createMergeRequest, develop, mergeRequestFields().with(rules{"title": mandatory, "source_branch": mandatory, "target_branch": mandatory, "target_project_id": number, "allow_collaboration": boolean})},
		{"GET " + mr, getMergeRequest, readCode, nil},
		{"PUT " + mr, updateMergeRequest, readCode, mergeRequestFields().with(rules{"add_labels": text, "remove_labels": text, "state_event": oneOf("close", "reopen")})},
		{"GET " + mr + "/diffs", listMergeRequestDiffs, readCode, rules{"unidiff": boolean}},
		{"GET " + mr + "/commits", listMergeRequestCommits, readCode, nil},
		{"GET " + mr + "/versions", listVersions, readCode, nil},
		{"GET " + mr + "/pipelines", listMergeRequestPipelines, readPipelines, nil},
		{"POST " + mr + "/pipelines", createMergeRequestPipeline, readCode, nil},
		{"GET " + mr + "/reviewers", listReviewers, readCode, nil},
		{"GET " + mr + "/approvals", getApprovals, readCode, nil},
		{"POST " + mr + "/approve", approveMergeRequest, readCode, rules{"sha": text}},
		{"POST " + mr + "/unapprove", unapproveMergeRequest, readCode, nil},

		{"GET " + mr + "/notes", listNotes, readCode, rules{"order_by": oneOf("created_at", "updated_at"), "sort": direction}},
		{"POST " + mr + "/notes", createNote, comment, rules{"body": mandatory}},
		{"GET " + mr + "/notes/{note}", getNote, readCode, nil},
		{"PUT " + mr + "/notes/{note}", updateNote, comment, rules{"body": mandatory}},
		{"DELETE " + mr + "/notes/{note}", deleteNote, comment, nil},
		{"GET " + mr + "/discussions", listDiscussions, readCode, nil},
		{"POST " + mr + "/discussions", createDiscussion, comment, positionFields().with(rules{"body": mandatory})},
		{"GET " + mr + "/discussions/{discussion}", inDiscussion(getDiscussion), readCode, nil},
		{"PUT " + mr + "/discussions/{discussion}", inDiscussion(resolveDiscussion), comment, rules{"resolved": boolean.needed()}},
		{"POST " + mr + "/discussions/{discussion}/notes", inDiscussion(replyToDiscussion), comment, rules{"body": mandatory}},
		{"PUT " + mr + "/discussions/{discussion}/notes/{note}", inDiscussion(updateThreadNote), comment, rules{"body": text, "resolved": boolean}},
		{"DELETE " + mr + "/discussions/{discussion}/notes/{note}", deleteNote, comment, nil},
		{"GET " + mr + "/draft_notes", listDrafts, readCode, nil},
		{"POST " + mr + "/draft_notes", createDraft, comment, positionFields().with(rules{"note": mandatory, "in_reply_to_discussion_id": text, "resolve_discussion": boolean})},
		{"DELETE " + mr + "/draft_notes/{id}", onDraft(deleteDraft), comment, nil},
		{"PUT " + mr + "/draft_notes/{id}/publish", onDraft((*MergeRequest).publish), comment, nil},
		{"POST " + mr + "/draft_notes/bulk_publish", publishAllDrafts, comment, rules{"reviewer_state": oneOf(RequestedChanges, Reviewed), "note": text}},
		{"GET " + mr + "/award_emoji", listAwards, readCode, nil},
		{"POST " + mr + "/award_emoji", createAward, comment, rules{"name": mandatory}},
		{"DELETE " + mr + "/award_emoji/{award}", deleteAward, comment, nil},
		{"GET " + mr + "/notes/{note}/award_emoji", listAwards, readCode, nil},
		{"POST " + mr + "/notes/{note}/award_emoji", createAward, comment, rules{"name": mandatory}},
		{"DELETE " + mr + "/notes/{note}/award_emoji/{award}", deleteAward, comment, nil},

		{"GET " + project + "/releases", listReleases, readCode, rules{"order_by": oneOf("released_at", "created_at"), "sort": direction}},
		{"GET " + project + "/releases/permalink/latest", getLatestRelease, readCode, nil},
		{"GET " + project + "/releases/{name}", getRelease, readCode, nil},
		{"GET " + project + "/environments", listEnvironments, readCode, rules{"name": text, "search": text, "states": oneOf("available", "stopping", "stopped")}},
		{"GET " + project + "/environments/{id}", getEnvironment, readCode, nil},
		{"GET " + project + "/deployments", listDeployments, readCode, deploymentFilters()},
		{"GET " + project + "/deployments/{id}", getDeployment, readCode, nil},
	}
	if s.since(19, 2) {
		routes = append(routes, route{"GET " + project + "/pipelines/{pipeline}/trigger_jobs", listTriggerJobs, readJobs, rules{"scope": anyStatus()}})
	}

	mux := http.NewServeMux()
	for _, rt := range routes {
		method, path, _ := strings.Cut(rt.pattern, " ")
		mux.HandleFunc(method+" "+s.options.SubPath+"/api/v4"+path, func(w http.ResponseWriter, r *http.Request) {
			s.serve(rt, r).send(w)
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.serveGit(r).send(w)
	})
	return mux
}

func getVersion(r *request) *reply {
	return ok(object{"version": r.s.options.Version, "revision": madeUpSHA(r.s.options.Version)[:11], "enterprise": false})
}
