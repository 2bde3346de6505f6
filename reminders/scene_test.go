package reminders_test

import (
	"strings"
	"testing"
	"time"

	"pitcrew/bot"
	"pitcrew/bot/stage"
	"pitcrew/internal/services"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
)

// march returns a time in March 2027, in UTC. The 8th is a Monday; the clocks go
// forward on the 14th in New York, and on the 28th in Berlin.
func march(day, hour, minute int) time.Time {
	return time.Date(2027, time.March, day, hour, minute, 0, 0, time.UTC)
}

// A scene is a stage at noon on Monday, with a private project, two reviewers and no webhooks.
type scene struct {
	*stage.Stage
	t             *testing.T
	project       *gitlabsim.Project
	first, second stage.Person
}

// paid is a GitLab that seats more than one reviewer.
var paid = stage.Options{GitLab: gitlabsim.Options{ManyReviewers: true}}

func newScene(t *testing.T, options stage.Options) *scene {
	t.Helper()
	s := &scene{Stage: stage.New(t, options), t: t}
	s.SetTime(march(8, 12, 0))
	s.Config.People.RequestLimit = 1000
	s.first, s.second = s.Person("first", gitlabsim.Developer), s.Person("second", gitlabsim.Developer)
	s.project = s.GitLab.AddProject("shop/web", gitlabsim.Private)
	return s
}

// start returns once the group is enrolled: what is opened from then on is new.
func (s *scene) start() *scene {
	s.t.Helper()
	s.Start().Later()
	return s
}

// addReplica runs a second bot on the same database until the test ends.
func (s *scene) addReplica(queues ...string) {
	s.t.Helper()
	settings := s.Config
	settings.Listen, settings.Queues = "", queues
	clients, err := services.New(settings)
	if err != nil {
		s.t.Fatal(err)
	}
	ended := make(chan error)
	go func() {
		ended <- bot.Run(s.t.Context(), bot.Options{Services: clients, Log: clients.Logger(s.t.Output()), Now: s.Now})
	}()
	s.t.Cleanup(func() {
		if err := <-ended; err != nil {
			s.t.Error(err)
		}
	})
	s.Until("the replica to connect", func() bool { return s.Chat.Faults.Calls("", "**/websocket") > 1 })
}

func (s *scene) open(title string, reviewers ...stage.Person) *gitlabsim.MergeRequest {
	return s.openIn(s.project, title, reviewers...)
}

func (s *scene) openIn(project *gitlabsim.Project, title string, reviewers ...stage.Person) *gitlabsim.MergeRequest {
	proposal := gitlabsim.Proposal{Title: title, ChangedFiles: 3}
	for _, reviewer := range reviewers {
		proposal.Reviewers = append(proposal.Reviewers, reviewer.GitLab)
	}
	return project.OpenMergeRequest(s.Dev.GitLab, proposal)
}

func (s *scene) configure(project *gitlabsim.Project, settings string) {
	project.Commit("main", s.Maintainer.GitLab, "Set Pitcrew up", gitlabsim.Files{".pitcrew.yml": "reminders: " + settings})
}

// build starts a pipeline, and returns its one job.
func build(request *gitlabsim.MergeRequest, status string) *gitlabsim.Build {
	return request.Project.AddPipeline(request.Ref(), gitlabsim.WithJobs(gitlabsim.Job{Name: "test", Stage: "test", Status: status})).Job("test")
}

// directs returns the bot's direct messages to a person that show text.
func (s *scene) directs(person stage.Person, text string) (posts []chatsim.Post) {
	for _, post := range s.BotPosts(person.DirectWith(s.Bot.User)) {
		if strings.Contains(post.Text, text) {
			posts = append(posts, post)
		}
	}
	return posts
}

func (s *scene) digests(person stage.Person) []chatsim.Post { return s.directs(person, " for you**") }

// say sends the bot a direct message, and returns the reply.
func (s *scene) say(person stage.Person, text string) string {
	s.t.Helper()
	return s.Reply(person.Post(person.DirectWith(s.Bot.User), text), "").Text
}

// one fails unless there is exactly one post.
func (s *scene) one(posts []chatsim.Post) chatsim.Post {
	s.t.Helper()
	s.have(1, posts)
	return posts[0]
}

func (s *scene) have(want int, posts []chatsim.Post) {
	s.t.Helper()
	if len(posts) != want {
		s.t.Fatalf("at %v: want %d posts, got %d:\n%v", s.Now(), want, len(posts), posts)
	}
}

func (s *scene) shows(text string, wanted ...string) {
	s.t.Helper()
	rest := text
	for _, want := range wanted {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			s.t.Fatalf("want %q, in this order, but miss %q in:\n%s", wanted, want, text)
		}
	}
}

func (s *scene) hides(text string, unwanted ...string) {
	s.t.Helper()
	for _, unwant := range unwanted {
		if strings.Contains(text, unwant) {
			s.t.Errorf("do not want %q in:\n%s", unwant, text)
		}
	}
}

func (s *scene) notified(post chatsim.Post, want string) {
	s.t.Helper()
	if got := strings.Join(post.Notified, " "); got != want {
		s.t.Errorf("notified %q, want %q:\n%s", got, want, post)
	}
}
