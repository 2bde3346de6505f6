package gitlabsim

import (
	"cmp"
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
		{"GET /users", listUsers, nil, rules{"username": text, "search": text, "active": boolean}},
		{"GET /users/{user}", getUser, nil, nil},
		{"GET /users/{user}/status", getUserStatus, nil, nil},

		{"GET /groups/{group}", getGroup, nil, rules{"with_projects": oneOf("false")}},
		{"GET /groups/{group}/projects", listGroupProjects, nil, projectFilters().with(rules{"include_subgroups": boolean, "with_shared": boolean})},
		{"GET /groups/{group}/members/all", listMembers, nil, memberFilters()},
		{"GET /groups/{group}/members/all/{user}", getMember, nil, nil},
		{"GET /groups/{group}/merge_requests", listGroupMergeRequests, nil, mergeRequestFilters().with(rules{"non_archived": boolean})},
		{"GET /projects", listProjects, nil, projectFilters().with(rules{"membership": boolean})},
		{"GET " + project, getProject, nil, nil},
		{"GET " + project + "/members/all", listMembers, nil, memberFilters()},
		{"GET " + project + "/members/all/{user}", getMember, nil, nil},

		{"GET " + project + "/jobs", listProjectJobs, readJobs, rules{"scope": anyStatus(), "include_retried": boolean}},
		{"GET " + project + "/jobs/{job}", getJob, readJobs, nil},
		{"GET " + project + "/jobs/{job}/trace", getTrace, readJobs, nil},
		{"GET " + project + "/jobs/{job}/artifacts/{path...}", getArtifact, readJobs, nil},
		{"POST " + project + "/jobs/{job}/retry", retryJob, updateJobs, nil},
		{"GET " + project + "/pipelines", listPipelines, readPipelines, pipelineFilters()},
		{"GET " + project + "/pipelines/latest", getLatestPipeline, readPipelines, rules{"ref": text}},
		{"GET " + project + "/pipelines/{pipeline}", getPipeline, readPipelines, nil},
		{"GET " + project + "/pipelines/{pipeline}/jobs", listPipelineJobs, readJobs, rules{"scope": anyStatus(), "include_retried": boolean}},
		{"GET " + project + "/pipelines/{pipeline}/bridges", listTriggerJobs, readJobs, rules{"scope": anyStatus()}},
		{"GET " + project + "/pipelines/{pipeline}/test_report", getTestReport, readJobs, nil},

		{"GET " + repo + "/files/{path}/raw", getRawFile, readCode, rules{"ref": text}},
		{"GET " + repo + "/tree", listTree, readCode, rules{"ref": text, "path": text, "recursive": boolean}},
		{"GET " + repo + "/branches", listBranches, readCode, rules{"search": text}},
		{"GET " + repo + "/branches/{name}", getBranch, readCode, nil},
		{"GET " + repo + "/commits", listCommits, readCode, rules{"ref_name": text, "path": text, "since": timestamp, "until": timestamp, "first_parent": boolean}},
		{"GET " + repo + "/commits/{sha}", getCommit, readCode, rules{"stats": oneOf("false")}},
		{"GET " + repo + "/commits/{sha}/diff", getCommitDiff, readCode, rules{"unidiff": boolean}},
		{"GET " + repo + "/commits/{sha}/merge_requests", listCommitMergeRequests, readCode, rules{"state": anyState()}},
		{"GET " + repo + "/compare", compareRefs, readCode, rules{"from": mandatory, "to": mandatory, "straight": boolean, "unidiff": boolean}},
		{"GET " + repo + "/merge_base", getMergeBase, readCode, rules{"refs": mandatory}},
		{"GET " + repo + "/tags", listTags, readCode, rules{"search": text, "order_by": oneOf("name", "updated"), "sort": direction}},
		{"GET " + repo + "/tags/{name}", getTag, readCode, nil},

		{"GET " + project + "/merge_requests", listProjectMergeRequests, readCode, mergeRequestFilters().with(rules{"iids": number})},
		{"POST " + project + "/merge_requests", createMergeRequest, develop, mergeRequestFields().with(rules{"title": mandatory, "source_branch": mandatory, "target_branch": mandatory})},
		{"GET " + mr, getMergeRequest, readCode, nil},
		{"PUT " + mr, updateMergeRequest, readCode, mergeRequestFields().with(rules{"add_labels": text, "remove_labels": text, "state_event": oneOf("close", "reopen")})},
		{"GET " + mr + "/diffs", listMergeRequestDiffs, readCode, rules{"unidiff": boolean}},
		{"GET " + mr + "/commits", listMergeRequestCommits, readCode, nil},
		{"GET " + mr + "/versions", listVersions, readCode, nil},
		{"GET " + mr + "/pipelines", listMergeRequestPipelines, readPipelines, nil},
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
		{"POST " + mr + "/discussions", createDiscussion, comment, rules{"body": mandatory}},
		{"GET " + mr + "/discussions/{discussion}", inDiscussion(getDiscussion), readCode, nil},
		{"PUT " + mr + "/discussions/{discussion}", inDiscussion(resolveDiscussion), comment, rules{"resolved": {boolean.valid, boolean.complaint, true}}},
		{"POST " + mr + "/discussions/{discussion}/notes", inDiscussion(replyToDiscussion), comment, rules{"body": mandatory}},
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
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		answer(http.StatusNotFound, object{"error": "404 Not Found"}).send(w)
	})
	return mux
}

func (s *Server) serve(rt route, httpRequest *http.Request) *reply {
	params, err := readParams(httpRequest)
	if err != nil {
		return badParams(err.Error())
	}
	defer s.lock()()
	r := &request{Request: httpRequest, s: s, params: params}
	r.user = s.tokens[cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))]
	if r.user == nil {
		return unauthorized()
	}
	if r.user.state != Active {
		return refuse(http.StatusForbidden, "403 Forbidden - Your account has been "+r.user.state+".")
	}
	if complaint := rt.params.complaint(params); complaint != "" {
		return badParams(complaint)
	}
	if refusal := r.locate(rt.needs); refusal != nil {
		return refusal
	}
	return rt.handle(r)
}

// locate finds what the path names. A hidden project looks like a missing one.
func (r *request) locate(needs ability) *reply {
	if key := r.PathValue("group"); key != "" {
		if r.group = r.s.groups.find(key); r.group == nil || !r.group.visibleTo(r.user) {
			return notFound("Group")
		}
	}
	if key := r.PathValue("project"); key != "" {
		if r.project = r.s.projects.find(key); r.project == nil || !seeProject(r.project, r.user) {
			return notFound("Project")
		}
		if needs != nil && !needs(r.project, r.user) {
			return forbidden()
		}
	}
	if r.PathValue("pipeline") != "" {
		id := r.id("pipeline")
		if r.pipeline = first(r.project.pipelines, func(pl *Pipeline) bool { return pl.ID == id }); r.pipeline == nil {
			return notFound("")
		}
	}
	if r.PathValue("job") != "" {
		id := r.id("job")
		if r.job = first(r.project.jobs, func(b *Build) bool { return b.ID == id }); r.job == nil {
			return notFound("")
		}
	}
	if r.PathValue("mr") != "" {
		if r.mr = r.project.mergeRequest(r.id("mr")); r.mr == nil {
			return notFound("")
		}
	}
	if r.PathValue("note") != "" {
		if r.note = r.mr.note(r.id("note")); r.note == nil {
			return notFound("Note")
		}
	}
	return nil
}

func getVersion(r *request) *reply {
	return ok(object{"version": r.s.options.Version, "revision": madeUpSHA(r.s.options.Version)[:11], "enterprise": false})
}
