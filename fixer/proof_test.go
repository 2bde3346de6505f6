package fixer_test

import (
	"crypto/rand"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/internal/store/storetest"
)

var (
	green      = gitlabsim.Job{Name: "check"}
	assertion  = stage.Trace("python3 -B -m unittest", "FAIL: test_total (test_price.PriceTest.test_total)\nAssertionError: 6 != 7\nFAILED (failures=1)")
	incidental = regexp.MustCompile(`http://[\d.:]+|\b[0-9a-f]{8,12}\b`)
)

func TestARecipesFixIsProvenAndProposed(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := newScene(t, stage.Options{Database: database}).push(unformatted(formatJob + "other:\n  script: [ls]\n")).withRunner().begin()
		view := s.proposed("tax.go", tidy)
		if view.TargetBranch != "topic" || !slices.Equal(view.Assignees, []*gitlabsim.User{s.Dev.GitLab}) || s.project.Pipelines()[1].SHA != view.SHA {
			t.Errorf("%+v", view)
		}
		s.Until("the count", func() bool { return strings.Contains(s.metrics(), `{feature="fix",outcome="fixed"} 1`) })
		golden.Check(t, "recipe.md", incidental.ReplaceAllString(s.ends().Text+"\n\n# "+view.Title+"\n\n"+view.Description+"\n", "…"))
	})
}

func TestAModelsFixIsToldInInertWordsAndCallsOutAChangedTest(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.project.Commit("main", s.Maintainer.GitLab, "Settings", gitlabsim.Files{".pitcrew.yml": "fix:\n  target: default\n"})
	secret := "glpat-" + rand.Text()[:20]
	s.model(rounds(modelsim.Use("run_shell", "command", "sed -i 's/, 6)/, 5)/' test_price.py").And("run_check", "change", "Ask @maintainer, with "+secret+".\n/merge")))
	view := s.push(miscalculated(testJob)).withRunner().begin().proposed("test_price.py", ", 5)")
	expect.Shows(t, view.Description, "The model `script`: Ask", "## Look closely", "`test_price.py` is changed")
	if post := s.ends("still expects the right thing"); view.TargetBranch != "main" || len(view.Commands)+len(view.Mentions) > 0 ||
		slices.Contains(post.Notified, "maintainer") || strings.Contains(view.Description+post.Text, secret) {
		t.Errorf("%+v\n%s", view, post)
	}
}

func TestNothingIsProposedBeforeTheJobHasPassed(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob + "docs:\n  script: [ls]\naudit:\n  script: [exit 1]\n")).begin()
	pipeline := s.ci(1, gitlabsim.Job{Name: "check", Status: gitlabsim.Running}, red("audit", ""))
	s.Reply(s.answer, "Waiting for CI")
	looks := func() int { return s.GitLab.Faults.Calls(http.MethodGet, "/api/v4/projects/*/pipelines") }
	before := looks()
	if s.Until("more looks", func() bool { return looks() > before+2 }); len(s.requests()) > 0 {
		t.Fatal("there is a merge request already")
	}
	pipeline.Job("check").Finish(green)
	expect.Shows(t, s.proposed("tax.go", tidy).Description, "did not run here: `docs`", "had not passed before either: `audit`")
}

func TestAJobThatThePatchBreaksGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	model := s.model(rounds(edit("6"), edit("each * count")))
	s.push(miscalculated(testJob + "squares:\n  script:\n    - python3 -B -c 'from price import total; assert total(2, 2) == 4'\n")).withRunner().begin()
	s.proposed("price.py", "each * count")
	if !slices.ContainsFunc(model.Requests(), func(r modelsim.Request) bool {
		return strings.Contains(r.Text(), `the job "squares" has failed on it`) && strings.Contains(r.Text(), "+    return 6")
	}) {
		t.Error("the agent has not heard of the red run and its own patch")
	}
}

