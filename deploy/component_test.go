package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer/reviewtest"
)

// component returns the job with its inputs filled in, which the simulator cannot do.
func component(t *testing.T, inputs map[string]string) string {
	t.Helper()
	head, job, _ := strings.Cut(read(t, "gitlab/templates/review.yml"), "\n---\n")
	var header struct {
		Spec struct {
			Inputs map[string]struct{ Default string }
		}
	}
	if err := yaml.Unmarshal([]byte(head), &header); err != nil {
		t.Fatal(err)
	}
	for name, input := range header.Spec.Inputs {
		value, given := inputs[name]
		if !given {
			value = input.Default
		}
		job = strings.ReplaceAll(job, fmt.Sprintf("$[[ inputs.%s ]]", name), value)
	}
	if strings.Contains(job, "$[[") {
		t.Fatalf("an input is not declared:\n%s", job)
	}
	return job
}

func TestTheComponentReviewsAMergeRequestFromItsPipeline(t *testing.T) {
	t.Parallel()
	prefix := t.TempDir()
	run(t, "..", "make", "install", "PREFIX="+prefix)
	s, model := stage.New(t, stage.Options{}), reviewtest.Start(t, modelsim.Options{})
	model.Follow(reviewtest.Script{Claims: []reviewtest.Claim{
		{Title: "Subtracts each price", Path: "cart.go", Quote: "\treturn a - b", Priority: "P0"},
	}})
	const cart = "package cart\n\nfunc Total(a, b int) int {\n\treturn a + b\n}\n"
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", s.Maintainer.GitLab, "Start", gitlabsim.Files{
		"cart.go":        cart,
		"review.yml":     component(t, map[string]string{"image": "pitcrew:1", "allow_failure": "false"}),
		".gitlab-ci.yml": "include: review.yml\n",
	})
	project.Configure(func(settings *gitlabsim.Settings) {
		settings.RunsPipelines, settings.Variables = true, map[string]string{
			"PATH": filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH"), "PITCREW_GITLAB_TOKEN": s.Bot.GitLab.Token,
			"PITCREW_LLM_URL": model.URL, "PITCREW_LLM_MODEL": "scripted",
		}
	})
	// The simulator checks the change out whatever GIT_STRATEGY says, as a runner may be left with one.
	project.Commit("topic", s.Dev.GitLab, "Change", gitlabsim.Files{"cart.go": strings.Replace(cart, "+", "-", 1), "pitcrew.yml": "read: me\n"})
	request := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic", Title: "Change"})

	review := func(want string) string {
		t.Helper()
		pipelines := project.Pipelines()
		pipeline := pipelines[len(pipelines)-1]
		pipeline.Wait()
		job := pipeline.Job("pitcrew-review")
		if job.Status() != want || strings.Contains(job.Trace(), s.Bot.GitLab.Token) {
			t.Fatalf("the job is %s:\n%s", job.Status(), job.Trace())
		}
		return job.Trace()
	}
	if trace := review(gitlabsim.Failed); !strings.Contains(trace, "exit status 1") || !strings.Contains(fmt.Sprint(request.View()), "Subtracts each price") {
		t.Errorf("the finding is not published:\n%s", trace)
	}
	request.Close(s.Dev.GitLab)
	model.Follow(reviewtest.Script{})
	project.Commit("notes", s.Dev.GitLab, "Comment", gitlabsim.Files{"cart.go": "// Package cart adds.\n" + cart})
	project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "notes", Title: "Comment"})
	review(gitlabsim.Success)
}
