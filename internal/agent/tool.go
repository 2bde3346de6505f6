package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"pitcrew/internal/llm"
)

// Done is returned by a tool to end the loop in success. Loop.Accept is not asked.
var Done = errors.New("the work is done") //nolint:revive,staticcheck // a signal and no failure, like fs.SkipAll

// Abort wraps a tool's error that the model can do nothing about. It ends the loop with err.
func Abort(err error) error { return abortError{err} }

type abortError struct{ cause error }

func (e abortError) Error() string { return e.cause.Error() }

// A Tool is something that a model can do. Run gets the arguments as the model
// wrote them. Its output and its errors go back to the model, but for Done and Abort.
type Tool struct {
	llm.Tool
	Run func(ctx context.Context, arguments string) (string, error)
}

// NewTool returns a tool that runs only with arguments which fit Args, a struct:
//
//	struct {
//		Path string `json:"path" jsonschema:"what the model is told about it"`
//		Line int    `json:"line,omitempty"` // optional
//	}
//
// It panics if Args has no JSON form.
func NewTool[Args any](name, description string, run func(context.Context, Args) (string, error)) Tool {
	schema := must(jsonschema.For[Args](nil))
	simplify(schema)
	rules := must(schema.Resolve(nil))
	tool := Tool{Tool: llm.Tool{Name: name, Description: description, Schema: must(json.Marshal(schema))}}
	tool.Run = func(ctx context.Context, arguments string) (string, error) {
		var args Args
		if err := decode(arguments, rules, &args); err != nil {
			return "", fmt.Errorf("bad arguments: %w\nThey must follow this JSON Schema: %s", err, tool.Schema)
		}
		return run(ctx, args)
	}
	return tool
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// simplify keeps to what every chat template can render: one type for each
// value, and a list of properties, if only an empty one, for each object.
func simplify(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil // "null" comes first
	}
	if s.Type == "object" && s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	simplify(s.Items)
	for _, property := range s.Properties {
		simplify(property)
	}
}

// decode forgives what is plain enough: nothing for no arguments, and null for one left out.
func decode[Args any](arguments string, rules *jsonschema.Resolved, into *Args) error {
	data := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	fields := map[string]any{}
	if err := json.Unmarshal(data, &fields); err != nil {
		return fmt.Errorf("not a JSON object: %w", err)
	}
	dropNulls(fields)
	if err := rules.Validate(fields); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { dropNulls(field); return field == nil })
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
