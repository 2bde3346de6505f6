package gitlabsim

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Settings are what a project's Maintainers can change.
type Settings struct {
	Visibility    Visibility
	Description   string
	DefaultBranch string // at first "main"
	Archived      bool
	PublicJobs    bool   // at first true: whoever sees the project sees its logs
	BuildsAccess  string // "enabled" (at first), "private" (members only) or "disabled"
	// Protected gives the lowest role that may merge into a branch and retry
	// its jobs. At first "main" takes a Maintainer.
	Protected             map[string]Role
	PipelineMustSucceed   bool
	ThreadsMustBeResolved bool
}

// Project is a project, with its repository, pipelines and merge requests.
type Project struct {
	ID   int64
	Path string // such as "shop/web"

	s                     *Server
	group                 *group
	members               members
	settings              Settings
	created, lastActivity time.Time
	repo                  repository
	hooks                 []*Hook

	pipelines      []*Pipeline
	pipelinesByRef map[string][]*Pipeline
	jobs           []*Build // without trigger jobs
	mergeRequests  []*MergeRequest
	bySource       map[string][]*MergeRequest
	tags           []*tag
	releases       []*Release
	environments   []*environment
	deployments    []*Deployment
}

type group struct {
	id       int64
	path     string
	parent   *group
	members  members
	projects []*Project // subgroups' too
}

// AddProject creates an empty project, and the groups in its path.
func (s *Server) AddProject(fullPath string, visibility Visibility) *Project {
	defer s.lock()()
	require(strings.Contains(fullPath, "/"), "project %q needs a group in its path", fullPath)
	require(s.groups.find(fullPath) == nil, "%q is a group: add a project before granting roles in it", fullPath)
	parent := s.ensureGroup(path.Dir(fullPath))
	p := &Project{
		ID: next(&s.lastID.project), Path: fullPath, s: s, group: parent,
		members: members{map[*User]Role{}, &parent.members},
		settings: Settings{
			Visibility: visibility, DefaultBranch: "main", PublicJobs: true, BuildsAccess: "enabled",
			Protected: map[string]Role{"main": Maintainer},
		},
		created: s.Now(), lastActivity: s.Now(),
		repo:           repository{s: s, branches: map[string]*commit{}, commits: map[string]*commit{}},
		pipelinesByRef: map[string][]*Pipeline{}, bySource: map[string][]*MergeRequest{},
	}
	s.projects.add(p.ID, fullPath, p)
	for g := parent; g != nil; g = g.parent {
		g.projects = append(g.projects, p)
	}
	return p
}

func (s *Server) ensureGroup(fullPath string) *group {
	if g := s.groups.find(fullPath); g != nil {
		return g
	}
	g := &group{path: fullPath, members: members{roles: map[*User]Role{}}}
	if i := strings.LastIndex(fullPath, "/"); i >= 0 {
		g.parent = s.ensureGroup(fullPath[:i])
		g.members.parent = &g.parent.members
	}
	g.id = next(&s.lastID.group)
	s.groups.add(g.id, fullPath, g)
	return g
}

// Configure changes the project's settings.
func (p *Project) Configure(change func(*Settings)) {
	defer p.s.lock()()
	change(&p.settings)
	p.settings.Protected = maps.Clone(p.settings.Protected)
}

// URL is the project's web page.
func (p *Project) URL() string { return p.s.URL + "/" + p.Path }

// recordActivity follows pushes, notes and merge request events, never
// pipelines. GitLab moves last_activity_at at most once an hour.
func (p *Project) recordActivity() {
	if now := p.s.Now(); now.Sub(p.lastActivity) > time.Hour {
		p.lastActivity = now
	}
}

func (g *group) visibleTo(u *User) bool {
	return u.Admin || g.members.role(u) >= Guest || slices.ContainsFunc(g.projects, func(p *Project) bool { return seeProject(p, u) })
}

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
		"repository_access_level": "enabled", "merge_requests_access_level": "enabled", "merge_method": "merge",
		"only_allow_merge_if_pipeline_succeeds":            set.PipelineMustSucceed,
		"only_allow_merge_if_all_discussions_are_resolved": set.ThreadsMustBeResolved,
		"permissions": object{"project_access": access(p.members.roles[viewer]), "group_access": access(p.group.members.role(viewer))},
	})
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
