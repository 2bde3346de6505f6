package chatsim

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mattermost/mattermost/server/public/model"
)

type team struct {
	info     model.Team
	members  map[*User]bool
	commands map[string]command // by trigger
}

// noTeam stands in for the team of direct and group messages.
var noTeam = &team{}

// A Channel is a team's channel, or a direct or group conversation.
type Channel struct {
	ID   string
	Name string

	s       *Server
	team    *team
	info    model.Channel
	members map[*User]bool
	rows    []*record // oldest first, deleted posts included
	history []*record // the copies that edits leave behind
}

// AddChannel adds a public channel, and its team if that is new. Its members join both.
func (s *Server) AddChannel(team, name string, members ...*User) *Channel {
	defer s.change()()
	return s.addChannel(s.team(team), name, model.ChannelTypeOpen, members)
}

// AddPrivateChannel is AddChannel for a channel that only its members can read.
func (s *Server) AddPrivateChannel(team, name string, members ...*User) *Channel {
	defer s.change()()
	return s.addChannel(s.team(team), name, model.ChannelTypePrivate, members)
}

// DirectWith returns the direct conversation of u and other.
func (u *User) DirectWith(other *User) *Channel {
	return u.s.conversation(model.GetDMNameFromIds(u.ID, other.ID), model.ChannelTypeDirect, u, other)
}

// GroupWith returns the group conversation of u and others.
func (u *User) GroupWith(others ...*User) *Channel {
	members := append([]*User{u}, others...)
	ids := make([]string, len(members))
	for i, member := range members {
		ids[i] = member.ID
	}
	return u.s.conversation(model.GetGroupNameFromUserIds(ids), model.ChannelTypeGroup, members...)
}

// conversation wakes nobody, because conditions for Wait call it.
func (s *Server) conversation(name string, kind model.ChannelType, members ...*User) *Channel {
	defer s.read()()
	return s.openConversation(name, kind, members)
}

func (s *Server) openConversation(name string, kind model.ChannelType, members []*User) *Channel {
	if c := s.channels.byName[channelKey(noTeam, name)]; c != nil {
		return c
	}
	return s.addChannel(noTeam, name, kind, members)
}

func (s *Server) team(name string) *team {
	if t := s.teams.byName[name]; t != nil {
		return t
	}
	t := &team{
		info:     model.Team{Id: model.NewId(), CreateAt: s.now(), UpdateAt: s.now(), Name: name, DisplayName: name, Type: model.TeamInvite},
		members:  map[*User]bool{},
		commands: map[string]command{},
	}
	s.teams.add(t.info.Id, name, t)
	return t
}

func channelKey(t *team, name string) string { return t.info.Name + "/" + name }

func (s *Server) addChannel(t *team, name string, kind model.ChannelType, members []*User) *Channel {
	c := &Channel{ID: model.NewId(), Name: name, s: s, team: t, members: map[*User]bool{}}
	c.info = model.Channel{Id: c.ID, CreateAt: s.now(), UpdateAt: s.now(), TeamId: t.info.Id, Type: kind, Name: name}
	if t != noTeam {
		c.info.DisplayName = name
	}
	must(c.info.IsValid())
	s.channels.add(c.ID, channelKey(t, name), c)
	for _, u := range members {
		c.admit(u)
	}
	return c
}

func (c *Channel) String() string { return channelKey(c.team, c.Name) }

// Add makes users members, with the system post that announces each.
func (c *Channel) Add(users ...*User) {
	defer c.s.change()()
	for _, u := range users {
		c.admit(u)
		_, err := c.s.create(u, &model.Post{
			ChannelId: c.ID, Type: model.PostTypeJoinChannel, Message: u.Name + " joined the channel.",
		})
		must(err)
	}
}

func (c *Channel) admit(u *User) {
	c.members[u], u.channels[c] = true, true
	if c.team != noTeam {
		c.team.members[u] = true
	}
}

// Remove takes a user out of the channel, but not out of its team.
func (c *Channel) Remove(u *User) {
	defer c.s.change()()
	delete(c.members, u)
	delete(u.channels, c)
}

// Archive makes the channel read-only.
func (c *Channel) Archive() {
	defer c.s.change()()
	c.info.DeleteAt = c.s.now()
}

func (c *Channel) archived() bool { return c.info.DeleteAt != 0 }

// has and readableBy are false for a nil channel: most routes answer an
// unknown id like a forbidden one.
func (c *Channel) has(u *User) bool { return c != nil && c.members[u] }

func (c *Channel) readableBy(u *User) bool {
	return c.has(u) || c != nil && c.info.Type == model.ChannelTypeOpen && c.team.members[u]
}

func (s *Server) getTeamsOfUser(r *request) ([]*model.Team, *model.AppError) {
	if r.args[0] != r.user.ID {
		return nil, errForbidden
	}
	teams := []*model.Team{}
	for _, t := range s.teams.byID {
		if t.members[r.user] {
			teams = append(teams, &t.info)
		}
	}
	slices.SortFunc(teams, func(a, b *model.Team) int { return cmp.Compare(a.Id, b.Id) })
	return teams, nil
}

