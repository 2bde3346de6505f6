package main

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/reviewer/reviewtest"
)

func TestEachBugIsRealAndItsTwinIsFreeOfIt(t *testing.T) {
	t.Parallel()
	all, err := pairs()
	if err != nil || len(all) < 20 {
		t.Fatalf("%d pairs, %v", len(all), err)
	}
	for _, p := range all {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			need.Program(t, strings.Fields(p.Proof)[0])
			if slices.ContainsFunc(p.files, func(file txtar.File) bool {
				return len((before + clean + buggy).lines(file)) != strings.Count(string(file.Data), "\n")
			}) {
				t.Error("a line has no mark")
			}
			for _, v := range []version{clean, buggy} {
				proof := exec.CommandContext(t.Context(), "sh", "-c", p.Proof)
				proof.Dir = t.TempDir()
				if err := p.write(v, proof.Dir, p.proof...); err != nil {
					t.Fatal(err)
				}
				if output, err := proof.CombinedOutput(); (err == nil) != (v == clean) {
					t.Errorf("with the lines %q: %v\n%s", v, err, output)
				}
			}
		})
	}
}

func TestTheCommandScores(t *testing.T) {
	t.Parallel()
	model := reviewtest.Start(t, modelsim.Options{})
	model.Follow(reviewtest.Script{Claims: []reviewtest.Claim{
		{Path: "page.go", Quote: "return len(items) / perPage"},                      // the bug, and not in the twin
		{Path: "client.mjs", Quote: "retries: options.retries"},                      // the bug's line, and the twin's too
		{Path: "stats.mjs", Quote: "const middle = sorted.length >> 1;"},             // beside the bug
		{Path: "quota.rs", Quote: "self.limit - self.used", Priority: "P3"},          // folded
		{Path: "client.mjs", Quote: "options.retries || 3", Category: "performance"}, // a second for one bug
	}})
	environ := []string{"PITCREW_LLM_URL=" + model.URL, "PITCREW_LLM_MODEL=script"}
	says := func(args string, wanted ...string) {
		t.Helper()
		var out strings.Builder
		err := run(t.Context(), &out, strings.Fields(args), environ)
		for _, want := range wanted {
			if err != nil || !strings.Contains(out.String(), want) {
				t.Fatalf("want %q, got %v:\n%s", want, err, &out)
			}
		}
	}
	says("-depth quick go-pages js-zero js-median rust-quota",
		"2 of 6 findings (33%)", "2 of 4 bugs", "2 of 4 clean changes", "1 of 4 pairs", "0 of 8 reviews")
	for _, request := range model.Requests() {
		if text := request.Text(); strings.Contains(text, "proof") || strings.Contains(text, "rounds down") {
			t.Fatalf("the model is told the answer:\n%s", text)
		}
	}

	model.Say("Looks fine.")
	says("go-pages", "no findings", "0 of 1 bugs", "0 of 1 clean changes", "2 of 2 reviews")
	model.Faults.Add(faults.Fault{Hang: true})
	says("-for 1ms", "Stopped after 0 of", "no bugs")
	if run(t.Context(), io.Discard, nil, nil) == nil || run(t.Context(), io.Discard, []string{"cobol"}, environ) == nil {
		t.Error("a run with no model or no pair has a score")
	}
}
