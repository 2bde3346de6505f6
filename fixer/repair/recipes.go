package repair

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"pitcrew/internal/config"
	"pitcrew/internal/sandbox"
	"pitcrew/parsers/lazy"
	"pitcrew/parsers/wording"
)

//go:embed recipes.yml
var recipesFile []byte

// A recipe is an entry of recipes.yml, whose head explains it, or a project's own.
type recipe struct {
	config.Recipe `yaml:",inline"`
	Call          string `yaml:"call"`
	Drop          string `yaml:"drop"`
	Add           string `yaml:"add"`
}

var builtinRecipes = lazy.YAML[[]recipe](recipesFile)

// HasRecipe reports whether any recipe is meant for a failure with this text.
func HasRecipe(own []config.Recipe, text string) bool {
	return slices.ContainsFunc(withBuiltin(own), func(r recipe) bool { return r.meantFor(text) })
}

func withBuiltin(own []config.Recipe) (recipes []recipe) {
	for _, r := range own {
		recipes = append(recipes, recipe{Recipe: r})
	}
	return append(recipes, builtinRecipes()...)
}

func (r recipe) meantFor(text string) bool { return r.When == nil || r.When.MatchString(text) }

// A call stands where a command may start. It may go through a launcher, and its arguments end where the command does.
const (
	callStart = `(?m)(?:^|[;&|(>` + "`" + `]|\$ )\s*[@!]? *`
	launcher  = `(?:(?:npx|bunx|uvx|yarn|pnpm(?: exec)?|(?:uv|poetry|pipenv|pipx|pdm) run|python3? -m) +(?:--?[\w-]+ +)*|[\w./-]*/)?`
	arguments = `((?: +(?:\$\([^()\n]*\)|'[^'\n]*'|"[^"\n]*"|[^\s;&|()<>'"#` + "`" + `])+)*)`
)

// asCalled returns the check's own call of the tool, turned from checking to mending.
// That keeps its version, options and paths.
func (r recipe) asCalled(text string) string {
	if r.Call == "" {
		return ""
	}
	for _, call := range regexp.MustCompile(callStart+`(`+launcher+`(?:`+r.Call+`))\b`+arguments).FindAllStringSubmatch(text, -1) {
		words := slices.DeleteFunc(strings.Split(call[2], " "), func(word string) bool {
			return word == "" || word == "2" || slices.Contains(strings.Fields(r.Drop), word) // the 2 of 2>&1
		})
		if len(words) > 0 && !slices.Contains(words, "--version") {
			return strings.Join(slices.Concat([]string{call[1]}, strings.Fields(r.Add), words), " ")
		}
	}
	return ""
}

const (
	maxFolders = 20
	maxScripts = 20
	// inPlace runs a recipe in the check's shell, where that had got to.
	inPlace = `top=$PWD` + "\n" + restoreShell + `cd "$PWD"; PATH=$PATH:$top/.venv/bin; PATH=$PWD/node_modules/.bin:$top/node_modules/.bin:$PATH` + "\n"
)

// scripts returns the ways to run a recipe, the best first. It has none where the repository lacks its files.
func (r recipe) scripts(text string, files []string) (scripts []string) {
	var folders []string
	for _, file := range files {
		if slices.ContainsFunc(r.Files, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, file) }) && len(folders) < maxFolders {
			folders = append(folders, path.Dir(file))
		}
	}
	if call := r.asCalled(text); call != "" {
		scripts = append(scripts, inPlace+call)
	}
	if len(r.Files) == 0 {
		return append(scripts, inPlace+r.Run)
	}
	var each strings.Builder
	for _, folder := range slices.Compact(folders) {
		fmt.Fprintf(&each, "(cd \"$top\"/%s && PATH=$PWD/node_modules/.bin:$PATH && {\n%s\n})\n", quote(folder), r.Run)
	}
	if len(folders) > 0 {
		scripts = append(scripts, inPlace+each.String())
	}
	return scripts
}

