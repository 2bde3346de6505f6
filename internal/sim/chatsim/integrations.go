package chatsim

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mattermost/mattermost/server/public/model"
)

// MakeAdmin makes u a system admin, who may manage slash commands.
func (u *User) MakeAdmin() *User {
	return u.update(func() { u.profile.Roles += " " + model.SystemAdminRoleId })
}

// SetTokenExpiry gives the token an end, as releases after 11.4 can. It is only reported.
func (u *User) SetTokenExpiry(end time.Time) *User { return u.update(func() { u.tokenEnd = end }) }

// getSessions has the one session of the user's token.
func (s *Server) getSessions(r *request) ([]*model.Session, *model.AppError) {
	if r.args[0] != r.user.ID {
		return nil, errForbidden
	}
	session := &model.Session{Id: model.NewId(), UserId: r.user.ID, CreateAt: s.now()}
	session.AddProp(model.SessionPropType, model.SessionTypeUserAccessToken)
	session.ExpiresAt = s.opts.Now().Add(model.SessionUserAccessTokenExpiryHours * time.Hour).UnixMilli()
	if end := r.user.tokenEnd; !end.IsZero() {
		session.ExpiresAt = end.UnixMilli()
	}
	return []*model.Session{session}, nil
}

// unlocked lets a handler call an integration, which may call the server in turn.
func (s *Server) unlocked(call func() (string, error)) (string, error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	return call()
}

// doPostAction is a press through the API. As in life, its refusal does not say why the call has failed.
func (s *Server) doPostAction(r *request) (statusBody, *model.AppError) {
	rec, refusal := s.readable(r.user, r.args[0])
	if refusal != nil {
		return statusBody{}, refusal
	}
	actions := rec.actions()
	i := slices.IndexFunc(actions, func(a *model.PostAction) bool { return strings.EqualFold(a.Id, r.args[1]) })
	if i < 0 {
		return statusBody{}, notFound("api.post.do_action.action_id.app_error")
	}
	post := s.snapshot(rec)
	if _, err := s.unlocked(func() (string, error) { return r.user.Press(post, actions[i].Name) }); err != nil {
		return statusBody{}, badRequest("api.post.do_action.action_integration.app_error")
	}
	return statusOK, nil
}

func (s *Server) executeCommand(r *request) (*model.CommandResponse, *model.AppError) {
	args, refusal := decode[model.CommandArgs](r)
	if refusal != nil {
		return nil, refusal
	}
	c := s.channels.byID[args.ChannelId]
	if !c.has(r.user) {
		return nil, errForbidden
	}
	if t := s.teams.byID[args.TeamId]; c.team == noTeam && t != nil {
		seenFromTeam := *c
		seenFromTeam.team = t
		c = &seenFromTeam
	}
	text, err := s.unlocked(func() (string, error) { return r.user.Slash(c, args.RootId, args.Command) })
	if refusal, ok := errors.AsType[*model.AppError](err); ok {
		return nil, refusal
	} else if err != nil {
		refusal := refuse(http.StatusInternalServerError, "api.command.execute_command.failed.app_error")
		if _, status, answered := strings.Cut(err.Error(), "the integration answered "); answered {
			refusal.Id = "api.command.execute_command.failed_resp.app_error"
			refusal.Message = "The command returned response " + strings.TrimSuffix(status, ", not 200") + "."
		}
		return nil, refusal
	}
	return &model.CommandResponse{ResponseType: model.CommandResponseTypeEphemeral, Text: text}, nil
}

// The simulator keeps only a command's address and token, and calls it with POST.
func (t *team) command(trigger string) *model.Command {
	return &model.Command{
		Id: fmt.Sprintf("%.13x", sha256.Sum256([]byte(t.info.Id+trigger))), TeamId: t.info.Id, Trigger: trigger,
		URL: t.commands[trigger].url, Token: t.commands[trigger].token, Method: model.CommandMethodPost,
	}
}

// managed returns a team whose commands the user may manage, which no ordinary member may.
func (s *Server) managed(r *request, teamID string) (*team, *model.AppError) {
	if t := s.teams.byID[teamID]; t != nil && r.user.profile.IsSystemAdmin() {
		return t, nil
	}
	return nil, errForbidden
}

// listCommands serves only custom_only.
func (s *Server) listCommands(r *request) ([]*model.Command, *model.AppError) {
	if !r.flag("custom_only") {
		return nil, errBadURL
	}
	t, refusal := s.managed(r, r.URL.Query().Get("team_id"))
	if refusal != nil {
		return nil, refusal
	}
	commands := []*model.Command{}
	for _, trigger := range slices.Sorted(maps.Keys(t.commands)) {
		commands = append(commands, t.command(trigger))
	}
	return commands, nil
}

// saveCommand creates a command, or changes the one in the path.
func (s *Server) saveCommand(r *request) (*model.Command, *model.AppError) {
	sent, refusal := decode[model.Command](r)
	if refusal != nil {
		return nil, refusal
	}
	t, refusal := s.managed(r, sent.TeamId)
	if refusal != nil {
		return nil, refusal
	}
	sent.Trigger, sent.CreatorId = strings.ToLower(sent.Trigger), r.user.ID
	old, exists := t.commands[sent.Trigger]
	switch creating := len(r.args) == 0; {
	case creating && exists:
		return nil, badRequest("api.command.duplicate_trigger.app_error")
	case !creating && (!exists || r.args[0] != t.command(sent.Trigger).Id):
		return nil, notFound("store.sql_command.save.get.app_error")
	}
	sent.Token = old.token
	sent.PreSave()
	if refusal := sent.IsValid(); refusal != nil {
		return nil, refusal
	}
	t.commands[sent.Trigger] = command{sent.URL, sent.Token}
	return t.command(sent.Trigger), nil
}
