package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer/reviewtest"
)

// A reviewJob is a CI job in the pipeline of a merge request that breaks the cart.
// It has no server, no database, and a new cache each time.
type reviewJob struct {
	shell
	*gitlabsim.MergeRequest
	t          *testing.T
	gitlab     *gitlabsim.Server
	model      *reviewtest.Model
	bot, owner *gitlabsim.User
}

func newReviewJob(t *testing.T, settings string, proposal gitlabsim.Proposal) *reviewJob {
	t.Parallel()
	j := &reviewJob{t: t, gitlab: gitlabsim.Start(gitlabsim.Options{SubPath: "/gitlab"}), model: reviewtest.Start(t, modelsim.Options{})}
	t.Cleanup(j.gitlab.Close)
	j.model.Follow(findsMinus)
	project := j.gitlab.AddProject("shop/cart", gitlabsim.Private)
	member := func(name string, role gitlabsim.Role) *gitlabsim.User {
		user := j.gitlab.AddUser(gitlabsim.User{Username: name})
		j.gitlab.Grant("shop", user, role)
		return user
	}
	dev := member("dev", gitlabsim.Developer)
	j.bot, j.owner = member("pitcrew", gitlabsim.Developer), member("maintainer", gitlabsim.Maintainer)
	project.Commit("main", j.owner, "Start", gitlabsim.Files{"cart.go": soundCart, ".pitcrew.yml": "review: {" + settings + "}\n"})
	project.Commit("topic", dev, "Change", gitlabsim.Files{"cart.go": brokenCart})
	proposal.SourceBranch = "topic"
	j.MergeRequest = project.OpenMergeRequest(dev, proposal)
	j.env = []string{
		"PITCREW_GITLAB_URL=" + j.gitlab.URL, "PITCREW_GITLAB_TOKEN=" + j.bot.Token, "PITCREW_LLM_URL=" + j.model.URL, "PITCREW_LLM_MODEL=scripted",
		"GITLAB_CI=true", "CI_JOB_MANUAL=", "CI_MERGE_REQUEST_PROJECT_URL=" + project.URL(), fmt.Sprint("CI_MERGE_REQUEST_IID=", j.IID),
	}
	return j
}

func (j *reviewJob) publish(status int, texts ...string) {
	j.t.Helper()
	j.run(j.t, "review", "--publish").want(j.t, status, texts...)
}

func (j *reviewJob) notes() []gitlabsim.Note {
	return slices.DeleteFunc(j.View().Notes, func(n gitlabsim.Note) bool { return n.System || n.Author != j.bot })
}

// has checks how many requests the model has had in all, and how each of the bot's notes starts.
func (j *reviewJob) has(requests int, starts ...string) {
	j.t.Helper()
	fits := slices.EqualFunc(j.notes(), starts, func(n gitlabsim.Note, start string) bool { return strings.HasPrefix(n.Body, start) })
	if !fits || len(j.model.Requests()) != requests {
		j.t.Fatalf("want %d requests and %q, got %v and %+v", requests, starts, j.model.Steps(), j.notes())
	}
}

func (j *reviewJob) writes() int {
	return j.gitlab.Faults.Calls("PUT", "") + j.gitlab.Faults.Calls("POST", "**/api/**")
}

const minusThread = "**P1 bug:** Subtracts each price"

func TestReviewALinkWritesNothing(t *testing.T) {
	j := newReviewJob(t, "authority: gate", gitlabsim.Proposal{Preparing: true})
	j.gitlab.Faults.Add(faults.Fault{Path: "**/discussions", Times: 1, Hook: j.Prepare})
	reviewJSON(t, j.shell, 0, "--plan", j.URL()).want(t, " trivial false [{cart.go planned }] []")
	j.has(0)
	reviewJSON(t, j.shell, 1, j.URL()+"/diffs#note_1").want(t, "hold trivial true [{cart.go reviewed }] [{open cart.go 5}]")
	if j.writes() > 0 {
		t.Errorf("%d writes", j.writes())
	}
}

func TestReviewRefusesBadLinks(t *testing.T) {
	j := newReviewJob(t, "", gitlabsim.Proposal{})
	j.run(t, "review", j.URL()+"9").want(t, 2, "does not exist, or gitlab.token may not read it")
	j.run(t, "review", j.Project.URL()+"/-/jobs/1").want(t, 2, "not the link of a merge request")
	j.run(t, "review", j.model.URL+"/shop/cart/-/merge_requests/1").want(t, 2, "contacts nothing else")
	j.bot.RevokeToken()
	j.publish(2, "GitLab refuses gitlab.token")
	if calls := j.model.Faults.Calls("", ""); calls > 0 {
		t.Errorf("another server got %d requests", calls)
	}
}

