package config_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pitcrew/internal/config"
)

func TestMCPServersThatCannotWork(t *testing.T) {
	t.Chdir(t.TempDir())
	for servers, want := range map[string]string{
		`{docs: {tools: find}}`: "either a url or a command",
		`{docs: {url: "https://docs.example", command: [a], tools: find}}`: "either a url or a command",
		`{docs: {url: "https://docs.example"}}`:                            "needs tools",
		`{docs: {url: "https://docs.example", tools: "*"}}`:                "needs tools",
		`{docs: {url: "https://docs.example", env: {A: b}, tools: find}}`:  "no command",
		`{docs: {command: a --stdio, tools: find}}`:                        "as a list",
		`{docs: {command: a, token: b, tools: find}}`:                      "no url",
		`{my docs: {command: a, tools: find}}`:                             "needs a name",
	} {
		if _, err := config.Load("", []string{"PITCREW_MCP_SERVERS=" + servers}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", servers, err, want)
		}
	}
}

func TestOnlyANamedFileStartsAProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile(config.DefaultFile, []byte("mcp: {servers: {docs: {command: [a], secret_env: {KEY: opens-docs}, tools: find}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load("", nil); err == nil || !strings.Contains(err.Error(), "--config pitcrew.yml") {
		t.Errorf("a file that was only found: %v", err)
	}
	if cfg, err := config.Load(config.DefaultFile, nil); err != nil || !slices.Contains(cfg.Secrets(), "opens-docs") {
		t.Errorf("a named file: %v, with the secrets %q", err, cfg.Secrets())
	}
}
