package reviewer_test

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/reviewer"
)

// reviewed returns a scene whose first review has found minus.
func reviewed(t *testing.T) *scene {
	t.Helper()
	s := start(t, files{"cart.go": cart})
	s.write(files{"cart.go": broken + "\n// Later.\n"}).review(script{Claims: []claim{minus}})
	s.want(reviewer.Hold, "open P1 cart.go:6 Subtracts")
	return s
}

func TestRebaseCostsNothing(t *testing.T) {
	s := reviewed(t)
	asked, id := len(s.model.Requests()), s.last.Findings[0].ID
	const above = "// Package cart adds up.\n// It is new on main.\n"
	s.commit(files{"cart.go": above + cart, "new.go": "package cart\n"})
	report := s.write(files{"cart.go": above + broken + "\n// Later.\n"}).review(script{})
	s.want(reviewer.Hold, "open P1 cart.go:8 Subtracts")
	if f := report.Findings[0]; len(s.model.Requests()) != asked || !report.Complete || f.ID != id || f.Anchor.First.New != 8 || f.Replacement == "" {
		t.Errorf("after %v: %+v", s.model.Steps(), report)
	}
}

func TestAfterAPush(t *testing.T) {
	mended, elsewhere := files{"cart.go": cart + "\n// Later.\n"}, files{"cart.go": broken + "\n// Much later.\n"}
	rewritten := files{"cart.go": strings.Replace(broken, "total -= price", "total = total - price", 1) + "\n// Later.\n"}
	reworded := like(minus, func(c *claim) { c.Title, c.Quote, c.Priority = "Reworded", "range prices {\ntotal -= price", "P0" })
	recast := like(reworded, func(c *claim) { c.Category = "security" })
	moved := claim{Title: "Again", Path: "cart.go", Quote: "total = total - price"}
	worse := like(moved, func(c *claim) { c.Priority = "P0" })
	const was = " P1 cart.go:6 Subtracts"

	for name, tt := range map[string]struct {
		status   reviewer.Status
		push     files
		says     script
		verdict  reviewer.Verdict
		findings []string
	}{
		"mended":                        {reviewer.Open, mended, script{}, reviewer.Ship, []string{"fixed" + was}},
		"taken back altogether":         {reviewer.Open, files{"cart.go": cart}, script{}, reviewer.Ship, []string{"fixed" + was}},
		"mended, but the check fails":   {reviewer.Open, mended, script{Instead: failing("general", "?")}, reviewer.Hold, []string{"open" + was}},
		"mended in another file":        {reviewer.Open, files{"b.go": "negate()\n"}, script{Earlier: map[string]string{"Subtracts": "fixed"}}, reviewer.Ship, []string{"fixed" + was}},
		"not mentioned":                 {reviewer.Open, elsewhere, script{}, reviewer.Hold, []string{"open" + was}},
		"said again in other words":     {reviewer.Open, elsewhere, script{Claims: []claim{reworded}}, reviewer.Hold, []string{"open" + was}},
		"rewritten, and said to stand":  {reviewer.Open, rewritten, script{Earlier: map[string]string{"Subtracts": "stands"}}, reviewer.Hold, []string{"open" + was}},
		"rewritten, and found again":    {reviewer.Open, rewritten, script{Claims: []claim{moved}}, reviewer.Hold, []string{"open" + was}},
		"renamed":                       {reviewer.Open, files{"cart.go": deleted, "sum.go": broken}, script{}, reviewer.Hold, []string{"open P1 sum.go:6 Subtracts"}},
		"dismissed, and reworded":       {reviewer.Dismissed, elsewhere, script{Claims: []claim{reworded}}, reviewer.Ship, []string{"dismissed" + was}},
		"resolved, and recast":          {reviewer.Resolved, elsewhere, script{Claims: []claim{recast}}, reviewer.Ship, []string{"resolved" + was}},
		"dismissed, and rewritten":      {reviewer.Dismissed, rewritten, script{Claims: []claim{moved}}, reviewer.Ship, []string{"dismissed" + was}},
		"dismissed, and made worse":     {reviewer.Dismissed, rewritten, script{Claims: []claim{worse}}, reviewer.Block, []string{"open P0 cart.go:6 Again", "dismissed" + was}},
		"refuted, and said again":       {reviewer.Refuted, elsewhere, script{Claims: []claim{minus}}, reviewer.Ship, []string{"refuted" + was}},
		"fixed once, and broken again":  {reviewer.Fixed, elsewhere, script{Claims: []claim{minus}}, reviewer.Hold, []string{"fixed" + was, "open" + was}},
		"a graver fault of other kinds": {reviewer.Open, elsewhere, script{Claims: []claim{recast}}, reviewer.Block, []string{"open P0 cart.go:5-6 Reworded", "open" + was}},
	} {
		t.Run(name, func(t *testing.T) {
			s := reviewed(t)
			s.last.Findings[0].Status = tt.status
			found := s.write(tt.push).review(tt.says).Findings
			if s.want(tt.verdict, tt.findings...); len(found) == 2 && found[0].ID == found[1].ID {
				t.Error("two findings have one id")
			}
		})
	}
}

