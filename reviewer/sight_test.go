package reviewer_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/reviewer"
	"pitcrew/reviewer/reviewtest"
)

// shop has a price that a cart uses, which a page uses, in three folders; and a clock that nothing does.
var shop = files{
	"go.mod":         "module shop\n\ngo 1.22\n",
	"money/price.go": "package money\n\nfunc Price(cents int) int {\n\treturn cents\n}\n",
	"cart/cart.go":   "package cart\n\nimport \"shop/money\"\n\nfunc Total(a, b int) int {\n\treturn money.Price(a) + money.Price(b)\n}\n",
	"app/page.go":    "package app\n\nimport \"shop/cart\"\n\nfunc Page() int {\n\treturn cart.Total(1, 2)\n}\n",
	"app/clock.go":   "package app\n\nfunc Hour() int {\n\treturn 12\n}\n",
	"bill/bill.go":   "package bill\n\nimport \"shop/money\"\n\nfunc Bill() int {\n\treturn money.Price(9)\n}\n",
}

// touch changes one line in the body of each named file of shop.
func touch(names ...string) files {
	changed := files{}
	for _, name := range names {
		changed[name] = strings.Replace(shop[name], "return ", "return 1 + ", 1)
	}
	return changed
}

func with(base, more files) files {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func (s *scene) requestsOf(step string) []modelsim.Request {
	return slices.DeleteFunc(s.model.Requests(), func(r modelsim.Request) bool { return reviewtest.Step(r) != step })
}

func TestChecksSeeTheRepository(t *testing.T) {
	s := start(t, with(shop, files{".pitcrew.yml": "review: {depth: full}"}))
	s.config.LLM.Embeddings.Model = "embedder"
	explores := script{Instead: func(step string, r modelsim.Request) (modelsim.Reply, bool) {
		return modelsim.Use("find_usages", "name", "Total").And("read_diff", "path", "./money/price.go").And("read_diff", "path", "go.sum").
			And("semantic_search", "query", "the hour of the clock").And("outline", "path", "app/page.go"), step == "security" && r.Turn() == 0
	}}
	report := s.write(with(touch("money/price.go"), files{"go.sum": token() + "\n"})).review(explores)
	told := s.requestsOf("security")[1].Text()
	expect.Shows(t, told, "Languages: Go", "Convention: Money is in cents.", "called at: bill/bill.go:6 Bill, cart/cart.go:6 Total",
		"app/page.go:6 Page: return cart.Total(1, 2)", "Its diff is left out: lock file", "app/clock.go Hour", "5-7 function Page")
	expect.Shows(t, report.Receipt.String(), "1 file mapped by tree-sitter", "find_usages ×1")
	if strings.Contains(told, token()) || strings.Count(told, "return 1 + cents") < 2 || len(report.Notes) > 0 || len(s.model.Embedded()) == 0 {
		t.Errorf("notes %q, %d requests for embeddings, and:\n%s", report.Notes, len(s.model.Embedded()), told)
	}

	// Another process, with nothing but the cache folder, pays for neither the survey nor the vectors again.
	embedded := len(s.model.Embedded())
	s.last = reviewer.Report{}
	s.review(explores)
	if since := slices.Concat(s.model.Embedded()[embedded:]...); len(s.requestsOf("survey")) != 1 || len(since) != 1 {
		t.Errorf("%d surveys, and embedded again: %q", len(s.requestsOf("survey")), since)
	}
}

func TestASmallReviewOnlyGlances(t *testing.T) {
	filler := files{}
	for i := range 3 {
		filler[fmt.Sprint("far/", i, ".txt")] = strings.Repeat(fmt.Sprintln("line", i), 60_000)
	}
	s := start(t, with(shop, filler))
	s.config.LLM.Embeddings.Model = "embedder"
	if plan := s.write(touch("money/price.go")).plan(); len(plan.Notes) > 0 || len(must(os.ReadDir(string(s.config.CacheDir)))) > 0 {
		t.Errorf("a plan for one file has made a map: %q", plan.Notes)
	}
	report := s.review(script{})
	request := s.model.Requests()[0]
	expect.Shows(t, request.Text(), "Languages: Go", "called at: bill/bill.go:6 Bill")
	expect.Shows(t, fmt.Sprint(report.Notes), "only a glance")
	if len(s.model.Requests()) != 1 || len(s.model.Embedded()) > 0 || request.Offers("find_usages") {
		t.Errorf("asked %v, and %d times for embeddings", s.model.Steps(), len(s.model.Embedded()))
	}
}

func TestWhatLowersTheDepthIsNamedAndFailsNothing(t *testing.T) {
	s := start(t, with(shop, files{".pitcrew.yml": "review: {depth: full}", "odd.go": "package odd\n\nfunc ( {\n"}))
	down := modelsim.Start(modelsim.Options{})
	t.Cleanup(down.Close)
	down.Faults.Add(faults.Fault{Status: http.StatusUnauthorized})
	s.config.LLM.Embeddings.Model, s.config.LLM.Embeddings.URL = "embedder", config.URL(down.URL)
	s.config.MCP.Servers = map[config.Alias]config.MCPServer{"docs": {URL: config.URL(down.URL), Tools: []string{"find"}}}
	says := script{Instead: func(step string, r modelsim.Request) (modelsim.Reply, bool) {
		if step == "survey" {
			return modelsim.Reply{Text: "I would rather not."}, true
		}
		return modelsim.Use("semantic_search", "query", "hour"), step == "security" && r.Turn() == 0
	}}
	report := s.write(touch("money/price.go")).review(says)
	s.want(reviewer.Ship)
	expect.Shows(t, fmt.Sprint(report.Notes), "do not fully parse: odd.go", "Not all code could be embedded", "lacks its conventions", "The MCP server docs")
	expect.Shows(t, s.requestsOf("security")[1].Last(), "app/clock.go")

	s.config.CacheDir, s.last = config.File(filepath.Join(s.dir, "go.mod")), reviewer.Report{}
	expect.Shows(t, fmt.Sprint(s.review(says).Notes), "has no cache (cache_dir)")
	s.want(reviewer.Ship)
}

func TestALanguageServerMapsInTheSandbox(t *testing.T) {
	need.Program(t, "gopls")
	need.Program(t, "bwrap")
	s := start(t, with(shop, files{".pitcrew.yml": "review: {depth: lite}"}))
	s.config.Review.LanguageServerTime = s.config.Review.CheckTimeout
	report := s.write(touch("money/price.go")).review(script{})
	expect.Shows(t, fmt.Sprint(report.Receipt, report.Notes), "1 file mapped by gopls")
	expect.Shows(t, s.model.Requests()[0].Text(), "money/price.go (from gopls)", "cart/cart.go:6 Total")

	s.config.Review.LanguageServerTime, s.last = 1, reviewer.Report{}
	report = s.review(script{})
	expect.Shows(t, fmt.Sprint(report.Receipt, report.Notes), "1 file mapped by tree-sitter", "language server")
	s.want(reviewer.Ship)
}

func TestTheOperatorsToolsAreOffered(t *testing.T) {
	server := mcp.NewServer(&mcp.Implementation{Name: "docs"}, nil)
	for _, name := range []string{"find", "erase"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Prices are never negative."}}}, nil, nil
		})
	}
	docs := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(docs.Close)
	s := start(t, shop)
	s.config.MCP.Servers = map[config.Alias]config.MCPServer{"docs": {URL: config.URL(docs.URL), Tools: []string{"find"}}}
	s.write(touch("money/price.go")).review(script{Instead: func(_ string, r modelsim.Request) (modelsim.Reply, bool) {
		return modelsim.Use("docs_find"), r.Turn() == 0
	}})
	second := s.model.Requests()[1]
	if expect.Shows(t, second.Last(), "Prices are never negative."); second.Offers("docs_erase") {
		t.Error("a tool that is not allowed is offered")
	}
}

