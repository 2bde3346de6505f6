package reviewer_test

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/expect"
	"pitcrew/reviewer"
	"pitcrew/reviewer/axes"
)

func axesOf(report reviewer.Report) string {
	var verdicts []string
	for _, axis := range report.Axes {
		verdicts = append(verdicts, fmt.Sprint(axis.Name, " ", axis.Verdict))
	}
	return strings.Join(verdicts, ", ")
}

func TestAxesFromFindings(t *testing.T) {
	untested := claim{Check: "tests", Category: "tests", Priority: "P2", Path: "cart.go", Quote: minus.Quote}
	for name, tt := range map[string]struct {
		depth string
		says  script
		want  string
	}{
		"a clean trivial change": {"trivial", script{}, "correctness pass, security pass"},
		"lite":                   {"lite", script{}, "correctness pass, security partial, test-gap pass"},
		"findings":               {"full", script{Claims: []claim{minus, untested}}, "correctness fail, security pass, test-gap warn"},
		"a check that fails":     {"full", script{Instead: failing("tests", "{}")}, "correctness partial, security partial, test-gap unavailable"},
		"no model":               {"", script{}, "correctness unavailable, security partial"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, files{"cart.go": cart, ".pitcrew.yml": "review: {depth: " + tt.depth + "}"})
			if tt.depth == "" {
				s.config.LLM = config.Default().LLM
			}
			report := s.write(files{"cart.go": broken}).review(tt.says)
			if axesOf(report) != tt.want || report.Complete && axesOf(s.review(script{})) != tt.want {
				t.Errorf("%s, and with nothing new %s", axesOf(report), axesOf(s.last))
			}
			for i := range report.Findings {
				report.Findings[i].Status = reviewer.Dismissed
			}
			if report.Decide(); strings.Contains(axesOf(report), "fail") || strings.Contains(axesOf(report), "warn") {
				t.Errorf("with no open finding: %s", axesOf(report))
			}
		})
	}
}

func TestAGateOnlyTightens(t *testing.T) {
	for before, findings := range map[reviewer.Verdict][]reviewer.Finding{
		reviewer.Ship: nil, reviewer.Hold: {{Status: reviewer.Open, Priority: config.P1}},
		reviewer.Block: {{Status: reviewer.Open, Priority: config.P0, Certain: true, Confidence: 1}},
	} {
		held := map[bool]reviewer.Verdict{true: reviewer.Block, false: reviewer.Hold}[before == reviewer.Block]
		for verdict, gated := range map[axes.Verdict]reviewer.Verdict{axes.Pass: before, axes.Warn: before, axes.Fail: reviewer.Block, axes.Partial: held, axes.Unavailable: held} {
			for gate, want := range map[bool]reviewer.Verdict{true: gated, false: before} {
				report := reviewer.Report{Findings: findings, Axes: []reviewer.Axis{{Name: config.Visual, Verdict: verdict, Gated: gate}}}
				if report.Decide(); report.Verdict != want {
					t.Errorf("%s with %s, gated %v: %s", before, verdict, gate, report.Verdict)
				}
			}
		}
	}
}

func TestAPIContract(t *testing.T) {
	const head = "openapi: 3.0.3\ninfo: {title: Shop, version: '1'}\npaths:\n"
	const carts, orders = "  /carts: {get: {responses: {'200': {description: ok}}}}\n", "  /orders: {get: {responses: {'200': {description: ok}}}}\n"
	s := start(t, files{"api.yaml": head + carts + orders, ".pitcrew.yml": "review: {gate_axes: [API-Contract, visual], screenshots: {job: shots}}"})
	for _, tt := range []struct {
		change  files
		verdict reviewer.Verdict
		want    string
	}{
		{files{"other.json": "{}\n"}, reviewer.Ship, "The visual axis is left out"},
		{files{"api.yaml": head + orders + carts}, reviewer.Ship, "pass        api-contract (gated)"},
		{files{"api.yaml": head + carts}, reviewer.Block, "Block: no open findings; api-contract fails."},
		{files{"api.yaml": head + "  /carts: {$ref: gone.yaml}\n"}, reviewer.Hold, "api-contract is unavailable"},
	} {
		expect.Shows(t, s.write(tt.change).review(script{}).Text(), tt.want)
		s.want(tt.verdict)
	}
	for settings, want := range map[string]string{
		"gate_axes: security": "security is advisory", "gate_axes: visual": "review.screenshots.job is needed", "gate_axes: api": "must be correctness",
	} {
		_, err := config.ParseProject(config.ProjectFile, []byte("review: {"+settings+"}"))
		expect.Shows(t, fmt.Sprint(err), want)
	}
}
