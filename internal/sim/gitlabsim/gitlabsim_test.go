package gitlabsim_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

// shop is a GitLab with one private project, and a user for each role in its group.
type shop struct {
	*gitlabsim.Server
	t                                          *testing.T
	web                                        *gitlabsim.Project
	outsider, guest, reporter, dev, maintainer *gitlabsim.User
}

func newShop(t *testing.T, options gitlabsim.Options) *shop {
	t.Parallel()
	need.Program(t, "git")
	s := &shop{Server: gitlabsim.Start(options), t: t}
	t.Cleanup(s.Close)
	s.web = s.AddProject("shop/web", gitlabsim.Private)
	s.outsider, s.guest = s.member("outsider", gitlabsim.NoAccess), s.member("guest", gitlabsim.Guest)
	s.reporter, s.dev = s.member("reporter", gitlabsim.Reporter), s.member("dev", gitlabsim.Developer)
	s.maintainer = s.member("maintainer", gitlabsim.Maintainer)
	return s
}

func (s *shop) member(name string, role gitlabsim.Role) *gitlabsim.User {
	u := s.AddUser(gitlabsim.User{Username: name})
	s.Grant("shop", u, role)
	return u
}

// as is the official client with a user's token.
func (s *shop) as(u *gitlabsim.User) *gitlab.Client {
	return must(gitlab.NewClient(u.Token, gitlab.WithBaseURL(s.URL), gitlab.WithoutRetries()))
}

// propose commits to main and then to the branch "topic", and opens a merge request.
func (s *shop) propose(before, after gitlabsim.Files) *gitlabsim.MergeRequest {
	s.web.Commit("main", s.maintainer, "Start", before)
	s.web.Commit("topic", s.dev, "Change", after)
	return s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{SourceBranch: "topic"})
}

// listen adds a hook whose events are only recorded.
func (s *shop) listen(events ...gitlabsim.Event) *gitlabsim.Hook {
	receiver := httptest.NewServer(http.NotFoundHandler())
	s.t.Cleanup(receiver.Close)
	hook := s.web.AddHook(receiver.URL, "", events...)
	hook.Hold()
	return hook
}

func parsed[Event any](d *gitlabsim.Delivery) Event {
	return must(gitlab.ParseWebhook(gitlab.EventType(d.Event), d.Body)).(Event)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// got is the result of a call that must succeed.
func got[T any](value T, _ *gitlab.Response, err error) T { return must(value, err) }

func status[T any](_ T, response *gitlab.Response, err error) int { return bare(response, err) }

// bare is status for a call that has no result.
func bare(response *gitlab.Response, err error) int {
	if response == nil {
		panic(err)
	}
	return response.StatusCode
}

func each[T, U any](items []T, convert func(T) U) []U {
	var converted []U
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintln(&text, "line", i)
	}
	return text.String()
}