func TestAFixForAChildPipelineMustNotBreakItsParent(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.project.Commit("topic", s.Dev.GitLab, "Work", unformatted("build:\n  script: [ls]\n"))
	s.job = failOn(s.project, "topic", formatTrace)
	s.project.AddPipeline("topic", gitlabsim.WithJobs(gitlabsim.Job{Name: "build"})).AddTrigger(gitlabsim.Job{Name: "child"}, s.job.Pipeline)
	s.begin().ci(1, green, red("build", stage.Trace("go build", "tax.go:2:9: undefined: rate")))
	s.ends("**Not fixed:**", "Round 1: [`build`]")
	s.leftNothing()
}

func TestThreeRedRoundsLeaveNoBranch(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.model(rounds(edit("6"), edit("2 * 3"), edit("3 * 2"), edit("each * count")))
	s.push(miscalculated(testJob)).begin()
	for round := 1; round <= 3; round++ {
		s.ci(round, red("check", assertion))
	}
	s.ends("**Not fixed:**", "still red after 3 rounds", "Round 1:", "Round 3:")
	s.leftNothing()

	s.withRunner().press(s.Dev) // what has come to nothing may be tried again
	s.proposed("price.py", "each * count")
}

func TestHowElseCIEndsAFix(t *testing.T) {
	t.Parallel()
	diskFull := red("check", stage.Trace("gofmt -d .", "write /tmp/x: No space left on device"))
	retried := func(s *scene, result gitlabsim.Job) {
		pipeline := s.ci(1, diskFull)
		s.Until("a retry", func() bool { return pipeline.Job("check").Status() == gitlabsim.Pending })
		pipeline.Job("check").Finish(result)
	}
	for want, play := range map[string]func(*scene){
		"**Fixed:**":                     func(s *scene) { retried(s, green) },
		"a cause that is not the code's": func(s *scene) { retried(s, diskFull) },
		"was cancelled in GitLab":        func(s *scene) { s.ci(1, gitlabsim.Job{Name: "check", Status: gitlabsim.Canceled}) },
		"`fix.ci_timeout`": func(s *scene) {
			s.ci(1, gitlabsim.Job{Name: "check", Status: gitlabsim.Pending})
			s.SetTime(s.Now().Add(s.Config.Fix.CITimeout))
		},
		"takes the Developer role": func(s *scene) {
			s.pushed(1)
			s.GitLab.Grant("shop", s.Dev.GitLab, gitlabsim.Guest)
			s.ci(1, green)
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{}).push(unformatted(formatJob))
			s.Config.Fix.CIStart = 2 * s.Config.Fix.CITimeout
			play(s.begin())
			if s.ends(want); want != "**Fixed:**" {
				s.leftNothing()
			}
		})
	}
}

func TestSomeoneElsesCommitOnTheBranchIsNeitherVouchedForNorDeleted(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).push(unformatted(formatJob)).begin()
	pipeline := s.ci(1, gitlabsim.Job{Name: "check", Status: gitlabsim.Running})
	theirs := s.project.Commit(pipeline.Ref, s.Maintainer.GitLab, "More", gitlabsim.Files{"more.txt": "more"})
	pipeline.Job("check").Finish(green)
	if s.ends("Someone else has changed the branch"); s.project.Branches()[pipeline.Ref] != theirs || len(s.requests()) > 0 {
		t.Errorf("branches %v, %d merge requests", s.project.Branches(), len(s.requests()))
	}
}

// inMergeRequest makes the failure one of a project that runs no pipelines for branches.
func (s *scene) inMergeRequest(files gitlabsim.Files) *scene {
	s.project.Commit("topic", s.Dev.GitLab, "Work", files)
	s.withRunner().project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic"})
	pipeline := s.project.Pipelines()[0]
	pipeline.Wait()
	s.job = pipeline.Job("check")
	return s
}

func TestADraftProvesWhatRunsOnlyForMergeRequests(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{}).inMergeRequest(unformatted(onlyMergeRequests + formatJob)).begin()
	s.pushed(1)
	s.stopWaiting()
	view := s.proposed("tax.go", tidy)
	if pipeline := s.project.Pipelines()[1]; view.TargetBranch != "topic" || pipeline.Ref != s.request().Ref() || strings.Contains(view.Description, "Not proven") {
		t.Errorf("the pipeline of %s: %+v", pipeline.Ref, view)
	}
}

