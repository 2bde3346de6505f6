package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
)

// used is an installation that has explained a job, asked for a review and summoned a tester.
type used struct {
	*installation
	link    string
	request *gitlabsim.MergeRequest
	answer  chatsim.Post
}

func use(t *testing.T, database string) used {
	in := install(t, stage.Options{Database: database})
	in.Config.Testers.Rosters = map[config.Path][]config.Username{"shop/web": {"maintainer"}}
	in.Start().Settle()
	project := in.GitLab.AddProject("shop/web", gitlabsim.Private)
	project.Commit("main", in.Dev.GitLab, "Start", gitlabsim.Files{"a": "a"})
	u := used{installation: in, link: project.AddPipeline("main").AddJob(gitlabsim.Job{Name: "build", Status: gitlabsim.Failed, Trace: compileTrace}).URL()}

	u.answer = in.Reply(in.Dev.Post(in.Channel, u.link), compileError)
	in.Settle()
	in.Dev.React(u.answer, "+1")
	in.Press(in.Maintainer, in.Reply(in.Dev.Post(in.Channel, "@pitcrew testers"), "Please test"), "Passed")
	u.request = project.OpenMergeRequest(in.Dev.GitLab, gitlabsim.Proposal{Title: "Add a total", Reviewers: []*gitlabsim.User{in.Maintainer.GitLab}})
	in.Post(in.Channel, "Add a total")
	in.Settle()
	return u
}

func TestStats(t *testing.T) {
	t.Parallel()
	shell{}.run(t, "stats").want(t, 2, "pitcrew.db does not exist")
	storetest.Each(t, func(t *testing.T, database string) {
		u := use(t, database)
		printed := strings.Join(strings.Fields(u.run(t, "stats").want(t, 0).stdout), " ")
		for _, want := range []string{"needed one 0 of 1", "Summonses of testers 1", ", of 1", "rules - 1 1 0"} {
			if !strings.Contains(printed, want) {
				t.Errorf("want %q in %s", want, printed)
			}
		}
		var got stats
		if err := json.Unmarshal([]byte(u.run(t, "stats", "--json", "--days", "1").want(t, 0).stdout), &got); err != nil || got.Testers.Taken != 1 {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestMoveToPostgreSQLAndMongoDBAndBack(t *testing.T) {
	t.Parallel()
	postgres, mongo, file := storetest.Postgres(t), storetest.Mongo(t), storetest.SQLite(t)
	u := use(t, file)
	mend := u.GitLab.Faults.Add(faults.Fault{Path: "**/trace", Status: http.StatusBadGateway})
	waiting := u.Maintainer.Post(u.Channel, u.link)
	u.Until("a failed attempt", func() bool {
		return u.Count(`SELECT count(*) FROM river_job WHERE kind = 'explain_link' AND state <> 'completed'`) > 0
	})
	before := u.run(t, "stats").stdout

	u.env = append(u.env, "PITCREW_DATABASE_URL="+postgres, "PITCREW_MONGO_URL="+mongo)
	u.run(t, "move", "--from", file).want(t, 2, "another Pitcrew serves")
	u.Stop()
	mend()
	if out := u.run(t, "move", "--from", file).want(t, 0, "Copied").stdout; strings.Contains(out, "Moved 0") {
		t.Error(out)
	}
	u.run(t, "move", "--from", file).want(t, 2, "has rows already")
	u.run(t, "stats").want(t, 0, before)

	u.Config.Database.URL, u.Config.Mongo.URL = config.Secret(postgres), config.Secret(mongo)
	u.Start()
	u.Reply(waiting, compileError)
	u.request.SetTitle(u.Dev.GitLab, "Add a sum")
	u.Post(u.Channel, "Add a sum")
	u.run(t, "move").want(t, 2, "stop all of them")
	u.Stop()

	u.env = append(u.env, "PITCREW_MONGO_URL=", "OLD_MONGO_URL="+mongo)
	u.run(t, "serve").want(t, 2, "pitcrew move --from-mongo")
	u.run(t, "move", "--from-mongo").want(t, 0)
	u.Config.Mongo.URL = ""
	u.Start()
	u.request.SetTitle(u.Dev.GitLab, "Add it all")
	u.Post(u.Channel, "Add it all")
	if posts := fmt.Sprint(u.BotPosts(u.Channel)); strings.Count(posts, "merge_requests/1") != 1 || strings.Count(posts, "Found by rules") != 2 {
		t.Errorf("something was posted again:\n%s", posts)
	}
}
