package dashboard_test

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/dashboard"
	"pitcrew/bot/triage"
	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
	"pitcrew/parsers/redact"
)

// now is a Thursday evening.
var now = time.Date(2030, 3, 14, 20, 0, 0, 0, time.UTC)

// A company is a database of made-up history, and the dashboard on it.
type company struct {
	*dashboard.Dashboard
	t       testing.TB
	handler http.Handler
	pending map[string][]any // by table
}

func newCompany(t testing.TB, address string) *company {
	db := storetest.Open(t, address)
	d := &dashboard.Dashboard{
		DB: db, Password: fmt.Sprint("open", rand.Int64()), KeepDays: 400, GitLabURL: "https://gitlab.example.com",
		Redact: redact.New(redact.Options{}).Text, Now: func() time.Time { return now }, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		Ratings: func(ctx context.Context, scope store.Scope) (ratings []dashboard.Rating, err error) {
			found, err := triage.Ratings(ctx, db, scope)
			for _, rating := range found {
				ratings = append(ratings, dashboard.Rating(rating))
			}
			return ratings, err
		},
	}
	return &company{Dashboard: d, t: t, handler: d.Handler(), pending: map[string][]any{}}
}

func (c *company) request(page, password, from string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequestWithContext(c.t.Context(), http.MethodGet, dashboard.Route+page, nil), httptest.NewRecorder()
	if request.RemoteAddr = from; password != "" {
		request.SetBasicAuth("operator", password)
	}
	c.handler.ServeHTTP(response, request)
	return response
}

func (c *company) get(page string) string {
	c.t.Helper()
	c.flush()
	response := c.request(page, c.Password, "192.0.2.1:1")
	if response.Code != http.StatusOK {
		c.t.Fatalf("%s: %d %s", page, response.Code, response.Body)
	}
	return response.Body.String()
}

var tables = []struct{ name, columns string }{
	{"answers", "id, project_id, job_id, fingerprint, project, job, owner, category, flaky, exchange_id, created_at, body"},
	{"thumbs", "post_id, user_id, thumb, project, exchange_id, created_at"},
	{"exchanges", "id, run_id, feature, step, project, post_id, prompt_version, model, prompt, answer, error, prompt_tokens, cached_tokens, completion_tokens, cost, took_ms, created_at"},
	{"fixes", "id, project_id, project, sha, job, category, root_id, state, outcome, method, round, body, created_at, finished_at"},
	{"reviews", "id, project, iid, head, depth, verdict, complete, findings, tokens, cost, took_ms, created_at"},
	{"review_findings", "project, iid, id, review_id, found_by, priority, place, title, created_at"},
	{"review_actions", "project, iid, head, action, username, reason, created_at"},
	{"followed", "project_id, iid, project, state, draft, backlog, sha, pipeline_id, pipeline_status, thumbs, listing, read_at, ready_at, first_review_at, ended_at"},
	{"pings", "project_id, iid, user_id, day, created_at"},
}

func (c *company) add(table string, values ...any) {
	c.pending[table] = append(c.pending[table], values...)
}

func (c *company) flush() {
	c.t.Helper()
	if len(c.pending) == 0 {
		return
	}
	tx := c.DB.MustBeginTx(c.t.Context(), nil)
	for _, table := range tables {
		width := strings.Count(table.columns, ",") + 1
		for values := range slices.Chunk(c.pending[table.name], 25*width) {
			rows := strings.Repeat(",("+strings.Repeat(",?", width)[1:]+")", len(values)/width)[1:]
			tx.MustExecContext(c.t.Context(), tx.Rebind("INSERT INTO "+table.name+" ("+table.columns+") VALUES "+rows), values...)
		}
	}
	if err := tx.Commit(); err != nil {
		c.t.Fatal(err)
	}
	clear(c.pending)
}

// An event is where and when a run took place. Its number makes its keys.
type event struct {
	n       int64
	project string
	at      time.Time
}

func (e event) id(kind string) string { return fmt.Sprint(kind, e.n) }

func (c *company) explained(e event, job, owner, category string, flaky bool, model, prompts string, thumb int) {
	id, exchange, at := e.id("answer"), "", e.at.UnixMilli()
	if model != "" {
		exchange = id
		c.add("exchanges", id, id, "explain", "answer", e.project, "", prompts, model, "[]", "", "", 3000, 0, 200, 0.002, 4000, at)
	}
	c.add("answers", id, 1, e.n, "", e.project, job, owner, category, flaky, exchange, at, "{}")
	if thumb != 0 {
		c.add("thumbs", id, "", thumb, e.project, exchange, at)
	}
}

