package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Review is the operator's part of the review settings.
type Review struct {
	// Instructions are given to every check in every project.
	Instructions File `yaml:"instructions"`
	// Checks are added to the built-in ones, or replace those of the same name.
	Checks []File `yaml:"checks"`
	// Criteria names the shipped criteria that hold in every project.
	Criteria []string `yaml:"criteria"`
	// SharedCriteria are GitLab projects whose .pitcrew/criteria, on the default branch, hold in every project.
	SharedCriteria Paths `yaml:"shared_criteria"`
	// Delay is how long the server waits for a further push.
	Delay time.Duration `yaml:"delay"`

	Timeout      time.Duration `yaml:"timeout"`
	CheckTimeout time.Duration `yaml:"check_timeout"`
	Parallel     int           `yaml:"parallel"`
	Steps        int           `yaml:"steps"`
	// CriterionSteps is how often a model is asked for one criterion, its verdict included.
	CriterionSteps int `yaml:"criterion_steps"`
	// Tokens is what a check may spend beyond rereading the diff at each step.
	Tokens int `yaml:"tokens"`
	// PartTokens is how much of a diff goes into one request.
	PartTokens int `yaml:"part_tokens"`

	// MapCacheMiB limits what is kept of all projects' code maps, embeddings included.
	MapCacheMiB int64 `yaml:"map_cache_size"`
	// LanguageServerTime is how long the installed language servers, which run in
	// fix.sandbox, may take for one review. With 0s none runs.
	LanguageServerTime time.Duration `yaml:"language_server_time"`
}

func defaultReview() Review {
	return Review{
		Delay: 15 * time.Second, Timeout: 25 * time.Minute, CheckTimeout: 10 * time.Minute,
		Parallel: 8, Steps: 30, CriterionSteps: 100, Tokens: 600_000, PartTokens: 24_000,
		MapCacheMiB: 2048, LanguageServerTime: 30 * time.Second,
	}
}

func (c Review) validate() error {
	return errors.Join(
		refuse(c.Delay < 0 || c.Delay > time.Hour, "review.delay", "must be from 0s to 1h"),
		refuse(c.Timeout < time.Second || c.Timeout > 25*time.Minute, "review.timeout", "must be from 1s to 25m"),
		refuse(c.CheckTimeout < time.Second, "review.check_timeout", "must be at least 1s"),
		refuse(c.Parallel < 1, "review.parallel", "must be at least 1"),
		refuse(c.Steps < 2, "review.steps", "must be at least 2"),
		refuse(c.CriterionSteps < 12 || c.CriterionSteps > 100, "review.criterion_steps", "must be from 12 to 100"),
		refuse(c.Tokens < 1000, "review.tokens", "must be at least 1000"),
		refuse(c.PartTokens < 500, "review.part_tokens", "must be at least 500"),
		refuse(c.MapCacheMiB < 1, "review.map_cache_size", "must be at least 1 (MiB)"),
		refuse(c.LanguageServerTime < 0 || c.LanguageServerTime > 10*time.Minute, "review.language_server_time", "must be from 0s to 10m"),
	)
}

// ProjectReview is a project's part of the review settings.
type ProjectReview struct {
	// Enabled is whether merge requests are reviewed without anyone asking.
	Enabled   bool   `yaml:"enabled"`
	SkipLabel string `yaml:"skip_label"`

	Depth      Depth      `yaml:"depth"`
	Authority  Authority  `yaml:"authority"`
	Publishing Publishing `yaml:"publishing"`
	// Threshold is the lowest priority that gets a thread.
	Threshold Priority `yaml:"threshold"`
	// Describe is whether a summary of the change goes into the description.
	Describe   bool      `yaml:"describe"`
	BreakGlass GlassRole `yaml:"break_glass"`

	// Criteria names the shipped criteria that the project switches on.
	Criteria   []string `yaml:"criteria"`
	SkipChecks []string `yaml:"skip_checks"`
	Ignore     Globs    `yaml:"ignore"`
	Sensitive  Globs    `yaml:"sensitive"`

	// GateAxes are those whose failure is Block, and whose lack of evidence is Hold.
	GateAxes    []Axis      `yaml:"gate_axes"`
	Screenshots Screenshots `yaml:"screenshots"`
}

// Screenshots says where the visual axis finds them.
type Screenshots struct {
	// Job has them in its artifacts. Without one there is no visual axis.
	Job string `yaml:"job"`
	// Files pick among the artifacts; with none, all PNG and JPEG files count.
	Files Globs `yaml:"files"`
	// Paths, if any, limit the axis to changes that touch one of them.
	Paths Globs `yaml:"paths"`
}

