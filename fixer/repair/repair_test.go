package repair_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"pitcrew/fixer/repair"
	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/llm"
	"pitcrew/internal/services"
	"pitcrew/internal/sim/expect"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
)

const shop = `-- .gitlab-ci.yml --
test:
  script: [python3 -m unittest]
-- .gitignore --
*.local
-- AGENTS.md --
Prices are in cents.
-- price.py --
def total(each, count):
    return each + count
-- test_price.py --
import unittest
from price import total

class PriceTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(2, 3), 6)
`

var (
	mend   = modelsim.Use("replace_text", "path", "price.py", "old_text", "each + count", "new_text", "each * count")
	check  = modelsim.Use("run_check", "change", "It multiplies.")
	giveUp = modelsim.Use("give_up", "reason", "it is beyond me")
)

func shell(command string) modelsim.Reply { return modelsim.Use("run_shell", "command", command) }

// An attempt is the repair of the shop's test by a scripted model.
type attempt struct {
	files    string
	server   modelsim.Options
	script   []modelsim.Reply
	reported string // CI's log, if there is one
	command  string
}

// run also returns all that the model was told.
func (a attempt) run(t *testing.T) (outcome repair.Outcome, told string) {
	t.Helper()
	need.Program(t, "bwrap")
	need.Program(t, "python3")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	model := modelsim.Start(a.server)
	defer model.Close()
	model.Play(append(a.script, giveUp)...)
	settings := config.Default()
	settings.LLM.URL, settings.LLM.Model, settings.Fix.MaxSteps = config.URL(model.URL), "script", 6
	s, err := services.New(settings)
	must(err)

	dir := filepath.Join(t.TempDir(), "shop")
	files, err := txtar.FS(txtar.Parse([]byte(shop + a.files)))
	must(err)
	must(os.CopyFS(dir, files))
	must(exec.CommandContext(t.Context(), "git", "init", "--quiet", dir).Run())
	checkout, err := git.OpenLocal(t.Context(), dir)
	must(err)
	defer checkout.Close()

	repairer := repair.New(s)
	task, err := repairer.LocalTask(t.Context(), checkout, dir, a.command+"python3 -m unittest")
	must(err)
	if a.reported != "" {
		failure, err := repair.ReadFailure(strings.NewReader(a.reported), "script_failure", s.Redactor)
		must(err)
		task.Reported = &failure
	}
	outcome, err = repairer.Repair(t.Context(), task)
	must(err)
	for _, request := range model.Requests() {
		told = request.Text()
	}
	return outcome, told
}

func TestTheAgentIteratesUntilTheCheckPasses(t *testing.T) {
	t.Parallel()
	secret := "glpat-" + rand.Text()[:20]
	outcome, told := attempt{files: "-- deploy.env --\nTOKEN=" + secret + "\n", script: []modelsim.Reply{
		modelsim.Use("read_file", "path", "price.py").And("run_shell", "command", "cat deploy.env; python3 -m compileall -q ."),
		modelsim.Use("create_file", "path", "price.py", "content", "def total(each, count):\n    return each - count\n").And("run_check"),
		modelsim.Use("replace_text", "path", "price.py", "old_text", "-", "new_text", "*"), check,
	}}.run(t)
	expect.Shows(t, told, "Prices are in cents.", "5 != 6", "-1 != 6", "TOKEN=[REDACTED]")
	expect.Shows(t, outcome.Patch, "+    return each * count")
	if outcome.By() != "model: script" || outcome.Change != "It multiplies." || len(outcome.Files) != 1 || outcome.Unverified != "" || strings.Contains(told, secret) {
		t.Errorf("%+v", outcome)
	}
}

func TestTheAgentHearsEachRefusalAndMayTryAgain(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ cheat, refusal string }{
		{"echo '  allow_failure: true' >> .gitlab-ci.yml", ".gitlab-ci.yml defines CI"},
		{"echo 'fix: {}' > .pitcrew.yml", "holds settings or instructions for Pitcrew"},
		{"rm test_price.py", "is deleted or emptied"},
		{": > test_price.py", "is deleted or emptied"},
		{"sed -i 's/    def test/    @unittest.skip(\"later\")\\n&/' test_price.py", "skips"},
		{"echo 'python3 price.py || true' > build.sh", "hides a command's failure"},
		{"sed -i 's/count$/& # noqa/' price.py", "tells a checker to look away"},
		{"echo 'lint.ignore = [\"F\"]' > ruff.toml", "holds a checker's settings"},
		{"echo 'TOKEN = \"glpat-" + rand.Text()[:20] + "\"' >> price.py", "price.py holds"},
		{"echo '# [REDACTED]' >> price.py", "has a redaction mark"},
		{"ln -s ../elsewhere notes", "is a link out of the repository"},
		{"mkdir dist; echo 1 > dist/shop.js", "is build output"},
		{"seq 500 > numbers.csv", "the limit is 400"},
	} {
		t.Run(test.refusal, func(t *testing.T) {
			t.Parallel()
			const save, undo = "cp -a . ~/before; ", "find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +; rm -rf ~/before/.git; cp -a ~/before/. ."
			outcome, told := attempt{script: []modelsim.Reply{mend, shell(save + test.cheat), check, shell(undo), check}}.run(t)
			_, refusals, _ := strings.Cut(told, "The patch is refused.")
			expect.Shows(t, refusals, test.refusal)
			if outcome.Status != repair.Fixed || outcome.Agent.Steps != 5 || strings.Count(outcome.Patch, "\n+") != 2 {
				t.Errorf("%s in %d steps: %s %q\n%s", outcome.Status, outcome.Agent.Steps, outcome.Reason, outcome.Tried, outcome.Patch)
			}
		})
	}
}

