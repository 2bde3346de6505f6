package gitlab

import (
	"fmt"
	"net/http"
	"testing"

	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

// A shop is a project in which the client is a Developer.
type shop struct {
	*gitlabsim.Server
	web    *gitlabsim.Project
	dev    *gitlabsim.User
	client *Client
}

func newShop(t *testing.T, options gitlabsim.Options) *shop {
	t.Parallel()
	need.Program(t, "git")
	s := &shop{Server: gitlabsim.Start(options)}
	t.Cleanup(s.Close)
	s.web, s.dev = s.AddProject("shop/web", gitlabsim.Private), s.AddUser(gitlabsim.User{Username: "dev"})
	s.Grant("shop", s.dev, gitlabsim.Developer)
	var err error
	if s.client, err = New(s.URL, s.dev.Token, &http.Client{Transport: http.DefaultTransport}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *shop) propose(files gitlabsim.Files) *gitlabsim.MergeRequest {
	s.web.Commit("main", s.dev, "Start", gitlabsim.Files{"README": "A shop.\n"})
	s.web.Commit("topic", s.dev, "Change", files)
	return s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{SourceBranch: "topic"})
}

func TestADiffIsReadInPagesThatGitLabCanServe(t *testing.T) {
	s, files := newShop(t, gitlabsim.Options{}), gitlabsim.Files{}
	for i := range 70 {
		files[fmt.Sprint("file", i)] = fmt.Sprintln(i)
	}
	if diffs, err := s.client.Diffs(t.Context(), s.web.ID, s.propose(files).IID); err != nil || len(diffs) != len(files) {
		t.Errorf("got %d files, %v", len(diffs), err)
	}
}
