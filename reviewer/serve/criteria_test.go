package serve_test

import (
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/golden"
)

func TestSharedCriteriaAndCohorts(t *testing.T) {
	s := set(t, "depth: trivial", script{Unrelated: []string{"page.go"}, Claims: []claim{
		{Check: "go/no-minus", Title: "Takes a price away", Path: "cart.go", Quote: minus.Quote},
	}})
	standards := s.GitLab.AddProject("shop/standards", gitlabsim.Private)
	standards.Commit("main", s.Maintainer.GitLab, "Start", files{".pitcrew/criteria/go/no-minus.md": "\ufeff---\r\npriority: P1\r\n---\r\nNever subtract.\r\n"})
	s.Config.Review.SharedCriteria = config.Paths{"shop/standards"}
	s.start().open(gitlabsim.Proposal{}, files{
		"cart.go": broken, "bill.go": "package cart\n\nfunc Bill() int { return Total(nil) }\n",
		"page.go": "package cart\n\nfunc Page() int { return Bill() }\n",
	})
	s.shows("**Hold:** 1 P1 open.")
	golden.Check(t, "criteria.md", s.transcript())
	s.expect(strings.Contains(s.summary(), "1 of 3 pairs"), "the receipt does not count the pairs")
	s.expect(s.Count(`SELECT count(*) FROM code_cache WHERE kind = 'criteria'`) == 5, "the filters are not cached in the server's database")
	s.expect(s.Count(`SELECT count(*) FROM exchanges WHERE step = 'survey'`) == 1, "the survey is not in the journal")

	standards.Commit("main", s.Maintainer.GitLab, "Move", files{".pitcrew/criteria/go/no-minus.md": "---\nscope: all\n---\nRule"})
	s.push(files{"cart.go": cart + "\n// Done.\n"})
	s.shows("**Hold:** 1 P1 open; the review is incomplete.")
	standards.Commit("main", s.Maintainer.GitLab, "Mend", files{".pitcrew/criteria/go/no-minus.md": "Never subtract."})
	s.model.Follow(script{})
	s.push(files{"cart.go": cart + "\n// Done at last.\n"})
	s.shows("**Ship:** no open findings.")
}

func TestASharedRepositoryThatCannotBeReadIsMissed(t *testing.T) {
	s := set(t, "", script{})
	s.Config.Review.SharedCriteria = config.Paths{"shop/gone"}
	s.start().open(gitlabsim.Proposal{}, nil).shows("**Hold:** no open findings; the review is incomplete.")
	s.expect(strings.Contains(s.summary(), "there is no such project"), "the cause is not named")
}

func screenshot(t *testing.T, shade uint8) string {
	picture := image.NewGray(image.Rect(0, 0, 20, 20))
	draw.Draw(picture, image.Rect(0, 0, 10, 10), image.NewUniform(color.Gray{Y: shade}), image.Point{}, draw.Src)
	var file strings.Builder
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestScreenshotsComeAfterTheReview(t *testing.T) {
	s := set(t, "authority: gate, gate_axes: visual, screenshots: {job: shots, files: pages}", script{})
	shots := func(shade uint8) gitlabsim.Job {
		return gitlabsim.Job{Name: "shots 1/2", Artifacts: files{"pages/cart.png": screenshot(t, shade), "trace/step.png": screenshot(t, 255-shade/2)}}
	}
	other := gitlabsim.Job{Name: "shots 2/2", Artifacts: files{"pages/home.png": screenshot(t, 9)}}
	before := s.project.AddPipeline("main")
	before.AddJob(shots(0))
	before.AddJob(other)
	s.start().open(gitlabsim.Proposal{}, nil)
	s.shows("**Hold:** no open findings; visual is still to come.")
	asked := len(s.model.Requests())

	// The gate's status has made a pipeline of its own, which has ended with no screenshots.
	looks := func() int {
		return s.Count(`SELECT coalesce(sum(metadata ->> 'snoozes'), 0) FROM river_job WHERE kind = 'screenshots'`)
	}
	looked := looks()
	s.Until("another look for the screenshots", func() bool { return looks() > looked })

	// What the target branch has gained since is not the change's doing.
	s.project.Commit("main", s.Maintainer.GitLab, "Restyle", files{"style.css": "a {}\n"})
	s.project.AddPipeline("main").AddJob(shots(100))
	job := s.project.AddPipeline(s.mr.Ref(), gitlabsim.WithJobs(gitlabsim.Job{Name: "shots 1/2", Status: gitlabsim.Running}, other)).Job("shots 1/2")
	s.Until("the axis to wait for the job", func() bool { return strings.Contains(s.summary(), "has not finished yet") })
	job.Finish(shots(200))
	s.shows("**Block:** no open findings; visual fails.")
	s.expect(strings.Contains(s.summary(), "differs in 100 pixels") && !strings.Contains(s.summary(), "step.png") && !s.approved(), "the wrong files were compared")

	job.Retry(s.Dev.GitLab).Finish(shots(0))
	s.shows("**Ship:** no open findings.")
	s.expect(s.approved() && len(s.model.Requests()) == asked, "not approved, or a model was asked again")
}
