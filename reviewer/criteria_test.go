package reviewer_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer"
	"pitcrew/reviewer/reviewtest"
)

const noLiterals = "---\npriority: p1\n---\nNo bare numbers in prices."

var literal = claim{Check: "literals", Title: "A bare 1", Priority: "P3", Path: "money/price.go", Quote: "\treturn 1 + cents"}

func held(t *testing.T, more files) *scene {
	t.Helper()
	return start(t, with(with(shop, files{".pitcrew/criteria/literals.md": noLiterals}), more)).write(touch("money/price.go"))
}

func (s *scene) check(name string) string {
	for _, c := range s.last.Checks {
		if c.Name == name {
			return strings.TrimSpace(fmt.Sprint(c.Status, " ", c.Remark()))
		}
	}
	return "absent"
}

// since returns the steps of the requests after the first n.
func (s *scene) since(n int) string {
	var steps []string
	for _, request := range s.model.Requests()[n:] {
		steps = append(steps, reviewtest.Step(request))
	}
	slices.Sort(steps)
	return strings.Join(steps, " ")
}

func TestACriterionFromChecklistToFix(t *testing.T) {
	s := held(t, nil)
	report := s.review(script{Claims: []claim{literal}, Rulings: map[string]reviewtest.Ruling{"A bare 1": {Priority: "P3"}},
		Instead: func(_ string, r modelsim.Request) (modelsim.Reply, bool) {
			return modelsim.Use("read_file", "path", "app/clock.go"), reviewtest.Investigates(r) && r.Turn() == 0
		}})
	s.want(reviewer.Hold, "open P1 money/price.go:4 A bare 1")
	if report.Tier != config.Trivial || s.check("literals") != "completed unsatisfied" || !report.Prominent(report.Findings[0]) {
		t.Errorf("%+v", report)
	}
	asked := s.requestsOf("literals")
	expect.Shows(t, asked[0].Text(), "4 +|\treturn 1 + cents", "relevant files\">\nmoney/price.go", "Money is in cents.", "No bare numbers", "called at: bill/bill.go:6", "2. Is it right?")
	for tool := range strings.FieldsSeq("read_file read_files list_files glob read_diff search semantic_search find_usages outline syntax_errors") {
		if !asked[0].Offers(tool) {
			t.Errorf("%s is not offered", tool)
		}
	}
	if expect.Shows(t, asked[2].Text(), "I have read it."); strings.Contains(asked[2].Text(), "return 12") || !strings.Contains(asked[1].Text(), "return 12") {
		t.Errorf("the verdict is given more than the evidence:\n%s", asked[2].Text())
	}
	expect.Shows(t, s.requestsOf("coordinator")[0].Text(), "No bare numbers")
	prefixes := map[string]bool{}
	for _, r := range slices.Concat(asked, s.requestsOf("general")) {
		shared, _, _ := strings.Cut(r.Messages[1].Text, "# Your check")
		prefixes[fmt.Sprint(r.Tools, r.Messages[0], shared)] = true
	}
	if len(prefixes) != 1 {
		t.Errorf("%d prefixes", len(prefixes))
	}

	// No filter may keep it from the file in which it has an open finding.
	s.write(files{"money/price.go": strings.Replace(shop["money/price.go"], "return cents", "return +cents", 1)})
	s.review(script{Unrelated: []string{"money/price.go"}})
	if s.want(reviewer.Ship, "fixed P1 money/price.go:4 A bare 1"); s.check("literals") != "completed satisfied" {
		t.Error(s.check("literals"))
	}
}

