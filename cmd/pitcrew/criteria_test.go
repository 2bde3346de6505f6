package main

import (
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/reviewer/reviewtest"
)

func TestOneCriterionOnAPastChange(t *testing.T) {
	t.Parallel()
	c := newTopic(t)
	c.commit("cart.go", brokenCart)
	c.commit("cart.go", soundCart)
	c.env = append(c.env, "PITCREW_CACHE_DIR="+t.TempDir())
	c.model.Follow(reviewtest.Script{Claims: []reviewtest.Claim{{Check: "no-minus", Title: "Subtracts", Path: "cart.go", Quote: "total -= price"}}})
	rule := tempFile(t, "No-Minus.md", "\ufeff---\r\npriority: P1\r\n---\r\nNever subtract.\r\n")
	past := []string{"--criterion", rule, "--base", "HEAD~2", "--head", "HEAD~"}

	c.run(t, append([]string{"review"}, past...)...).want(t, 1, "P1 cart.go:5  Subtracts", "completed no-minus: unsatisfied", "0 of 1 pair")
	first := len(c.model.Requests())
	if got := reviewJSON(t, c.shell, 1, past...); fmt.Sprint(got.Checks) != "[{no-minus completed} {coordinator completed}]" || first != 7 || len(c.model.Requests()) != first+3 {
		t.Errorf("ran %v; asked %v, of which %d at first", got.Checks, c.model.Steps(), first)
	}
	c.run(t, "review", "--criterion", "unbounded-cache", "--base", "HEAD~").want(t, 0, "completed unbounded-cache: satisfied")

	c.run(t, "review", "--criterion", "gone.md").want(t, 2, "there is no such file", "queries-in-a-loop")
	c.run(t, "review", "--criterion", tempFile(t, "a.md", "---\nscope: all\n---\nRule")).want(t, 2, "a.md: scope must be diff or repository")
	c.run(t, "review", "--criterion", rule, "--no-model").want(t, 2, "neither --publish nor --no-model")
	shell{dir: c.dir}.run(t, "review", "--criterion", rule).want(t, 2, "it takes a model")
	shell{dir: c.dir}.run(t, "review", "--criterion", rule, "--plan", "--base", "HEAD~").want(t, 0, "planned   no-minus")
}

func TestCohortsAndAxesNeedNoModel(t *testing.T) {
	t.Parallel()
	const api = "openapi: 3.0.3\ninfo: {title: Shop, version: '1'}\npaths:\n  /carts: {get: {responses: {'200': {description: ok}}}}\n"
	c := newTopic(t)
	c.commit("api.yaml", api)
	c.commit(".pitcrew.yml", "review: {gate_axes: api-contract}\n")
	c.write("api.yaml", strings.Replace(api, "/carts", "/baskets", 1))
	c.write("cart.go", brokenCart)
	c.write("bill.go", "package cart\n\nfunc Bill() int { return Total(nil) }\n")
	got := reviewJSON(t, c.shell, 1, "--no-model", "--base", "HEAD")
	if text := fmt.Sprint(got.Verdict, got.Cohorts, got.Axes); text != "block[{[cart.go bill.go]} {[api.yaml]}] [{correctness unavailable} {security partial} {api-contract fail}]" {
		t.Error(text)
	}
}

func TestPublishingAgainBringsTheScreenshots(t *testing.T) {
	j := newReviewJob(t, "gate_axes: visual, screenshots: {job: shots}", gitlabsim.Proposal{})
	j.model.Follow(reviewtest.Script{})
	var blank strings.Builder
	if err := png.Encode(&blank, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	shots := gitlabsim.Job{Name: "shots", Artifacts: gitlabsim.Files{"home.png": blank.String()}}
	j.publish(1, "visual is still to come", "this commit has no pipeline yet")
	asked := j.model.Steps()

	j.Project.AddPipeline("topic").AddJob(gitlabsim.Job{Name: "shots of another kind"})
	j.publish(1, "visual is unavailable", "the pipeline has no job shots")
	j.Project.AddPipeline("topic").AddJob(shots)
	j.publish(1, "no recent pipeline of main has artifacts")
	j.Project.AddPipeline("main").AddJob(shots)
	j.publish(0, "pass        visual (gated)", "compared with main at")
	if j.has(len(asked), "**Ship:**"); !slices.Equal(asked, j.model.Steps()) {
		t.Errorf("a model was asked again: %v", j.model.Steps())
	}
}