func TestPublishingJobsRememberByTheirNotes(t *testing.T) {
	j := newReviewJob(t, "", gitlabsim.Proposal{Description: "My words."})
	j.publish(1, "Hold: 1 P1 open.")
	j.has(2, "**Hold:**", minusThread)
	writes := j.writes()
	j.publish(1, "Subtracts each price")
	if j.has(2, "**Hold:**", minusThread); j.writes() != writes || strings.Count(j.View().Description, "Changes the sum.") != 1 {
		t.Errorf("a second run has made %d writes, and the description is:\n%s", j.writes()-writes, j.View().Description)
	}

	// A rebase costs nothing, and a question gets its reply once.
	const above = "// Package cart adds up.\n"
	j.Project.Commit("main", j.owner, "Document", gitlabsim.Files{"cart.go": above + soundCart})
	j.Project.Branch("topic", j.Author, j.Project.Commit("rebased", j.Author, "Change", gitlabsim.Files{"cart.go": above + brokenCart}))
	j.publish(1, "cart.go:6", ": 0 tokens")
	j.Reply(j.Author, j.notes()[1], "Why?")
	j.model.Follow(reviewtest.Script{Stance: "answered", Reply: "With 1 it gives -1."})
	j.publish(1)
	j.publish(1)
	j.has(3, "**Hold:**", minusThread, "With 1 it gives -1.")

	j.Push(j.Author, "Mend", gitlabsim.Files{"cart.go": above + soundCart + "\n// More.\n"})
	j.publish(0, "Ship:")
	if j.has(4, "**Ship:**", minusThread, "With 1", "Fixed in"); !j.notes()[1].Resolved {
		t.Error("the thread is still open")
	}
}

func TestPublishingJobHearsPeople(t *testing.T) {
	j := newReviewJob(t, "authority: gate", gitlabsim.Proposal{Labels: []string{"no-review"}})
	j.publish(0, "has the label no-review")
	j.has(0)
	j.Comment(j.Author, "@pitcrew review")
	j.publish(1)
	j.SetLabels(j.Author)
	j.publish(1)
	j.has(2, "**Hold:**", minusThread)

	j.Push(j.Author, "More", gitlabsim.Files{"a.go": "package cart\n"})
	j.Comment(j.owner, "break glass")
	j.publish(0, "Passed: maintainer")
	j.publish(0, "Passed: maintainer")
	if j.has(2, "**Passed:**", minusThread); len(j.View().Approvers) != 1 {
		t.Error("the gate has not approved")
	}

	j.Push(j.Author, "More", gitlabsim.Files{"b.go": "package cart\n"})
	j.Reply(j.Author, j.notes()[1], "won't fix")
	j.publish(0, "Ship:")
	for range 2 {
		j.run(t, "review", "--publish", "--depth", "quick").want(t, 0, "A quick review")
		j.has(4, "**Ship:**", minusThread, "Noted.")
	}
}

func TestPublishingManuallyTakesAManualJob(t *testing.T) {
	j := newReviewJob(t, "publishing: manual", gitlabsim.Proposal{})
	j.publish(2, "when: manual")
	j.has(0)
	j.env = append(j.env, "CI_JOB_MANUAL=true", "GITLAB_USER_LOGIN=maintainer")
	j.publish(1)
	if j.has(2, "**Hold:**", minusThread); !strings.Contains(j.notes()[0].Body, "Published by maintainer") {
		t.Errorf("who has pressed it is not said:\n%s", j.notes()[0].Body)
	}
}

func TestPublishingJobThatIsOvertakenOrFails(t *testing.T) {
	j := newReviewJob(t, "", gitlabsim.Proposal{})
	j.model.Faults.Add(faults.Fault{Times: 1, Hook: func() { j.Push(j.Author, "More", gitlabsim.Files{"a.go": "package cart\n"}) }})
	j.publish(2, "not published", "Subtracts each price")
	j.has(2, "**Reviewing")

	mend := j.gitlab.Faults.Add(faults.Fault{Path: "**/info/refs", Status: http.StatusForbidden})
	j.publish(2, "read the repository")
	j.has(2, "**Hold:** no open findings; the review is incomplete.")
	mend()
	j.publish(1)
	j.has(4, "**Hold:** 1 P1 open.", minusThread)
}
