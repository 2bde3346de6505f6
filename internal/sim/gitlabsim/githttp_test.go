package gitlabsim_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
)

// clone is a user's checkout, driven by the real git.
type clone struct {
	t   *testing.T
	dir string
}

func address(p *gitlabsim.Project, u *gitlabsim.User) string {
	if u == nil {
		return p.URL() + ".git"
	}
	return strings.Replace(p.URL(), "://", "://any:"+u.Token+"@", 1) + ".git"
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.CommandContext(c.t.Context(), "git", append([]string{"-c", "user.name=Someone Else", "-c", "user.email=else@example.test"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("git %q: %v: %s", args, err, out)
	}
	return out
}

func (c clone) refused(why string, args ...string) {
	c.t.Helper()
	if out, err := c.try(args...); err == nil || !strings.Contains(out, why) {
		c.t.Errorf("git %q was not refused with %q: %v: %s", args, why, err, out)
	}
}

func (s *shop) clone(p *gitlabsim.Project, u *gitlabsim.User) clone {
	c := clone{s.t, s.t.TempDir()}
	c.git("clone", "--quiet", "--template=", address(p, u), ".")
	return c
}

func TestWhoMayFetchAndPush(t *testing.T) {
	s := newShop(t, gitlabsim.Options{SubPath: "/gitlab"})
	s.propose(nil, nil)
	reader := s.AddUser(gitlabsim.User{Username: "reader", Scopes: []string{"read_repository"}, Admin: true})
	c := s.clone(s.web, reader)

	c.refused("could not read Username", "fetch", address(s.web, nil))
	c.refused("Authentication failed", "fetch", address(s.web, &gitlabsim.User{Token: "wrong"}))
	c.refused("could not be found", "fetch", address(s.web, s.outsider))
	c.refused("not allowed to download", "fetch", address(s.web, s.guest))
	c.refused("not allowed to push", "push", address(s.web, s.reporter), "HEAD:new")
	c.refused("not allowed to upload", "push", address(s.web, reader), "HEAD:new")

	s.web.Configure(func(set *gitlabsim.Settings) { set.Visibility, set.Archived = gitlabsim.Public, true })
	c.git("-c", "protocol.version=0", "fetch", address(s.web, nil), "refs/merge-requests/1/head")
	c.refused("archived", "push", address(s.web, s.maintainer), "HEAD:new")
}

func TestProtectedBranches(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	start := s.web.Commit("main", s.maintainer, "Start", nil)
	s.web.Configure(func(set *gitlabsim.Settings) {
		set.Protected["release/*"], set.Protected["*-open"] = gitlabsim.Maintainer, gitlabsim.Developer
	})
	c := s.clone(s.web, s.dev)
	c.git("commit", "--allow-empty", "--message=Change")

	c.refused("protected branches", "push", "origin", "HEAD:main", "HEAD:innocent")
	c.refused("protected branches", "push", "origin", "HEAD:release/1/2")
	c.refused("not allowed to update", "push", "origin", "HEAD:refs/merge-requests/1/head")
	equal(t, "branches", s.web.Branches(), map[string]string{"main": start})

	c.git("push", "origin", "HEAD:release/1-open", "HEAD:free")
	c.refused("force push", "push", "--force", "origin", "HEAD~1:release/1-open")
	c.refused("web interface", "push", "origin", ":release/1-open")
	c.git("push", "--force", "origin", "HEAD~1:free")

	branches := s.as(s.dev).Branches
	equal(t, "by a wildcard", got(branches.GetBranch(s.web.ID, "release/1-open")).Protected, true)
	equal(t, "rules", len(got(s.as(s.dev).ProtectedBranches.ListProtectedBranches(s.web.ID, nil))), 3)
	equal(t, "deleting", []int{
		bare(s.as(s.reporter).Branches.DeleteBranch(s.web.ID, "free")), bare(branches.DeleteBranch(s.web.ID, "release/1-open")),
		bare(branches.DeleteBranch(s.web.ID, "free")), bare(branches.DeleteBranch(s.web.ID, "free")),
	}, []int{403, 400, 204, 404})
}

func TestAPushUpdatesItsMergeRequest(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(gitlabsim.Files{"a": "1\n"}, gitlabsim.Files{"a": "2\n"})
	before, hook, c := m.View().SHA, s.listen(), s.clone(s.web, s.dev)
	c.git("switch", "topic")
	large := make([]byte, 2<<20) // git sends a large push in another way
	must(rand.Read(large))
	must(0, os.WriteFile(c.dir+"/large", large, 0o644))
	c.git("add", "large")
	c.git("commit", "--message=Add a file")
	c.git("push")
	head := c.git("rev-parse", "HEAD")

	versions := got(s.as(s.dev).MergeRequests.GetMergeRequestDiffVersions(s.web.ID, m.IID, nil))
	equal(t, "versions", each(versions, func(v *gitlab.MergeRequestDiffVersion) string { return v.HeadCommitSHA + " " + v.RealSize }), []string{head + " 2", before + " 1"})
	equal(t, "author", got(s.as(s.dev).Commits.GetCommit(s.web.ID, head, nil)).AuthorName, "Someone Else")
	expect.Shows(t, c.git("ls-remote"), head+"\t"+m.Ref())

	events := hook.Take()
	push, update := parsed[*gitlab.PushEvent](events[0]), parsed[*gitlab.MergeEvent](events[1]).ObjectAttributes
	equal(t, "push event", []string{push.Ref, push.Before, push.After, push.UserUsername, push.Commits[0].Title}, []string{"refs/heads/topic", before, head, "dev", "Add a file"})
	equal(t, "merge request event", []string{update.Action, update.OldRev, update.LastCommit.ID}, []string{"update", before, head})

	c.git("push", "origin", ":topic")
	equal(t, "without its branch", m.View().State, gitlabsim.Closed)
}

func TestTheFirstPushAndATag(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	c := s.clone(s.web, s.maintainer)
	c.git("commit", "--allow-empty", "--message=Start")
	c.git("tag", "--annotate", "--message=One", "v1")
	c.git("push", "origin", "HEAD:main", "v1")
	equal(t, "tag", got(s.as(s.dev).Tags.GetTag(s.web.ID, "v1")).Commit.ID, s.web.Branches()["main"])
}

func TestAMergeRequestFromAFork(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	s.web.Configure(func(set *gitlabsim.Settings) { set.Visibility = gitlabsim.Public })
	s.runsPipelines(`a: {script: "test -f new", only: [merge_requests]}`, nil)
	fork, stranger := s.web.Fork("outsider/web", s.outsider), s.AddProject("outsider/other", gitlabsim.Public)
	fork.Commit("topic", s.outsider, "Add a file", gitlabsim.Files{"new": "1\n"})
	options := &gitlab.CreateMergeRequestOptions{
		Title: new("Add"), SourceBranch: new("topic"), TargetBranch: new("main"), TargetProjectID: &stranger.ID, AllowCollaboration: new(true),
	}
	equal(t, "into an unrelated project", status(s.as(s.outsider).MergeRequests.CreateMergeRequest(fork.ID, options)), 422)

	c := s.clone(fork, s.dev)
	c.git("switch", "topic")
	c.git("commit", "--allow-empty", "--message=Help")
	c.refused("not allowed to push", "push")
	options.TargetProjectID = &s.web.ID
	opened := got(s.as(s.outsider).MergeRequests.CreateMergeRequest(fork.ID, options))
	equal(t, "projects", []int64{opened.ProjectID, opened.SourceProjectID, got(s.as(s.dev).Projects.GetProject(fork.ID, nil)).ForkedFromProject.ID}, []int64{s.web.ID, fork.ID, s.web.ID})
	c.git("push")
	c.refused("not allowed to push", "push", "origin", "HEAD:other")

	m := s.web.MergeRequests()[0]
	expect.Shows(t, c.git("ls-remote", address(s.web, s.dev)), c.git("rev-parse", "HEAD")+"\t"+m.Ref())
	equal(t, "pipelines in the fork", each(fork.Pipelines(), s.outcome), []string{"success: a=success", "success: a=success"})
	equal(t, "head pipeline's project", got(s.as(s.dev).MergeRequests.GetMergeRequest(s.web.ID, m.IID, nil)).HeadPipeline.ProjectID, fork.ID)
	m.Merge(s.maintainer)
	merged, _ := s.web.File("main", "new")
	equal(t, "merged", merged, "1\n")
}

func TestARenamedProject(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	m := s.propose(nil, nil)
	c := s.clone(s.web, s.dev)
	s.web.Rename("shop/front/site")

	client := s.as(s.dev)
	expect.Shows(t, got(client.MergeRequests.GetMergeRequest("shop/web", m.IID, nil)).WebURL, "/shop/front/site/")
	note := &gitlab.CreateMergeRequestNoteOptions{Body: new("Hello")}
	equal(t, "writing to the old path", status(client.Notes.CreateMergeRequestNote("shop/web", m.IID, note)), 405)
	equal(t, "writing by id", status(client.Notes.CreateMergeRequestNote(s.web.ID, m.IID, note)), 201)
	equal(t, "the old path for an outsider", status(s.as(s.outsider).Projects.GetProject("shop/web", nil)), 404)
	equal(t, "in its group", len(got(client.Groups.ListGroupProjects("shop/front", nil))), 1)
	c.git("fetch")
}
