// Package config reads the operator's settings and a project's own, and refuses
// the ones that cannot work with a message that names the place and the remedy.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DefaultFile is read from the working directory when no file is named.
const DefaultFile = "pitcrew.yml"

// Config is the operator's settings. docs/settings.md describes each one.
type Config struct {
	GitLab     GitLab     `yaml:"gitlab"`
	Mattermost Mattermost `yaml:"mattermost"`
	LLM        LLM        `yaml:"llm"`
	Database   Database   `yaml:"database"`
	Mongo      Mongo      `yaml:"mongo"`
	Telemetry  Telemetry  `yaml:"telemetry"`
	Dashboard  Dashboard  `yaml:"dashboard"`

	Listen    string `yaml:"listen"`
	PublicURL URL    `yaml:"public_url"`
	CAFile    File   `yaml:"ca_file"`
	// CacheDir holds what can be made again: clones, checkouts and code maps.
	CacheDir File `yaml:"cache_dir"`
	// CacheMiB limits the clones there.
	CacheMiB int64 `yaml:"cache_size"`
	// KeepDays is how long answers, reports and exchanges with models are kept.
	KeepDays  int        `yaml:"keep_days"`
	LogFormat string     `yaml:"log_format"`
	LogLevel  slog.Level `yaml:"log_level"`
	// PollInterval is how often GitLab is asked for what no webhook has told.
	PollInterval time.Duration `yaml:"poll_interval"`
	// Queues are those that this server works; with none, all.
	Queues []string `yaml:"queues"`

	Enrolled Paths             `yaml:"enrolled"`
	Channels map[Channel]Paths `yaml:"channels"`
	People   People            `yaml:"people"`
	Redact   Redact            `yaml:"redact"`

	Explain   Explain   `yaml:"explain"`
	Reminders Reminders `yaml:"reminders"`
	Testers   Testers   `yaml:"testers"`
	Fix       Fix       `yaml:"fix"`
	Review    Review    `yaml:"review"`
	MCP       MCP       `yaml:"mcp"`

	// Source is the file that the settings were read from, if any.
	Source string `yaml:"-"`
}

// GitLab is the one GitLab that Pitcrew talks to.
type GitLab struct {
	URL           URL    `yaml:"url"`
	Token         Secret `yaml:"token"`
	WebhookSecret Secret `yaml:"webhook_secret"`
}

// Mattermost is the chat server and the bot's account on it.
type Mattermost struct {
	URL   URL    `yaml:"url"`
	Token Secret `yaml:"token"`
	// CommandTokens has one token for each team that has the slash command.
	CommandTokens []Secret `yaml:"command_tokens"`
}

// Database is a PostgreSQL URL, or the path of an SQLite file.
type Database struct {
	URL Secret `yaml:"url"`
}

// Mongo keeps the state of reviews, if it is set.
type Mongo struct {
	URL Secret `yaml:"url"`
}

// Telemetry opens the metrics to Prometheus, and sends traces to a collector.
type Telemetry struct {
	MetricsToken Secret `yaml:"metrics_token"`
	OTLPURL      URL    `yaml:"otlp_url"`
}

// Dashboard is off until it has a password.
type Dashboard struct {
	Password Secret `yaml:"password"`
}

// People says how chat accounts are matched to GitLab's, and how much one may ask.
type People struct {
	// Map takes Mattermost usernames to GitLab usernames.
	Map          map[Username]Username `yaml:"map"`
	SingleSignOn bool                  `yaml:"single_sign_on"`
	RequestLimit int                   `yaml:"request_limit"`
}

// Redact holds what the operator wants removed beyond secrets.
type Redact struct {
	Patterns []*regexp.Regexp `yaml:"patterns"`
}

// Explain tunes the explanation of failed jobs.
type Explain struct {
	Budget        int     `yaml:"budget"`
	Signatures    []File  `yaml:"signatures"`
	OnCallChannel Channel `yaml:"on_call_channel"`
}

// Default returns the settings that hold where nothing is set.
func Default() Config {
	return Config{
		LLM:          defaultLLM(),
		PollInterval: time.Minute,
		Database:     Database{URL: "pitcrew.db"},
		People:       People{RequestLimit: 30},
		Explain:      Explain{Budget: 10_000},
		CacheDir:     defaultCacheDir(),
		CacheMiB:     10_240,
		KeepDays:     90,
		LogFormat:    "text",
		Reminders:    defaultReminders(),
		Testers:      defaultTesters(),
		Fix:          defaultFix(),
		Review:       defaultReview(),
		MCP:          defaultMCP(),
	}
}

