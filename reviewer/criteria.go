package reviewer

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/services"
)

// criteriaFolder holds the criteria of a project, and those of a shared repository.
const criteriaFolder = ".pitcrew/criteria/"

// A Scope is what a criterion is held against. A check that has one is a criterion.
type Scope string

// The scopes.
const (
	DiffScope       Scope = "diff"
	RepositoryScope Scope = "repository"
)

//go:embed criteria/*.md
var criterionFiles embed.FS

// ShippedCriterion returns one of the criteria that come with Pitcrew.
func ShippedCriterion(name string) (Check, error) {
	names, _ := fs.Glob(criterionFiles, "criteria/*.md")
	for i, file := range names {
		names[i] = strings.TrimSuffix(path.Base(file), ".md")
	}
	if err := config.Choose(&name, strings.TrimSuffix(name, ".md"), names...); err != nil {
		return Check{}, fmt.Errorf("%q is not a shipped criterion: it %w", name, err)
	}
	data, err := criterionFiles.ReadFile("criteria/" + name + ".md")
	return ParseCriterion(name+".md", data), err
}

func (c Check) isCriterion() bool { return c.Scope != "" }

// criteriaOf returns those that have made or confirmed any of the findings.
func (w *work) criteriaOf(findings ...*Finding) []Check {
	return slices.DeleteFunc(slices.Clone(w.policy.checks), func(c Check) bool {
		return !c.isCriterion() || c.fault != nil ||
			!slices.ContainsFunc(findings, func(f *Finding) bool { return f.Check == c.Name || slices.Contains(f.ConfirmedBy, c.Name) })
	})
}

// addCriterion replaces a criterion of the same name, but never a check that happens to have it.
func (p *policy) addCriterion(c Check) {
	if c.Name == coordinator || slices.Contains(scanNames(), c.Name) ||
		slices.ContainsFunc(p.checks, func(other Check) bool { return other.Name == c.Name && !other.isCriterion() }) {
		c.Name += "-criterion"
	}
	_ = p.add(c) // it reports its own fault
}

func (p *policy) switchOn(shipped []string) error {
	for _, name := range shipped {
		c, err := ShippedCriterion(name)
		if err != nil {
			return fmt.Errorf("review.criteria: %w", err)
		}
		p.addCriterion(c)
	}
	return nil
}

func scanNames() (names []string) {
	for _, s := range scans {
		names = append(names, s.name)
	}
	return names
}

// readCriteria adds the shipped criteria that the project has switched on, the shared ones, and its own.
func (w *work) readCriteria(ctx context.Context, target tree) error {
	if only := w.change.Only; only != nil {
		c := *only
		c.Tiers = allTiers
		w.policy.checks, w.policy.SkipChecks = nil, scanNames()
		w.policy.addCriterion(c)
		return nil
	}
	if err := w.policy.switchOn(w.policy.Criteria); err != nil {
		return SettingsError{fmt.Errorf("%s: %w", config.ProjectFile, err)}
	}
	var criteria []Check
	for _, project := range w.settings.SharedCriteria {
		shared, err := w.library.criteria(ctx, string(project))
		if err != nil { // as a check that cannot be read, so that they are missed
			shared = []Check{{Name: string(project), Scope: DiffScope, fault: fmt.Errorf("review.shared_criteria: %w", err)}}
		}
		criteria = append(criteria, shared...)
	}
	own, err := target.criteria(ctx)
	for _, c := range append(criteria, own...) {
		w.policy.addCriterion(c)
	}
	return err
}

// criteria returns those in a tree, each named by its path below their folder.
func (t tree) criteria(ctx context.Context) (criteria []Check, err error) {
	var files []string
	for file := range t.entries {
		lower := strings.ToLower(file)
		if strings.HasPrefix(lower, criteriaFolder) && slices.Contains([]string{".md", ".markdown", ".txt"}, path.Ext(lower)) &&
			!strings.HasPrefix(path.Base(lower), "readme.") && !strings.HasPrefix(path.Base(lower), ".") {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	contents, err := t.follow(ctx, files)
	for _, file := range files {
		c := ParseCriterion(file, contents[file])
		c.Name = path.Join(path.Dir(strings.ToLower(file)[len(criteriaFolder):]), c.Name)
		criteria = append(criteria, c)
	}
	return criteria, err
}

// A library fetches shared repositories. Only the operator names them, since a
// project that could would read whatever the bot may.
type library struct {
	gitLab *gitlab.Client
	cache  git.Cache
	remote git.Remote // without its address
}

func newLibrary(s services.Services) library {
	return library{
		gitLab: s.GitLab,
		cache:  s.Repositories(),
		remote: git.Remote{Token: string(s.Config.GitLab.Token), CAFile: string(s.Config.CAFile)},
	}
}

// criteria returns those on a project's default branch.
func (l library) criteria(ctx context.Context, path string) ([]Check, error) {
	if l.gitLab == nil {
		return nil, errors.New("fetching them takes gitlab.url and gitlab.token")
	}
	project, err := l.gitLab.ProjectAt(ctx, path)
	if gitlab.Hidden(err) {
		return nil, errors.New("there is no such project, or the bot's account is not a Reporter in it")
	} else if err != nil {
		return nil, err
	}
	repo, err := l.cache.Open(ctx, fmt.Sprint(l.gitLab.Base, "/", project.ID))
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	l.remote.URL = l.gitLab.GitURL(project.PathWithNamespace)
	tips, err := repo.Fetch(ctx, l.remote, "refs/heads/"+project.DefaultBranch)
	if err != nil {
		return nil, err
	}
	files, err := listTree(ctx, repo, tips[0])
	if err != nil {
		return nil, err
	}
	criteria, err := files.criteria(ctx)
	if err == nil && criteria == nil {
		err = fmt.Errorf("its default branch has no Markdown file in %s", criteriaFolder)
	}
	return criteria, err
}
