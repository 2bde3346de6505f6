package mcptools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/parsers/wording"
)

const (
	maxName        = 64 // as model servers have it
	maxDescription = 2000
)

// toolName has only the characters that model servers accept. MCP allows more.
func toolName(server, tool string) string {
	name := regexp.MustCompile(`[^\w-]`).ReplaceAllString(server+"_"+tool, "_")
	return name[:min(len(name), maxName)]
}

func (s Servers) lend(session *mcp.ClientSession, name string, tool *mcp.Tool) agent.Tool {
	return agent.Tool{
		Tool: llm.Tool{
			Name:        name,
			Description: wording.Clip(s.Redact(tool.Description), maxDescription),
			Schema:      json.RawMessage(llm.RedactAnswer(schemaOf(tool), s.Redact)),
		},
		Run: func(ctx context.Context, arguments string) (string, error) {
			output, err := s.call(ctx, session, tool.Name, cmp.Or(strings.TrimSpace(arguments), "{}"))
			if err != nil {
				return "", errors.New(s.Redact(err.Error()))
			}
			return s.Redact(output), nil
		},
	}
}

// schemaOf always lists properties, since chat templates fail without them.
func schemaOf(tool *mcp.Tool) string {
	schema, _ := tool.InputSchema.(map[string]any)
	if schema["properties"] == nil {
		return `{"type":"object","properties":{}}`
	}
	text, _ := json.Marshal(schema) // it came as JSON
	return string(text)
}

func (s Servers) call(ctx context.Context, session *mcp.ClientSession, tool, arguments string) (string, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(llm.Call{Arguments: arguments}.Redacted(s.Redact).Arguments), &fields) != nil {
		return "", errors.New("bad arguments: they must be a JSON object")
	}
	ctx, cancel := s.limit(ctx)
	defer cancel()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: fields})
	switch {
	case err != nil:
		return "", cmp.Or(context.Cause(ctx), err)
	case result.IsError:
		return "", errors.New(textOf(result))
	}
	return textOf(result), nil
}

func textOf(result *mcp.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		text := "(Something other than text was left out.)"
		switch content := content.(type) {
		case *mcp.TextContent:
			text = content.Text
		case *mcp.ResourceLink:
			text = content.Name + " " + content.URI
		case *mcp.EmbeddedResource:
			if content.Resource != nil {
				text = cmp.Or(content.Resource.Text, text)
			}
		}
		parts = append(parts, text)
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent) // it came as JSON
		return string(text)
	}
	return strings.Join(parts, "\n")
}
