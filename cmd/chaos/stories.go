package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/wait"
)

// A story is what someone does, and what the simulators should hold afterwards.
type story struct {
	name    string
	play    func(context.Context)
	effects func() []effect
}

// cast returns stories that make at least so many requests, in a random order.
func (w *world) cast(random *rand.Rand, requests int) (stories []story) {
	for _, kind := range []struct {
		name          string
		percent, each int // of all requests, and in each story
		write         func(team, string) story
	}{
		{"link", 50, 1, w.link}, {"retry", 14, 2, w.retry}, {"fix", 2, 2, w.fix},
		{"summons", 14, 2, w.summons}, {"push", 14, 2, w.push}, {"digest", 6, 1, w.digest},
	} {
		for i := 0; i*kind.each*100 < requests*kind.percent; i++ {
			name := kind.name + letters(i)
			s := kind.write(w.teams[random.IntN(teams)], name)
			s.name = name
			stories = append(stories, s)
		}
	}
	random.Shuffle(len(stories), func(i, j int) { stories[i], stories[j] = stories[j], stories[i] })
	return stories
}

// letters spells a number, since the bot takes failures that differ only in digits for one.
func letters(n int) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + 'Q' }, fmt.Sprintf("%04d", n))
}

// A thread is one that a story starts.
type thread struct {
	*world
	root atomic.Pointer[chatsim.Post]
}

func (t *thread) start(kind string, channel *chatsim.Channel, text string) {
	t.requests.add(kind)
	t.root.Store(new(t.Dev.Post(channel, text)))
}

func (t *thread) posts() []chatsim.Post {
	if root := t.root.Load(); root != nil {
		return t.Chat.Thread(*root)
	}
	return nil
}

func (t *thread) replies() []string { return t.said(t.posts()) }

// press waits for a button. As a person would, it presses again after seeing an error.
func (t *thread) press(ctx context.Context, person stage.Person, label string) {
	counted := false
	for until(ctx, func() bool { return counted || mention(t.replies(), label) }) {
		posts := t.posts()
		at := slices.IndexFunc(posts, func(p chatsim.Post) bool { return slices.Contains(p.Buttons, label) })
		if at >= 0 {
			if !counted {
				counted = true
				t.requests.add("presses")
			}
			if shown, err := person.Press(posts[at], label); err == nil && !strings.Contains(shown, "could not") {
				return
			}
		} else if counted {
			return // the press has worked, though its answer was lost
		}
		if !wait.For(ctx, 2*time.Second) {
			return
		}
	}
}

// explained is the effects of a link: one answer, which ends up in the model's words.
func (t *thread) explained(more ...string) []effect {
	replies := t.replies()
	return append(among(replies, append([]string{"failure:**"}, more...)...), onceIf("the model's wording", mention(replies, "Worded by")))
}

func failedJob(in team, branch, output string) *gitlabsim.Build {
	return in.project.AddPipeline(branch).AddJob(gitlabsim.Job{Name: "build", Status: gitlabsim.Failed, Trace: stage.Trace("go build ./...", output)})
}

func brokenBuild(in team, name string) string {
	return failedJob(in, name, "./cart.go:7:2: undefined: "+name).URL()
}

// link has a job fail, and its link pasted at once.
func (w *world) link(in team, name string) story {
	return w.paste(in, func() string { return brokenBuild(in, name) })
}

func (w *world) paste(in team, link func() string) story {
	t := &thread{world: w}
	return story{
		play:    func(context.Context) { t.start("links", in.channel, link()) },
		effects: func() []effect { return t.explained() },
	}
}

func (w *world) retry(_ team, name string) story {
	// In several projects, a full disk would be an incident, which has no button.
	t, in := &thread{world: w}, w.teams[0]
	in.project.Branch(name, w.Dev.GitLab, "main")
	job := failedJob(in, name, "write /builds/"+name+": no space left on device")
	return story{
		play: func(ctx context.Context) {
			t.start("links", in.channel, job.URL())
			t.press(ctx, w.Dev, "Retry")
			if until(ctx, func() bool { return job.Pipeline.Attempts("build") > 1 }) {
				job.Pipeline.Job("build").Finish(gitlabsim.Job{})
			}
		},
		effects: func() []effect {
			replies := t.replies()
			shown := slices.ContainsFunc(replies, func(text string) bool {
				_, line, _ := strings.Cut(text, "Retried since")
				return strings.Contains(line, "has passed")
			})
			return append(t.explained("The [new attempt]"), once("a new attempt", job.Pipeline.Attempts("build")-1), onceIf("its result in the answer", shown))
		},
	}
}