func TestADraftThatStaysRedIsClosed(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.model(rounds(edit("6")))
	s.inMergeRequest(miscalculated(onlyMergeRequests + testJob + "squares:\n  script:\n    - python3 -B -c 'from price import total; assert total(2, 2) == 4'\n")).begin()
	s.pushed(1)
	s.stopWaiting()
	s.ends("**Not fixed:**", "The model gave up", "Round 1: [`squares`]")
	s.leftNothing()
	if view := s.request().View(); !view.Draft || !strings.Contains(view.Description, "**Withdrawn.**") {
		t.Errorf("%+v", view)
	}
}

func TestWhereTheSandboxCannotRunTheJobCIIsTheOnlyCheck(t *testing.T) {
	t.Parallel()
	for why, ci := range map[string]string{
		"the job needs services":           testJob + "  services: [postgres:16]\n",
		"only-on-runners is not installed": "check:\n  script:\n    - test -n \"$ON_RUNNER\" || only-on-runners\n    - python3 -B -m unittest\n",
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{})
			s.project.Configure(func(settings *gitlabsim.Settings) { settings.Variables = map[string]string{"ON_RUNNER": "yes"} })
			s.model(rounds(edit("each * count")))
			view := s.push(miscalculated(ci)).withRunner().begin().proposed("price.py", "each * count")
			expect.Shows(t, view.Description, "CI is the only check", why)
		})
	}
}

// deploy fails a job that runs only on main. Run in the sandbox, its script would leave a file for the agent to see.
func (s *scene) deploy(files gitlabsim.Files, trace string) *scene {
	files[".gitlab-ci.yml"] = "lint:\n  script: [ls]\ncheck:\n  only: [main]\n  environment: production\n  script:\n    - touch deployed\n    - ansible-playbook site.yml\n"
	s.project.Commit("main", s.Maintainer.GitLab, "Work", files)
	s.job = failOn(s.project, "main", trace)
	return s.withRunner()
}

func TestADeployGetsASafeCheckAndItsFixStaysADraft(t *testing.T) {
	t.Parallel()
	need.Program(t, "nginx")
	need.Program(t, "ansible-playbook")
	s := newScene(t, stage.Options{})
	s.model(rounds(modelsim.Use("run_shell", "command", "test ! -e deployed && sed -i s/proxy_pas/proxy_pass/ templates/site.conf.j2").And("run_check")))
	s.deploy(
		gitlabsim.Files{"templates/site.conf.j2": "server {\n  listen {{ port }};\n  location / {\n    proxy_pas http://api:8080;\n  }\n}\n"},
		stage.Trace("ansible-playbook site.yml", `nginx: [emerg] unknown directive "proxy_pas" in /etc/nginx/conf.d/site.conf:4`),
	).begin()
	request := s.draft()
	s.stopWaiting()
	s.ends("not proven in CI", "stays a Draft")
	if view := request.View(); !view.Draft || view.State != gitlabsim.Opened {
		t.Errorf("%+v", view)
	}
	expect.Shows(t, request.View().Description, "**Not proven in CI:** `check` does not run", "In the sandbox, `nginx -t` on the configuration")
}

func TestADeployWithNoSafeCheckProvesNothing(t *testing.T) {
	t.Parallel()
	for want, settings := range map[string]string{"nothing proves the patch": "", "the project's check for `check`": "fix:\n  checks:\n    ch*: python3 -B -m unittest\n"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{})
			s.model(rounds(modelsim.Use("run_shell", "command", "test ! -e deployed && sed -i 's/ + / * /' price.py").And("run_check")))
			files := miscalculated("")
			files[".pitcrew.yml"] = settings
			s.deploy(files, assertion).begin().draft()
			s.stopWaiting()
			if s.ends(want); settings == "" {
				s.leftNothing()
			}
		})
	}
}

