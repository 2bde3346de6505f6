package bot_test

import (
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
)

func TestAServerThatLeavesFixesToOthersOffersThemWithoutASandbox(t *testing.T) {
	t.Parallel()
	for want, queues := range map[string][]string{"I have no sandbox": nil, "Try fix with AI": {"chat", "background"}} {
		s := stage.New(t, stage.Options{Database: storetest.Postgres(t)})
		s.Config.Queues, s.Config.Fix.Sandbox.Mounts = queues, []config.File{s.Config.CacheDir + "/missing"}
		s.Start()
		job := retriable(s).Pipeline.AddJob(gitlabsim.Job{
			Name: "format", Status: gitlabsim.Failed, Trace: stage.Trace("black --check .", "would reformat app.py\n1 file would be reformatted."),
		})
		s.Reply(s.Dev.Post(s.Channel, job.URL()), want)
	}
}
