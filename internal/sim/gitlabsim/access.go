package gitlabsim

import "slices"

// Role is an access level.
type Role int

// The roles of a member.
const (
	NoAccess   Role = 0
	Guest      Role = 10
	Planner    Role = 15
	Reporter   Role = 20
	Developer  Role = 30
	Maintainer Role = 40
	Owner      Role = 50
)

// Visibility says who sees a project without being a member.
type Visibility string

// The visibilities of a project.
const (
	Private  Visibility = "private"
	Internal Visibility = "internal"
	Public   Visibility = "public"
)

// members are the direct members of a group or project, linked to those it inherits.
type members struct {
	roles  map[*User]Role
	parent *members
}

func (m *members) role(u *User) Role {
	if m == nil {
		return NoAccess
	}
	return max(m.roles[u], m.parent.role(u))
}

// Grant gives a user a role in a project, or in a group and all below it.
// NoAccess ends that membership.
func (s *Server) Grant(path string, u *User, role Role) {
	defer s.lock()()
	if p := s.projects.find(path); p != nil {
		p.members.roles[u] = role
		return
	}
	s.ensureGroup(path).members.roles[u] = role
}

// An ability says whether a user who sees a project may do something in it.
type ability func(*Project, *User) bool

// rank is the role by which a user is judged: an admin needs no membership.
func (p *Project) rank(u *User) Role {
	if u.Admin {
		return Owner
	}
	return p.members.role(u)
}

func (p *Project) openTo(u *User) bool {
	return p.settings.Visibility == Public || p.settings.Visibility == Internal && !u.External
}

func seeProject(p *Project, u *User) bool { return p.openTo(u) || p.rank(u) >= Guest }

// readCode also covers merge requests. A private project's Guests see neither.
func readCode(p *Project, u *User) bool { return p.openTo(u) || p.rank(u) >= Reporter }

func comment(p *Project, u *User) bool { return readCode(p, u) && !p.settings.Archived }

func develop(p *Project, u *User) bool { return p.rank(u) >= Developer && !p.settings.Archived }

func useBuilds(p *Project, u *User) bool {
	return p.settings.BuildsAccess == "enabled" || p.settings.BuildsAccess == "private" && p.rank(u) >= Guest
}

func readJobs(p *Project, u *User) bool {
	return useBuilds(p, u) && (p.settings.PublicJobs || p.rank(u) >= Reporter)
}

func readPipelines(p *Project, u *User) bool { return readJobs(p, u) || useBuilds(p, u) && p.openTo(u) }

func updateJobs(p *Project, u *User) bool { return useBuilds(p, u) && develop(p, u) }

// updateBranch says whether the user may merge into a branch or run its jobs.
func (p *Project) updateBranch(u *User, branch string) bool {
	lowest, _ := p.protection(branch)
	return develop(p, u) && p.rank(u) >= lowest
}

// pushTo adds the branches of a fork that a merge request opens to the target's members.
func (p *Project) pushTo(u *User, branch string) bool {
	return p.updateBranch(u, branch) || slices.ContainsFunc(p.bySource[branch], func(m *MergeRequest) bool {
		_, protected := p.protection(branch)
		return m.state == Opened && m.collaborative() && !protected && develop(m.Project, u)
	})
}

func maintain(p *Project, u *User) bool { return p.rank(u) >= Maintainer }