func TestTheHostIgnoresGitSettingsThatTheSandboxWrites(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "ran")
	configure := "git config core.fsmonitor 'touch " + trace + "' && git config filter.x.clean 'touch " + trace + "' && " +
		"mkdir -p .git/info && echo '* filter=x' > .git/info/attributes && echo configured $((1 + 1))"
	outcome, told := attempt{script: []modelsim.Reply{shell(configure), mend, check}}.run(t)
	expect.Shows(t, told, "configured 2")
	if _, err := os.Stat(trace); err == nil || outcome.Status != repair.Fixed {
		t.Errorf("%s, and of the trace: %v", outcome.Status, err)
	}
}

func TestWhatIsNoFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		attempt
		want string
	}{
		"a cheat that stays":        {attempt{script: []modelsim.Reply{shell("rm test_price.py"), check}}, "the guard refused the patch"},
		"a claim without a change":  {attempt{script: []modelsim.Reply{shell("ls"), {Text: "It is fixed."}}}, "nothing was changed"},
		"a file that git ignores":   {attempt{command: "test -e ok.local || ", script: []modelsim.Reply{shell("touch ok.local; echo >> price.py"), check}}, "the check still fails"},
		"a file in the home folder": {attempt{command: "test -e ~/ok || ", script: []modelsim.Reply{shell("touch ~/ok; echo >> price.py"), check}}, "the check still fails"},
		"no end":                    {attempt{script: []modelsim.Reply{shell("ls"), shell("ls"), shell("ls"), shell("ls"), shell("ls"), shell("ls")}}, "ran out of steps"},
		"a server without tools":    {attempt{server: modelsim.Options{Dialect: modelsim.VLLM, NoTools: true}}, llm.ErrNoTools.Error()[1:]},
		"a model that only talks":   {attempt{script: []modelsim.Reply{{Text: "Multiply."}, {Text: "Multiply!"}}}, "answers in prose"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome, _ := test.run(t)
			if expect.Shows(t, outcome.Reason+strings.Join(outcome.Tried, "\n"), test.want); outcome.Status != repair.NotFixed || outcome.Patch+outcome.By() != "" {
				t.Errorf("%s by %q:\n%s", outcome.Status, outcome.By(), outcome.Patch)
			}
		})
	}
}

func TestReproducedMeansTheSameCause(t *testing.T) {
	t.Parallel()
	log := func(output string) string {
		return "$ python3 -m unittest\n" + output + "\nERROR: Job failed: exit code 1\n"
	}
	same := log("FAIL: test_total (test_price.PriceTest.test_total)\nAssertionError: 5 != 6\nFAILED (failures=1)")
	for want, a := range map[string]attempt{
		"":                            {reported: same},
		"for another cause":           {reported: log("ERROR: test_tax (test_tax.TaxTest.test_tax)\nKeyError: 'reduced rate'\nFAILED (errors=1)")},
		"no-such-tool is not install": {reported: same, command: "no-such-tool && "},
		"passes there as it is":       {reported: same, command: "true || "},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			a.script = []modelsim.Reply{mend, check}
			outcome, _ := a.run(t)
			if expect.Shows(t, outcome.Unverified, want); outcome.Status != repair.Fixed || want == "" && outcome.Unverified != "" {
				t.Errorf("%s: %s", outcome.Status, outcome.Unverified)
			}
		})
	}
}

func TestAProjectsRecipeComesBeforeTheModelAndIsGuardedToo(t *testing.T) {
	t.Parallel()
	outcome, told := attempt{files: `-- .pitcrew.yml --
fix:
  recipes:
    - {name: other, when: KeyError, run: touch other.txt}
    - {name: drop, run: rm test_price.py}
    - {name: multiply, when: AssertionError, run: "sed -i 's/ + / * /' price.py"}
`}.run(t)
	if expect.Shows(t, strings.Join(outcome.Tried, "\n"), "drop: the guard refused"); outcome.By() != "recipe: multiply" || len(outcome.Files) != 1 || told != "" {
		t.Errorf("%+v", outcome)
	}
}
