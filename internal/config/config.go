// Package config reads the operator's settings and a project's own, and refuses
// the ones that cannot work with a message that names the place and the remedy.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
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

	Listen    string     `yaml:"listen"`
	PublicURL URL        `yaml:"public_url"`
	CAFile    File       `yaml:"ca_file"`
	LogLevel  slog.Level `yaml:"log_level"`
	// PollInterval is how often GitLab is asked for what no webhook has told.
	PollInterval time.Duration `yaml:"poll_interval"`

	Enrolled Paths             `yaml:"enrolled"`
	Channels map[Channel]Paths `yaml:"channels"`
	People   People            `yaml:"people"`
	Redact   Redact            `yaml:"redact"`
	Explain  Explain           `yaml:"explain"`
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

// LLM is an OpenAI-compatible model server. Without one, rules answer alone.
type LLM struct {
	URL             URL           `yaml:"url"`
	Model           string        `yaml:"model"`
	Key             Secret        `yaml:"key"`
	Language        string        `yaml:"language"`
	MaxTokens       int           `yaml:"max_tokens"`
	TokenLimitField string        `yaml:"token_limit_field"`
	Timeout         time.Duration `yaml:"timeout"`
}

// Database is a PostgreSQL URL, or the path of an SQLite file.
type Database struct {
	URL Secret `yaml:"url"`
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
		LLM:          LLM{Language: "English", Timeout: 2 * time.Minute},
		PollInterval: time.Minute,
		Database:     Database{URL: "pitcrew.db"},
		People:       People{RequestLimit: 30},
		Explain:      Explain{Budget: 10_000},
	}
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
	settings := reflect.ValueOf(&cfg).Elem()
	if err := (decoder{source: file, dir: filepath.Dir(file)}).file(data, settings); err != nil {
		return Config{}, err
	}
	if err := applyEnvironment(environ, settings); err != nil {
		return Config{}, err
	}
	return cfg, cfg.validate()
}

func (c Config) validate() error {
	_, _, badAddress := net.SplitHostPort(c.Listen)
	inbound := c.PublicURL != "" || c.GitLab.WebhookSecret != "" || len(c.Mattermost.CommandTokens) > 0
	return errors.Join(
		refuse(c.LLM.URL != "" && c.LLM.Model == "", "llm.model", "is needed with llm.url: name a model that the server has"),
		refuse(c.LLM.URL == "" && c.LLM.Model != "", "llm.url", "is needed with llm.model: Pitcrew has no default address"),
		refuse(c.LLM.TokenLimitField != "" && c.LLM.TokenLimitField != "max_tokens" && c.LLM.TokenLimitField != "max_completion_tokens",
			"llm.token_limit_field", "must be max_tokens or max_completion_tokens"),
		refuse(c.LLM.MaxTokens < 0, "llm.max_tokens", "must not be negative"),
		refuse(c.LLM.Timeout < time.Second || c.LLM.Timeout > 8*time.Minute, "llm.timeout", "must be from 1s to 8m"),
		refuse(c.Listen != "" && badAddress != nil, "listen", "must be an address with a port, such as :8080"),
		refuse(c.Listen == "" && inbound, "listen", "is needed for buttons, webhooks and the slash command: set it to an address such as :8080"),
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

// Secrets returns Pitcrew's own credentials, for the redactor.
func (c Config) Secrets() []string {
	all := append([]Secret{c.GitLab.Token, c.GitLab.WebhookSecret, c.Mattermost.Token, c.LLM.Key}, c.Mattermost.CommandTokens...)
	for _, address := range []Secret{c.Database.URL} {
		if parsed, err := url.Parse(string(address)); err == nil {
			password, _ := parsed.User.Password()
			all = append(all, Secret(password))
		}
	}
	var secrets []string
	for _, secret := range all {
		if secret != "" {
			secrets = append(secrets, string(secret))
		}
	}
	return secrets
}

func refuse(wrong bool, key, remedy string) error {
	if !wrong {
		return nil
	}
	return fmt.Errorf("%s (%s) %s", key, variable(key), remedy)
}