func (c *company) fixed(e event, job, outcome string) {
	c.add("fixes", e.id("fix"), 1, e.project, e.id(""), job, "test", "", "done", outcome, "model", 1, "{}", e.at.UnixMilli(), e.at.UnixMilli())
}

func (c *company) reviewed(e event, verdict string, tokens int, took time.Duration, checks ...string) {
	c.add("reviews", e.id("review/"), e.project, e.n, "4f2a9c1e77", "full", verdict, true, len(checks), tokens, float64(tokens)/1e6, took.Milliseconds(), e.at.UnixMilli())
	for i, check := range checks {
		c.add("review_findings", e.project, e.n, fmt.Sprint(i), e.id("review/"), check, "P1", "cart/total.go:12", "The total leaves out the last item", e.at.UnixMilli())
	}
}

func (c *company) brokeGlass(e event, username, reason string) {
	c.add("review_actions", e.project, e.n, "", "break glass", username, reason, e.at.UnixMilli())
}

func (c *company) merged(e event, pings int) {
	c.add("followed", 1, e.n, e.project, "merged", false, false, "", 0, "", 0, "", 0, 1, 0, e.at.UnixMilli())
	for i := range pings {
		c.add("pings", 1, e.n, "", fmt.Sprint(i), e.at.AddDate(0, 0, -i).UnixMilli())
	}
}

// live makes up days of history. At size 1 a working day has about 500 reviews and
// 300 explanations, in 500 projects of which a few are very busy.
func (c *company) live(days int, size float64) {
	random := rand.New(rand.NewPCG(1, 2))
	chance := func(p float64) bool { return random.Float64() < p }
	pick := func(words string) string { // the first ones more often
		choices := strings.Fields(words)
		return choices[int(math.Pow(random.Float64(), 2)*float64(len(choices)))]
	}
	var n int64
	for ago := days - 1; ago >= 0; ago-- {
		date := now.Truncate(24*time.Hour).AddDate(0, 0, -ago)
		busy := size * (0.8 + 0.4*random.Float64())
		if date.Weekday() == time.Saturday || date.Weekday() == time.Sunday {
			busy /= 5
		}
		each := func(usually float64, happen func(event)) {
			times := int(usually*busy + random.Float64())
			for i := range times {
				n++
				project := "shop/" + pick("web checkout payments search catalogue mobile-api")
				if chance(0.7) {
					project = fmt.Sprint("services/app-", random.IntN(int(500*size)+1))
				}
				happen(event{n, project, date.Add(5*time.Hour + 15*time.Hour*time.Duration(i)/time.Duration(times))})
			}
		}
		each(300, func(e event) {
			owner, category := "developer", pick("test build lint dependencies types format deploy")
			if chance(0.2) || ago%30 == 9 && chance(0.5) {
				owner, category = "infrastructure", pick("network registry runner disk")
			} else if chance(0.05) {
				owner, category = "unknown", "unknown"
			}
			model, prompts, liked, thumb := "coder-32b", "9c41e7a2", 0.74, 0
			if chance(0.25) {
				model, prompts, liked = "", "", 0.6
			} else if ago < 14 {
				prompts, liked = "d05b83f1", 0.88
			}
			if chance(0.3) {
				thumb = map[bool]int{true: 1, false: -1}[chance(liked)]
			}
			c.explained(e, pick("e2e integration unit build lint"), owner, category, chance(0.12), model, prompts, thumb)
		})
		each(40, func(e event) { c.fixed(e, pick("lint unit build"), pick("fixed fixed failed failed draft cancelled")) })
		each(500, func(e event) {
			verdict, weight, checks := pick("ship ship ship hold hold block"), math.Exp(0.7*random.NormFloat64()), []string{}
			for more := verdict != "ship"; more; more = chance(0.5) {
				checks = append(checks, pick("code-quality tests security performance documentation architecture standards release"))
			}
			c.reviewed(e, verdict, int(80_000*weight), time.Duration(float64(time.Minute)*weight), checks...)
		})
		each(1.5, func(e event) { c.brokeGlass(e, "maintainer", "Rolls back the last release") })
		each(180, func(e event) { c.merged(e, int(random.ExpFloat64()*1.7)) })
		c.flush()
	}
}