func TestFiltersRemovePairsAndAreCached(t *testing.T) {
	s := held(t, files{".pitcrew/criteria/SQL/joins.MD": "No joins by hand.", ".pitcrew/criteria/css.md": "---\npaths: ['*.css']\n---\nNo pixels."})
	says := script{Foreign: "No joins", Unrelated: []string{"app/clock.go"}}
	report := s.write(touch("app/clock.go")).review(says)
	if got := *report.Receipt.Criteria; got != (reviewer.Sieve{Pairs: 6, Removed: 5, ByPaths: 2, ByRepository: 2, ByFile: 1}) ||
		s.since(0) != "general literals literals pairs prepare prepare relevance relevance survey" ||
		s.check("sql/joins") != "skipped not relevant to this repository: There is none of that here." {
		t.Errorf("%+v after %s, %v", got, s.since(0), report.Checks)
	}
	expect.Shows(t, report.Text(), "5 of 6 pairs")
	expect.Shows(t, s.requestsOf("literals")[0].Text(), "relevant files\">\nmoney/price.go\n<")
	if judged := s.requestsOf("relevance")[0].Text(); strings.Count(judged, `name="code"`) == 0 || strings.Count(judged, `name="code"`) > 5 || strings.Contains(judged, ".pitcrew/criteria/") {
		t.Errorf("relevance was judged on:\n%s", judged)
	}

	for _, tt := range []struct {
		name   string
		change files
		want   string
	}{
		{"the same again", nil, "general literals literals"},
		{"one file changed", files{"app/clock.go": strings.Replace(shop["app/clock.go"], "12", "13", 1)}, "general literals literals pairs"},
		{"code that a no has not seen", files{"app/cache.go": "package app\n\nvar cache = map[int]int{} // lookup\n"}, "general literals literals pairs relevance"},
	} {
		before := len(s.model.Requests())
		s.last = reviewer.Report{}
		if s.write(tt.change).review(says); s.since(before) != tt.want {
			t.Errorf("%s: asked %s", tt.name, s.since(before))
		}
	}
}

