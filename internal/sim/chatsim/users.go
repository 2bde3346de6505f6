package chatsim

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

// A User is a person or a bot. Its setters return it, so that they chain.
type User struct {
	ID    string
	Name  string
	Token string

	s         *Server
	profile   *model.User
	status    model.Status
	channels  map[*Channel]bool
	ephemeral []string
	tokenEnd  time.Time
}

// AddUser adds a person who is online, with the verified address name@example.test.
func (s *Server) AddUser(name string) *User {
	return s.addUser(&model.User{Username: name, Email: name + "@example.test", EmailVerified: true})
}

// AddBot adds a bot account.
func (s *Server) AddBot(name string) *User {
	return s.addUser(&model.User{Username: name, Email: name + "@localhost", IsBot: true})
}

func (s *Server) addUser(profile *model.User) *User {
	defer s.change()()
	profile.Roles, profile.CreateAt = model.SystemUserRoleId, s.now()
	must(profile.PreSave(nil))
	must(profile.IsValid())
	u := &User{
		ID: profile.Id, Name: profile.Username, Token: model.NewId(),
		s:        s,
		profile:  profile,
		status:   model.Status{UserId: profile.Id, Status: model.StatusOnline, LastActivityAt: s.now()},
		channels: map[*Channel]bool{},
	}
	s.users.add(u.ID, u.Name, u)
	s.tokens[u.Token] = u
	return u
}

func (u *User) String() string { return u.Name }

// Client returns the official client, signed in as u and trusting the server's certificate.
func (u *User) Client() *model.Client4 {
	client := model.NewAPIv4Client(u.s.URL)
	client.HTTPClient = u.s.web.Client()
	client.SetToken(u.Token)
	return client
}

func (u *User) update(edit func()) *User {
	defer u.s.change()()
	edit()
	u.profile.UpdateAt = u.s.now()
	return u
}

// SetFullName sets the first and last name.
func (u *User) SetFullName(first, last string) *User {
	return u.update(func() { u.profile.FirstName, u.profile.LastName = first, last })
}

// SetTimezone sets the zone, such as "Europe/Berlin", as a browser reports it.
func (u *User) SetTimezone(zone string) *User { return u.setZone("automaticTimezone", zone, true) }

// SetManualTimezone overrules the browser's zone, which stays in the profile.
func (u *User) SetManualTimezone(zone string) *User { return u.setZone("manualTimezone", zone, false) }

func (u *User) setZone(key, zone string, automatic bool) *User {
	return u.update(func() {
		u.profile.Timezone[key] = zone
		u.profile.Timezone["useAutomaticTimezone"] = strconv.FormatBool(automatic)
	})
}

// SetStatus sets "online", "away", "dnd", "offline" or "ooo".
func (u *User) SetStatus(status string) *User {
	return u.update(func() {
		u.status.Status, u.status.Manual, u.status.DNDEndTime = status, status != model.StatusOnline, 0
	})
}

// SetDoNotDisturb sets the status "dnd" until the given time.
func (u *User) SetDoNotDisturb(until time.Time) *User {
	return u.update(func() {
		u.status.Status, u.status.Manual, u.status.DNDEndTime = model.StatusDnd, true, until.Unix()
	})
}

// SetCustomStatus sets a custom status, for good if expires is zero. As on a
// real server, it stays in the profile after it has expired.
func (u *User) SetCustomStatus(emoji, text string, expires time.Time) *User {
	status := model.CustomStatus{Emoji: emoji, Text: text, ExpiresAt: expires}
	if !expires.IsZero() {
		status.Duration = "date_and_time"
	}
	return u.update(func() { u.profile.SetProp(model.UserPropsKeyCustomStatus, string(encode(status))) })
}

// ClearCustomStatus removes the custom status.
func (u *User) ClearCustomStatus() *User { return u.update(u.profile.ClearCustomStatus) }

// AddKeyword makes a word notify u without any @.
func (u *User) AddKeyword(word string) *User {
	word = strings.ToLower(word)
	return u.update(func() { u.s.keywords[word] = append(u.s.keywords[word], u) })
}

// Deactivate revokes the token and closes the sockets. The profile stays readable.
func (u *User) Deactivate() *User {
	return u.update(func() {
		u.profile.DeleteAt, u.status.Status = u.s.now(), model.StatusOffline
		delete(u.s.tokens, u.Token)
		for _, se := range u.s.sessions {
			if se.user == u {
				u.s.forget(se)
			}
		}
	})
}

// seenBy is the profile as the server shows it to viewer.
func (u *User) seenBy(viewer *User) *model.User {
	profile := u.profile.DeepCopy()
	if u == viewer {
		profile.Sanitize(nil)
	} else {
		profile.SanitizeProfile(map[string]bool{"email": !u.s.opts.HideEmails, "fullname": !u.s.opts.HideFullNames}, false)
	}
	return profile
}

func showUser(u *User, r *request) (*model.User, *model.AppError) {
	if u == nil {
		return nil, notFound("app.user.missing_account.const")
	}
	return u.seenBy(r.user), nil
}

func (s *Server) getUser(r *request) (*model.User, *model.AppError) {
	return showUser(s.users.byID[r.args[0]], r)
}

func (s *Server) getUserByName(r *request) (*model.User, *model.AppError) {
	if !model.IsValidUsername(r.args[0]) {
		return nil, errBadBody
	}
	return showUser(s.users.byName[r.args[0]], r)
}

func (s *Server) getUserByEmail(r *request) (*model.User, *model.AppError) {
	if !model.IsValidEmail(r.args[0]) {
		return nil, errBadURL
	}
	if s.opts.HideEmails {
		return nil, refuse(http.StatusForbidden, "api.user.get_user_by_email.permissions.app_error")
	}
	for _, u := range s.users.byID {
		if u.profile.Email == r.args[0] {
			return showUser(u, r)
		}
	}
	return showUser(nil, r)
}

// getUsersIn leaves out unknown keys without a word.
func getUsersIn(users map[string]*User) endpoint[[]*model.User] {
	return func(r *request) ([]*model.User, *model.AppError) {
		keys, err := r.list()
		found := []*model.User{}
		for _, key := range keys {
			if u := users[key]; u != nil {
				found = append(found, u.seenBy(nil))
			}
		}
		return found, err
	}
}

func (s *Server) getStatus(r *request) (model.Status, *model.AppError) {
	return s.statusOf(r.args[0]), nil
}

func (s *Server) getStatuses(r *request) ([]model.Status, *model.AppError) {
	ids, err := r.list()
	statuses := make([]model.Status, len(ids))
	for i, id := range ids {
		if !model.IsValidId(id) {
			return nil, errBadBody
		}
		statuses[i] = s.statusOf(id)
	}
	return statuses, err
}

func (s *Server) statusOf(id string) model.Status {
	u := s.users.byID[id]
	if u == nil {
		return model.Status{UserId: id, Status: model.StatusOffline}
	}
	if end := u.status.DNDEndTime; end != 0 && end <= s.opts.Now().Unix() {
		u.status.Status, u.status.Manual, u.status.DNDEndTime = model.StatusOnline, false, 0
	}
	return u.status
}
