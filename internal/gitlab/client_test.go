package gitlab

import (
	"fmt"
	"net/http"
	"testing"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
	"pitcrew/parsers/diff"
)

// A shop is a project in which the client is a Developer.
type shop struct {
	*gitlabsim.Server
	web    *gitlabsim.Project
	dev    *gitlabsim.User
	client *Client
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	need.Program(t, "git")
	s := &shop{Server: gitlabsim.Start(gitlabsim.Options{})}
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
	s, files := newShop(t), gitlabsim.Files{}
	for i := range 70 {
		files[fmt.Sprint("file", i)] = fmt.Sprintln(i)
	}
	if diffs, err := s.client.Diffs(t.Context(), s.web.ID, s.propose(files).IID); err != nil || len(diffs) != len(files) {
		t.Errorf("got %d files, %v", len(diffs), err)
	}
}

func TestAThreadOnSeveralLines(t *testing.T) {
	s := newShop(t)
	request, err := s.client.MergeRequest(t.Context(), s.web.ID, s.propose(gitlabsim.Files{"README": "A shop.\nOne.\nTwo.\n"}).IID)
	if err != nil {
		t.Fatal(err)
	}
	at := Position{OldPath: "README", Path: "README", First: diff.Line{Op: diff.Added, Old: 2, New: 2}, Last: diff.Line{Op: diff.Added, Old: 2, New: 3}}
	for _, refused := range []bool{false, true} {
		if refused {
			s.Faults.Add(faults.Fault{Method: http.MethodPost, Times: 1, Status: http.StatusBadRequest})
		}
		thread, err := s.client.StartThread(t.Context(), request, at, "Why?")
		if err != nil {
			t.Fatal(err)
		}
		if got := thread.Notes[0].Position; got.NewLine != 3 || (got.LineRange == nil) != refused {
			t.Errorf("with the range refused %v: got %+v", refused, got)
		}
	}
}

func TestConflictsAreKnownAfterTheTargetHasMoved(t *testing.T) {
	s := newShop(t)
	iid := s.propose(gitlabsim.Files{"README": "Ours.\n"}).IID
	s.web.Commit("main", s.dev, "Clash", gitlabsim.Files{"README": "Theirs.\n"})
	if listed, err := s.client.OpenMergeRequests(t.Context(), s.web.ID, 1); err != nil || listed[0].HasConflicts {
		t.Fatalf("a list knows of conflicts that nobody has looked for: %v", err)
	}
	if request, err := s.client.CheckedMergeRequest(t.Context(), s.web.ID, iid); err != nil || !request.HasConflicts {
		t.Errorf("got %+v, %v", request, err)
	}
}

func TestTheLimitOfOneEndpointHoldsUpNoOther(t *testing.T) {
	s := newShop(t)
	s.Faults.Add(faults.Fault{
		Path: "/api/v4/users/*", Status: http.StatusTooManyRequests,
		Header: http.Header{"Retry-After": {"600"}, "Content-Type": {"application/json"}}, Body: `{"message": {"error": "Try again later."}}`,
	})
	for id := range int64(3) {
		if _, err := s.client.User(t.Context(), id+1); err == nil || Rejected(err) {
			t.Errorf("got %v", err)
		}
	}
	if _, err := s.client.Project(t.Context(), s.web.ID); err != nil || s.Faults.Calls("", "/api/v4/users/*") != 1 {
		t.Errorf("got %v, and %d requests past the limit", err, s.Faults.Calls("", "/api/v4/users/*"))
	}
}

func TestSettingsAreFoundByEitherName(t *testing.T) {
	s := newShop(t)
	retries := func(files gitlabsim.Files) bool {
		s.web.Commit("main", s.dev, "Change", files)
		settings, err := s.client.Settings(t.Context(), s.web.ID)
		if err != nil {
			t.Fatal(err)
		}
		return settings.Explain.AutoRetry
	}
	const on, off = "explain: {auto_retry: true}\n", "explain: {auto_retry: false}\n"
	if !retries(gitlabsim.Files{".pitcrew.yaml": on}) || retries(gitlabsim.Files{".pitcrew.yml": off}) {
		t.Error("the wrong file counts")
	}
	retries(gitlabsim.Files{".pitcrew.yml": gitlabsim.Deleted, ".pitcrew.yaml": gitlabsim.Deleted})
	s.Faults.Reset()
	if retries(gitlabsim.Files{"README": "No settings.\n"}) || s.Faults.Calls("", "") != 1 || !retries(gitlabsim.Files{".pitcrew.yml": on}) {
		t.Error("a project with no settings costs two calls each time, or its new ones are not seen at once")
	}
}
