package gitlabsim

import "fmt"

// A membership gives a user's role in a group or project.
type membership func(*members, *User) Role

func direct(m *members, u *User) Role { return m.roles[u] }

func inherited(m *members, u *User) Role { return m.role(u) }

func (r *request) members() *members {
	if r.project != nil {
		return &r.project.members
	}
	return &r.group.members
}

func (u *User) member(role Role) object {
	return u.basic().with(object{"access_level": role, "created_at": stamp(u.created), "expires_at": nil})
}

func memberFilters() rules { return rules{"query": text, "user_ids": number} }

func listMembers(role membership) func(*request) *reply {
	return func(r *request) *reply {
		of, query := r.members(), r.text("query")
		return paginate(r, filter(r.s.users.all, func(u *User) bool {
			return role(of, u) > NoAccess && u.matches(query, r.user) && (!r.params.Has("user_ids") || r.admits("user_ids", fmt.Sprint(u.ID)))
		}), func(u *User) object { return u.member(role(of, u)) })
	}
}

func getMember(role membership) func(*request) *reply {
	return func(r *request) *reply {
		if u := r.pathUser(); role(r.members(), u) > NoAccess {
			return ok(u.member(role(r.members(), u)))
		}
		return notFound("")
	}
}
