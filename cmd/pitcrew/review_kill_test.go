package main

import (
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
	"pitcrew/reviewer/reviewtest"
)

func TestAKilledServerFinishesItsReview(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		after string
		mongo bool
	}{
		"after the first note":         {after: "**/merge_requests/*/notes"},
		"after the thread, on MongoDB": {after: "**/merge_requests/*/discussions", mongo: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, model, reached := install(t, stage.Options{}), reviewtest.Start(t, modelsim.Options{}), new(atomic.Bool)
			model.Follow(findsMinus)
			in.env = append(in.env, "PITCREW_ENROLLED=shop", "PITCREW_PEOPLE_MAP={dev: dev}", "PITCREW_LLM_URL="+model.URL, "PITCREW_LLM_MODEL=scripted")
			if tt.mongo {
				in.env = append(in.env, "PITCREW_MONGO_URL="+storetest.Mongo(t))
			}
			project := in.GitLab.AddProject("shop/cart", gitlabsim.Private)
			project.Commit("main", in.Maintainer.GitLab, "Start", gitlabsim.Files{"cart.go": soundCart})
			project.Commit("topic", in.Dev.GitLab, "Change", gitlabsim.Files{"cart.go": brokenCart})
			request := project.OpenMergeRequest(in.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic"})
			in.GitLab.Faults.Add(faults.Fault{Method: "POST", Path: tt.after, After: true, Times: 1, Hang: true, Hook: func() { reached.Store(true) }})

			in.serve()
			asked := in.Dev.Post(in.Channel, "@pitcrew review "+request.URL())
			in.Until("the write", reached.Load)
			_ = in.end(syscall.SIGKILL)
			in.serve()
			in.Reply(asked, "Subtracts each price")
			notes := slices.DeleteFunc(request.View().Notes, func(n gitlabsim.Note) bool { return n.System })
			if len(notes) != 2 || !strings.HasPrefix(notes[0].Body, "**Hold:**") || notes[1].NewLine != 5 || len(model.Requests()) != 2 {
				t.Errorf("asked %v, and wrote %+v", model.Steps(), notes)
			}
		})
	}
}
