package gitlabsim_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"pitcrew/internal/sim/gitlabsim"
)

func TestHooksThroughTheAPI(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	key := []byte(rand.Text() + rand.Text())[:32]
	received := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), must(io.ReadAll(r.Body)))
		signed := r.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
		received <- fmt.Sprintf("%s %s %q %t", r.URL.Path, r.Header.Get("X-Gitlab-Event"), r.Header.Get("X-Gitlab-Token"), signed)
	}))
	defer receiver.Close()
	projects := s.as(s.maintainer).Projects

	options := &gitlab.AddProjectHookOptions{
		URL: new(receiver.URL + "/a"), Token: new("secret"), SigningToken: new("whsec_" + base64.StdEncoding.EncodeToString(key)), NoteEvents: new(true),
	}
	equal(t, "as a developer", status(s.as(s.dev).Projects.AddProjectHook(s.web.ID, options)), 403)
	equal(t, "a bad address", status(projects.AddProjectHook(s.web.ID, &gitlab.AddProjectHookOptions{URL: new("nowhere")})), 422)
	hook := got(projects.AddProjectHook(s.web.ID, options))
	equal(t, "switches", []bool{hook.PushEvents, hook.NoteEvents, hook.MergeRequestsEvents}, []bool{true, true, false})
	m := s.web.OpenMergeRequest(s.dev, gitlabsim.Proposal{})
	m.Comment(s.dev, "Hello")
	equal(t, "delivery", <-received, `/a Note Hook "secret" true`)

	got(projects.EditProjectHook(s.web.ID, hook.ID, &gitlab.EditProjectHookOptions{URL: new(receiver.URL + "/b"), NoteEvents: new(false), MergeRequestsEvents: new(true)}))
	m.Comment(s.dev, "Bye\n/close")
	equal(t, "after a new address", <-received, `/b Merge Request Hook "" true`)
	must(projects.DeleteProjectHook(s.web.ID, hook.ID))
	equal(t, "left", len(got(projects.ListProjectHooks(s.web.ID, nil))), 0)
}

func TestLocalHooksCanBeForbidden(t *testing.T) {
	s := newShop(t, gitlabsim.Options{NoLocalHooks: true})
	equal(t, "status", status(s.as(s.maintainer).Projects.AddProjectHook(s.web.ID, &gitlab.AddProjectHookOptions{URL: &s.URL})), 422)
}

func TestTheOfficialClientReadsEveryEvent(t *testing.T) {
	s := newShop(t, gitlabsim.Options{})
	hook := s.listen()
	m := s.renamed()
	m.CommentOnLine(s.dev, "added.go", 1, "Look")
	m.SetReviewers(s.dev, s.maintainer)
	m.Award(s.dev, "thumbsup")
	m.Approve(s.maintainer)
	s.web.AddPipeline(m.Ref(), gitlabsim.WithJobs(gitlabsim.Job{Name: "test", Status: gitlabsim.Failed}))
	s.web.AddRelease(gitlabsim.Release{Tag: "v1", Author: s.maintainer})
	s.web.Deploy(gitlabsim.Deployment{Environment: "production", Ref: "v1", User: s.maintainer})
	s.web.DeleteBranch("topic", s.dev)

	kinds := map[gitlabsim.Event]bool{}
	for _, d := range hook.Take() {
		if _, err := gitlab.ParseWebhook(gitlab.EventType(d.Event), d.Body); err != nil {
			t.Errorf("%s: %v", d.Event, err)
		}
		kinds[d.Event] = true
	}
	equal(t, "kinds of event", len(kinds), 9)
}
