package bot_test

import (
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/gitlabsim"
)

func TestOnCallHearsOfAnEndingTokenOnceADay(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	noon := time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)
	end := noon.AddDate(0, 0, 20)
	s.Config.Enrolled, s.Config.Explain.OnCallChannel = nil, "eng/ci"
	s.Config.GitLab.Token = config.Secret(s.GitLab.AddUser(gitlabsim.User{Username: "robot", Expires: end}).Token)
	warningsAt := func(now time.Time) (texts []string) {
		s.SetTime(now)
		asked := s.Chat.Faults.Calls("", "**/sessions")
		s.Start().Until("the tokens to be looked at", func() bool { return s.Chat.Faults.Calls("", "**/sessions") > asked })
		s.Settle()
		s.Stop()
		for _, post := range s.BotPosts(s.Channel) {
			texts = append(texts, post.Text)
		}
		return texts
	}
	for _, step := range []struct{ days, hours, want int }{{0, 0, 0}, {10, 0, 1}, {10, 6, 1}, {11, 0, 2}} {
		texts := warningsAt(noon.AddDate(0, 0, step.days).Add(time.Duration(step.hours) * time.Hour))
		if len(texts) != step.want || step.want > 0 && !strings.Contains(texts[0], "`gitlab.token` expires on "+end.Format(time.DateOnly)) {
			t.Fatalf("after %+v: %q", step, texts)
		}
	}

	s.Bot.SetTokenExpiry(end)
	s.Config.Fix.Pushers = map[config.Path]config.Pusher{"shop": {Token: config.Secret(s.Dev.GitLab.Token)}}
	s.Dev.GitLab.RevokeToken()
	all := strings.Join(warningsAt(noon.AddDate(0, 0, 11)), "\n")
	if !strings.Contains(all, "`mattermost.token` expires") || !strings.Contains(all, "`fix.pushers.shop.token` has expired or been revoked") {
		t.Error(all)
	}
}
