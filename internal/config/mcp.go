package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// MCP holds the operator's MCP servers, whose tools are offered to review checks.
type MCP struct {
	// Servers are by name. A model sees a server's tool as NAME_TOOL.
	Servers map[Alias]MCPServer `yaml:"servers"`
	// Timeout limits connecting to a server, and each call of a tool.
	Timeout time.Duration `yaml:"timeout"`
}

// An MCPServer has either a URL or a Command.
type MCPServer struct {
	// URL is its streamable HTTP endpoint, and Token is sent there as a bearer token.
	URL   URL    `yaml:"url"`
	Token Secret `yaml:"token"`
	// Command is a program and its arguments, started for each review, outside the sandbox.
	// Of Pitcrew's environment it gets only PATH and HOME. Env adds to those, and so
	// does SecretEnv, whose values are redacted wherever they show.
	Command   []string          `yaml:"command"`
	Env       map[string]string `yaml:"env"`
	SecretEnv map[string]Secret `yaml:"secret_env"`
	// Tools are the only ones that may be called, by their exact names.
	Tools []string `yaml:"tools"`
	// Projects are the groups and projects whose reviews may use it; with none, all.
	Projects Paths `yaml:"projects"`
}

func defaultMCP() MCP { return MCP{Timeout: 30 * time.Second} }

func (c MCP) validate() error {
	problems := []error{refuse(c.Timeout < time.Second, "mcp.timeout", "must be at least 1s")}
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		if problem := c.Servers[name].problem(name); problem != "" {
			problems = append(problems, fmt.Errorf("mcp.servers.%s %s", name, problem))
		}
	}
	return errors.Join(problems...)
}

func (s MCPServer) problem(name Alias) string {
	switch {
	case !regexp.MustCompile(`^[a-z][a-z0-9-]{0,19}$`).MatchString(string(name)):
		return "needs a name of up to 20 letters, digits and hyphens that starts with a letter"
	case (s.URL == "") == (len(s.Command) == 0):
		return "needs either a url or a command"
	case len(s.Command) == 1 && strings.Contains(s.Command[0], " "):
		return "needs its command as a list, such as [docs-server, --stdio]"
	case s.URL == "" && s.Token != "":
		return "has a token but no url: give a command its credentials in secret_env"
	case s.URL != "" && len(s.Env)+len(s.SecretEnv) > 0:
		return "has variables but no command: give a url its credential in token"
	case len(s.Tools) == 0 || slices.Contains(s.Tools, "*"):
		return "needs tools: name each one that checks may call"
	}
	return ""
}

// refuseCommands is for a settings file that nobody has named: it may have come with the checkout under review.
func (c MCP) refuseCommands() error {
	for name, server := range c.Servers {
		if len(server.Command) > 0 {
			return fmt.Errorf("%s would start a program (mcp.servers.%s.command); if you trust the file, name it with --config %[1]s", DefaultFile, name)
		}
	}
	return nil
}
