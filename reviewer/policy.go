package reviewer

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
)

// checksFolder holds a project's own checks.
const checksFolder = ".pitcrew/checks"

// A policy is all that says how a change is reviewed. The project's part comes from
// the target branch, so that a change cannot set its own rules.
type policy struct {
	config.ProjectReview
	checks       []Check
	instructions []document
	hasAgents    bool
}

// A document is a named text in a prompt.
type document struct{ Name, Text string }

// A SettingsError says that the target branch's settings file is wrong.
type SettingsError struct{ error }

// readOperator loads the operator's checks and instructions.
func readOperator(settings config.Review) (p policy, err error) {
	p.checks = builtInChecks()
	for _, file := range settings.Checks {
		data, err := os.ReadFile(string(file))
		if err == nil {
			err = p.add(ParseCheck(string(file), data))
		}
		if err != nil {
			return p, fmt.Errorf("review.checks: %w", err)
		}
	}
	if err := p.switchOn(settings.Criteria); err != nil {
		return p, err
	}
	if settings.Instructions == "" {
		return p, nil
	}
	data, err := os.ReadFile(string(settings.Instructions))
	if err == nil {
		err = p.instruct("the organisation", data)
	}
	if err != nil {
		return p, fmt.Errorf("review.instructions: %w", err)
	}
	return p, nil
}

// add replaces any check of the same name, and returns the check's fault.
func (p *policy) add(check Check) error {
	p.checks = slices.DeleteFunc(slices.Clone(p.checks), func(c Check) bool { return c.Name == check.Name })
	p.checks = append(p.checks, check)
	return check.fault
}

func (p *policy) instruct(source string, data []byte) error {
	text, err := guidance(data)
	if err == nil && text != "" {
		p.instructions = append(slices.Clip(p.instructions), document{source, text})
	}
	return err
}

// readPolicy adds the project's part: its settings, its checks, and each AGENTS.md
// in or above the folder of a changed file.
func (w *work) readPolicy(ctx context.Context) error {
	target, err := w.tree(ctx, w.change.Target)
	if err != nil {
		return err
	}
	folders := map[string]bool{".": true}
	for _, file := range w.change.Files {
		for folder := path.Dir(file.Path); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	var checks, agents []string
	for name := range target.entries {
		switch lower := strings.ToLower(name); {
		case strings.HasPrefix(lower, checksFolder+"/") && path.Ext(lower) == ".md" && path.Base(lower) != "readme.md":
			checks = append(checks, name)
		case path.Base(lower) == "agents.md" && folders[path.Dir(name)]:
			agents = append(agents, name)
		}
	}
	slices.Sort(checks)
	slices.Sort(agents)
	spellings := config.Spellings(config.ProjectFile)
	settingsFile := spellings[max(0, slices.IndexFunc(spellings, func(name string) bool { return target.entries[name].Path != "" }))]
	files, err := target.follow(ctx, slices.Concat(checks, agents, []string{settingsFile}))
	if err != nil {
		return err
	}

	settings, err := config.ParseProject(settingsFile, files[settingsFile])
	if err != nil {
		return SettingsError{err}
	}
	w.policy = w.operator
	w.policy.ProjectReview, w.policy.hasAgents = settings.Review, len(agents) > 0
	for _, name := range checks {
		_ = w.policy.add(ParseCheck(name, files[name])) // the check reports its own fault
	}
	for _, name := range agents {
		if err := w.policy.instruct(name, files[name]); err != nil {
			w.note("%s was left out: %v.", name, err)
		}
	}
	return w.readCriteria(ctx, target)
}

// A tree is the files of one revision.
type tree struct {
	repo    Repository
	entries map[string]git.File
}

// tree lists a revision, once.
func (w *work) tree(ctx context.Context, revision string) (tree, error) {
	if t, listed := w.trees[revision]; listed {
		return t, nil
	}
	t, err := listTree(ctx, w.change.Repo, revision)
	w.trees[revision] = t
	return t, err
}

func listTree(ctx context.Context, repo Repository, revision string) (tree, error) {
	files, err := repo.Files(ctx, revision)
	t := tree{repo, make(map[string]git.File, len(files))}
	for _, file := range files {
		t.entries[file.Path] = file
	}
	return t, err
}

// maxSource is the largest file that is read whole. Of a larger one, only the diff is known.
const maxSource = 2 << 20

// read returns those of the named files that exist and are not too large.
func (t tree) read(ctx context.Context, names []string) (map[string][]byte, error) {
	var found, blobs []string
	for _, name := range names {
		if entry, exists := t.entries[name]; exists && entry.Mode != git.Submodule && entry.Size <= maxSource {
			found, blobs = append(found, name), append(blobs, entry.Blob)
		}
	}
	contents := make(map[string][]byte, len(found))
	if len(found) == 0 {
		return contents, nil
	}
	return contents, t.repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		contents[found[0]], found = content, found[1:]
		return nil
	})
}

// follow is read for files that may be links within the tree, as AGENTS.md often is.
func (t tree) follow(ctx context.Context, names []string) (map[string][]byte, error) {
	contents, err := t.read(ctx, names)
	for _, name := range names {
		if entry := t.entries[name]; entry.Size > maxSource {
			return nil, SettingsError{fmt.Errorf("%s is over %d MiB; shorten it", name, maxSource>>20)}
		} else if err == nil && entry.Mode == git.Link {
			var linked map[string][]byte
			to := path.Join(path.Dir(name), string(contents[name]))
			linked, err = t.read(ctx, []string{to})
			contents[name] = linked[to]
		}
	}
	return contents, err
}
