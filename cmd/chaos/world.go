package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer/reviewtest"
)

type options struct {
	binary, logs string
	replicas     int
	// database is an SQLite file unless given.
	database, mongo     string
	poll, betweenPushes time.Duration
}

// A world is a company: the simulators, a few teams, and the replicas that serve them.
type world struct {
	*stage.Stage
	options
	ctx     context.Context
	host    stage.Host
	cluster *cluster
	model   *reviewtest.Model
	// onModel, if set, sees each request to the model before it is answered.
	onModel atomic.Pointer[func(modelsim.Request)]

	teams        []team
	tester       stage.Person
	metricsToken string
	requests     counter
}

// A team has a project, and a channel that is bound to it. Those in the group "shop" are enrolled.
type team struct {
	project *gitlabsim.Project
	channel *chatsim.Channel
	hook    *gitlabsim.Hook
}

const teams = 8

// The two slips that pushes make, and that the scripted model finds.
var slips = []reviewtest.Claim{
	{Title: "Subtracts each price", Path: "cart.go", Quote: "func Add(total, price int) int { return total - price }"},
	{Title: "Divides by the rate", Path: "tax.go", Quote: "func Tax(total, rate int) int { return total / rate }"},
}

func newWorld(ctx context.Context, host stage.Host, opts options) *world {
	w := &world{options: opts, ctx: ctx, host: host, metricsToken: rand.Text()}
	w.Stage = stage.New(host, stage.Options{Database: opts.database, Patience: 3 * time.Minute})
	w.model = reviewtest.Start(host, modelsim.Options{})
	w.model.Follow(reviewtest.Script{Claims: slips})
	w.model.Script(w.answer)
	w.cluster = newCluster(host, opts.replicas, opts.logs)
	w.tester = w.Person("tester", gitlabsim.Reporter)
	for i := range teams {
		w.addTeam("shop", fmt.Sprint("team-", i))
	}
	return w
}

func (w *world) addTeam(group, name string) team {
	t := team{
		project: w.GitLab.AddProject(group+"/"+name, gitlabsim.Private),
		channel: w.Chat.AddChannel("eng", name, w.Bot.User, w.Dev.User, w.Maintainer.User, w.tester.User),
	}
	w.GitLab.Grant(group, w.Bot.GitLab, gitlabsim.Developer)
	w.GitLab.Grant(group, w.Dev.GitLab, gitlabsim.Developer)
	t.project.Commit("main", w.Maintainer.GitLab, "Start", gitlabsim.Files{"go.mod": "module shop\n", ".gitlab-ci.yml": formatJob})
	t.hook = t.project.AddHook(w.cluster.balancer.URL+"/gitlab/webhook", string(w.Config.GitLab.WebhookSecret))
	w.teams = append(w.teams, t)
	return t
}

// start returns once all replicas serve. People must be added before.
func (w *world) start() {
	var channels, people []string
	for _, t := range w.teams {
		channels = append(channels, "eng/"+t.channel.Name+": "+t.project.Path)
	}
	for name := range w.Config.People.Map {
		people = append(people, fmt.Sprint(name, ": ", name))
	}
	var settings []string
	for name, value := range map[string]string{
		"GITLAB_URL": w.GitLab.URL, "GITLAB_TOKEN": w.Bot.GitLab.Token, "GITLAB_WEBHOOK_SECRET": string(w.Config.GitLab.WebhookSecret),
		"MATTERMOST_URL": w.Chat.URL, "MATTERMOST_TOKEN": w.Bot.Token, "LLM_URL": w.model.URL, "LLM_MODEL": "scripted",
		"DATABASE_URL": string(w.Config.Database.URL), "MONGO_URL": w.mongo,
		"PUBLIC_URL": w.cluster.balancer.URL, "TELEMETRY_METRICS_TOKEN": w.metricsToken,
		"ENROLLED": "shop", "CHANNELS": "{" + strings.Join(channels, ", ") + "}", "PEOPLE_MAP": "{" + strings.Join(people, ", ") + "}",
		"TESTERS_ROSTERS": "{shop: [tester]}", "PEOPLE_REQUEST_LIMIT": "1000000", "POLL_INTERVAL": w.poll.String(), "REVIEW_DELAY": "0s",
		"REMINDERS_SCHEDULE": "59 23 * * *",
	} {
		settings = append(settings, "PITCREW_"+name+"="+value)
	}
	w.cluster.start(w.ctx, w.binary, settings)
	w.host.Cleanup(w.cluster.stop)
	w.Until("the replicas to start; see "+w.logs, func() bool { return len(w.cluster.ready()) == w.replicas })
	w.DB()
}

// idle reports whether the queue holds nothing but its periodic jobs.
func (w *world) idle(ctx context.Context) bool {
	var jobs int
	err := w.DB().GetContext(ctx, &jobs, `SELECT count(*) FROM river_job WHERE finalized_at IS NULL AND max_attempts > 1`)
	return err == nil && jobs == 0
}

// saveTranscript puts beside the logs all that people would see.
func (w *world) saveTranscript() {
	var text bytes.Buffer
	for _, t := range w.teams {
		for _, post := range w.Chat.Posts(t.channel) {
			if post.RootID == "" {
				fmt.Fprintf(&text, "──── %s\n%s\n", post.ID, w.Chat.Transcript(post))
			}
		}
		for _, request := range t.project.MergeRequests() {
			fmt.Fprintf(&text, "──── %s %s\n%s\n", request.URL(), request.SourceBranch, strings.Join(w.notes(request), "\n──\n"))
		}
	}
	if err := os.WriteFile(filepath.Join(w.logs, "transcript.txt"), text.Bytes(), 0o600); err != nil {
		w.host.Fatalf("%v", err)
	}
}

// notes returns what the bot has written on a merge request.
func (w *world) notes(request *gitlabsim.MergeRequest) (texts []string) {
	for _, note := range request.View().Notes {
		if note.Author == w.Bot.GitLab && !note.System {
			texts = append(texts, note.Body)
		}
	}
	return texts
}

var cause = regexp.MustCompile(`undefined: \w+|no space left on device|(?m)^cart\.go$`)

// answer plays the model. What it says is only good enough to be accepted.
func (w *world) answer(request modelsim.Request) modelsim.Reply {
	if see := w.onModel.Load(); see != nil {
		(*see)(request)
	}
	if text := request.Text(); strings.Contains(text, "# Your check: ") || strings.Contains(text, "# Your task: ") {
		return w.model.Answer(request)
	}
	return modelsim.Reply{Text: fmt.Sprintf(`{"quotes": [%q], "cause": "It broke.", "owner": "developer", "developer": [], "infrastructure": []}`, cause.FindString(request.Last()))}
}

// said returns the bot's among posts, as a reader sees them.
func (w *world) said(posts []chatsim.Post) (texts []string) {
	for _, post := range posts {
		if post.Author == w.Bot.User {
			texts = append(texts, post.Content())
		}
	}
	return texts
}

func mention(texts []string, phrase string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, phrase) })
}