func getTeamIn(teams map[string]*team) endpoint[*model.Team] {
	return func(r *request) (*model.Team, *model.AppError) {
		t := teams[r.args[0]]
		if t == nil {
			return nil, notFound("app.team.get_by_name.missing.app_error")
		}
		if !t.members[r.user] {
			return nil, errForbidden
		}
		return &t.info, nil
	}
}

func (s *Server) getChannel(r *request) (*model.Channel, *model.AppError) {
	c := s.channels.byID[r.args[0]]
	if c == nil {
		return nil, notFound("app.channel.get.existing.app_error")
	}
	if !c.readableBy(r.user) {
		return nil, errForbidden
	}
	return &c.info, nil
}

func (s *Server) getChannelByName(teams map[string]*team) endpoint[*model.Channel] {
	return func(r *request) (*model.Channel, *model.AppError) {
		t := teams[r.args[0]]
		if t == nil {
			return nil, notFound("app.team.get_by_name.missing.app_error")
		}
		c := s.channels.byName[channelKey(t, r.args[1])]
		switch {
		case c == nil, c.archived() && !r.flag("include_deleted"), c.info.Type == model.ChannelTypePrivate && !c.has(r.user):
			return nil, notFound("app.channel.get_by_name.missing.app_error")
		case !c.readableBy(r.user):
			return nil, errForbidden
		}
		return &c.info, nil
	}
}

// getChannelsOfUser serves one team or all. Conversations belong to every team.
func (s *Server) getChannelsOfUser(r *request) ([]*model.Channel, *model.AppError) {
	if r.args[0] != r.user.ID {
		return nil, errForbidden
	}
	var only *team
	if len(r.args) > 1 {
		if only = s.teams.byID[r.args[1]]; only == nil || !only.members[r.user] {
			return nil, errForbidden
		}
	}
	withArchived := r.flag("include_deleted")
	var channels []*model.Channel
	for c := range r.user.channels {
		if (only == nil || c.team == only || c.team == noTeam) && (withArchived || !c.archived()) {
			channels = append(channels, &c.info)
		}
	}
	if channels == nil {
		return nil, errNoChannels
	}
	slices.SortFunc(channels, func(a, b *model.Channel) int { return cmp.Compare(a.Id, b.Id) })
	return channels, nil
}

var errNoChannels = notFound("app.channel.get_channels.not_found.app_error")

// streamChannelsOfUser copies a flaw: Mattermost opens the JSON array before it
// looks, so a user with no channel gets status 200 and a body that does not parse.
func (s *Server) streamChannelsOfUser(r *request) (int, []byte) {
	status, body := ok(s.getChannelsOfUser)(r)
	if status == errNoChannels.StatusCode {
		return http.StatusOK, append([]byte("["), body...)
	}
	return status, body
}

func (s *Server) getMember(r *request) (model.ChannelMember, *model.AppError) {
	c, u := s.channels.byID[r.args[0]], s.users.byID[r.args[1]]
	if !c.has(r.user) {
		return model.ChannelMember{}, errForbidden
	}
	if !c.has(u) {
		return model.ChannelMember{}, notFound("app.channel.get_member.missing.app_error")
	}
	return c.membership(u), nil
}

func (s *Server) getMembers(r *request) (model.ChannelMembers, *model.AppError) {
	c := s.channels.byID[r.args[0]]
	if !c.has(r.user) {
		return nil, errForbidden
	}
	ids, err := r.list()
	members := model.ChannelMembers{}
	for _, id := range ids {
		if u := s.users.byID[id]; c.has(u) {
			members = append(members, c.membership(u))
		}
	}
	return members, err
}

func (c *Channel) membership(u *User) model.ChannelMember {
	return model.ChannelMember{
		ChannelId: c.ID, UserId: u.ID, Roles: model.ChannelUserRoleId, SchemeUser: true,
		NotifyProps: model.GetDefaultChannelNotifyProps(),
	}
}

func (s *Server) createDirectChannel(r *request) (*model.Channel, *model.AppError) {
	ids, err := decode[[]string](r)
	if err != nil || len(ids) != 2 {
		return nil, errBadBody
	}
	if !slices.Contains(ids, r.user.ID) {
		return nil, errForbidden
	}
	a, b := s.users.byID[ids[0]], s.users.byID[ids[1]]
	if a == nil || b == nil {
		return nil, badRequest("api.channel.create_direct_channel.invalid_user.app_error")
	}
	if s.opts.DirectWithinTeam && !s.shareTeam(a, b) {
		return nil, refuse(http.StatusForbidden, "api.channel.create_channel.direct_channel.team_restricted_error")
	}
	return &s.openConversation(model.GetDMNameFromIds(a.ID, b.ID), model.ChannelTypeDirect, []*User{a, b}).info, nil
}

func (s *Server) shareTeam(a, b *User) bool {
	for _, t := range s.teams.byID {
		if t.members[a] && t.members[b] {
			return true
		}
	}
	return false
}
