package llm

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

type gigaRequest struct {
	Model     string        `json:"model"`
	Messages  []gigaMessage `json:"messages"`
	MaxTokens int           `json:"max_tokens"`
	// TopP of 0 is GigaChat's way to say temperature 0.
	TopP         float64        `json:"top_p"`
	Stream       bool           `json:"stream"`
	Functions    []gigaFunction `json:"functions,omitempty"`
	FunctionCall string         `json:"function_call,omitempty"`
	Format       *gigaFormat    `json:"response_format,omitempty"`
}

type gigaMessage struct {
	Role    Role      `json:"role"`
	Content string    `json:"content"`
	Name    string    `json:"name,omitempty"`
	Call    *gigaCall `json:"function_call,omitempty"`
	StateID string    `json:"functions_state_id,omitempty"`
}

type gigaCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type gigaFunction struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Parameters  schemaNode `json:"parameters"`
}

type gigaFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

func newGigaRequest(model string, d dialect, c call) gigaRequest {
	req := gigaRequest{Model: model, Messages: gigaMessages(c.messages), MaxTokens: c.maxTokens, Stream: !d.noStream}
	for _, tool := range c.tools {
		var root schemaNode
		_ = json.Unmarshal(tool.Schema, &root) // without a schema, a tool takes no arguments
		req.FunctionCall = "auto"
		req.Functions = append(req.Functions, gigaFunction{tool.Name, tool.Description, narrow(root, root, 0)})
	}
	if len(c.schema) > 0 && d.format == bySchema {
		req.Format = &gigaFormat{Type: "json_schema", Schema: c.schema, Strict: true}
	}
	return req
}

// gigaMessages gives each call a message of its own, just before its result: a
// conversation begun with another model may have several calls in one.
func gigaMessages(messages []Message) []gigaMessage {
	var out []gigaMessage
	var caller Message
	for i, m := range messages {
		switch {
		case len(m.Calls) > 0:
			caller = m
		case m.Role == ToolResult:
			for _, call := range caller.Calls {
				if call.ID == m.CallID {
					out = append(out, gigaExchange(caller.Text, call, m.Text)...)
					caller.Text = ""
				}
			}
		case m.Role == System && i > 0:
			out = append(out, gigaMessage{Role: User, Content: m.Text})
		default:
			out = append(out, gigaMessage{Role: m.Role, Content: cmp.Or(m.Text, " ")})
		}
	}
	return out
}

func gigaExchange(remark string, call Call, result string) []gigaMessage {
	asked := gigaMessage{Role: Assistant, Content: remark, Call: &gigaCall{call.Name, json.RawMessage(call.object())}}
	if uuid.Validate(call.ID) == nil {
		asked.StateID = call.ID
	}
	// A result must be a JSON object. The model reads it as written, so brackets stay brackets.
	var object strings.Builder
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]string{"result": result})
	return []gigaMessage{asked, {Role: "function", Name: call.Name, Content: object.String()}}
}

// gigaSession gives conversations that begin alike the same prompt cache.
func gigaSession(c call) http.Header {
	header := http.Header{}
	if len(c.messages) > 0 {
		sum := sha256.Sum256([]byte(c.messages[0].Text))
		header.Set("X-Session-ID", hex.EncodeToString(sum[:16]))
	}
	return header
}

// A schemaNode is a JSON Schema, of which only some keywords are looked at.
type schemaNode = map[string]any

// maxSchemaDepth ends a schema that refers to itself.
const maxSchemaDepth = 8

// narrow rewrites a schema in the part of the language that GigaChat takes: no
// references or unions, few formats, and properties for every object.
func narrow(node, root schemaNode, depth int) schemaNode {
	if depth > maxSchemaDepth {
		node = nil
	}
	out := schemaNode{}
	maps.Copy(out, node)
	maps.DeleteFunc(out, func(keyword string, value any) bool {
		return slices.Contains([]string{"$schema", "$ref", "$defs", "definitions", "anyOf", "oneOf"}, keyword) ||
			keyword == "format" && value != "date" && value != "time" && value != "date-time"
	})
	if meant := standsFor(node, root); meant != nil {
		inner := narrow(meant, root, depth+1)
		maps.Copy(inner, out)
		return inner
	}
	if types, ok := out["type"].([]any); ok {
		out["type"] = "string"
		if i := slices.IndexFunc(types, func(t any) bool { return t != "null" }); i >= 0 {
			out["type"] = types[i]
		}
	}
	if items, ok := out["items"].(schemaNode); ok {
		out["items"] = narrow(items, root, depth+1)
	}
	if out["type"] == nil || out["type"] == "object" {
		properties, narrowed := child(out, "properties"), schemaNode{}
		for name := range properties {
			narrowed[name] = narrow(child(properties, name), root, depth+1)
		}
		out["type"], out["properties"] = "object", narrowed
	}
	return out
}

// standsFor returns what a node refers to, or the first of its choices that is not null.
func standsFor(node, root schemaNode) schemaNode {
	if ref, ok := node["$ref"].(string); ok {
		for _, name := range strings.Split(ref, "/")[1:] {
			root = child(root, name)
		}
		return root
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		choices, _ := node[keyword].([]any)
		for _, choice := range choices {
			if choice, ok := choice.(schemaNode); ok && choice["type"] != "null" {
				return choice
			}
		}
	}
	return nil
}

func child(node schemaNode, name string) schemaNode {
	inner, _ := node[name].(schemaNode)
	return inner
}
