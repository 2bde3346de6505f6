package gitlabsim

import (
	"cmp"
	"crypto/rand"
	"html"
	"slices"
	"strings"
	"time"
)

// The states of an account.
const (
	Active      = "active"
	Blocked     = "blocked"
	Deactivated = "deactivated"
)

// User is an account. Only Username is needed; AddUser fills in ID and Token.
type User struct {
	ID          int64
	Username    string
	Name        string // default Username
	Email       string // private: only its owner and admins see it; default Username@example.test
	PublicEmail string
	Bot         bool
	Admin       bool
	External    bool // does not see internal projects
	Token       string
	Scopes      []string  // of the token; default "api"
	Expires     time.Time // the token ends at the midnight, UTC, that starts this day; default never

	s       *Server
	state   string
	status  string
	busy    bool
	created time.Time
}

// AddUser creates an account with a personal access token.
func (s *Server) AddUser(u User) *User {
	defer s.lock()()
	require(u.Username != "", "a user needs a username")
	u.ID, u.s, u.state, u.created = next(&s.lastID.user), s, Active, s.Now()
	u.Name = cmp.Or(u.Name, u.Username)
	u.Email = cmp.Or(u.Email, u.Username+"@example.test")
	u.Token = cmp.Or(u.Token, "glpat-"+rand.Text()[:20])
	if u.Scopes = slices.Clone(u.Scopes); u.Scopes == nil {
		u.Scopes = []string{"api"}
	}
	s.users.add(u.ID, u.Username, &u)
	s.tokens[u.Token] = &u
	return &u
}

// SetStatus sets the message on the user's profile.
func (u *User) SetStatus(message string) {
	defer u.s.lock()()
	u.status = message
}

// SetBusy sets the availability on the user's profile.
func (u *User) SetBusy(busy bool) {
	defer u.s.lock()()
	u.busy = busy
}

// SetState makes the account Active, Blocked or Deactivated.
func (u *User) SetState(state string) {
	defer u.s.lock()()
	u.state = state
}

// basic is the form in which a user appears inside other objects.
func (u *User) basic() object {
	if u == nil {
		return nil
	}
	return object{
		"id": u.ID, "username": u.Username, "name": u.Name, "state": u.state, "locked": false,
		"public_email": orNull(u.PublicEmail), "avatar_url": nil, "web_url": u.s.URL + "/" + u.Username,
	}
}

func (u *User) profile() object {
	return u.basic().with(object{"created_at": stamp(u.created), "bio": "", "bot": u.Bot, "job_title": "", "local_time": nil})
}

func (u *User) account(viewer *User) object {
	o := u.profile().with(object{"email": u.Email, "confirmed_at": stamp(u.created), "external": u.External})
	if viewer.Admin {
		o["is_admin"] = u.Admin
	}
	return o
}

// matches is the user search: a part of a name (three letters or more), or a
// whole address that the viewer may see.
func (u *User) matches(query string, viewer *User) bool {
	match := containsFold
	if len(query) < 3 {
		match = strings.EqualFold
	}
	return query == "" || match(u.Username, strings.TrimPrefix(query, "@")) || match(u.Name, query) ||
		strings.EqualFold(u.PublicEmail, query) || viewer.Admin && strings.EqualFold(u.Email, query)
}

func getCurrentUser(r *request) *reply { return ok(r.user.account(r.user)) }

func listUsers(r *request) *reply {
	username, search, active := r.text("username"), r.text("search"), r.flag("active")
	users := filter(r.s.users.all, func(u *User) bool {
		return (username == "" || strings.EqualFold(u.Username, username)) && u.matches(search, r.user) && (!active || u.state == Active)
	})
	return paginate(r, reversed(users), func(u *User) object {
		if r.user.Admin {
			return u.account(r.user)
		}
		return u.basic()
	})
}

func (s *Server) userNamed(username string) *User {
	if u := s.users.find(username); u != nil && strings.EqualFold(u.Username, username) {
		return u
	}
	return nil
}

// pathUser finds the user whose number is in the path.
func (r *request) pathUser() *User {
	if u := r.s.users.find(r.PathValue("user")); u != nil && u.ID == r.id("user") {
		return u
	}
	return nil
}

func getUser(r *request) *reply {
	return show(r.pathUser(), "User", func(u *User) object {
		if r.user.Admin {
			return u.account(r.user)
		}
		return u.profile()
	})
}

func getUserStatus(r *request) *reply {
	return show(r.s.users.find(r.PathValue("user")), "User", func(u *User) object {
		o := object{"emoji": nil, "message": nil, "message_html": "", "availability": nil, "clear_status_at": nil}
		if u.status != "" {
			o.with(object{"emoji": "speech_balloon", "message": u.status, "message_html": html.EscapeString(u.status), "availability": "not_set"})
		}
		if u.busy {
			o["emoji"], o["availability"] = "speech_balloon", "busy"
		}
		return o
	})
}
