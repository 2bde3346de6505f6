package gitlabsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// The values of `when`, besides Manual.
const (
	onSuccess = "on_success"
	onFailure = "on_failure"
	always    = "always"
	never     = "never"
)

// ciRule is an entry of `rules`, in a job or the workflow.
type ciRule struct {
	If           condition `yaml:"if"`
	Changes      *globs    `yaml:"changes"`
	Exists       *globs    `yaml:"exists"`
	When         string    `yaml:"when"`
	AllowFailure *bool     `yaml:"allow_failure"`
	Variables    variables `yaml:"variables"`
}

type globs struct {
	Paths     flat[string] `yaml:"paths"`
	CompareTo string       `yaml:"compare_to"`
}

func (g *globs) UnmarshalYAML(node *yaml.Node) error {
	type long globs
	return shortOrLong(node, &g.Paths, (*long)(g))
}

func (g *globs) match(paths []string) bool {
	return slices.ContainsFunc(g.Paths, func(pattern string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return doublestar.MatchUnvalidated(pattern, path) })
	})
}

// policy is `only` or `except`.
type policy struct {
	Refs      flat[string]    `yaml:"refs"`
	Variables flat[condition] `yaml:"variables"`
	Changes   *globs          `yaml:"changes"`
}

func (p *policy) UnmarshalYAML(node *yaml.Node) error {
	type long policy
	return shortOrLong(node, &p.Refs, (*long)(p))
}

// verdicts has one answer for each keyword that the policy uses.
func (p *policy) verdicts(o *occasion, vars variables) []bool {
	var all []bool
	if p == nil {
		return nil
	}
	if p.Refs != nil {
		all = append(all, slices.ContainsFunc(p.Refs, o.isOn))
	}
	if p.Variables != nil {
		all = append(all, slices.ContainsFunc(p.Variables, func(c condition) bool { return c(vars) }))
	}
	if p.Changes != nil {
		all = append(all, o.changes(p.Changes))
	}
	return all
}

// isOn tests an entry of `refs`.
func (o *occasion) isOn(entry string) bool {
	kind := "branches"
	if o.mergeRequest != nil {
		return entry == "merge_requests"
	} else if o.isTag {
		kind = "tags"
	}
	source := cmp.Or(map[string]string{"push": "pushes", "schedule": "schedules"}[o.source], o.source)
	return entry == kind || entry == source || entry == o.ref || matchesLiteral(entry, o.ref)
}

// changes is true whenever there is nothing to compare with, as for a new branch.
func (o *occasion) changes(g *globs) bool {
	repo, base := &o.project.repo, o.before
	if m := o.mergeRequest; m != nil {
		repo, base = &m.Project.repo, m.current().base
	}
	if other := repo.branches[strings.TrimPrefix(g.CompareTo, "refs/heads/")]; other != nil {
		base = repo.mergeBase(other, o.commit)
	}
	if base == nil {
		return true
	}
	return slices.ContainsFunc(repo.diff(base.sha, o.commit.sha), func(c change) bool { return g.match([]string{c.oldPath, c.newPath}) })
}

func (o *occasion) has(g *globs) bool {
	return g.match(strings.Split(must(o.project.repo.git("ls-tree", "-r", "-z", "--name-only", o.commit.sha)), "\x00"))
}

// firstRule returns the rule that decides, or nil if none matches or it says never.
func (o *occasion) firstRule(rules []ciRule, vars variables) *ciRule {
	i := slices.IndexFunc(rules, func(r ciRule) bool {
		return (r.If == nil || r.If(vars)) && (r.Changes == nil || o.changes(r.Changes)) && (r.Exists == nil || o.has(r.Exists))
	})
	if i < 0 || rules[i].When == never {
		return nil
	}
	return &rules[i]
}

const (
	errFilteredOut = configError("Pipeline filtered out by workflow rules.")
	errNoJobs      = configError("The resulting pipeline would have been empty. Review the rules configuration for the relevant jobs.")
)

// choose returns the jobs that the occasion calls for, each with its `when` and variables settled.
func (o *occasion) choose(config *ciConfig) ([]*script, error) {
	shared := config.variables
	if config.workflow != nil {
		rule := o.firstRule(config.workflow, o.visible(shared))
		if rule == nil {
			return nil, errFilteredOut
		}
		shared = layered(shared, rule.Variables)
	}
	var chosen []*script
	for _, job := range config.jobs {
		job := *job
		if job.Variables = layered(shared, job.Variables); o.admits(&job, config.workflow != nil) {
			chosen = append(chosen, &job)
		}
	}
	if len(chosen) == 0 {
		return nil, errNoJobs
	}
	for _, job := range filter(chosen, func(job *script) bool { return job.Needs != nil }) {
		for _, needed := range *job.Needs {
			if !needed.Optional && !slices.ContainsFunc(chosen, func(other *script) bool { return other.name == needed.Job }) {
				return nil, invalidConfig("'%s' job needs '%s' job, but '%[2]s' does not exist in the pipeline.", job.name, needed.Job)
			}
		}
	}
	return chosen, nil
}

func (o *occasion) admits(job *script, hasWorkflow bool) bool {
	vars := o.visible(job.Variables)
	if job.Rules != nil {
		rule := o.firstRule(job.Rules, vars)
		if rule != nil {
			job.When, job.AllowFailure = cmp.Or(rule.When, job.When), cmp.Or(rule.AllowFailure, job.AllowFailure)
			job.Variables = layered(job.Variables, rule.Variables)
		}
		return rule != nil
	}
	// Only outside rules is a manual job optional.
	job.AllowFailure = cmp.Or(job.AllowFailure, new(job.When == Manual))
	only := job.Only
	if only == nil && !hasWorkflow {
		only = &policy{Refs: flat[string]{"branches", "tags"}}
	}
	return !slices.Contains(only.verdicts(o, vars), false) && !slices.Contains(job.Except.verdicts(o, vars), true)
}

// layered joins sets of variables; the later win.
func layered(sets ...variables) variables {
	all := variables{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}
