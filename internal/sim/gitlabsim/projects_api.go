package gitlabsim

import (
	"path"
	"strings"
	"time"
)

func (g *group) json(s *Server) object {
	o := object{
		"id": g.id, "name": path.Base(g.path), "path": path.Base(g.path), "full_path": g.path,
		"parent_id": nil, "avatar_url": nil, "web_url": s.URL + "/groups/" + g.path,
	}
	if g.parent != nil {
		o["parent_id"] = g.parent.id
	}
	return o
}

func (p *Project) simple() object {
	return object{
		"id": p.ID, "name": path.Base(p.Path), "path": path.Base(p.Path), "path_with_namespace": p.Path,
		"name_with_namespace": strings.ReplaceAll(p.Path, "/", " / "), "description": orNull(p.settings.Description),
		"default_branch": p.settings.DefaultBranch, "web_url": p.URL(), "http_url_to_repo": p.URL() + ".git",
		"created_at": stamp(p.created), "last_activity_at": stamp(p.lastActivity), "topics": []string{},
		"namespace": p.group.json(p.s).with(object{"kind": "group"}),
	}
}

func (p *Project) json(viewer *User) object {
	access := func(role Role) object {
		if role == NoAccess {
			return nil
		}
		return object{"access_level": role, "notification_level": 3}
	}
	set := p.settings
	o := p.simple().with(object{
		"visibility": set.Visibility, "archived": set.Archived, "empty_repo": len(p.repo.branches) == 0,
		"public_jobs": set.PublicJobs, "builds_access_level": set.BuildsAccess, "jobs_enabled": useBuilds(p, viewer),
		"repository_access_level": "enabled", "merge_requests_access_level": "enabled", "merge_method": "merge", "ci_config_path": nil,
		"only_allow_merge_if_pipeline_succeeds":            set.PipelineMustSucceed,
		"only_allow_merge_if_all_discussions_are_resolved": set.ThreadsMustBeResolved,
		"permissions": object{"project_access": access(p.members.roles[viewer]), "group_access": access(p.group.members.role(viewer))},
	})
	if p.forkOf != nil && seeProject(p.forkOf, viewer) {
		o["forked_from_project"] = p.forkOf.simple()
	}
	if !readCode(p, viewer) {
		delete(o, "default_branch")
	}
	return o
}

func getGroup(r *request) *reply { return ok(r.group.json(r.s)) }

func getProject(r *request) *reply { return ok(r.project.json(r.user)) }

func projectFilters() rules {
	return rules{
		"archived": boolean, "simple": boolean, "search": text, "min_access_level": number,
		"last_activity_after": timestamp, "last_activity_before": timestamp,
		"order_by": oneOf("id", "path", "created_at", "last_activity_at"), "sort": direction,
	}
}

func listProjects(r *request) *reply {
	return r.projectPage(filter(r.s.projects.all, func(p *Project) bool {
		return !r.flag("membership") || p.members.role(r.user) > NoAccess
	}))
}

func listGroupProjects(r *request) *reply {
	nested := r.flag("include_subgroups")
	return r.projectPage(filter(r.group.projects, func(p *Project) bool { return nested || p.group == r.group }))
}

func (r *request) projectPage(projects []*Project) *reply {
	active, lowest, search := r.period("last_activity"), Role(r.number("min_access_level")), r.text("search")
	projects = filter(projects, func(p *Project) bool {
		return seeProject(p, r.user) && active(p.lastActivity) && r.admitsFlag("archived", p.settings.Archived) &&
			p.members.role(r.user) >= lowest && containsFold(path.Base(p.Path), search)
	})
	projects = sorted(r, projects, map[string]func(a, b *Project) int{
		"path":             func(a, b *Project) int { return strings.Compare(path.Base(a.Path), path.Base(b.Path)) },
		"last_activity_at": byTime(func(p *Project) time.Time { return p.lastActivity }),
	})
	if r.flag("simple") {
		return paginate(r, projects, (*Project).simple)
	}
	return paginate(r, projects, func(p *Project) object { return p.json(r.user) })
}
