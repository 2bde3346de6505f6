package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"pitcrew/fixer/guard"
	"pitcrew/internal/git"
	"pitcrew/internal/llm"
	"pitcrew/internal/sandbox"
)

const maxRefusals = 10

// A verdict is what became of a tree.
type verdict struct {
	// objection is empty for a fix. brief is its gist, for people.
	objection, brief string
	// failure is set if the check ran and failed.
	failure    *Failure
	notes      []guard.Finding
	unverified string
}

// judge decides whether the bench holds a fix, and if so makes it the outcome.
func (w *work) judge(ctx context.Context, mechanical bool) (verdict, error) {
	tree, err := w.bench.tree(ctx)
	if errors.Is(err, git.ErrTooLarge) {
		return verdict{objection: err.Error(), brief: "the changes are too large"}, nil
	} else if err != nil {
		return verdict{}, err
	}
	v, known := w.judged[tree]
	if !known {
		if v, err = w.verify(ctx, tree, mechanical); err != nil {
			return v, err
		}
		w.judged[tree] = v
	}
	if v.objection != "" {
		return v, nil
	}
	o := &w.outcome
	o.Status, o.Reason, o.Tree, o.Notes, o.Unverified = Fixed, "", tree, v.notes, v.unverified
	changes, err := w.Repo.Changes(ctx, w.Base, tree)
	if err != nil {
		return v, err
	}
	for _, change := range changes {
		o.Files = append(o.Files, w.Redactor.Text(change.NewPath))
	}
	o.Patch, err = w.Repo.Patch(ctx, w.Base, tree)
	return v, err
}

// verify puts a tree before the guard, and then runs the check on a checkout that nothing else has touched.
func (w *work) verify(ctx context.Context, tree string, mechanical bool) (verdict, error) {
	if changes, err := w.Repo.Changes(ctx, w.Base, tree); err != nil {
		return verdict{}, err
	} else if len(changes) == 0 || tree == w.bench.startTree {
		return verdict{objection: "Nothing is changed yet, so the check still fails. Files that git ignores do not count.", brief: "nothing was changed"}, nil
	}
	inspection, err := w.inspect(ctx, tree, mechanical)
	if err != nil {
		return verdict{}, err
	}
	if refusals := inspection.Refusals; len(refusals) > 0 {
		var lines []string
		for _, refusal := range refusals[:min(len(refusals), maxRefusals)] {
			lines = append(lines, w.Redactor.Text(refusal.String()))
		}
		return verdict{
			objection: "The patch is refused. Undo this, and mend the cause instead:\n" + llm.Fence("refusals", strings.Join(lines, "\n")),
			brief:     "the guard refused the patch: " + lines[0],
		}, nil
	}
	v := verdict{unverified: w.blind}
	for _, note := range inspection.Notes {
		note.Path, note.Reason = w.Redactor.Text(note.Path), w.Redactor.Text(note.Reason)
		v.notes = append(v.notes, note)
	}
	if w.blind != "" {
		return v, nil
	}

	w.Progress("Checking the patch on a clean checkout")
	dir, err := w.checkout(ctx, tree)
	defer sandbox.Remove(dir)
	if err != nil {
		return v, err
	}
	after, err := w.check(ctx, dir)
	switch lack := after.lack(); {
	case err != nil || after.Passed():
	case w.Reported != nil && lack != "" && after.steps > w.first.steps:
		v.unverified = "the command that had failed passed there, but a later one could not run: " + lack
	default:
		v.failure, v.brief = &after.failure, "the check still fails: "+cmp.Or(lack, after.failure.Summary)
		v.objection = "The check still fails on a clean checkout with your changes.\n" + llm.Fence("output", after.report())
	}
	return v, err
}

// inspect holds the agent to its limits for what it has added to the recipes' work, and the whole to theirs.
func (w *work) inspect(ctx context.Context, tree string, mechanical bool) (guard.Verdict, error) {
	against := func(from string, mechanical bool) (guard.Verdict, error) {
		changes, err := w.Repo.Changes(ctx, from, tree)
		if err != nil {
			return guard.Verdict{}, err
		}
		diff, err := w.Repo.Diff(ctx, from, tree)
		if err != nil {
			return guard.Verdict{}, err
		}
		before, err := oldFiles(ctx, w.Repo, changes)
		if err != nil {
			return guard.Verdict{}, err
		}
		return guard.Guard{
			Before: func(path string) (guard.File, error) { return before[path], nil },
			Leaks:  w.Redactor.Leaks, MaxLines: w.Settings.MaxLines, Mechanical: mechanical,
			Definitions: w.Definitions, Check: w.Check.text(), Blamed: slices.Concat(w.first.failure.Files, w.latest.Files),
		}.Inspect(diff)
	}
	whole, err := against(w.Base, true)
	if err != nil || mechanical || len(whole.Refusals) > 0 {
		return whole, err
	}
	return against(w.bench.handedOver, false)
}

func oldFiles(ctx context.Context, repo *git.Repo, changes []git.Change) (map[string]guard.File, error) {
	var old []git.Change
	var blobs []string
	for _, c := range changes {
		if c.OldMode != git.Absent && c.OldMode != git.Submodule {
			old, blobs = append(old, c), append(blobs, c.OldBlob)
		}
	}
	files := map[string]guard.File{}
	return files, repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		files[old[0].OldPath], old = guard.File{Text: string(content), Link: old[0].OldMode == git.Link}, old[1:]
		return nil
	})
}
