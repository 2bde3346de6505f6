package config

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Fix is the operator's part of the fix settings.
type Fix struct {
	Enabled bool `yaml:"enabled"`
	// MaxSteps, MaxTokens and Timeout limit the agent in one round.
	MaxSteps  int           `yaml:"max_steps"`
	MaxTokens int           `yaml:"max_tokens"`
	Timeout   time.Duration `yaml:"timeout"`
	// MaxLines is the most lines that a patch may change, lock files and layout aside.
	MaxLines int `yaml:"max_lines"`
	// CITimeout is how long a pipeline may take, and CIStart how long it may take to appear.
	CITimeout time.Duration `yaml:"ci_timeout"`
	CIStart   time.Duration `yaml:"ci_start"`
	// Pushers stand in for a bot's account that has more rights than those who ask.
	Pushers map[Path]Pusher `yaml:"pushers"`
	Sandbox Sandbox         `yaml:"sandbox"`
}

// A Pusher is an account with the Developer role in a group or project.
type Pusher struct {
	Token Secret `yaml:"token"`
}

// PushToken returns the token set for a project or the nearest group above it, or "".
func (f Fix) PushToken(project string) Secret {
	pusher, _ := narrowest(f.Pushers, project)
	return pusher.Token
}

// The engines of the sandbox.
const (
	Bubblewrap = "bubblewrap"
	Docker     = "docker"
	Podman     = "podman"
)

// Sandbox says where a repository's code runs, and what it may use.
type Sandbox struct {
	Engine string `yaml:"engine"`
	// Image serves where a job names none, and Images are patterns for those that a job may name.
	Image  string   `yaml:"image"`
	Images []string `yaml:"images"`
	Hosts  []Host   `yaml:"hosts"`
	// Env and Mounts are seen by the repository's code, so they must hold no secret.
	Env    map[string]string `yaml:"env"`
	Mounts []File            `yaml:"mounts"`
	// The limits are on one command with all that it starts.
	Timeout   time.Duration `yaml:"timeout"`
	MemoryMiB int           `yaml:"memory_mib"`
	Processes int           `yaml:"processes"`
	OutputMiB int           `yaml:"output_mib"`
}

// Host is a name or address in lower case, with an optional port. "*." stands for any subdomain.
type Host string

var hostShape = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)

// UnmarshalText also accepts a registry's URL.
func (h *Host) UnmarshalText(text []byte) error {
	address := strings.ToLower(string(text))
	address, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://"), "/")
	name, port := Host(address).Split()
	if _, err := strconv.ParseUint(port, 10, 16); port != "" && err != nil || !hostShape.MatchString(name) && net.ParseIP(name) == nil {
		return errors.New("must be a host such as registry.npmjs.org, *.example.com or mirror.example.com:8081")
	}
	*h = Host(address)
	return nil
}

// Split returns the name, and the port or "".
func (h Host) Split() (name, port string) {
	if name, port, err := net.SplitHostPort(string(h)); err == nil {
		return name, port
	}
	return string(h), ""
}

func defaultFix() Fix {
	return Fix{
		Enabled: true, MaxSteps: 40, MaxTokens: 600_000, Timeout: 20 * time.Minute, MaxLines: 400,
		CITimeout: 2 * time.Hour, CIStart: time.Minute,
		Sandbox: Sandbox{Engine: Bubblewrap, Timeout: 10 * time.Minute, MemoryMiB: 4096, Processes: 2048, OutputMiB: 32},
	}
}

func (f Fix) validate() error {
	s := f.Sandbox
	problems := []error{
		refuse(f.MaxSteps < 1, "fix.max_steps", "must be at least 1"),
		refuse(f.MaxTokens < 1000, "fix.max_tokens", "must be at least 1000"),
		refuse(f.Timeout < time.Second || f.Timeout > 45*time.Minute, "fix.timeout", "must be from 1s to 45m"),
		refuse(f.MaxLines < 1, "fix.max_lines", "must be at least 1"),
		refuse(f.CITimeout < time.Minute, "fix.ci_timeout", "must be at least 1m"),
		refuse(f.CIStart < time.Second, "fix.ci_start", "must be at least 1s"),
		refuse(!slices.Contains([]string{Bubblewrap, Docker, Podman}, s.Engine), "fix.sandbox.engine", "must be bubblewrap, docker or podman"),
		refuse(slices.ContainsFunc(s.Images, invalidPattern), "fix.sandbox.images", "must be patterns such as golang:* or registry.example.com/ci/**"),
		refuse(s.Timeout < time.Second, "fix.sandbox.timeout", "must be at least 1s"),
		refuse(s.MemoryMiB < 64, "fix.sandbox.memory_mib", "must be at least 64"),
		refuse(s.Processes < 32, "fix.sandbox.processes", "must be at least 32"),
		refuse(s.OutputMiB < 1, "fix.sandbox.output_mib", "must be at least 1"),
	}
	for path, pusher := range f.Pushers {
		problems = append(problems, refuse(pusher.Token == "", "fix.pushers", fmt.Sprintf("has no token for %s", path)))
	}
	return errors.Join(problems...)
}

func invalidPattern(pattern string) bool { return !doublestar.ValidatePattern(pattern) }

// ProjectFix is a project's part of the fix settings.
type ProjectFix struct {
	Enabled bool `yaml:"enabled"`
	// Target is FailedBranch or DefaultBranch.
	Target string `yaml:"target"`
	// Checks replace the scripts of jobs in the sandbox, by the job's name or a pattern for it.
	Checks  map[string]string `yaml:"checks"`
	Recipes []Recipe          `yaml:"recipes"`
}

// The targets of a fix's merge request.
const (
	FailedBranch  = "failed"
	DefaultBranch = "default"
)

// A Recipe is a command that mends a kind of failure without a model.
type Recipe struct {
	Name string `yaml:"name"`
	// When is looked for in the failed command and its output; without it, the recipe is always tried.
	When *regexp.Regexp `yaml:"when"`
	// Files are patterns, of which one must match a file of the repository. The command runs in
	// the folder of each match, nested ones too.
	Files []string `yaml:"files"`
	Run   string   `yaml:"run"`
}

func defaultProjectFix() ProjectFix { return ProjectFix{Enabled: true, Target: FailedBranch} }

func (f ProjectFix) validate() error {
	var problems []error
	if f.Target != FailedBranch && f.Target != DefaultBranch {
		problems = append(problems, errors.New("fix.target must be failed or default"))
	}
	for job, check := range f.Checks {
		if strings.TrimSpace(check) == "" {
			problems = append(problems, fmt.Errorf("fix.checks has no command for %s", job))
		}
	}
	for i, recipe := range f.Recipes {
		if recipe.Name == "" || recipe.Run == "" || slices.ContainsFunc(recipe.Files, invalidPattern) {
			problems = append(problems, fmt.Errorf("fix.recipes: number %d needs name and run, and its files must be patterns such as **/package.json", i+1))
		}
	}
	return errors.Join(problems...)
}
