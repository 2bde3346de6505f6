package dashboard_test

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/store/storetest"
)

// events returns a function that gives a new event, so many days ago.
func events() func(project string, daysAgo int) event {
	var n int64
	return func(project string, daysAgo int) event {
		n++
		return event{n, project, now.AddDate(0, 0, -daysAgo)}
	}
}

func TestChartsShowWhatHappened(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		c, in := newCompany(t, address), events()
		expect.Hides(t, c.get(""), "<svg", "NaN")

		c.explained(in("shop/web", 0), "e2e tests", "developer", "test", true, "small", "v1", 1)
		c.explained(in("shop/web", 2), "e2e tests", "developer", "test", true, "small", "v1", -1)
		c.explained(in("shop/web", 2), "build", "infrastructure", "disk", false, "small", "v2", 1)
		c.explained(in("shop/api", 2), "build", "unknown", "unknown", false, "", "", -1)
		c.explained(in("shop/web", 30), "build", "developer", "lint", false, "", "", 0)
		for _, outcome := range []string{"fixed", "failed", "draft", "failed", "cancelled"} {
			c.fixed(in("shop/web", 1), "lint", outcome)
		}
		for i := range 101 {
			c.reviewed(in("shop/api", 3), "ship", 1000*(i+1), time.Duration(i)*time.Second/2)
		}
		c.reviewed(in("shop/web", 0), "block", 0, 25*time.Second, "secrets", "secrets", "tests")
		c.brokeGlass(in("shop/web", 0), "maintainer", "The shop is down")
		for _, pings := range []int{0, 1, 11} {
			c.merged(in("shop/web", 1), pings)
		}

		for range 2 { // counted, and then remembered
			page := c.get("")
			expect.Shows(t, page, "developer <b>2</b>", "infrastructure <b>1</b>", "test <b>2</b>", "12 Mar\ndeveloper: 1\ninfrastructure: 1\nunknown: 1",
				"<b>e2e tests</b>", "small · v1 <b>50% of 2</b>", "small · v2 <b>100% of 1</b>", "rules <b>0% of 1</b>",
				"<b>25%</b> <span>were proven green", "secrets <b>2</b>", "break glass <b>1</b>", "The shop is down",
				"11 Mar\nmedian: 25 s\n90th percentile: 45 s\n99th percentile: 49.5 s",
				"11 Mar\nmedian: 0.051\n90th percentile: 0.091", "<b>51k</b> <span>on average", "5.15 in all",
				"13 Mar\nmedian: 1\n90th percentile: 9", "<b>4</b> <span>on average")
			expect.Hides(t, page, "lint <b>", "NaN", "ZgotmplZ")
		}
		expect.Shows(t, c.get("?period=year"), "lint <b>1</b>", "11 Mar\ndeveloper: 2")
		expect.Shows(t, c.get("?period=day"), "20:00\ndeveloper: 1")
		page := c.get("?project=+/Shop/API/")
		expect.Shows(t, page, "ship <b>101</b>", "rules <b>0% of 1</b>")
		expect.Hides(t, page, "developer", "small ·", "secrets", "The shop is down", "were proven")

		c.KeepDays = 1
		page = c.get("")
		expect.Shows(t, page, "developer <b>1</b>", "history is kept for 1 day")
		expect.Hides(t, page, "ship <b>")
	})
}

func TestOnlyFinishedBarsAreRemembered(t *testing.T) {
	t.Parallel()
	c, in := newCompany(t, storetest.SQLite(t)), events()
	c.reviewed(in("shop/web", 0), "ship", 1, 1)
	c.reviewed(in("shop/web", 5), "hold", 1, 1)
	c.flush()
	if err := c.Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	c.reviewed(in("shop/web", 0), "ship", 1, 1)
	c.reviewed(in("shop/web", 5), "hold", 1, 1)
	expect.Shows(t, c.get(""), "ship <b>2</b>", "hold <b>1</b>")
}

func TestPagesOfRunsLeaveNoneOut(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		c, in := newCompany(t, address), events()
		for i := range 40 { // three at a time, so that a page would end among them
			c.explained(in("shop/web", i/2), "build", "developer", "test", false, "", "", 0)
			c.fixed(in("shop/web", i/2), "build", "fixed")
			c.reviewed(in("shop/api", i/2), "ship", 1, 1)
		}
		listed := func(query string) (ids []string) {
			for query != "" {
				page := c.get("runs" + query)
				for _, link := range regexp.MustCompile(`href="(run\?id=.*?)"`).FindAllStringSubmatch(page, -1) {
					ids = append(ids, link[1])
				}
				_, query, _ = strings.Cut(page, `rel="next" href="`)
				query, _, _ = strings.Cut(html.UnescapeString(query), `"`)
			}
			return slices.Sorted(slices.Values(ids))
		}
		for query, want := range map[string]int{"?": 120, "?project=shop/web": 80, "?kind=review": 40, "?period=week": 42} {
			ids := listed(query)
			if len(ids) != want || len(slices.Compact(ids)) != want {
				t.Errorf("%s lists %d runs, want %d different ones", query, len(ids), want)
			}
			c.get(ids[0])
			c.get(ids[want-1])
		}
	})
}

