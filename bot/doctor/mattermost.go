package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
)

func (e *exam) mattermost(ctx context.Context) {
	if !e.reach(ctx, mattermost, e.Config.Mattermost.URL, e.signIn) || !e.check(ctx, "Mattermost token", e.chatToken) {
		return
	}
	e.check(ctx, "Mattermost WebSocket", func(ctx context.Context) Finding {
		if err := e.chat.Hello(ctx); err != nil {
			return failed("%v; Pitcrew would hear nothing", err).
				mend("mattermost.url", "Let each proxy before Mattermost pass /api/v4/websocket, with HTTP/1.1 and the Upgrade and Connection headers.")
		}
		return ok("Mattermost says hello")
	})
	e.check(ctx, "Mattermost teams", func(ctx context.Context) Finding {
		teams, err := e.chat.Teams(ctx)
		if err != nil {
			return failed("%v", err).mend("mattermost.url", "Try again when Mattermost is well.")
		} else if len(teams) == 0 {
			return failed("@%s is in no team", e.chat.Me.Username).
				mend(chatToken, "Invite it from the team's menu, and then to a channel with `/invite @%s`.", e.chat.Me.Username)
		}
		var names []string
		for _, team := range teams {
			names = append(names, team.Name)
		}
		slices.Sort(names)
		return ok("%s", some(names))
	})
	settings := map[config.Channel]string{}
	if onCall := e.Config.Explain.OnCallChannel; onCall != "" {
		settings[onCall] = "explain.on_call_channel"
	}
	for channel := range e.Config.Channels {
		settings[channel] = "channels"
	}
	for _, channel := range slices.Sorted(maps.Keys(settings)) {
		e.check(ctx, "Mattermost channel "+string(channel), func(ctx context.Context) Finding {
			if _, err := e.chat.ChannelID(ctx, string(channel)); err != nil {
				return failed("%v", err).mend(settings[channel], "Correct the name, or type `/invite @%s` there.", e.chat.Me.Username)
			}
			return ok("joined")
		})
	}
}

func (e *exam) signIn(ctx context.Context) error {
	client, err := chat.Connect(ctx, chat.Options{
		URL: string(e.Config.Mattermost.URL), Token: string(e.Config.Mattermost.Token), ButtonURL: string(e.Config.PublicURL) + chat.ButtonRoute,
		Transport: e.services.Transport, DB: e.db, Redact: e.services.Redactor.Text, Log: e.log,
	})
	if err == nil {
		e.chat = client
	}
	return err
}

func (e *exam) chatToken(ctx context.Context) Finding {
	if e.Config.Mattermost.Token == "" {
		return failed("it is not set").mend(chatToken, "Give the token of a bot account, made under Integrations > Bot Accounts.")
	}
	if err := e.signIn(ctx); chat.Unauthorized(err) {
		return failed("Mattermost does not accept it").
			mend(chatToken, "Give the token itself, which is shown only once, and not its Token ID. Check too that the bot is enabled and the token current.")
	} else if err != nil {
		return failed("%v", err).mend("mattermost.url", "Let any proxy before Mattermost pass the Authorization header.")
	}
	me := e.chat.Me
	if !me.Bot {
		return warning("@%s is a person's account, and Pitcrew will not hear that person", me.Username).
			mend(chatToken, "Give the token of a bot account, made under Integrations > Bot Accounts.")
	}
	end, unknown := e.chat.TokenExpiry(ctx)
	f := lifetime(chatToken, end, time.Now())
	if unknown != nil {
		f.Detail = "its expiry is not told"
	}
	if admin, _ := e.chat.IsAdmin(ctx); admin && f.Status == OK {
		return warning("@%s is a system admin, and so may read every channel", me.Username).mend(chatToken, "Give the bot the role Member.")
	}
	f.Detail = "@" + me.Username + ", " + f.Detail
	return f
}
