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
	// Protected gives the lowest role that may push or merge to a branch and run
	// its jobs. A name may hold *. At first "main" takes a Maintainer.
	Protected             map[string]Role
	PipelineMustSucceed   bool
	ThreadsMustBeResolved bool
	// RunsPipelines makes pushes, tags and merge requests start the pipelines that
	// .gitlab-ci.yml asks for. They run in the background, as under [Project.RunPipeline].
	RunsPipelines bool
	Variables     map[string]string // the project's CI/CD variables
}

// Project is a project, with its repository, pipelines and merge requests.
type Project struct {
	ID   int64
	Path string // such as "shop/web"

	s                     *Server
	group                 *group
	forkOf                *Project
	members               members
	settings              Settings
	created, lastActivity time.Time
	repo                  repository
	hooks                 []*Hook

	pipelines      []*Pipeline
	pipelinesByRef map[string][]*Pipeline
	jobs           []*Build // without trigger jobs
	mergeRequests  []*MergeRequest
	bySource       map[string][]*MergeRequest // from its branches, into whichever project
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
	return s.addProject(fullPath, visibility)
}

func (s *Server) addProject(fullPath string, visibility Visibility) *Project {
	require(strings.Contains(fullPath, "/"), "project %q needs a group in its path", fullPath)
	require(s.groups.find(fullPath) == nil, "%q is a group: add a project before granting roles in it", fullPath)
	parent := s.ensureGroup(path.Dir(fullPath))
	p := &Project{
		ID: next(&s.lastID.project), Path: fullPath, s: s, members: members{roles: map[*User]Role{}},
		settings: Settings{
			Visibility: visibility, DefaultBranch: "main", PublicJobs: true, BuildsAccess: "enabled",
			Protected: map[string]Role{"main": Maintainer},
		},
		created: s.Now(), lastActivity: s.Now(),
		repo:           repository{s: s, branches: map[string]*commit{}, commits: map[string]*commit{}},
		pipelinesByRef: map[string][]*Pipeline{}, bySource: map[string][]*MergeRequest{},
	}
	s.projects.add(p.ID, fullPath, p)
	p.join(parent)
	return p
}

func (p *Project) join(parent *group) {
	p.group, p.members.parent = parent, &parent.members
	for g := parent; g != nil; g = g.parent {
		g.projects = append(g.projects, p)
	}
}

// Fork copies the project and its branches to a path, with the user as its Owner.
func (p *Project) Fork(fullPath string, owner *User) *Project {
	defer p.s.lock()()
	fork := p.s.addProject(fullPath, p.settings.Visibility)
	fork.forkOf, fork.members.roles[owner], fork.settings.DefaultBranch = p, Owner, p.settings.DefaultBranch
	fork.settings.RunsPipelines = p.settings.RunsPipelines
	for name, tip := range p.repo.branches {
		fork.repo.create(p.settings.DefaultBranch)
		fork.repo.adopt("refs/heads/"+name, &p.repo, tip)
		fork.repo.branches[name] = tip
	}
	return fork
}

// network is the project from which this one descends by forking, or itself.
func (p *Project) network() *Project {
	if p.forkOf == nil {
		return p
	}
	return p.forkOf.network()
}

// Rename moves the project to another path. At the old one git keeps working, a
// GET of the API redirects and other methods are refused. It changes Path, and
// with it every URL, so the caller must not read those at the same time.
func (p *Project) Rename(fullPath string) {
	defer p.s.lock()()
	require(strings.Contains(fullPath, "/") && p.s.projects.find(fullPath) == nil, "cannot move %s to %q", p.Path, fullPath)
	for g := p.group; g != nil; g = g.parent {
		g.projects = without(g.projects, []*Project{p})
	}
	delete(p.s.projects.byKey, strings.ToLower(p.Path))
	p.s.formerPaths[strings.ToLower(p.Path)], p.s.projects.byKey[strings.ToLower(fullPath)] = p, p
	p.Path = fullPath
	p.join(p.s.ensureGroup(path.Dir(fullPath)))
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
	p.settings.Protected, p.settings.Variables = maps.Clone(p.settings.Protected), maps.Clone(p.settings.Variables)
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