// tryRecipes applies each recipe that the failure calls for, and looks again after each,
// since a check stops at its first complaint.
func (w *work) tryRecipes(ctx context.Context) error {
	left, original, tree := withBuiltin(w.Recipes), w.latest, w.bench.startTree
	scripts := w.Check.text() + "\n" + w.scriptsCalled(ctx)
	for len(left) > 0 {
		said := "$ " + w.latest.Command + "\n" + w.latest.Excerpt
		at := slices.IndexFunc(left, func(r recipe) bool { return r.meantFor(said) })
		if at < 0 && w.blind == "" {
			at = slices.IndexFunc(left, func(r recipe) bool { return r.meantFor(scripts) })
		}
		if at < 0 {
			break
		}
		r := left[at]
		left = slices.Delete(left, at, at+1)
		changed, err := w.cook(ctx, r, said+"\n"+scripts, tree)
		if err != nil {
			return err
		} else if changed == tree {
			continue
		}
		v, err := w.judge(ctx, true)
		if err == nil && v.objection != "" && v.failure == nil {
			err = w.bench.reset(ctx, tree)
		} else {
			w.outcome.Recipes, tree = append(w.outcome.Recipes, w.Redactor.Text(r.Name)), changed
		}
		if err != nil || v.objection == "" {
			w.outcome.Change = "What " + strings.Join(w.outcome.Recipes, " and ") + " changed, and nothing else."
			return err
		}
		if w.tried(r.Name, v.brief); v.failure != nil {
			w.latest = *v.failure
		}
	}
	if w.latest.Fingerprint == original.Fingerprint && w.latest.Command == original.Command { // they have not helped
		w.outcome.Recipes, w.latest, tree = nil, original, w.bench.startTree
	}
	w.bench.handedOver = tree
	return w.bench.reset(ctx, tree)
}

// cook runs a recipe on the bench, and returns the tree that it leaves.
func (w *work) cook(ctx context.Context, r recipe, text, tree string) (string, error) {
	if r.Run == "" { // the check has done the work itself
		if tree != w.bench.startTree {
			return tree, nil
		}
		return w.bench.afterCheck, w.bench.reset(ctx, w.bench.afterCheck)
	}
	result := ""
	for _, script := range r.scripts(text, w.bench.files) {
		w.Progress("Trying the recipe " + w.Redactor.Text(r.Name))
		ran, err := w.shell(ctx, w.bench.dir, checkHome, script)
		if errors.Is(err, sandbox.ErrUnavailable) {
			return tree, nil // reproduce has noted why
		} else if err != nil {
			return tree, err
		}
		if after, err := w.bench.tree(ctx); err != nil || after != tree {
			return after, err
		}
		result = "it changed nothing"
		if !ran.Passed() {
			ran.failure, _ = ReadFailure(strings.NewReader(string(ran.output)), "", w.Redactor) // memory does not fail
			if lack := ran.lack(); lack != "" {
				result = "it could not run: " + lack
			}
		}
	}
	if result != "" {
		w.tried(r.Name, result)
	}
	return tree, nil
}

func (w *work) tried(what, result string) {
	w.outcome.Tried = append(w.outcome.Tried, w.Redactor.Text(what+": "+strings.TrimSuffix(wording.Clip(result, 400), ".")+"."))
}

var scriptNames = regexp.MustCompile(`[\w./-]+\.(?:sh|bash)\b|\bmake\b`)

// scriptsCalled returns the text of the files behind a check such as `make lint`, which may not print what they run.
func (w *work) scriptsCalled(ctx context.Context) (text string) {
	names := scriptNames.FindAllString(w.Check.text(), maxScripts)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == "make" {
			name = "Makefile"
		}
		content, _ := w.Repo.ReadFile(ctx, w.Start, path.Join(w.Check.Dir, name)) // it may be elsewhere
		text += wording.Clip(string(content), 64<<10) + "\n"
	}
	return text
}
