package gitlabsim_test

import (
	"fmt"
	"testing"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/gitlabsim"
)

func TestWhoSeesWhat(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m, job := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{}), s.web.AddPipeline("main").AddJob(gitlabsim.Job{Name: "test"})
	sees := func(u *gitlabsim.User) []int {
		client := s.as(u)
		return []int{
			status(client.Projects.GetProject(s.web.ID, nil)), status(client.Jobs.GetJob(s.web.ID, job.ID)),
			status(client.MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)), status(client.Projects.ListProjectHooks(s.web.ID, nil)),
		}
	}
	equal(t, "outsider", sees(s.outsider), []int{404, 404, 404, 404})
	equal(t, "guest", sees(s.guest), []int{200, 200, 403, 403})
	equal(t, "developer", sees(s.dev), []int{200, 200, 200, 403})
	equal(t, "admin", sees(s.AddUser(gitlabsim.User{Username: "admin", Admin: true})), []int{200, 200, 200, 200})

	s.web.Configure(func(set *gitlabsim.Settings) { set.Visibility, set.PublicJobs = gitlabsim.Internal, false })
	equal(t, "outsider of an internal project", sees(s.outsider), []int{200, 403, 200, 403})
	equal(t, "external user", sees(s.AddUser(gitlabsim.User{Username: "external", External: true})), []int{404, 404, 404, 404})
	s.dev.SetState(gitlabsim.Blocked)
	equal(t, "blocked", sees(s.dev), []int{403, 403, 403, 403})
	equal(t, "a parameter that is not implemented", status(s.as(s.maintainer).Projects.GetProject(s.web.ID, &gitlab.GetProjectOptions{Statistics: new(true)})), 400)
}

func TestTokens(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.SetTime(time.Date(2030, 1, 1, 23, 0, 0, 0, time.UTC))
	m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
	client := s.as(s.AddUser(gitlabsim.User{Username: "bot", Admin: true, Scopes: []string{"read_api"}, Expires: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)}))

	token := got(client.PersonalAccessTokens.GetSinglePersonalAccessToken())
	equal(t, "token", fmt.Sprint(token.Scopes, token.ExpiresAt, token.Active), "[read_api] 2030-01-02 true")
	equal(t, "is_admin", []bool{got(client.Users.CurrentUser()).IsAdmin, got(s.as(s.dev).Users.CurrentUser()).IsAdmin}, []bool{true, false})
	equal(t, "writing", status(client.Notes.CreateMergeRequestNote(s.web.ID, m.IID, &gitlab.CreateMergeRequestNoteOptions{Body: new("Hello")})), 403)
	s.Advance(time.Hour)
	equal(t, "expired", status(client.Users.CurrentUser()), 401)
	s.dev.RevokeToken()
	equal(t, "revoked", status(s.as(s.dev).Users.CurrentUser()), 401)
}

func TestUsersAndMembers(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.Grant("shop/backend", s.guest, gitlabsim.Developer)
	client := s.as(s.dev)
	describe := func(m *gitlab.GroupMember) string { return fmt.Sprint(m.Username, " ", m.AccessLevel) }
	equal(t, "direct", each(got(client.Groups.ListGroupMembers("shop/backend", nil)), describe), []string{"guest 30"})
	equal(t, "inherited", each(got(client.Groups.ListAllGroupMembers("shop/backend", nil)), describe), []string{"guest 30", "reporter 20", "dev 30", "maintainer 40"})
	equal(t, "no member", status(client.ProjectMembers.GetInheritedProjectMember(s.web.ID, s.outsider.ID)), 404)

	search := &gitlab.ListUsersOptions{Search: &s.reporter.Email}
	admin := s.as(s.AddUser(gitlabsim.User{Username: "admin", Admin: true}))
	equal(t, "found by a private address", []int{len(got(client.Users.ListUsers(search))), len(got(admin.Users.ListUsers(search)))}, []int{0, 1})

	s.reporter.SetStatus("Away")
	s.reporter.SetBusy(true)
	away := got(client.Users.GetUserStatus(s.reporter.ID))
	equal(t, "status", fmt.Sprint(away.Message, " ", away.Availability), "Away busy")
}
