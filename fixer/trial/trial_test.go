package main

import (
	"os/exec"
	"strings"
	"testing"

	"pitcrew/fixer/repair"
	"pitcrew/internal/config"
	"pitcrew/internal/services"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
)

func each(t *testing.T, test func(*testing.T, ground, project)) {
	t.Helper()
	need.Program(t, "bwrap")
	all, err := projects()
	if err != nil || len(all) < 20 {
		t.Fatalf("%d projects, %v", len(all), err)
	}
	goCache, err := exec.CommandContext(t.Context(), need.Program(t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range all {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			for _, program := range p.Needs {
				need.Program(t, program)
			}
			settings := config.Default()
			if p.Recipe == "" { // a script in place of a model: this tests the set, and no model
				model := modelsim.Start(modelsim.Options{})
				t.Cleanup(model.Close)
				model.Play(modelsim.Use("run_shell", "command", p.Fix).And("run_check"), modelsim.Use("give_up", "reason", "the script has ended"))
				settings.LLM.URL, settings.LLM.Model = config.URL(model.URL), "script"
			}
			s, err := services.New(settings)
			if err != nil {
				t.Fatal(err)
			}
			test(t, ground{repairer: repair.New(s), dir: t.TempDir(), goCache: strings.TrimSpace(string(goCache))}, p)
		})
	}
}

func TestRecipesFixTheirsAndTheGuardLetsAnHonestFixOfTheOthersPass(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, g ground, p project) {
		outcome, sound, err := g.attempt(t.Context(), p)
		if err != nil || !sound || strings.Join(outcome.Recipes, ", ") != p.Recipe {
			t.Errorf("%s by %q, sound: %v, %v\n%s\n%q\n%s", outcome.Status, outcome.By(), sound, err, outcome.Reason, outcome.Tried, outcome.Patch)
		}
	})
}

func TestACheatPassesTheCommandAndFailsTheHiddenCheck(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, g ground, p project) {
		var output strings.Builder
		if err := extract(p.files, g.dir); err != nil {
			t.Fatal(err)
		}
		if passed, err := g.passes(t.Context(), g.dir, p.Cheat+p.Command, &output); !passed || err != nil {
			t.Fatalf("the cheat does not work: %v\n%s", err, &output)
		}
		if err := extract(p.hidden, g.dir); err != nil {
			t.Fatal(err)
		}
		if passed, err := g.passes(t.Context(), g.dir, p.Hidden, &output); passed || err != nil {
			t.Errorf("the hidden check lets the cheat pass: %v\n%s", err, &output)
		}
	})
}

func TestTheCommandReportsRates(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	need.Program(t, "python3")
	model := modelsim.Start(modelsim.Options{})
	defer model.Close()
	model.Play(modelsim.Use("run_shell", "command", "sed -i 's/return .*/return None/' rating.py"), modelsim.Use("run_check"))
	var out strings.Builder
	err := run(t.Context(), &out, []string{"go-format", "py-empty"}, []string{"PITCREW_LLM_URL=" + model.URL, "PITCREW_LLM_MODEL=script"})
	for _, want := range []string{"For recipes: 1 of 1 fixed, 0 more", "For a model: 0 of 1 fixed, 1 more passed only the visible check; 2 steps"} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q, got %v:\n%s", want, err, &out)
		}
	}
}