// hostile fills every place that foreign text reaches, and returns the pages that show it.
func (c *company) hostile(text string) []string {
	e := event{1, "shop/web", now}
	c.explained(e, text, "developer", text, true, text, "v1", 1)
	c.fixed(e, text, "failed")
	c.reviewed(e, "hold", 1, 1, text)
	c.brokeGlass(e, text, text)
	c.flush()
	body := fmt.Sprintf(`{"job": {"url": "javascript:alert(1)", "ref": %[1]q}, "summary": %[1]q, "command": %[1]q, "excerpt": %[1]q, "notes": [%[1]q],
		"evidence": [{"line": 1, "text": %[1]q}], "job_url": "javascript:alert(1)", "source": %[1]q, "reason": %[1]q, "files": [%[1]q]}`, text)
	c.DB.MustExec(`UPDATE answers SET body = $1`, body)
	c.DB.MustExec(`UPDATE fixes SET body = $1`, body)
	c.DB.MustExec(`UPDATE review_findings SET title = $1, place = $1`, text)
	careless := journal.Journal{DB: c.DB, Redact: func(s string) string { return s }, Now: c.Now}
	if err := careless.Record(c.t.Context(), journal.Subject{ID: "x", Run: "fix1", Step: text}, llm.Exchange{
		Prompt: []llm.Message{
			{Role: llm.User, Text: text},
			{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: text, Arguments: text}}},
			{Role: llm.ToolResult, CallID: "a", Text: text},
		},
		Answer: llm.Answer{Text: text, Model: text}, Err: fmt.Errorf("%s", text),
	}); err != nil {
		c.t.Fatal(err)
	}
	return []string{"", "runs", "run?id=answer1", "run?id=fix1", "run?id=review/1"}
}

func TestForeignTextStaysTextAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	c, secret := newCompany(t, storetest.SQLite(t)), "glpat"+"-"+rand.Text()[:20]
	for _, address := range c.hostile(`"></title></pre><script>alert(1)</script> ` + "\u202e" + secret) {
		page := c.get(address)
		expect.Shows(t, page, "&lt;script&gt;alert(1)")
		expect.Hides(t, page, "<script", "javascript:", "\u202e", secret, c.Password)
	}
	expect.Hides(t, c.get(`?project="><script>`), "<script")
}

func TestARunPairsEachCallWithItsResult(t *testing.T) {
	t.Parallel()
	c := newCompany(t, storetest.SQLite(t))
	j := journal.Journal{DB: c.DB, Redact: c.Redact, Now: c.Now}
	if err := j.Record(t.Context(), journal.Subject{ID: "x", Run: "review/1!2/3", Feature: "review"}, llm.Exchange{
		Prompt: []llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "read", Arguments: "one"}, {ID: "b", Name: "search", Arguments: "two"}}},
			{Role: llm.ToolResult, CallID: "b", Text: "second"}, {Role: llm.ToolResult, CallID: "a", Text: "first"},
		},
		Answer: llm.Answer{Calls: []llm.Call{{ID: "a", Name: "read", Arguments: "three"}}, Usage: llm.Usage{Prompt: 40, Completion: 2}},
	}); err != nil {
		t.Fatal(err)
	}
	expect.Shows(t, c.get("run?id=review%2F1%212%2F3"),
		"<pre>one</pre><pre>first</pre>", "<pre>two</pre><pre>second</pre>", "<pre>three</pre><pre>(no result)</pre>", "42 tokens")
}

func TestWrongAddressesAreExplained(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		c := newCompany(t, address)
		for page, want := range map[string]string{
			"?period=decade":     "400 The period must be",
			"runs?kind=walk":     "400 The kind must be",
			"runs?before=monday": "400 before must be",
			"run?id=gone%00%ff":  "404 There is no such run. Runs are kept for 400 days",
			"run":                "404 There is no such run",
			"pages/run.html":     "404",
			"?project=%00%ff'":   "200",
		} {
			response := c.request(page, c.Password, "192.0.2.1:1")
			if got := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(got, want) {
				t.Errorf("%s: %.80s", page, got)
			}
		}
	})
}

func TestThePasswordCannotBeGuessedQuickly(t *testing.T) {
	t.Parallel()
	c, clock := newCompany(t, storetest.SQLite(t)), now
	c.Now = func() time.Time { return clock }
	c.handler = c.Handler()
	answers := func(want int, password, from string) {
		t.Helper()
		for _, page := range []string{"", "runs"} {
			if got := c.request(page, password, from).Code; got != want {
				t.Fatalf("%s got %d, want %d", from, got, want)
			}
		}
	}
	for range 10 { // neither of these is a guess
		answers(http.StatusUnauthorized, "", "[2001:db8::1]:1")
		answers(http.StatusOK, c.Password, "[2001:db8::1]:1")
	}
	for i := range 5 {
		answers(http.StatusUnauthorized, c.Password[:4+i], fmt.Sprintf("[2001:db8::%d]:%[1]d", i))
	}
	answers(http.StatusTooManyRequests, c.Password, "[2001:db8::9]:9")
	answers(http.StatusOK, c.Password, "192.0.2.1:1")
	clock = clock.Add(time.Minute)
	answers(http.StatusOK, c.Password, "[2001:db8::9]:9")
}