func TestAMisquotedFindingIsConfirmedOnceItIsWellQuoted(t *testing.T) {
	s := start(t, files{"grant.sql": "-- Rights.\n"})
	open := claim{Title: "Open to all", Priority: "P0", Path: "grant.sql", Line: 2, Quote: "GRANT EVERYTHING"}
	s.write(files{"grant.sql": "-- Rights.\nGRANT ALL TO PUBLIC;\n"}).review(script{Claims: []claim{open}})
	s.want(reviewer.Hold, "open P0 grant.sql:2 Open to all")
	open.Quote = "GRANT ALL TO PUBLIC;"
	s.write(files{"grant.sql": "-- Rights.\nGRANT ALL TO PUBLIC;\n-- Done.\n"}).review(script{Claims: []claim{open}})
	s.want(reviewer.Block, "open P0 grant.sql:2 Open to all")
}

func TestWhatFailedIsReadAgain(t *testing.T) {
	s := reviewed(t)
	s.write(files{"cart.go": cart + "\n// Later.\n"}).review(script{Instead: failing("general", "?")})
	s.review(script{})
	s.want(reviewer.Ship, "fixed P1 cart.go:6 Subtracts")
}

func TestAskingAgainReadsAllAndClosesNothing(t *testing.T) {
	s := reviewed(t)
	s.anew = true
	s.review(script{Claims: []claim{{Title: "New", Priority: "P2", Path: "cart.go", Quote: "// Later."}}, Earlier: map[string]string{"Subtracts": "fixed"}})
	s.want(reviewer.Hold, "open P1 cart.go:6 Subtracts", "open P2 cart.go:18 New")
}

func TestScansRemember(t *testing.T) {
	s := start(t, nil)
	s.config.LLM = config.Default().LLM
	const title = " This adds a service's token (gitlab-pat)"
	s.write(files{"a.sh": "use " + token() + "\n"}).review(script{}).Findings[0].Status = reviewer.Dismissed
	s.write(files{"a.sh": deleted, "b.sh": "set -e\nuse " + token() + "\n"}).review(script{})
	s.want(reviewer.Hold, "dismissed P0 b.sh:2"+title)
	s.write(files{"b.sh": "set -e\n\nuse " + strings.Replace(token(), "Xq7", "Yp6", 1) + "\n"}).review(script{})
	s.want(reviewer.Block, "dismissed P0 b.sh:2"+title, "open P0 b.sh:3"+title)
	s.write(files{"b.sh": "set -e\n"}).review(script{})
	s.want(reviewer.Hold, "dismissed P0 b.sh:2"+title, "fixed P0 b.sh:3"+title)
}

// sized returns a scene whose change edits lines in the middle of each of n files.
func sized(t testing.TB, n, lines int) *scene {
	before, after := files{}, files{}
	for i := range n {
		name := fmt.Sprintf("pkg%d/file%d.go", i/5, i)
		before[name] = code(name, 100) + code("old", lines/3) + code("tail", 100)
		after[name] = code(name, 100) + code("new", lines-lines/3) + code("tail", 100)
	}
	return startWith(t, modelsim.Options{}, before).write(after)
}

func (s *scene) pushOneLine() reviewer.Report {
	return s.write(files{"pkg0/file0.go": code("pkg0/file0.go", 100) + strings.Replace(code("new", 20), "Items[9]", "Items[8]", 1) + code("tail", 100)}).review(script{})
}

func TestOneLineCostsLittle(t *testing.T) {
	t.Parallel()
	s := sized(t, 5, 30)
	first, second := s.review(script{}), s.pushOneLine()
	shown := s.model.Requests()[len(s.model.Requests())-1].Text()
	if second.Receipt.Tokens()*5 > first.Receipt.Tokens() || second.Tier != config.Trivial || strings.Count(shown, "File: ") != 1 || !second.Complete {
		t.Errorf("%s, then %s:\n%s", first.Receipt, second.Receipt, shown)
	}
}
