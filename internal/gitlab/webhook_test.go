package gitlab

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"pitcrew/internal/sim/gitlabsim"
)

type delivery struct {
	header http.Header
	body   []byte
}

// hooked returns a project whose webhook's deliveries are collected once wait is called.
func hooked(t *testing.T, secret string) (*gitlabsim.Server, *gitlabsim.Project, *gitlabsim.Hook, func() []delivery) {
	server := gitlabsim.Start(gitlabsim.Options{})
	t.Cleanup(server.Close)
	arrived := make(chan delivery, 99)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived <- delivery{r.Header, body}
	}))
	t.Cleanup(receiver.Close)
	project := server.AddProject("shop/web", gitlabsim.Private)
	hook := project.AddHook(receiver.URL, secret)
	return server, project, hook, func() (all []delivery) {
		for hook.Wait(); len(arrived) > 0; {
			all = append(all, <-arrived)
		}
		return all
	}
}

func TestParseEvent(t *testing.T) {
	server, project, _, wait := hooked(t, "")
	dev := server.AddUser(gitlabsim.User{Username: "dev"})
	server.Grant("shop", dev, gitlabsim.Maintainer)
	sha := project.Commit("main", dev, "Start", gitlabsim.Files{"a": "a"})
	job := project.AddPipeline("main").AddJob(gitlabsim.Job{Name: "deploy", Status: gitlabsim.Failed, Environment: "staging"})
	deployment := project.Deploy(gitlabsim.Deployment{Environment: "staging", User: dev})
	project.AddRelease(gitlabsim.Release{Tag: "v1", Author: dev})
	request := project.OpenMergeRequest(dev, gitlabsim.Proposal{})
	note, head := request.Comment(dev, "hello"), request.View().SHA

	var got []Event
	for _, d := range wait() {
		event, err := ParseEvent(d.header, d.body)
		if err != nil || event.Key == "" || event.ProjectID != project.ID || event.Project != "shop/web" {
			t.Errorf("got %+v, %v", event, err)
		}
		event.Key, event.ProjectID, event.Project = "", 0, ""
		if event.Kind == ReleaseEvent {
			event.ID = 0
		}
		got = append(got, event)
	}
	for _, want := range []Event{
		{Kind: JobEvent, ID: job.ID, Status: Failed},
		{Kind: PipelineEvent, ID: job.Pipeline.ID, Status: Failed, Ref: "main", SHA: sha},
		{Kind: DeploymentEvent, ID: deployment.ID, Status: Success, Environment: "staging"},
		{Kind: ReleaseEvent, Ref: "v1"},
		{Kind: MergeRequestEvent, ID: request.ID, IID: request.IID, Status: Opened, SHA: head},
		{Kind: NoteEvent, ID: note.ID, IID: request.IID, SHA: head},
	} {
		if !slices.Contains(got, want) {
			t.Errorf("want %+v in\n%+v", want, got)
		}
	}
}

// GitLab switches off a hook whose events are refused, even those that nobody wants.
func TestAnEventOfAnotherShapeIsRead(t *testing.T) {
	event, err := ParseEvent(nil, []byte(`{"object_attributes": {"status": {"name": "To do"}, "id": 7}, "object_kind": "work_item"}`))
	if err != nil || event.Kind != "work_item" || event.ID != 7 {
		t.Errorf("got %+v, %v", event, err)
	}
	for _, body := range []string{`[]`, `{"object_kind": 1}`, `{"object_kind": "push"`} {
		if _, err := ParseEvent(nil, []byte(body)); err == nil {
			t.Errorf("%s is taken for an event", body)
		}
	}
}

func TestReadWebhook(t *testing.T) {
	_, project, hook, wait := hooked(t, "plain")
	signingToken := hook.Sign()
	project.AddPipeline("main").AddJob(gitlabsim.Job{Name: "build"})
	d := wait()[0]
	stale := d.header.Clone()
	stale.Set("Webhook-Timestamp", fmt.Sprint(time.Now().Unix()-60))
	for name, c := range map[string]struct {
		secret string
		delivery
		want bool
	}{
		"the token":        {"plain", d, true},
		"the signature":    {signingToken, d, true},
		"another token":    {"other", d, false},
		"another key":      {"whsec_AAAA", d, false},
		"a changed body":   {signingToken, delivery{d.header, append(d.body, ' ')}, false},
		"a changed time":   {signingToken, delivery{stale, d.body}, false},
		"no secret is set": {"", delivery{http.Header{}, d.body}, false},
	} {
		if got, err := ReadWebhook(c.secret, c.header, bytes.NewReader(c.body)); (err == nil && bytes.Equal(got, c.body)) != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParseEvent(f *testing.F) {
	f.Add([]byte(`{"object_kind": "build", "build_id": 7, "tag": false, "project": {"id": 1}}`))
	f.Add([]byte(`{"object_kind": "merge_request", "object_attributes": {"iid": "x", "last_commit": null}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		event, err := ParseEvent(nil, body)
		if again, _ := ParseEvent(nil, body); again != event || (err == nil) != (event.Key != "") {
			t.Errorf("got %+v, %v, and then %+v", event, err, again)
		}
	})
}