func TestCohorts(t *testing.T) {
	s := start(t, shop)
	s.git("checkout", "-q", "-b", "topic")
	s.commit(with(touch("app/page.go", "app/clock.go", "cart/cart.go", "money/price.go"), files{"docs/a.md": "A\n", "docs/b.md": "B\n", "go.sum": "x\n"}))
	plan := s.plan()
	expect.Shows(t, plan.Text(), `Reading order:
  1. Price, used by 1 other file
     money/price.go
     cart/cart.go
     app/page.go
  2. Hour
     app/clock.go
  3. docs/, grouped by folder, since no symbols are known
     docs/a.md
     docs/b.md
`)

	s.config.Review.PartTokens = (s.change().Files[1].Size() * 4) / 4 // room for the first cohort, and little else
	s.review(script{})
	for _, request := range s.requestsOf("general") {
		if text := request.Text(); strings.Contains(text, "File: money/price.go") != strings.Contains(text, "File: app/page.go") {
			t.Errorf("a cohort was divided:\n%s", text)
		}
	}
	if len(s.requestsOf("general")) < 2 {
		t.Errorf("it was not split: %v", s.model.Steps())
	}

	s.git("checkout", "-q", "main")
	s.commit(files{"app/page.go": "// Package app shows pages.\n" + shop["app/page.go"]})
	s.git("checkout", "-q", "topic")
	s.git("rebase", "-q", "main")
	s.last = reviewer.Report{}
	if rebased := s.plan(); fmt.Sprint(rebased.Cohorts) != fmt.Sprint(plan.Cohorts) {
		t.Errorf("after a rebase: %v\nbefore: %v", rebased.Cohorts, plan.Cohorts)
	}
}
