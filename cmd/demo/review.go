package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

func reviewScene(sh *show) {
	s := sh.stage(stage.Options{})
	s.Config.Review.Delay = 0
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", s.Maintainer.GitLab, "Add up the cart", sh.sample("cart"))
	s.Start().Later()
	project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))

	const ours, theirs = "\t\ttotal += item.Price*item.Count - discount(item)\n", "\t\ttotal += item.Price * item.Count\n"
	mended := strings.Replace(sh.sample("cart-discount")["total.go"], "bulkDiscount", "discount", 1)
	conflicted := strings.Replace(mended, ours, "<<<<<<< HEAD\n"+ours+"=======\n"+theirs+">>>>>>> main\n", 1)
	project.Commit("discounts", s.Dev.GitLab, "Give a discount on ten or more", gitlabsim.Files{"total.go": conflicted})
	request := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "discounts", Title: "Give a discount on ten or more"})
	// The summary is written last, and its receipt names the commit.
	await := func(head string) []gitlabsim.Note {
		s.Until("the review of "+head, func() bool { return noteWith(request.View().Notes, "review of `"+head[:8]+"`:").ID != 0 })
		return request.View().Notes
	}

	const title = "A merge conflict is left unresolved"
	sh.tell("dev opens a merge request, and has left a conflict in it. In GitLab:")
	notes := await(request.View().SHA)
	sh.notes(notes)
	if noteWith(notes, "**P0 bug:** "+title).Path != "total.go" || noteWith(notes, "**Block:**").ID == 0 {
		sh.Fatalf("the conflict should have a thread, and block")
	}

	sh.tell("dev pushes a commit that mends it. The same notes now read:")
	notes = await(request.Push(s.Dev.GitLab, "Resolve the conflict", gitlabsim.Files{"total.go": mended}))
	sh.notes(notes)
	if !noteWith(notes, "**P0 bug:** "+title).Resolved {
		sh.Fatalf("the thread should be resolved")
	}
	if !sh.hasModel() {
		sh.tell("Only the checks that need no model have run, so the verdict is never Ship. With PITCREW_LLM_URL and PITCREW_LLM_MODEL set, all run.")
	}
}

func noteWith(notes []gitlabsim.Note, text string) gitlabsim.Note {
	if at := slices.IndexFunc(notes, func(n gitlabsim.Note) bool { return strings.Contains(n.Body, text) }); at >= 0 {
		return notes[at]
	}
	return gitlabsim.Note{}
}

var (
	fold   = regexp.MustCompile(`(?s)<details><summary>(.*?)</summary>.*?</details>`)
	link   = regexp.MustCompile(`\[(.*?)\]\(http\S*?\)`)
	markup = regexp.MustCompile(`<!--.*?-->|</?sub>|\*\*|` + "`")
)

// notes prints a merge request's threads much as GitLab shows them, with what is folded left so.
func (sh *show) notes(notes []gitlabsim.Note) {
	for i, first := range notes {
		inThread := func(n gitlabsim.Note) bool { return n.Discussion == first.Discussion }
		if first.System || slices.IndexFunc(notes, inThread) < i {
			continue
		}
		heading := "Summary"
		if first.Path != "" {
			heading = fmt.Sprintf("Thread on %s, line %d", first.Path, max(first.NewLine, first.OldLine))
		}
		if first.Resolved {
			heading += " (resolved)"
		}
		fmt.Fprintf(sh.out, "\n%s\n", heading)
		for _, note := range notes[i:] {
			if inThread(note) && !note.System {
				text := markup.ReplaceAllString(link.ReplaceAllString(fold.ReplaceAllString(note.Body, "▸ $1"), "$1"), "")
				lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
				fmt.Fprintf(sh.out, "  %s:\n    %s\n", note.Author.Username, strings.Join(lines, "\n    "))
			}
		}
	}
}
