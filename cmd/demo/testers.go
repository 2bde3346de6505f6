package main

import (
	"fmt"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

func testersScene(sh *show) {
	s := sh.stage(stage.Options{})
	tester, onLeave := s.Person("tester", gitlabsim.Reporter), s.Person("other-tester", gitlabsim.Reporter)
	onLeave.SetStatus("ooo")

	project, maintainer := s.GitLab.AddProject("shop/cart", gitlabsim.Private), s.Maintainer.GitLab
	project.Commit("main", maintainer, "Name the testers", gitlabsim.Files{".pitcrew.yml": "testers:\n  roster: [tester, other-tester]\n"})
	project.AddRelease(gitlabsim.Release{Tag: "v1.4.0", Author: maintainer})
	for i, title := range []string{"Give a discount on ten or more", "Round the tax per order"} {
		branch := fmt.Sprint("change-", i)
		project.Commit(branch, s.Dev.GitLab, title, gitlabsim.Files{branch: title})
		project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{Title: title, SourceBranch: branch}).Merge(maintainer)
	}
	project.AddTag("v1.5.0", maintainer, "main")
	project.AddPipeline("v1.5.0", gitlabsim.WithJobs(gitlabsim.Job{Name: "deploy"}))
	project.Deploy(gitlabsim.Deployment{Environment: "staging", URL: "https://staging.shop.example", User: maintainer})
	s.Start()
	sh.tell("Two changes were merged since the last release, and are on staging. One of the two testers is out of office.")

	thread := s.Dev.Post(s.Channel, "v1.5.0 is on staging: "+project.URL()+"/-/tags/v1.5.0")
	s.Dev.Reply(thread, "@pitcrew testers")
	summons := s.Reply(thread, "Round the tax per order")
	s.Press(tester, summons, "I'll take it")
	s.Reply(thread, "is testing")
	s.Press(tester, summons, "Passed")
	s.Reply(thread, "has tested")
	sh.thread(s, thread)
	sh.tell("tester has pressed \"I'll take it\", and later \"Passed\".")
}
