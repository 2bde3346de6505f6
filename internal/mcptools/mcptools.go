// Package mcptools lends the tools of the operator's MCP servers to an agent.
//
// A server is outside Pitcrew: what goes to it and what comes from it is redacted, and it
// is told of no roots and may ask nothing of a model or a person.
package mcptools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/agent"
	"pitcrew/internal/config"
	"pitcrew/parsers/wording"
)

const maxNote = 300

// Servers are the configured servers. The zero value has none.
type Servers struct {
	Config config.MCP
	HTTP   *http.Client
	Redact func(string) string
}

// A Toolbox holds the allowed tools of the servers that answered. They may be called concurrently.
type Toolbox struct {
	Tools []agent.Tool
	// Notes name the servers and tools that are missing. They are redacted.
	Notes    []string
	sessions []*mcp.ClientSession
}

// Open connects, all at once, to the servers that a project may use. For a folder that
// is no project's, pass "": it gets the servers that are open to all. Close the result.
func (s Servers) Open(ctx context.Context, project string) Toolbox {
	names := slices.Sorted(maps.Keys(s.Config.Servers))
	boxes := make([]Toolbox, len(names))
	var connecting sync.WaitGroup
	for i, name := range names {
		if settings := s.Config.Servers[name]; len(settings.Projects) == 0 || settings.Projects.Cover(project) {
			connecting.Go(func() { boxes[i] = s.open(ctx, string(name), settings) })
		}
	}
	connecting.Wait()
	var all Toolbox
	for _, box := range boxes {
		all.Tools, all.Notes, all.sessions = append(all.Tools, box.Tools...), append(all.Notes, box.Notes...), append(all.sessions, box.sessions...)
	}
	return all
}

// Close ends the sessions, and the programs that were started for them.
func (t Toolbox) Close() {
	for _, session := range t.sessions {
		_ = session.Close() // how a server ends changes nothing of what it has said
	}
}

func (s Servers) open(ctx context.Context, name string, settings config.MCPServer) (box Toolbox) {
	ctx, cancel := s.limit(ctx)
	defer cancel()
	note := func(format string, args ...any) {
		box.Notes = append(box.Notes, wording.Clip(s.Redact("The MCP server "+name+" "+fmt.Sprintf(format, args...)), maxNote))
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "pitcrew"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err := client.Connect(ctx, s.transport(settings), nil)
	if err != nil {
		note("is unavailable: %v.", cmp.Or(context.Cause(ctx), err))
		return box
	}
	box.sessions = append(box.sessions, session)
	allowed := map[string]*mcp.Tool{}
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			note("did not list its tools: %v.", cmp.Or(context.Cause(ctx), err))
			return box
		}
		if slices.Contains(settings.Tools, tool.Name) {
			allowed[tool.Name] = tool
		}
	}
	for _, wanted := range slices.Compact(slices.Sorted(slices.Values(settings.Tools))) {
		switch alias := toolName(name, wanted); {
		case allowed[wanted] == nil:
			note("has no tool %s.", wanted)
		case slices.ContainsFunc(box.Tools, func(t agent.Tool) bool { return t.Name == alias }):
			note("has two tools that a model would know as %s; %s is left out.", alias, wanted)
		default:
			box.Tools = append(box.Tools, s.lend(session, alias, allowed[wanted]))
		}
	}
	return box
}

func (s Servers) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.Config.Timeout, fmt.Errorf("no answer within %s", s.Config.Timeout))
}
