package repair

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/internal/sandbox"
	"pitcrew/parsers/textfile"
	"pitcrew/parsers/wording"
)

var (
	//go:embed prompts/role.md
	rolePrompt string
	//go:embed prompts/task.md
	taskPrompt string
)

// PromptVersion changes with the prompts.
func PromptVersion() string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(rolePrompt+taskPrompt))) }

const (
	listedFiles = 150
	guideSize   = 8000
	sayingSize  = 600
)

var errGaveUp = errors.New("the model gave up")

func (w *work) tryAgent(ctx context.Context) error {
	if w.Model == nil {
		w.outcome.Reason = "No recipe fixes this, and there is no model to ask."
		return nil
	}
	root, err := os.OpenRoot(w.bench.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	_ = os.CopyFS(filepath.Join(w.dir, agentHome), os.DirFS(filepath.Join(w.dir, checkHome))) // it only holds caches
	prompt, err := w.prompt(ctx)
	if err != nil {
		return err
	}

	redact := w.Redactor.Text
	submit := func(ctx context.Context, change string) (string, error) {
		w.outcome.Change = wording.Clip(redact(strings.TrimSpace(change)), sayingSize)
		v, err := w.judge(ctx, false)
		return v.objection, err
	}
	w.Progress("Asking the model")
	result, failure := agent.Loop{
		Model: w.Model, Redact: redact,
		Tools:  slices.Concat(agent.ReadTools(root, redact, func(string) {}), agent.EditTools(root, redact), w.tools(submit)),
		Limits: agent.Limits{Steps: w.Settings.MaxSteps, Tokens: w.Settings.MaxTokens, Time: w.Settings.Timeout},
		Accept: func(ctx context.Context, answer llm.Answer) (string, error) { return submit(ctx, answer.Text) },
		OnStep: func(step agent.Step) {
			w.Progress(fmt.Sprintf("The model is at step %d of at most %d: %s", step.Number, w.Settings.MaxSteps, step.Call.Name))
		},
	}.Run(ctx, []llm.Message{{Role: llm.System, Text: rolePrompt}, {Role: llm.User, Text: prompt}})
	w.outcome.Agent, w.outcome.Model = result, cmp.Or(result.Model, "unnamed")
	if failure == nil || ctx.Err() != nil {
		return ctx.Err()
	} else if result.Steps == 0 && !errors.Is(failure, agent.ErrTime) && !errors.Is(failure, llm.ErrNoTools) && w.Reported == nil {
		return failure
	}

	w.outcome.Reason = sentence(redact(failure.Error()))
	if w.blind != "" { // nothing vouches for half-done work
		return nil
	}
	// Its last edit may have been the right one.
	w.outcome.Change = ""
	v, err := w.judge(ctx, false)
	if err == nil && v.objection != "" {
		w.tried(fmt.Sprintf("The model, in %d steps", result.Steps), v.brief)
	}
	return err
}

func sentence(text string) string {
	return wording.Capital(strings.TrimSuffix(wording.Clip(text, sayingSize), ".")) + "."
}

func (w *work) tools(submit func(context.Context, string) (string, error)) []agent.Tool {
	type checkArgs struct {
		Change string `json:"change,omitempty" jsonschema:"what you have changed and why, in one or two sentences for the reviewer"`
	}
	type shellArgs struct {
		Command string `json:"command"`
	}
	type giveUpArgs struct {
		Reason string `json:"reason"`
	}
	check := "Run the failing check on a clean checkout with your changes. If it passes, you are done."
	if w.blind != "" {
		check = "Hand your changes in for CI to check. Call it once, when you are sure."
	}
	return []agent.Tool{
		agent.NewTool("run_check", check, func(ctx context.Context, args checkArgs) (string, error) {
			switch objection, err := submit(ctx, args.Change); {
			case err != nil:
				return "", agent.Abort(err)
			case objection != "":
				return objection, nil
			}
			return "Done.", agent.Done
		}),
		agent.NewTool("run_shell", "Run a shell command at the top of the repository, in a sandbox.", func(ctx context.Context, args shellArgs) (string, error) {
			return w.agentShell(ctx, args.Command)
		}),
		agent.NewTool("give_up", "Stop, if no honest change to the repository can fix this.", func(_ context.Context, args giveUpArgs) (string, error) {
			return "", agent.Abort(fmt.Errorf("%w: %s", errGaveUp, args.Reason))
		}),
	}
}

// agentShell leaves it to the loop to redact and shorten the output, in that order.
func (w *work) agentShell(ctx context.Context, command string) (string, error) {
	r, err := w.shell(ctx, w.bench.dir, agentHome, "top=$PWD\n"+restoreShell+`cd "$top"`+"\n"+command)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return "", errors.New("no command can run here: use the other tools")
	} else if err != nil {
		return "", err
	}
	ending := fmt.Sprint("Exit status ", r.Status, ".")
	if r.Limit != "" {
		ending = "It was stopped: " + r.Limit + "."
	}
	if len(r.Refused) > 0 {
		ending += " The sandbox may not reach " + strings.Join(r.Refused, ", ") + "."
	}
	return strings.ToValidUTF8(string(r.output), "\ufffd") + "\n" + ending, nil
}

func (w *work) prompt(ctx context.Context) (string, error) {
	facts := struct {
		Check                                Check
		Failure                              Failure
		Explanation, Blind, Changed, Listing string
		Guides                               map[string]string
	}{Check: w.Check, Failure: w.latest, Explanation: w.Explanation, Blind: w.blind, Guides: map[string]string{}}

	// The nearest to the top come first, since those tell most about a large repository.
	files := slices.Clone(w.bench.files)
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if facts.Listing = strings.Join(files[:min(len(files), listedFiles)], "\n"); len(files) > listedFiles {
		facts.Listing += fmt.Sprintf("\n… and %d more", len(files)-listedFiles)
	}
	for _, file := range files {
		governs := func(blamed string) bool { return strings.HasPrefix(blamed, path.Dir(file)+"/") }
		if dir := path.Dir(file); strings.EqualFold(path.Base(file), "AGENTS.md") && (dir == "." || dir == w.Check.Dir || slices.ContainsFunc(w.latest.Files, governs)) {
			text, err := w.Repo.ReadFile(ctx, w.Start, file)
			if err != nil {
				return "", err
			}
			facts.Guides[file] = wording.Clip(w.Redactor.Text(textfile.Decode(text)), guideSize)
		}
	}
	changed, err := w.Repo.Diff(ctx, w.Base, w.bench.handedOver)
	if err != nil {
		return "", err
	}
	facts.Changed = wording.Clip(w.Redactor.Text(changed), guideSize)

	var text strings.Builder
	functions := template.FuncMap{"fence": llm.Fence, "lines": func(lines []string) string { return strings.Join(lines, "\n") }}
	err = template.Must(template.New("task").Funcs(functions).Parse(taskPrompt)).Execute(&text, facts)
	return w.Redactor.Text(text.String()), err
}
