package gitlabsim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

func (s *Server) serve(rt route, httpRequest *http.Request) *reply {
	params, err := readParams(httpRequest)
	if err != nil {
		return badParams(err.Error())
	}
	defer s.lock()()
	r := &request{Request: httpRequest, s: s, params: params}
	r.user = s.tokens[cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))]
	if refusal := r.authorize(); refusal != nil {
		return refusal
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
		if r.project = r.s.projectAt(key); r.project == nil || !seeProject(r.project, r.user) {
			return notFound("Project")
		}
		if r.s.projects.find(key) == nil {
			return r.moved()
		}
		if needs != nil && !needs(r.project, r.user) {
			return forbidden()
		}
	}
	if r.PathValue("pipeline") != "" {
		if r.pipeline = byID(r.project.pipelines, r.id("pipeline"), func(pl *Pipeline) int64 { return pl.ID }); r.pipeline == nil {
			return notFound("")
		}
	}
	if r.PathValue("job") != "" {
		if r.job = byID(r.project.jobs, r.id("job"), func(b *Build) int64 { return b.ID }); r.job == nil {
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

// projectAt also finds a project by a path that it had before.
func (s *Server) projectAt(key string) *Project {
	return cmp.Or(s.projects.find(key), s.formerPaths[strings.ToLower(key)])
}

func (r *request) moved() *reply {
	if r.Method != http.MethodGet {
		return refuse(http.StatusMethodNotAllowed, "405 Method Not Allowed - Non GET methods are not allowed for moved projects")
	}
	before, after, _ := strings.Cut(r.URL.RequestURI(), "/api/v4/projects/")
	location := fmt.Sprint(r.s.http.URL, before, "/api/v4/projects/", r.project.ID)
	if i := strings.IndexAny(after, "/?"); i >= 0 {
		location += after[i:]
	}
	a := plain(http.StatusMovedPermanently, "This resource has been moved permanently to "+location)
	a.header.Set("Location", location)
	return a
}
