package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/mcptools"
)

// tools connects to each MCP server, and calls nothing there.
func (e *exam) tools(ctx context.Context) {
	for _, name := range slices.Sorted(maps.Keys(e.Config.MCP.Servers)) {
		e.check(ctx, "MCP server "+string(name), func(ctx context.Context) Finding {
			server, alone := e.Config.MCP.Servers[name], e.Config.MCP
			server.Projects = nil
			alone.Servers = map[config.Alias]config.MCPServer{name: server}
			box := mcptools.Servers{Config: alone, HTTP: e.services.Transport.HTTP, Redact: e.services.Redactor.Text}.Open(ctx, "")
			defer box.Close()
			if len(box.Notes) > 0 {
				return failed("%s", strings.Join(box.Notes, " ")).mend("mcp.servers."+string(name), "Check its address or command, its token and the names of its tools.")
			}
			return ok("it has all the tools that are listed (%d)", len(box.Tools))
		})
	}
}