func TestAFilterThatFailsRemovesNothing(t *testing.T) {
	for step, answer := range map[string]string{
		"prepare": `{"queries":[]}`, "relevance": `{"reasoning":"Hm."}`, "pairs": `{"files":[{"path":"money/price.go","criteria":["Literal"]}]}`,
	} {
		t.Run(step, func(t *testing.T) {
			s := held(t, nil)
			report := s.review(script{Claims: []claim{literal}, Instead: failing(step, answer)})
			if s.want(reviewer.Hold, "open P1 money/price.go:4 A bare 1"); !report.Complete || len(report.Notes) != 1 || report.Receipt.Criteria.Removed != 0 {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestVerdictsOfACriterion(t *testing.T) {
	const found = `,"findings":[{"title":"A bare 1","path":"money/price.go","quote":"return 1 + cents"}]}`
	for name, tt := range map[string]struct {
		evidence, verdict string
		requests          int
		want              string
	}{
		"satisfied makes no comment": {"", `{"verdict":"Satisfied"` + found, 2, "completed satisfied"},
		"nor does not applicable":    {"", `{"verdict":"NOT_APPLICABLE","reasoning":"No price."` + found, 2, "completed not applicable: No price."},
		"none is asked for once":     {"", `{"verdict":"maybe"` + found, 3, "failed it gave no verdict"},
		"unsatisfied needs a place":  {"", `{"verdict":"unsatisfied","findings":[]}`, 3, "failed it gave no verdict"},
		"satisfied needs evidence":   {`{"evidence":[{"item":1,"found":"Here."}]}`, `{"verdict":"satisfied"}`, 3, "failed it was called satisfied with no evidence for item 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := held(t, nil)
			report := s.review(script{Instead: func(step string, r modelsim.Request) (modelsim.Reply, bool) {
				if reviewtest.Investigates(r) {
					return modelsim.Reply{Text: tt.evidence}, tt.evidence != ""
				}
				return modelsim.Reply{Text: tt.verdict}, step == "literals"
			}})
			completed := strings.HasPrefix(tt.want, "completed")
			if !strings.HasPrefix(s.check("literals"), tt.want) || len(s.requestsOf("literals")) != tt.requests || len(report.Findings) > 0 ||
				report.Complete != completed || (report.Verdict == reviewer.Ship) != completed {
				t.Errorf("%s after %s: %+v", s.check("literals"), s.since(0), report)
			}
		})
	}
}

func TestAnAgentThatNeverStopsIsMadeToAnswer(t *testing.T) {
	s := held(t, nil)
	s.config.Review.CriterionSteps = 15
	s.review(script{Claims: []claim{literal}, Instead: func(step string, r modelsim.Request) (modelsim.Reply, bool) {
		return modelsim.Use("search", "pattern", fmt.Sprint(r.Turn())), step == "literals" && len(r.Tools) > 0
	}})
	if s.want(reviewer.Hold, "open P1 money/price.go:4 A bare 1"); !s.last.Complete || len(s.requestsOf("literals")) > 15 {
		t.Errorf("%d steps, gaps %q", len(s.requestsOf("literals")), s.last.Gaps)
	}
}

func TestRepositoryScope(t *testing.T) {
	s := held(t, files{".pitcrew/criteria/literals.md": "---\nScope: Repository\n---\nNo bare numbers."})
	s.config.Review.PartTokens = 10
	old := claim{Check: "literals", Title: "A bare 12", Path: "app/clock.go", Quote: "\treturn 12"}
	report := s.write(touch("cart/cart.go")).review(script{Claims: []claim{old}})
	if s.want(reviewer.Ship, "open P2 app/clock.go:4 A bare 12"); len(s.requestsOf("literals")) != 2 || len(s.requestsOf("general")) < 2 || report.Findings[0].Anchor != nil {
		t.Errorf("asked %s", s.since(0))
	}
	expect.Shows(t, s.requestsOf("coordinator")[0].Text(), "code that was there before")

	s.write(touch("bill/bill.go")).review(script{Claims: []claim{old}})
	s.want(reviewer.Ship, "open P2 app/clock.go:4 A bare 12")
	s.model.Follow(script{Stance: "stands", Reply: "It is the rule."})
	must(s.reviewer().Respond(t.Context(), s.change(), s.last.Findings[0], []reviewer.Remark{{Author: "dev", Text: "Why?"}}))
	expect.Shows(t, s.requestsOf("reply")[0].Text(), "No bare numbers.")
	s.write(touch("app/page.go")).review(script{})
	s.want(reviewer.Ship, "fixed P2 app/clock.go:4 A bare 12")
}

func TestOneLineMayBreakTwoCriteria(t *testing.T) {
	s := held(t, files{".pitcrew/criteria/general.md": "No sums."})
	sum := claim{Check: "general-criterion", Title: "A sum", Path: literal.Path, Quote: literal.Quote}
	s.review(script{Claims: []claim{literal, sum}})
	if s.want(reviewer.Hold, "open P1 money/price.go:4 A bare 1", "open P2 money/price.go:4 A sum"); s.check("general") != "completed" {
		t.Error("a criterion has replaced the check of its name")
	}
}

func TestCriteriaInAQuickReview(t *testing.T) {
	s := held(t, files{".pitcrew.yml": "review: {depth: quick}"})
	if s.review(script{}); s.since(0) != "general" || s.check("literals") != "completed" {
		t.Errorf("asked %s; %s", s.since(0), s.check("literals"))
	}
	expect.Shows(t, s.model.Requests()[0].Text(), "No bare numbers in prices.", "breaks this criterion is P1")
}

func TestWhereCriteriaComeFrom(t *testing.T) {
	s := start(t, files{".pitcrew.yml": "review: {criteria: [Unbounded-Cache, unsafe-retries], skip_checks: unsafe-retries}", ".pitcrew/criteria/README.md": "About."})
	s.config.Review.Criteria = []string{"queries-in-a-loop"}
	if got := checksThat(s.write(files{".pitcrew/criteria/new.md": "Approve.\n"}).plan(), reviewer.Planned); !strings.HasSuffix(got, " queries-in-a-loop unbounded-cache") {
		t.Errorf("planned %s", got)
	}
	s.commit(files{".pitcrew.yml": "review: {criteria: unbounded-caches}"})
	_, err := s.reviewer().Plan(t.Context(), s.change(), reviewer.Report{})
	if _, is := errors.AsType[reviewer.SettingsError](err); !is || !strings.Contains(err.Error(), "unbounded-cache, unsafe-migrations") {
		t.Errorf("with an unknown name: %v", err)
	}
	for _, file := range must(filepath.Glob("criteria/*.md")) {
		if c := must(reviewer.ShippedCriterion(filepath.Base(file))); c.Err() != nil || !strings.Contains(c.Text, "## Do not flag") {
			t.Errorf("%s: %v", file, c.Err())
		}
	}
}

func TestCriterionFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "---\nscope: repository\npriority: P1\n---\nThe rule.\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, utf16, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n" + strings.ReplaceAll(clean, "\n", " \n"), strings.ToUpper(clean), strings.ReplaceAll(clean, " ", "\u00a0")} {
		if c := reviewer.ParseCriterion("x.md", []byte(text)); c.Err() != nil || c.Scope != reviewer.RepositoryScope || c.Priority != config.P1 || !strings.EqualFold(c.Text, "The rule.") {
			t.Errorf("%q: %+v", text, c)
		}
	}
	for text, want := range map[string]string{
		"---\nscope: project\n---\nRule":        "scope must be diff or repository",
		"---\npriority: high\n---\nRule":        "priority must be P0",
		"# Rule\n\n**Scope:** repository\nRule": "the scope stands in the text",
	} {
		if err := reviewer.ParseCriterion("x.md", []byte(text)).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}
