package serve_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer/reviewtest"
)

type (
	files  = gitlabsim.Files
	claim  = reviewtest.Claim
	script = reviewtest.Script
)

const cart = "package cart\n\nfunc Total(prices []int) (total int) {\n\tfor _, price := range prices {\n\t\ttotal += price\n\t}\n\treturn total\n}\n"

var (
	broken = strings.Replace(cart, "+=", "-=", 1)
	minus  = claim{Title: "Subtracts each price", Path: "cart.go", Quote: "\t\ttotal -= price", Replacement: "\t\ttotal += price"}
)

// A scene is the real bot, a project whose webhooks reach it, and one merge request.
type scene struct {
	*stage.Stage
	t       testing.TB
	model   *reviewtest.Model
	project *gitlabsim.Project
	mr      *gitlabsim.MergeRequest
}

// set builds a scene with the project's review settings. The test starts it.
func set(t *testing.T, settings string, says script) *scene {
	t.Helper()
	t.Parallel()
	return build(t, stage.Options{}, settings, says)
}

func build(t testing.TB, opts stage.Options, settings string, says script) *scene {
	t.Helper()
	opts.Patience = 90 * time.Second
	s := &scene{Stage: stage.New(t, opts), t: t, model: reviewtest.Start(t, modelsim.Options{})}
	s.model.Serve(&s.Config)
	s.model.Follow(says)
	s.Config.Review.Delay, s.Config.PollInterval = 0, time.Hour
	s.project = s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	s.project.Commit("main", s.Maintainer.GitLab, "Start", files{"cart.go": cart, ".pitcrew.yml": "review: {" + settings + "}\n"})
	return s
}

// polling lets the bot sweep and poll, where webhooks would otherwise be all that it has.
func (s *scene) polling() *scene {
	s.Config.PollInterval = 200 * time.Millisecond
	return s
}

func (s *scene) start() *scene {
	s.Start()
	s.Until("the first sweep", func() bool { return s.Count(`SELECT count(*) FROM sweeps WHERE swept_at > 0`) > 0 })
	s.project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))
	return s
}

// open proposes a change, by default that to broken.
func (s *scene) open(p gitlabsim.Proposal, change files) *scene {
	if change == nil {
		change = files{"cart.go": broken}
	}
	if p.SourceBranch == "" {
		p.SourceBranch = "topic"
	}
	source := s.project
	if p.From != nil {
		source = p.From
	}
	source.Commit(p.SourceBranch, s.Dev.GitLab, "Change", change)
	s.mr = s.project.OpenMergeRequest(s.Dev.GitLab, p)
	return s
}

// reviewed returns a scene in which minus has its thread.
func reviewed(t *testing.T) *scene {
	t.Helper()
	s := set(t, "", script{Claims: []claim{minus}}).start().open(gitlabsim.Proposal{}, nil)
	s.shows("**Hold:** 1 P1 open.")
	return s
}

func (s *scene) push(change files) string { return s.mr.Push(s.Dev.GitLab, "Push", change) }

// notes returns the bot's notes of one kind.
func (s *scene) notes(kind string) []gitlabsim.Note {
	return slices.DeleteFunc(s.mr.View().Notes, func(n gitlabsim.Note) bool {
		return n.Author != s.Bot.GitLab || n.System || !strings.Contains(n.Body, "\n<!-- pitcrew:"+kind)
	})
}

func (s *scene) summary() string {
	var text string
	for _, note := range s.notes("summary") {
		text += note.Body
	}
	return text
}

// shows waits until the summary starts with text, and all is done that follows.
func (s *scene) shows(text string) {
	s.t.Helper()
	s.says(text)
	s.rest()
}

func (s *scene) says(text string) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Log(s.summary())
		}
	}()
	s.Until("a summary with "+text, func() bool { return strings.HasPrefix(s.summary(), text) })
}

// rest waits until GitLab has sent all, and the bot has done all, what it has put off too.
func (s *scene) rest() {
	s.t.Helper()
	s.Until("the bot to rest", func() bool {
		jobs := s.Count(`SELECT count(*) FROM events`)
		for _, hook := range s.project.Hooks() {
			hook.Wait()
		}
		return s.Count(`SELECT count(*) FROM river_job WHERE kind LIKE 'review%' AND finalized_at IS NULL`) == 0 &&
			s.Count(`SELECT count(*) FROM events`) == jobs
	})
}

func (s *scene) expect(holds bool, format string, args ...any) {
	s.t.Helper()
	if !holds {
		s.t.Fatalf(format+"\n%s", append(args, s.transcript())...)
	}
}

var unsteady = regexp.MustCompile(`\n\n<!-- pitcrew:\w+ \S+ -->|http://[\d.:]+|\b[0-9a-f]{40}\b|` + "`[0-9a-f]{8}`" + `|#note_\d+|\d+ tokens.* s\.`)

// transcript is all that the bot has written, without what differs from run to run.
func (s *scene) transcript() string {
	var text strings.Builder
	for _, note := range s.notes("") {
		text.WriteString("──── " + note.Path + "\n" + unsteady.ReplaceAllString(note.Body, "…") + "\n")
	}
	return text.String()
}

func (s *scene) approved() bool { return slices.Contains(s.mr.View().Approvers, s.Bot.GitLab) }

func (s *scene) status() string {
	state, _ := s.project.CommitStatus(s.mr.View().SHA, "pitcrew/review")
	return state
}

func token() string { return "glpat" + "-" + "Xq7Lm2Vw9" + "Tr4Zk8Bn3Hd" }