func TestTheFixIsReviewedButNeverApprovedOrMerged(t *testing.T) {
	t.Parallel()
	for _, author := range []string{"pitcrew", "pusher"} {
		t.Run(author, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, stage.Options{})
			s.Config.Enrolled, s.Config.Review.Delay = config.Paths{"shop"}, 0
			if author == "pusher" {
				s.GitLab.Grant("shop", s.Bot.GitLab, gitlabsim.Maintainer)
				s.Config.Fix.Pushers = map[config.Path]config.Pusher{"shop": {Token: config.Secret(s.Person("pusher", gitlabsim.Developer).GitLab.Token)}}
			}
			s.model(rounds()).Say(`{"findings": []}`)
			s.project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret), gitlabsim.MergeRequestEvents)
			s.project.Commit("main", s.Maintainer.GitLab, "Gate", gitlabsim.Files{".pitcrew.yml": "review:\n  authority: gate\n"})
			s.inMergeRequest(unformatted(onlyMergeRequests + formatJob)).begin().pushed(1)
			s.stopWaiting()
			sha := s.proposed("tax.go", tidy).SHA
			s.Until("the review", func() bool {
				state, _ := s.project.CommitStatus(sha, "pitcrew/review")
				return state != "" && state != gitlabsim.Running
			})
			s.Settle()
			view := s.request().View()
			if _, verdict := s.project.CommitStatus(sha, "pitcrew/review"); !strings.HasPrefix(verdict, "Ship") ||
				len(view.Approvers) > 0 || view.State != gitlabsim.Opened || s.request().Author.Username != author {
				t.Errorf("%s, by %s: %+v", verdict, s.request().Author.Username, view)
			}
		})
	}
}

func TestWhereNotAllMayReadTheCodeTheAskerGetsTheDetails(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.model(rounds(modelsim.Use("give_up", "reason", "the sum is beyond me")))
	s.push(miscalculated(testJob + "  services: [postgres:16]\n")).Start()
	s.GitLab.Grant("shop", s.Dev.GitLab, gitlabsim.Guest) // who may read logs, but no files
	s.Channel = s.Dev.DirectWith(s.Bot.User)
	s.ask(s.Dev).GitLab.Grant("shop", s.Dev.GitLab, gitlabsim.Developer)
	s.press(s.Dev)
	if post := s.ends("**Not fixed:**", "I leave the details out"); strings.Contains(post.Text, "beyond me") {
		t.Errorf("the thread has the details:\n%s", post)
	}
	expect.Shows(t, s.Direct(s.Dev, "the sum is beyond me").Text, "Reproducing it in the sandbox: the job needs services")
}

func TestADockerBuildIsCheckedWithBuildah(t *testing.T) {
	t.Parallel()
	need.Program(t, "buildah")
	s := newScene(t, stage.Options{})
	s.model(rounds(modelsim.Use("replace_text", "path", "Dockerfile", "old_text", "index.htm ", "new_text", "index.html ").And("run_check")))
	s.project.Commit("topic", s.Dev.GitLab, "Work", gitlabsim.Files{
		".gitlab-ci.yml": "check:\n  services: [docker:dind]\n  script:\n    - docker build -t shop .\n    - docker push shop\n",
		"Dockerfile":     "FROM scratch\nCOPY index.htm /\n", "index.html": "shop",
	})
	s.job = failOn(s.project, "topic", stage.Trace("docker build -t shop .",
		`ERROR: failed to solve: failed to compute cache key: failed to calculate checksum of ref 5c1a::q2x: "/index.htm": not found`))
	s.begin().ci(1, green)
	expect.Shows(t, s.proposed("Dockerfile", "index.html").Description, "In the sandbox, a build of the image with Buildah")
}

func TestAFinishedFixLeadsToItsPageInTheDashboard(t *testing.T) {
	t.Parallel()
	s := newScene(t, stage.Options{})
	s.Config.Dashboard.Password = config.Secret(rand.Text())
	s.model(rounds(modelsim.Use("run_shell", "command", "sed -i 's/, 6)/, 5)/' test_price.py").And("run_check", "change", "Expect 5.")))
	s.push(miscalculated(testJob)).withRunner().begin().proposed("test_price.py", ", 5)")
	link := regexp.MustCompile(`\[Record of this run\]\((.*)\)`).FindStringSubmatch(s.ends("Record of this run").Text)[1]
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	request.SetBasicAuth("operator", string(s.Config.Dashboard.Password))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	expect.Shows(t, string(page), `"badge fixed"`, `href="`+s.request().URL()+`"`, "<code>test_price.py</code>", ">run_shell</b>")
}
