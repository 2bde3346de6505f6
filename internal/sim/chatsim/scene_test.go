package chatsim_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/mattermost/mattermost/server/public/model"

	"pitcrew/internal/sim/chatsim"
)

// scene is a bot and a developer in one channel, on a clock that stands still.
type scene struct {
	*chatsim.Server
	t        testing.TB
	ctx      context.Context
	bot, dev *chatsim.User
	ci       *chatsim.Channel
	api      *model.Client4 // the bot's
	elapsed  atomic.Int64
}

var epoch = time.Date(2030, time.March, 4, 9, 0, 0, 0, time.UTC)

func newScene(t testing.TB, opts chatsim.Options) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s := &scene{t: t, ctx: ctx}
	opts.Now = func() time.Time { return epoch.Add(time.Duration(s.elapsed.Load())) }
	s.Server = chatsim.Start(opts)
	t.Cleanup(s.Close)
	s.bot, s.dev = s.AddBot("pitcrew"), s.AddUser("dev")
	s.ci = s.AddChannel("eng", "ci", s.bot, s.dev)
	s.api = s.bot.Client()
	return s
}

func (s *scene) advance(d time.Duration) { s.elapsed.Add(int64(d)) }

// send posts as the bot, by default in the scene's channel.
func (s *scene) send(post *model.Post) chatsim.Post {
	if post.ChannelId == "" {
		post.ChannelId = s.ci.ID
	}
	return s.Post(got(s.api.CreatePost(s.ctx, post)).Id)
}

func (s *scene) until(ready func() bool) {
	s.t.Helper()
	check(s.t, s.Wait(s.ctx, ready))
}

// got unwraps a call that must succeed.
func got[T any](value T, _ *model.Response, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// status is that of any call, refused or not.
func status[T any](_ T, resp *model.Response, err error) int {
	if refusal, ok := errors.AsType[*model.AppError](err); ok {
		return refusal.StatusCode
	}
	return resp.StatusCode
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func button(id, label, url string) *model.PostAction {
	return &model.PostAction{
		Id: id, Name: label, Type: model.PostActionTypeButton,
		Integration: &model.PostActionIntegration{URL: url, Context: map[string]any{"label": label}},
	}
}

func buttons(actions ...*model.PostAction) model.StringInterface {
	return model.StringInterface{"attachments": []*model.MessageAttachment{{Actions: actions}}}
}

func messages(list *model.PostList) (texts []string) {
	for _, post := range list.ToSlice() {
		texts = append(texts, post.Message)
	}
	return texts
}
