package serve_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
)

// call sends a request to a simulator or the bot, and returns the answer.
func (s *scene) call(method, address string, header http.Header, fields map[string]string) string {
	body, _ := json.Marshal(fields)
	request, _ := http.NewRequestWithContext(s.t.Context(), method, address, bytes.NewReader(body))
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Error(err)
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		s.t.Errorf("%s %s: %s", method, address, answer)
	}
	return string(answer)
}

// edit changes a field of the merge request, as its author.
func (s *scene) edit(field, value string) {
	s.call(http.MethodPut, fmt.Sprint(s.GitLab.URL, "/api/v4/projects/", s.project.ID, "/merge_requests/", s.mr.IID),
		http.Header{"Private-Token": {s.Dev.GitLab.Token}, "Content-Type": {"application/json"}}, map[string]string{field: value})
}

// GitLab sends no event for any of this.
func TestResolvingAThreadIsNoticed(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := build(t, stage.Options{Database: database}, "authority: gate", script{Claims: []claim{minus}})
		s.polling().start().open(gitlabsim.Proposal{}, nil).shows("**Hold:**")
		s.mr.Resolve(s.Maintainer.GitLab, s.notes("finding")[0])
		s.shows("**Ship:**")
		s.expect(s.approved() && strings.Contains(s.summary(), "Resolved by maintainer") && s.Count(`SELECT count(*) FROM review_hints`) == 1, "not passed")
		s.mr.Unresolve(s.notes("finding")[0])
		s.shows("**Hold:**")
		s.expect(!s.approved() && len(s.model.Requests()) == 2, "still approved, or asked %v", s.model.Steps())
		s.mr.Close(s.Dev.GitLab)
		s.Until("the polling to end", func() bool { return s.Count(`SELECT count(*) FROM review_threads`) == 0 })
	})
}

func TestGlassDoesNotPassAnotherTarget(t *testing.T) {
	s := set(t, "authority: gate", script{Claims: []claim{minus}})
	s.Config.Telemetry.MetricsToken = "for-the-metrics-only"
	s.project.Branch("sandbox", s.Dev.GitLab, "main")
	s.start().open(gitlabsim.Proposal{TargetBranch: "sandbox"}, nil).shows("**Hold:**")
	s.mr.Comment(s.Maintainer.GitLab, "break glass")
	s.shows("**Passed:**")
	s.edit("target_branch", "main")
	s.shows("**Hold:**")
	s.expect(!s.approved() && s.status() == gitlabsim.Failed && len(s.notes("finding")) == 1, "passed for main")

	metrics := s.call(http.MethodGet, "http://"+s.Config.Listen+"/metrics", http.Header{"Authorization": {"Bearer for-the-metrics-only"}}, nil)
	for _, count := range []string{`"hold"} 2`, `"break-glass"} 1`} {
		s.expect(strings.Contains(metrics, `pitcrew_outcomes_total{feature="review",outcome=`+count+"\n"), "no count of %s", count)
	}
}

func TestGateStatusIsInEachNewPipeline(t *testing.T) {
	s := set(t, "authority: gate", script{Claims: []claim{minus}}).start().open(gitlabsim.Proposal{}, nil)
	s.shows("**Hold:**")
	const statuses = "/api/v4/projects/*/statuses/*"
	before := s.GitLab.Faults.Calls("POST", statuses)
	s.project.AddPipeline(s.mr.Ref(), gitlabsim.WithJobs(gitlabsim.Job{Name: "test", Status: gitlabsim.Running}))
	s.Until("a status in the new pipeline", func() bool { return s.GitLab.Faults.Calls("POST", statuses) > before })
	s.rest()
	s.expect(s.status() == gitlabsim.Failed, "the status is %s", s.status())
}

