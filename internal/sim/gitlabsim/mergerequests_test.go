package gitlabsim_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/gitlabsim"
)

func TestCreatingAMergeRequest(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.web.Commit("main", s.maintainer, "Start", nil)
	s.web.Commit("topic", s.dev, "Change", gitlabsim.Files{"a": "1\n"})
	create := func(u *gitlabsim.User, title, source string) (*gitlab.MergeRequest, *gitlab.Response, error) {
		return s.as(u).MergeRequests.CreateMergeRequest(s.web.ID, &gitlab.CreateMergeRequestOptions{
			Title: &title, SourceBranch: &source, TargetBranch: new("main"), AssigneeID: &s.outsider.ID, RemoveSourceBranch: new(true),
		})
	}
	equal(t, "refusals", []int{
		status(create(s.reporter, "Fix", "topic")), status(create(s.dev, "Fix", "none")), status(create(s.dev, "Fix", "main")),
		status(create(s.dev, strings.Repeat("я", 256), "topic")),
	}, []int{403, 400, 400, 400})

	m := got(create(s.dev, "Draft: Fix", "topic"))
	equal(t, "at first", fmt.Sprint(m.Draft, " ", m.DetailedMergeStatus, " ", m.DiffRefs.HeadSha, len(m.Assignees)), "true preparing 0")
	equal(t, "later", got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).ChangesCount, "1")
	equal(t, "a second one", status(create(s.dev, "Fix", "topic")), 409)

	got(s.as(s.dev).MergeRequests.UpdateMergeRequest(s.web.ID, m.IID, &gitlab.UpdateMergeRequestOptions{Title: new("Fix")}))
	merged := s.web.MergeRequests()[0].Merge(s.maintainer)
	equal(t, "branches", s.web.Branches(), map[string]string{"main": merged})
}

func TestApprovals(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
	old, head := m.View().SHA, m.Push(s.dev, "More", nil)
	approve := func(u *gitlabsim.User, sha string) int {
		return status(s.as(u).MergeRequestApprovals.ApproveMergeRequest(s.web.ID, m.IID, &gitlab.ApproveMergeRequestOptions{SHA: &sha}))
	}
	withdraw := func() int {
		return bare(s.as(s.maintainer).MergeRequestApprovals.UnapproveMergeRequest(s.web.ID, m.IID))
	}
	equal(t, "statuses", []int{
		approve(s.reporter, head), approve(s.maintainer, old), approve(s.maintainer, head), approve(s.maintainer, head), withdraw(), withdraw(),
	}, []int{401, 409, 201, 401, 201, 404})
}

func TestLargeDiffs(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(nil, gitlabsim.Files{"a": "small\n", "b": numbered(1, 3000), "c": numbered(1, 30_000), "d": "\x00binary"})
	diffs := got(s.as(s.dev).MergeRequests.ListMergeRequestDiffs(s.web.ID, m.IID, nil))
	equal(t, "diffs", each(diffs, func(d *gitlab.MergeRequestDiff) string {
		return fmt.Sprintf("%t %t %.12s", d.Collapsed, d.TooLarge, d.Diff)
	}),
		[]string{"false false @@ -0,0 +1 @", "true false ", "false true ", "false false Binary files"})

	many := gitlabsim.Files{}
	for i := range 1000 {
		many[fmt.Sprint("many/", i)] = "same\n"
	}
	m.Push(s.dev, "Add many", many)
	equal(t, "count", got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).ChangesCount, "1000+")
	page, response, err := s.as(s.dev).MergeRequests.ListMergeRequestDiffs(s.web.ID, m.IID, nil)
	equal(t, "page and total", []int{len(must(page, err)), int(response.TotalItems)}, []int{20, 1000})
}

func TestAFileThatBecomesALink(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(gitlabsim.Files{"a": "1\n"}, gitlabsim.Files{"b": "2\n"})
	c := s.clone(s.web, s.dev)
	c.git("switch", "topic")
	must(0, errors.Join(os.Remove(c.dir+"/a"), os.Symlink("b", c.dir+"/a")))
	c.git("commit", "--all", "--message=Link")
	c.git("push")
	diffs := got(s.as(s.dev).MergeRequests.ListMergeRequestDiffs(s.web.ID, m.IID, nil))
	equal(t, "diffs", []string{diffs[0].BMode, diffs[1].Diff}, []string{"120000", "@@ -0,0 +1 @@\n+2\n"})
}

func TestConflicts(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(gitlabsim.Files{"a": "1\n"}, gitlabsim.Files{"a": "2\n"})
	state := func() string {
		return got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).DetailedMergeStatus
	}
	equal(t, "at first", state(), "mergeable")
	s.web.Commit("main", s.maintainer, "Clash", gitlabsim.Files{"a": "3\n"})
	equal(t, "after the target moved", []string{state(), state()}, []string{"unchecked", "conflict"})
}

// company has 2,000 users, and 10,000 open merge requests in 500 projects.
func company(b *testing.B) *gitlab.Client {
	s := gitlabsim.Start(gitlabsim.Options{})
	b.Cleanup(s.Close)
	users := make([]*gitlabsim.User, 2000)
	for i := range users {
		users[i] = s.AddUser(gitlabsim.User{Username: fmt.Sprint("dev", i)})
		s.Grant("shop", users[i], gitlabsim.Developer)
	}
	for i := range 500 {
		p := s.AddProject(fmt.Sprint("shop/app", i), gitlabsim.Private)
		for j := range 20 {
			p.OpenMergeRequest(users[i], gitlabsim.Proposal{Reviewers: []*gitlabsim.User{users[(i*20+j)%len(users)]}})
		}
	}
	return must(gitlab.NewClient(users[0].Token, gitlab.WithBaseURL(s.URL)))
}

func BenchmarkCompany(b *testing.B) {
	b.Run("set up", func(b *testing.B) {
		for b.Loop() {
			company(b)
		}
	})
	client, page := company(b), gitlab.ListOptions{Page: 15, PerPage: 100}
	for name, call := range map[string]func(){
		"100 merge requests": func() {
			got(client.MergeRequests.ListGroupMergeRequests("shop", &gitlab.ListGroupMergeRequestsOptions{ListOptions: page, State: new("opened"), OrderBy: new("updated_at")}))
		},
		"one merge request": func() { got(client.MergeRequests.GetMergeRequest("shop/app400", 20, nil)) },
		"100 members": func() {
			got(client.ProjectMembers.ListAllProjectMembers("shop/app400", &gitlab.ListProjectMembersOptions{ListOptions: page}))
		},
		"a user by name": func() { got(client.Users.ListUsers(&gitlab.ListUsersOptions{Username: new("dev1500")})) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call()
			}
		})
	}
}
