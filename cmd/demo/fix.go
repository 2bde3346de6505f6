package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
)

func fixScene(sh *show) {
	s := sh.stage(stage.Options{Patience: 3 * time.Minute})
	if err := sandbox.New(s.Config.Fix.Sandbox).Check(context.Background()); errors.Is(err, sandbox.ErrUnavailable) {
		sh.tell("This scene is left out, since a repository's code runs only in a sandbox, and there is %v.", err)
		sh.tell("On Debian or Ubuntu: sudo apt install bubblewrap. On Fedora: sudo dnf install bubblewrap.")
		return
	} else if err != nil {
		sh.Fatalf("%v", err)
	}
	s.Start()
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", s.Maintainer.GitLab, "Add up the cart", sh.sample("cart"))
	project.Configure(func(settings *gitlabsim.Settings) { settings.RunsPipelines = true })

	// try pushes a broken branch, presses the button, and returns the post that the fix ends in.
	try := func(branch, sample, job string) chatsim.Post {
		project.Commit(branch, s.Dev.GitLab, "Work on "+branch, sh.sample(sample))
		pipelines := project.Pipelines()
		pipeline := pipelines[len(pipelines)-1]
		pipeline.Wait()
		asked := s.Dev.Post(s.Channel, "What is wrong here? "+pipeline.Job(job).URL())
		answer := s.Reply(asked, "Try fix with AI")
		sh.tell("dev has pushed %s, and its job has really run and failed. maintainer presses the button, and is told privately:\n  %s",
			branch, s.Press(s.Maintainer, answer, "Try fix with AI"))
		sh.tell("dev presses it.")
		s.Press(s.Dev, answer, "Try fix with AI")
		s.Reply(answer, "")
		s.Until("the fix to end", func() bool { return s.Count(`SELECT count(*) FROM fixes WHERE finished_at = 0`) == 0 })
		sh.thread(s, asked)
		return s.Reply(answer, "")
	}
	showFix := func(path string) {
		requests := project.MergeRequests()
		request := requests[len(requests)-1]
		view := request.View()
		text, _ := project.File(view.SHA, path)
		description, _, _ := strings.Cut(view.Description, "\n\n<!--")
		sh.tell("The merge request, from %s into %s, assigned to %s:\n\n# %s\n\n%s", request.SourceBranch, view.TargetBranch, view.Assignees[0].Username, view.Title, description)
		sh.tell("Its %s:\n\n%s", path, strings.TrimSpace(text))
	}

	if end := try("shipping", "cart-shipping", "format"); !strings.HasPrefix(end.Text, "**Fixed:**") {
		sh.Fatalf("the recipe should have fixed it")
	}
	showFix("shipping.go")
	if !sh.hasModel() {
		sh.tell("A recipe made that patch. With PITCREW_LLM_URL and PITCREW_LLM_MODEL set, the scene goes on to a compile error, which takes a model.")
		return
	}
	sh.tell("A recipe made that patch. No recipe mends a compile error, so the next one is for %s.", s.Config.LLM.Model)
	if end := try("discounts", "cart-discount", "build"); strings.HasPrefix(end.Text, "**Fixed:**") {
		showFix("total.go")
	}
}