func TestDescriptionKeepsWhatTheAuthorWritesMeanwhile(t *testing.T) {
	s := set(t, "", script{Summary: "First summary.", Claims: []claim{minus}}).start()
	release := s.model.Faults.Add(faults.Fault{Hang: true})
	s.open(gitlabsim.Proposal{Description: "Draft words."}, nil).says("**Reviewing")
	// After the publishing job has read the merge request.
	s.GitLab.Faults.Add(faults.Fault{Method: "POST", Path: api + "/discussions", Times: 1, Hook: func() { s.edit("description", "Better words.") }})
	release()
	s.shows("**Hold:**")
	s.edit("description", s.mr.View().Description+"\n\nBelow.")
	s.model.Follow(script{Summary: "Second summary."})
	s.push(files{"cart.go": cart + "\n// More.\n"})
	s.shows("**Ship:**")
	got := s.mr.View().Description
	s.expect(strings.HasPrefix(got, "Better words.\n\n") && strings.HasSuffix(got, "\n\nBelow.") && strings.Contains(got, "Second") && !strings.Contains(got, "First"), "it is:\n%s", got)
}

func TestADiffOfManyPagesIsWhole(t *testing.T) {
	last := claim{Title: "In the last file", Path: "z.go", Quote: "wrong()"}
	s := set(t, "depth: quick", script{Claims: []claim{last}}).start()
	change := files{"z.go": "wrong()\n"}
	for i := range 120 {
		change[fmt.Sprintf("part%d.go", i)] = fmt.Sprintf("step(%d)\n", i)
	}
	s.open(gitlabsim.Proposal{}, change).shows("**Hold:** 1 P1 open.")
	s.expect(strings.Contains(s.summary(), "121 files, 121 reviewed") && s.notes("finding")[0].Path == "z.go", "files are missing")
}

func TestAFindingFollowsItsRenamedFile(t *testing.T) {
	s := reviewed(t)
	moved := minus
	moved.Path, moved.Title = "total.go", "Said in other words"
	s.model.Follow(script{Claims: []claim{moved}})
	head := s.push(files{"cart.go": gitlabsim.Deleted, "total.go": broken})
	s.Until("the new head's review", func() bool { return strings.Contains(s.summary(), "review of `"+head[:8]+"`:") })
	s.shows("**Hold:** 1 P1 open.")
	s.expect(len(s.notes("")) == 2 && strings.Contains(s.summary(), "total.go:5"), "repeated, or lost")
}

func TestAReviewWaitsOutAnOutage(t *testing.T) {
	s := set(t, "", script{Claims: []claim{minus}}).start()
	mend := s.GitLab.Faults.Add(faults.Fault{Path: api + "/diffs", Status: http.StatusBadGateway})
	s.open(gitlabsim.Proposal{}, nil)
	s.Until("a third attempt", func() bool {
		return s.Count(`SELECT count(*) FROM river_job WHERE kind = 'review' AND attempt >= 3`) > 0
	})
	s.says("**Reviewing")
	mend()
	s.shows("**Hold:** 1 P1 open.")
}

func TestAMergeEndsAReview(t *testing.T) {
	s := set(t, "", script{Claims: []claim{minus}})
	s.model.Faults.Add(faults.Fault{Hang: true})
	s.start().open(gitlabsim.Proposal{}, nil).says("**Reviewing")
	head := s.mr.View().SHA
	s.mr.Merge(s.Maintainer.GitLab)
	s.shows("**`" + head[:8] + "` is not reviewed,** since the merge request is merged")
}

func TestWhoAsksHearsOfADiffThatNeverCame(t *testing.T) {
	s := set(t, "", script{}).open(gitlabsim.Proposal{Preparing: true}, nil)
	s.SetTime(s.Now().Add(time.Hour))
	s.start().Reply(s.Dev.Post(s.Channel, "@pitcrew review "+s.mr.URL()), "GitLab has no diff")
}

func TestAskingAgainFinishesAnIncompleteReview(t *testing.T) {
	s := reviewed(t)
	s.model.Follow(script{Instead: func(string, modelsim.Request) (modelsim.Reply, bool) { return modelsim.Reply{Text: "Fine!"}, true }})
	s.push(files{"a.go": "package cart\n"})
	s.shows("**Hold:** 1 P1 open; the review is incomplete.")
	s.model.Follow(script{})
	s.mr.Comment(s.Dev.GitLab, "@pitcrew review")
	s.shows("**Hold:** 1 P1 open.")
	requests := s.model.Requests()
	last := requests[len(requests)-1].Text()
	s.expect(strings.Contains(last, "File: a.go") && !strings.Contains(last, "File: cart.go"), "the model read:\n%s", last)
}
