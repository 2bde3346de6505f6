package reviewer_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/reviewer"
	"pitcrew/reviewer/reviewtest"
)

type rulings = map[string]reviewtest.Ruling

func like(c claim, change func(*claim)) claim {
	change(&c)
	return c
}

func TestJudging(t *testing.T) {
	grave := like(minus, func(c *claim) { c.Priority = "P0" })
	echo := like(minus, func(c *claim) { c.Title, c.Check, c.Priority = "Echo", "security", "P2" })
	beside := like(echo, func(c *claim) { c.Quote, c.Category = "return total", "security" })
	misquoted := like(grave, func(c *claim) { c.Title, c.Quote, c.Line = "Misquoted", "nothing like it", 8 })
	for name, tt := range map[string]struct {
		script
		verdict          reviewer.Verdict
		findings         []string
		confirmed, about string
	}{
		"the coordinator confirms": {
			script{Claims: []claim{grave}}, reviewer.Block, []string{"open P0 cart.go:6 Subtracts"}, "coordinator", "",
		},
		"an author cannot confirm itself": {
			script{Claims: []claim{grave, grave}, Rulings: rulings{"Subtracts": {Ruling: "unsure"}}},
			reviewer.Hold, []string{"open P0 cart.go:6 Subtracts", "duplicate P0 cart.go:6 Subtracts"}, "", "",
		},
		"another check can, and their difference shows": {
			script{Claims: []claim{grave, echo}, Rulings: rulings{"Subtracts": {Ruling: "unsure"}}},
			reviewer.Block, []string{"open P0 cart.go:6 Subtracts", "duplicate P2 cart.go:6 Echo"}, "security", "code-quality sees a P0 bug, security a P2 bug.",
		},
		"a refuted finding is kept": {
			script{Claims: []claim{grave}, Rulings: rulings{"Subtracts": {Ruling: "refuted"}}}, reviewer.Ship, []string{"refuted P0 cart.go:6 Subtracts"}, "", "",
		},
		"the coordinator merges": {
			script{Claims: []claim{minus, beside}, Rulings: rulings{"Echo": {Ruling: "duplicate", DuplicateOf: "Subtracts"}}},
			reviewer.Hold, []string{"open P1 cart.go:6 Subtracts", "duplicate P2 cart.go:8 Echo"}, "coordinator security", "",
		},
		"two cannot hide behind each other": {
			script{Claims: []claim{grave, beside}, Rulings: rulings{"Echo": {Ruling: "duplicate", DuplicateOf: "Subtracts"}, "Subtracts": {Ruling: "duplicate", DuplicateOf: "Echo"}}},
			reviewer.Block, []string{"duplicate P0 cart.go:6 Subtracts", "open P0 cart.go:8 Echo"}, "", "",
		},
		"nobody can confirm what is misquoted": {
			script{Claims: []claim{misquoted}}, reviewer.Hold, []string{"open P0 cart.go:8 Misquoted"}, "", "",
		},
		"what is well quoted stands for what is not": {
			script{Claims: []claim{grave, misquoted}, Rulings: rulings{"Subtracts": {Ruling: "duplicate", DuplicateOf: "Misquoted"}}},
			reviewer.Block, []string{"open P0 cart.go:6 Subtracts", "duplicate P0 cart.go:8 Misquoted"}, "coordinator", "",
		},
		"and is as grave": {
			script{Claims: []claim{echo, misquoted}, Rulings: rulings{"Echo": {Ruling: "duplicate", DuplicateOf: "Misquoted"}, "Misquoted": {Ruling: "unsure"}}},
			reviewer.Block, []string{"open P0 cart.go:6 Echo", "duplicate P0 cart.go:8 Misquoted"}, "code-quality", "",
		},
		"it lowers a priority in the open": {
			script{Claims: []claim{grave}, Rulings: rulings{"Subtracts": {Priority: "P3", Category: "tests"}}},
			reviewer.Ship, []string{"open P3 cart.go:6 Subtracts"}, "coordinator", "the coordinator a P3",
		},
		"it fails": {
			script{Claims: []claim{echo}, Instead: failing("coordinator", `{"rulings":[]}`)}, reviewer.Hold, []string{"open P2 cart.go:6 Echo"}, "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, files{"cart.go": cart, ".pitcrew.yml": "review: {depth: full, skip_checks: [tests, documentation, performance, architecture]}"})
			report := s.write(files{"cart.go": broken}).review(tt.script)
			s.want(tt.verdict, tt.findings...)
			f := report.Findings[0]
			if strings.Join(f.ConfirmedBy, " ") != tt.confirmed || !strings.Contains(f.Disagreement, tt.about) {
				t.Errorf("confirmed by %v, with %q", f.ConfirmedBy, f.Disagreement)
			}
			if report.Prominent(f) != (f.Status == reviewer.Open && tt.confirmed != "" && f.Priority != config.P3) || f.Priority == config.P3 && f.Category != "tests" {
				t.Errorf("prominent: %v, %+v", report.Prominent(f), f)
			}
		})
	}
}

func TestVerdict(t *testing.T) {
	finding := func(priority config.Priority, confidence float64, by ...string) reviewer.Finding {
		return reviewer.Finding{Status: reviewer.Open, Priority: priority, Confidence: confidence, ConfirmedBy: by}
	}
	for _, tt := range []struct {
		findings   []reviewer.Finding
		gaps       []string
		verdict    reviewer.Verdict
		confidence float64
	}{
		{nil, nil, reviewer.Ship, 1},
		{nil, []string{"a check failed"}, reviewer.Hold, 0},
		{[]reviewer.Finding{finding(config.P2, 0.8, "x"), finding(config.P3, 0.1)}, nil, reviewer.Ship, 0.8},
		{[]reviewer.Finding{finding(config.P1, 0.5), finding(config.P1, 0.5)}, nil, reviewer.Hold, 0.75},
		{[]reviewer.Finding{finding(config.P0, 0.69, "x")}, nil, reviewer.Hold, 0.69},
		{[]reviewer.Finding{finding(config.P0, 1)}, nil, reviewer.Hold, 1},
		{[]reviewer.Finding{finding(config.P0, 0.7, "x"), finding(config.P1, 0.9)}, []string{"a check failed"}, reviewer.Block, 0.7},
	} {
		// Neither order nor closed findings count.
		random := rand.New(rand.NewPCG(3, 4))
		for _, status := range []reviewer.Status{reviewer.Refuted, reviewer.Resolved, reviewer.Dismissed, reviewer.Fixed, reviewer.Duplicate} {
			closed := finding(config.P0, 1, "x")
			closed.Status = status
			report := reviewer.Report{Findings: append(slices.Clone(tt.findings), closed), Gaps: tt.gaps}
			random.Shuffle(len(report.Findings), func(i, j int) { report.Findings[i], report.Findings[j] = report.Findings[j], report.Findings[i] })
			if report.Decide(); report.Verdict != tt.verdict || report.Confidence != tt.confidence {
				t.Errorf("%+v: %s at %v, want %s at %v", tt.findings, report.Verdict, report.Confidence, tt.verdict, tt.confidence)
			}
		}
	}
}