func defaultProjectReview() ProjectReview {
	return ProjectReview{
		Enabled: true, SkipLabel: "no-review", Depth: Auto, Authority: Advisory, Publishing: Automatic,
		Threshold: P2, Describe: true, BreakGlass: Maintainers,
	}
}

func (c ProjectReview) validate() error {
	err := errors.Join(c.Ignore.Validate("review.ignore"), c.Sensitive.Validate("review.sensitive"),
		c.Screenshots.Files.Validate("review.screenshots.files"), c.Screenshots.Paths.Validate("review.screenshots.paths"))
	for _, axis := range c.GateAxes {
		if axis != APIContract && axis != Visual {
			err = errors.Join(err, fmt.Errorf("review.gate_axes takes %s and %s; %s is advisory, since its findings decide the verdict already", APIContract, Visual, axis))
		}
	}
	if c.Screenshots.Job == "" && (slices.Contains(c.GateAxes, Visual) || len(c.Screenshots.Files)+len(c.Screenshots.Paths) > 0) {
		err = errors.Join(err, errors.New("review.screenshots.job is needed for the visual axis: name the job whose artifacts hold the screenshots"))
	}
	return err
}

// An Axis is one side of a change.
type Axis string

// The first three come from findings, and the others need no model.
const (
	Correctness Axis = "correctness"
	Security    Axis = "security"
	TestGap     Axis = "test-gap"
	APIContract Axis = "api-contract"
	Visual      Axis = "visual"
)

// Axes has them in the order in which they are shown.
var Axes = []Axis{Correctness, Security, TestGap, APIContract, Visual}

// UnmarshalText accepts an axis in any letter case.
func (a *Axis) UnmarshalText(text []byte) error { return Choose(a, string(text), Axes...) }

// Depth is how thoroughly a change is reviewed.
type Depth string

// Auto picks one of the three tiers by the risk of the change. Quick is one request without tools.
const (
	Auto    Depth = "auto"
	Quick   Depth = "quick"
	Trivial Depth = "trivial"
	Lite    Depth = "lite"
	Full    Depth = "full"
)

// UnmarshalText accepts a depth in any letter case.
func (d *Depth) UnmarshalText(text []byte) error {
	return Choose(d, string(text), Auto, Quick, Trivial, Lite, Full)
}

// Authority is what a verdict does.
type Authority string

// A Gate approves and requests changes.
const (
	Advisory Authority = "advisory"
	Gate     Authority = "gate"
)

// UnmarshalText accepts an authority in any letter case.
func (a *Authority) UnmarshalText(text []byte) error { return Choose(a, string(text), Advisory, Gate) }

// Publishing is when a report goes to GitLab.
type Publishing string

// Manual waits for a person.
const (
	Automatic Publishing = "automatic"
	Manual    Publishing = "manual"
)

// UnmarshalText accepts a way of publishing in any letter case.
func (p *Publishing) UnmarshalText(text []byte) error {
	return Choose(p, string(text), Automatic, Manual)
}

// Priority is how much a finding matters. The graver sorts first.
type Priority string

// From critical to a nit.
const (
	P0 Priority = "P0"
	P1 Priority = "P1"
	P2 Priority = "P2"
	P3 Priority = "P3"
)

// UnmarshalText accepts a priority in any letter case.
func (p *Priority) UnmarshalText(text []byte) error { return Choose(p, string(text), P0, P1, P2, P3) }

// GlassRole is the lowest role that may break glass.
type GlassRole string

// The roles that may be given that right.
const (
	Developers  GlassRole = "developer"
	Maintainers GlassRole = "maintainer"
)

// UnmarshalText accepts a role in any letter case.
func (r *GlassRole) UnmarshalText(text []byte) error {
	return Choose(r, string(text), Developers, Maintainers)
}

// Choose sets into to the choice that text spells, or else says what the choices are.
func Choose[T ~string](into *T, text string, choices ...T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); strings.EqualFold(strings.TrimSpace(text), names[i]) {
			*into = choice
			return nil
		}
	}
	return fmt.Errorf("must be %s or %s", strings.Join(names[:len(names)-1], ", "), names[len(names)-1])
}

// Globs pick paths as the lines of a .gitignore do, in any letter case: one without
// an inner slash fits at any depth, and a folder takes all that is below it.
type Globs []string

// Match reports whether any of the globs picks path.
func (g Globs) Match(path string) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(g, func(glob string) bool {
		glob = strings.ToLower(strings.TrimSuffix(glob, "/"))
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
	})
}

// Validate names the glob under key that cannot work.
func (g Globs) Validate(key string) error {
	for _, glob := range g {
		if !doublestar.ValidatePattern(glob) || strings.HasPrefix(glob, "!") {
			return fmt.Errorf("%s: %q is not a pattern such as docs/** or *.sql; put one with braces in a [\"list\"], and start none with an exclamation mark", key, glob)
		}
	}
	return nil
}
