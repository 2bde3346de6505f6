package bot_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/store/storetest"
	"pitcrew/reviewer/reviewtest"
)

func withDashboard(t *testing.T, database string) *stage.Stage {
	s := stage.New(t, stage.Options{Database: database, Patience: 90 * time.Second})
	s.Config.Dashboard.Password = config.Secret(rand.Text())
	return s
}

// visit returns the status and the page at an address, as the operator gets them.
func visit(t *testing.T, s *stage.Stage, address string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	request.SetBasicAuth("operator", string(s.Config.Dashboard.Password))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

var runLink = regexp.MustCompile(`\[Record of this run\]\((\S+)\)`)

func follow(t *testing.T, s *stage.Stage, receipt string) string {
	t.Helper()
	link := runLink.FindStringSubmatch(receipt)
	if link == nil {
		t.Fatalf("no link in:\n%s", receipt)
	}
	return visit(t, s, link[1])
}

func TestWithoutAPasswordThereIsNoDashboard(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{}).Start()
	if page := visit(t, s, string(s.Config.PublicURL)+"/dashboard/"); !strings.HasPrefix(page, "404") {
		t.Errorf("got %.40s", page)
	}
	if reply := s.Reply(s.Dev.Post(s.Channel, retriable(s).URL()), diskError); strings.Contains(reply.Text, "dashboard") {
		t.Error(reply.Text)
	}
}

func TestAnExplanationLeadsToItsPageAndIsCharted(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		s := withDashboard(t, database)
		withModel(t, s)
		s.Start()
		link := retriable(s).URL()
		reply := s.Reply(s.Dev.Post(s.Channel, link), "Worded by")
		expect.Shows(t, follow(t, s, reply.Text), "200 ", `href="`+link+`"`, "<dd>The cache is full.", "No space left", "<b>system</b>", "&#34;quotes&#34;")
		again := s.Reply(s.Maintainer.Post(s.Channel, link), "The cache is full.")
		expect.Shows(t, follow(t, s, again.Text), "reused from an earlier run", "<dd>0 tokens")

		s.Dev.React(reply, "+1")
		s.Until("the thumb to count", func() bool { return s.Count(`SELECT count(*) FROM thumbs`) == 1 })
		expect.Shows(t, visit(t, s, string(s.Config.PublicURL)+"/dashboard?project=Shop/Web"),
			"infrastructure <b>2</b>", "disk <b>2</b>", "small · ", "<b>100% of 1</b>")
	})
}

func TestAReviewLeadsToItsPageAndIsCharted(t *testing.T) {
	t.Parallel()
	s := withDashboard(t, "")
	model := reviewtest.Start(t, modelsim.Options{})
	model.Serve(&s.Config)
	model.Follow(reviewtest.Script{Claims: []reviewtest.Claim{{Title: "Subtracts the price", Path: "cart.go", Quote: "var total = -price"}}})
	project := s.GitLab.AddProject("shop/cart", gitlabsim.Private)
	project.Commit("main", s.Dev.GitLab, "Start", gitlabsim.Files{"cart.go": "package cart\n"})
	project.Commit("topic", s.Dev.GitLab, "Add up", gitlabsim.Files{"cart.go": "package cart\n\nvar total = -price\n"})
	s.Start()
	request := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic"})
	said := func() (notes string) {
		for _, note := range request.View().Notes {
			notes += note.Body
		}
		return notes
	}
	s.Until("the summary", func() bool {
		return strings.Contains(said(), "Receipt:") && s.Count(`SELECT count(*) FROM review_findings`) > 0
	})
	expect.Shows(t, follow(t, s, said()), "200 ", "<b>P1</b> Subtracts the price <code>cart.go:3</code>", "var total = -price", `href="`+request.URL()+`"`)

	project.AddHook(s.WebhookURL(), string(s.Config.GitLab.WebhookSecret))
	request.Comment(s.Maintainer.GitLab, "break glass: the shop is down")
	s.Until("the glass to break", func() bool { return s.Count(`SELECT count(*) FROM review_actions`) > 0 })
	expect.Shows(t, visit(t, s, string(s.Config.PublicURL)+"/dashboard/"),
		"hold <b>1</b>", "check</h2>\n\t<p class=\"figure\"><b>1</b>", "break glass <b>1</b>", "the shop is down")
}