func defaultCacheDir() File {
	home, err := os.UserCacheDir()
	if err != nil {
		return "pitcrew-cache" // beside the default database
	}
	return File(filepath.Join(home, "pitcrew"))
}

// Load reads a settings file and then the environment, which wins. With no file
// named it reads DefaultFile, if there is one.
func Load(file string, environ []string) (Config, error) {
	optional := file == ""
	if optional {
		file = DefaultFile
	}
	data, err := os.ReadFile(file)
	if err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
		return Config{}, fmt.Errorf("read the settings: %w", err)
	}
	cfg := Default()
	if err == nil {
		cfg.Source = file
	} else if name := misnamed(); name != "" {
		return Config{}, fmt.Errorf("%s is not read under that name: rename it to %s, or name it with --config", name, DefaultFile)
	}
	settings := reflect.ValueOf(&cfg).Elem()
	if err := (decoder{source: file, dir: filepath.Dir(file)}).file(data, settings); err != nil {
		return Config{}, err
	}
	if err := cfg.MCP.refuseCommands(); optional && err != nil {
		return Config{}, err
	}
	if err := applyEnvironment(environ, settings); err != nil {
		return Config{}, err
	}
	return cfg, cfg.validate()
}

// misnamed returns a file in the working directory that was surely meant to be DefaultFile.
func misnamed() string {
	entries, _ := os.ReadDir(".") // a folder that cannot be listed has none
	for _, entry := range entries {
		if name := strings.TrimSuffix(strings.ToLower(entry.Name()), ".txt"); !slices.Contains(Spellings(DefaultFile), name) {
			continue
		}
		// A Kubernetes manifest may well have that name.
		if data, err := os.ReadFile(entry.Name()); err == nil && (decoder{}).file(data, reflect.ValueOf(new(Config)).Elem()) == nil {
			return entry.Name()
		}
	}
	return ""
}

func (c Config) validate() error {
	_, _, badAddress := net.SplitHostPort(c.Listen)
	inbound := c.PublicURL != "" || c.GitLab.WebhookSecret != "" || len(c.Mattermost.CommandTokens) > 0 ||
		c.Telemetry.MetricsToken != "" || c.Dashboard.Password != ""
	return errors.Join(
		c.LLM.validate(), c.Reminders.validate(), c.Testers.validate(), c.Fix.validate(), c.Review.validate(), c.MCP.validate(),
		refuse(c.Listen != "" && badAddress != nil, "listen", "must be an address with a port, such as :8080"),
		refuse(c.Listen == "" && inbound, "listen", "is needed for buttons, webhooks, the slash command, metrics and the dashboard: set it to an address such as :8080"),
		refuse(c.Dashboard.Password != "" && len(c.Dashboard.Password) < 12, "dashboard.password", "must have at least 12 characters"),
		refuse(!strings.EqualFold(c.LogFormat, "text") && !strings.EqualFold(c.LogFormat, "json"), "log_format", "must be text or json"),
		refuse(c.Database.URL.Misquoted(), "database.url", misquoted),
		refuse(c.Mongo.URL.Misquoted(), "mongo.url", misquoted),
		refuse(c.CacheMiB < 100, "cache_size", "must be at least 100 (MiB)"),
		refuse(c.KeepDays < 1, "keep_days", "must be at least 1"),
		refuse(c.PollInterval < time.Second, "poll_interval", "must be at least 1s"),
		refuse(c.People.RequestLimit < 1, "people.request_limit", "must be at least 1"),
		refuse(c.Explain.Budget < MinBudget || c.Explain.Budget > MaxBudget, "explain.budget",
			fmt.Sprintf("must be from %d to %d characters", MinBudget, MaxBudget)),
	)
}

// The range of the excerpt's size, in characters.
const (
	MinBudget = 200
	MaxBudget = 1_000_000
)

// NeedGitLab says what is missing for work with GitLab.
func (c Config) NeedGitLab() error {
	return errors.Join(
		refuse(c.GitLab.URL == "", "gitlab.url", "is not set: give the address of your GitLab"),
		refuse(c.GitLab.Token == "", "gitlab.token", "is not set: give an access token with the api scope"),
	)
}

// NeedMattermost says what is missing for work with Mattermost.
func (c Config) NeedMattermost() error {
	return errors.Join(
		refuse(c.Mattermost.URL == "", "mattermost.url", "is not set: give the address of your Mattermost"),
		refuse(c.Mattermost.Token == "", "mattermost.token", "is not set: give the token of a bot account"),
	)
}

func refuse(wrong bool, key, remedy string) error {
	if !wrong {
		return nil
	}
	return fmt.Errorf("%s (%s) %s", key, variable(key), remedy)
}