const formatJob = "format:\n  script:\n    - gofmt -l .\n    - test -z \"$(gofmt -l .)\"\n"

// fix has a project of its own, since there alone pushes start pipelines that really run.
func (w *world) fix(_ team, name string) story {
	t, in := &thread{world: w}, w.addTeam("tools", strings.ToLower(name))
	in.project.Commit("topic", w.Dev.GitLab, "Add a file", gitlabsim.Files{"cart.go": "package   shop\n"})
	job := in.project.RunPipeline("topic", w.Dev.GitLab).Job("format")
	in.project.Configure(func(s *gitlabsim.Settings) { s.RunsPipelines = true })
	return story{
		play: func(ctx context.Context) {
			t.start("links", in.channel, job.URL())
			t.press(ctx, w.Dev, "Try fix with AI")
		},
		effects: func() []effect {
			return append(t.explained("[`format`]"), onceIf("word that it is fixed", mention(t.replies(), "**Fixed:**")),
				once("a branch", len(in.project.Branches())-2), once("a merge request", len(in.project.MergeRequests())))
		},
	}
}

func (w *world) summons(in team, name string) story {
	t := &thread{world: w}
	return story{
		play: func(ctx context.Context) {
			t.start("summonses", in.channel, "@pitcrew testers "+in.project.AddPipeline(name, gitlabsim.WithJobs(gitlabsim.Job{Name: "deploy"})).URL())
			t.press(ctx, w.tester, "I'll take it")
		},
		effects: func() []effect {
			replies := t.replies()
			return append(among(replies, "**Please test**", "is testing"), onceIf("the tester's name on the summons", mention(replies, "**Taken**")))
		},
	}
}

// push opens a merge request with one slip, and soon pushes another.
func (w *world) push(in team, name string) story {
	var opened atomic.Pointer[gitlabsim.MergeRequest]
	return story{
		play: func(ctx context.Context) {
			for i, slip := range slips {
				w.requests.add("pushes")
				in.project.Commit(name, w.Dev.GitLab, "Change "+slip.Path, gitlabsim.Files{slip.Path: "package shop\n\n" + slip.Quote + "\n"})
				if i == 0 {
					opened.Store(in.project.OpenMergeRequest(w.Dev.GitLab, gitlabsim.Proposal{SourceBranch: name, Reviewers: []*gitlabsim.User{w.Maintainer.GitLab}}))
					wait.For(ctx, w.betweenPushes)
				}
			}
		},
		effects: func() []effect {
			var notes []string
			if request := opened.Load(); request != nil {
				notes = w.notes(request)
			}
			return append(among(notes, "<!-- pitcrew:summary", slips[0].Title, slips[1].Title),
				onceIf("the verdict on the last push", mention(notes, "**Hold:** 2 P1 open")), w.askedForReview(in, name))
		},
	}
}

func (w *world) askedForReview(in team, title string) effect {
	asked := once("the request for review", 0)
	for _, post := range w.Chat.Posts(in.channel) {
		if post.Author == w.Bot.User && post.RootID == "" && strings.Contains(post.Text, title) {
			asked.found++
		}
	}
	return asked
}

// digest has someone who is asked for a review choose the next minute for their reminders.
func (w *world) digest(in team, name string) story {
	reviewer := w.Person(strings.ToLower(name), gitlabsim.Developer)
	// It is about noon for them, so that a late digest is still within working hours.
	east := 12 - time.Now().UTC().Hour()
	reviewer.SetTimezone(fmt.Sprintf("Etc/GMT%+d", -east))
	direct := reviewer.DirectWith(w.Bot.User)
	heard := func() []string { return w.said(w.Chat.Posts(direct)) }
	return story{
		play: func(ctx context.Context) {
			in.project.Commit(name, w.Dev.GitLab, "Add notes", gitlabsim.Files{"notes.txt": name})
			in.project.OpenMergeRequest(w.Dev.GitLab, gitlabsim.Proposal{SourceBranch: name, Reviewers: []*gitlabsim.User{reviewer.GitLab}})
			if until(ctx, func() bool { return mention(heard(), "Review wanted") }) {
				w.requests.add("digests")
				reviewer.Post(direct, "reminders at "+time.Now().UTC().Add(time.Duration(east)*time.Hour+time.Minute).Format("15:04"))
			}
		},
		effects: func() []effect {
			return append(among(heard(), "Review wanted", "I remind you at", "waits for you**"), w.askedForReview(in, name))
		},
	}
}
