package bot_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
)

const diskError = "cp: error writing '/cache/app.tar': No space left on device"

// retriable returns a job whose answer has a Retry button.
func retriable(s *stage.Stage) *gitlabsim.Build {
	project := s.GitLab.AddProject("shop/web", gitlabsim.Private)
	project.Commit("main", s.Dev.GitLab, "Start", gitlabsim.Files{"a": "a"})
	project.Commit("topic", s.Dev.GitLab, "Go on", gitlabsim.Files{"a": "b"})
	return project.AddPipeline("topic").AddJob(gitlabsim.Job{Name: "pack", Status: gitlabsim.Failed, Trace: stage.Trace("make", diskError)})
}

func post(t *testing.T, s *stage.Stage, route string, header http.Header, body []byte) int {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, string(s.Config.PublicURL)+route, bytes.NewReader(body))
	maps.Copy(request.Header, header)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func TestOneTableServesMentionsDirectMessagesAndTheSlashCommand(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	for typed, want := range map[string]string{
		"HELP!":          "- `explain LINK` Say why",
		"help   watch":   "- `watch [GROUP/PROJECT",
		"wacth shop/web": "Did you mean `@pitcrew watch",
		"unwatch":        "Use `@pitcrew unwatch GROUP/PROJECT`",
		"good morning":   "Paste the link of a failed job",
	} {
		s.Reply(s.Dev.Post(s.Channel, "@pitcrew "+typed), want)
		s.Reply(s.Dev.Post(s.Dev.DirectWith(s.Bot.User), typed), want)
		if shown, err := s.Dev.Slash(s.Channel, "", "/pitcrew "+typed); err != nil || !strings.Contains(shown, want) {
			t.Errorf("/pitcrew %s: got %q, %v", typed, shown, err)
		}
	}
}

func TestTheSlashCommandAnswersDirectlyWhereTheBotCannotPost(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	if _, err := s.Dev.Slash(s.Chat.AddChannel("eng", "elsewhere", s.Dev.User), "", "/pitcrew "+retriable(s).URL()); err != nil {
		t.Fatal(err)
	}
	s.Direct(s.Dev, diskError)
}

func TestWithNoInboundAddressButtonsAreTyped(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	s.Config.PublicURL = ""
	s.Start()
	job := retriable(s)
	answer := s.Reply(s.Dev.Post(s.Channel, job.URL()), "**Retry:** reply `@pitcrew retry ")
	_, twin, _ := strings.Cut(answer.Text, "**Retry:** reply ")

	s.Dev.Reply(answer, strings.Trim(twin, "`"))
	s.Until("the retry", func() bool { return job.Pipeline.Job("pack") != job })
	job.Pipeline.Job("pack").Finish(gitlabsim.Job{})
	if s.Reply(answer, "has passed"); len(answer.Buttons) > 0 {
		t.Errorf("buttons that lead nowhere: %v", answer.Buttons)
	}
}

func TestAButtonWorksOnlyAsSignedAndOnItsOwnPost(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	asked := s.Dev.Post(s.Channel, retriable(s).URL())
	answer := s.Reply(asked, "Retry")
	s.Settle()
	press := func(on chatsim.Post, changes map[string]any) int {
		context := maps.Clone(answer.Attachments[0].Actions[0].Integration.Context)
		maps.Copy(context, changes)
		body, _ := json.Marshal(map[string]any{"user_id": s.Dev.ID, "post_id": on.ID, "context": context})
		return post(t, s, "/mattermost/button", nil, body)
	}
	got := fmt.Sprint(press(answer, map[string]any{"command": "unlink"}), press(answer, map[string]any{"signature": ""}), press(asked, nil), press(answer, nil))
	if got != "403 403 403 200" {
		t.Errorf("got %s", got)
	}
}

func TestRoutesAreClosedWithoutTheirSecret(t *testing.T) {
	t.Parallel()
	form := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	for _, secretsSet := range []bool{true, false} {
		s := stage.New(t, stage.Options{})
		if !secretsSet {
			s.Config.GitLab.WebhookSecret, s.Config.Mattermost.CommandTokens = "", nil
		}
		s.Start()
		for _, token := range []string{"", "wrong"} {
			hook := post(t, s, "/gitlab/webhook", http.Header{"X-Gitlab-Token": {token}}, []byte("{}"))
			slash := post(t, s, "/mattermost/command", form, []byte("text=help&token="+token))
			if hook != http.StatusUnauthorized || slash != http.StatusUnauthorized {
				t.Errorf("token %q: got %d and %d", token, hook, slash)
			}
		}
	}
}

func TestOtherBotsAreIgnoredAndPeopleCapped(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{})
	s.Config.People.RequestLimit = 3
	other := s.Chat.AddBot("other")
	s.Channel.Add(other)
	s.Start()
	other.Post(s.Channel, "@pitcrew help "+retriable(s).URL())
	for range 6 {
		s.Dev.Post(s.Channel, "@pitcrew help")
	}
	s.Settle()
	if inChannel, direct := s.BotPosts(s.Channel), s.BotPosts(s.Dev.DirectWith(s.Bot.User)); len(inChannel) != 3 || len(direct) == 0 || len(direct) > 2 {
		t.Errorf("got %d replies, and directly %v", len(inChannel), direct)
	}
	s.Direct(s.Dev, "people.request_limit")
	s.Reply(s.Maintainer.Post(s.Channel, "@pitcrew help"), "explain LINK")
}

func TestACommandOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{Patience: 2 * time.Minute}).Start()
	s.GitLab.AddProject("shop/web", gitlabsim.Private)
	mend := s.GitLab.Faults.Add(faults.Fault{Path: "/api/v4/projects/*", Status: http.StatusNotImplemented})
	asked := s.Dev.Post(s.Channel, "@pitcrew testers list shop/web")
	s.Reply(asked, "I keep trying")
	mend()
	s.Reply(asked, "shop/web")
}

func TestTheOfferOfAFixOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{Patience: 2 * time.Minute}).Start()
	job := retriable(s).Pipeline.AddJob(gitlabsim.Job{Name: "format", Status: gitlabsim.Failed, Trace: stage.Trace(`test -z "$(gofmt -l .)"`, "cart.go")})
	mend := s.GitLab.Faults.Add(faults.Fault{Path: "**/repository/files/**", Status: http.StatusNotImplemented})
	asked := s.Dev.Post(s.Channel, job.URL())
	s.Until("the history to fail", func() bool {
		return s.Count(`SELECT count(*) FROM river_job WHERE kind = 'explain_history' AND errors IS NOT NULL`) > 0
	})
	mend()
	s.Until("the offer", func() bool {
		shown := s.Reply(asked, "").Content()
		return strings.Contains(shown, "Try fix with AI") || strings.Contains(shown, "I could try a fix")
	})
}
