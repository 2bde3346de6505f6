package doctor_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/config"
)

func TestMCPServers(t *testing.T) {
	t.Parallel()
	wiki := mcp.NewServer(&mcp.Implementation{Name: "wiki"}, nil)
	mcp.AddTool(wiki, &mcp.Tool{Name: "search"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, struct{}, error) {
		t.Error("a tool was called")
		return nil, struct{}{}, nil
	})
	address := serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return wiki }, nil))
	p := offline(t, "")
	p.Config.MCP.Servers = map[config.Alias]config.MCPServer{
		"wiki": {URL: address, Tools: []string{"search"}, Projects: config.Paths{"shop"}},
		"typo": {URL: address, Tools: []string{"find"}},
		"gone": {URL: serve(t, http.NotFoundHandler()), Tools: []string{"search"}},
	}
	p.examine().has(t, "ok MCP server wiki", "(1)").has(t, "failed MCP server typo", "no tool find").has(t, "failed MCP server gone", "→ mcp.servers.gone")
}
