package chatsim_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/chatsim"
)

func TestWhatABotSeesOfAPerson(t *testing.T) {
	s := newScene(t, chatsim.Options{RequireEmailVerification: true})
	s.dev.SetTimezone("Europe/Berlin").SetManualTimezone("Asia/Tokyo").SetCustomStatus("palm_tree", "Away", epoch).Deactivate()
	for _, u := range []*model.User{
		got(s.api.GetUser(s.ctx, s.dev.ID, "")),
		got(s.api.GetUserByUsername(s.ctx, "Dev", "")),
		got(s.api.GetUserByEmail(s.ctx, "DEV@example.test", "")),
		got(s.api.GetUsersByIds(s.ctx, []string{model.NewId(), s.dev.ID}))[0],
		got(s.api.GetUsersByUsernames(s.ctx, []string{"absent", "dev"}))[0],
	} {
		equal(t, "e-mail", u.Email, "dev@example.test")
		equal(t, "verified flag", u.EmailVerified, false)
		equal(t, "notify props", u.NotifyProps, nil)
		equal(t, "zone", u.GetPreferredTimezone(), "Asia/Tokyo")
		equal(t, "custom status", u.GetCustomStatus().ExpiresAt, epoch)
		equal(t, "deactivation", u.DeleteAt, epoch.UnixMilli())
	}
	equal(t, "is a bot", got(s.api.GetMe(s.ctx, "")).IsBot, true)
	equal(t, "a deactivated token", status(s.dev.Client().GetMe(s.ctx, "")), 401)
	config := got(s.api.GetClientConfig(s.ctx, ""))
	equal(t, "config", []string{config["MaxPostSize"], config["RequireEmailVerification"]}, []string{"16383", "true"})
}

func TestPrivacySettings(t *testing.T) {
	s := newScene(t, chatsim.Options{HideEmails: true, HideFullNames: true, DirectWithinTeam: true})
	s.dev.SetFullName("The", "Developer")
	u := got(s.api.GetUser(s.ctx, s.dev.ID, ""))
	equal(t, "e-mail and name", u.Email+u.GetFullName(), "")
	equal(t, "own e-mail", got(s.dev.Client().GetMe(s.ctx, "")).Email, "dev@example.test")
	equal(t, "by e-mail", status(s.api.GetUserByEmail(s.ctx, "dev@example.test", "")), 403)
	equal(t, "to a teammate", status(s.api.CreateDirectChannel(s.ctx, s.bot.ID, s.dev.ID)), 201)
	equal(t, "to an outsider", status(s.api.CreateDirectChannel(s.ctx, s.bot.ID, s.AddUser("guest").ID)), 403)
}

func TestDoNotDisturbEnds(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	end := epoch.Add(time.Hour)
	s.dev.SetDoNotDisturb(end)
	now := got(s.api.GetUsersStatusesByIds(s.ctx, []string{s.dev.ID}))[0]
	equal(t, "status", now.Status, "dnd")
	equal(t, "end in seconds", now.DNDEndTime, end.Unix())
	s.advance(time.Hour)
	equal(t, "status later", got(s.api.GetUserStatus(s.ctx, s.dev.ID, "")).Status, "online")
}

func TestChannelLookUps(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	ctx, api := s.ctx, s.api
	open, private := s.AddChannel("eng", "open", s.dev), s.AddPrivateChannel("eng", "private", s.dev)
	foreign := s.AddChannel("sales", "leads", s.dev)
	s.AddChannel("eng", "old", s.bot).Archive()

	equal(t, "public, by name", got(api.GetChannelByNameForTeamName(ctx, "open", "eng", "")).Id, open.ID)
	equal(t, "private, by name", status(api.GetChannelByNameForTeamName(ctx, "private", "eng", "")), 404)
	equal(t, "archived, by name", status(api.GetChannelByNameForTeamName(ctx, "old", "eng", "")), 404)
	equal(t, "private, by id", status(api.GetChannel(ctx, private.ID)), 403)
	equal(t, "another team's", status(api.GetChannel(ctx, foreign.ID)), 403)
	equal(t, "malformed id", status(api.GetChannel(ctx, "ci")), 400)
	equal(t, "another team", status(api.GetTeamByName(ctx, "sales", "")), 403)
	equal(t, "teams", got(api.GetTeamsForUser(ctx, "me", ""))[0].Id, got(api.GetTeamByName(ctx, "eng", "")).Id)
	equal(t, "someone else's teams", status(api.GetTeamsForUser(ctx, s.dev.ID, "")), 403)

	guest := s.AddUser("guest")
	equal(t, "a member", got(api.GetChannelMember(ctx, s.ci.ID, s.dev.ID, "")).UserId, s.dev.ID)
	equal(t, "no member", status(api.GetChannelMember(ctx, s.ci.ID, guest.ID, "")), 404)
	equal(t, "members, from outside", status(api.GetChannelMember(ctx, open.ID, s.dev.ID, "")), 403)
	equal(t, "members by ids", len(got(api.GetChannelMembersByIds(ctx, s.ci.ID, []string{s.dev.ID, guest.ID}))), 1)
	equal(t, "no ids", status(api.GetChannelMembersByIds(ctx, s.ci.ID, nil)), 400)
}

func TestChannelsOfAUser(t *testing.T) {
	s := newScene(t, chatsim.Options{})
	s.AddChannel("eng", "old", s.bot).Archive()
	ops := s.AddChannel("ops", "alerts", s.bot, s.dev)
	direct := s.dev.DirectWith(s.bot)
	equal(t, "direct channel", got(s.api.CreateDirectChannel(s.ctx, s.bot.ID, s.dev.ID)).Id, direct.ID)
	want := map[string]int64{s.ci.ID: 0, ops.ID: 0, direct.ID: s.dev.Post(direct, "hi").Created.UnixMilli()}

	lastPosts := map[string]int64{}
	for _, c := range got(s.api.GetChannelsForUserWithLastDeleteAt(s.ctx, "me", 0)) {
		lastPosts[c.Id] = c.LastPostAt
	}
	equal(t, "last posts", lastPosts, want)

	if _, resp, err := s.AddBot("fresh").Client().GetChannelsForUserWithLastDeleteAt(s.ctx, "me", 0); err == nil || resp.StatusCode != http.StatusOK {
		t.Errorf("with no channels: status %d and error %v, want 200 and a broken body", resp.StatusCode, err)
	}
}
