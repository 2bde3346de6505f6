package main

import (
	"strings"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

func explainScene(sh *show) {
	s := sh.stage(stage.Options{}).Start()
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", s.Maintainer.GitLab, "Add up the cart", sh.sample("cart"))
	project.RunPipeline("main", s.Maintainer.GitLab)

	project.Commit("discounts", s.Dev.GitLab, "Give a discount on ten or more", sh.sample("cart-discount"))
	job := project.RunPipeline("discounts", s.Dev.GitLab).Job("build")
	if job.Status() != gitlabsim.Failed {
		sh.Fatalf("the sample's build should have failed:\n%s", job.Trace())
	}
	sh.tell("dev has pushed a branch of a small Go project. Its job has really run here, and has failed.")

	asked := s.Dev.Post(s.Channel, "My pipeline is red, is that me? "+job.URL())
	s.Reply(asked, "Yours:")
	s.Settle()
	sh.thread(s, asked)

	switch answer := s.Reply(asked, "undefined: bulkDiscount"); {
	case strings.Contains(answer.Text, "Worded by"):
		sh.tell("The rules answered at once, and the model %s then worded the answer.", s.Config.LLM.Model)
	case sh.hasModel():
		sh.tell("The rules answered. The note in the answer says why %s did not.", s.Config.LLM.Model)
	default:
		sh.tell("The rules answered. With PITCREW_LLM_URL and PITCREW_LLM_MODEL set, a model words the answer.")
	}
}
