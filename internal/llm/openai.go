package llm

import (
	"cmp"

	"github.com/sashabaranov/go-openai"
)

// An openAIRequest adds what the library's own cannot send: a temperature of 0.
type openAIRequest struct {
	openai.ChatCompletionRequest
	Temperature *float64 `json:"temperature,omitempty"`
}

func newOpenAIRequest(model string, d dialect, c call) openAIRequest {
	var req openAIRequest
	req.Model = model
	if !d.noTemperature {
		req.Temperature = new(0.0)
	}
	if d.noReasoning {
		req.ReasoningEffort = "none"
	}
	if !d.noStream {
		req.Stream, req.StreamOptions = true, &openai.StreamOptions{IncludeUsage: true}
	}
	if d.completionTokens {
		req.MaxCompletionTokens = c.maxTokens
	} else {
		req.MaxTokens = c.maxTokens //nolint:staticcheck // deprecated by OpenAI, but the only one that Ollama reads
	}
	for _, m := range c.messages {
		// go-openai omits empty content, which llama.cpp and Ollama refuse.
		message := openai.ChatCompletionMessage{Role: string(m.Role), Content: cmp.Or(m.Text, " "), ToolCallID: m.CallID}
		for _, call := range m.Calls {
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.object()},
			})
		}
		req.Messages = append(req.Messages, message)
	}
	for _, tool := range c.tools {
		req.Tools = append(req.Tools, openai.Tool{
			Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema},
		})
	}

	switch {
	case len(c.schema) == 0:
	case d.format == bySchema:
		req.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: c.schema, Strict: true},
		}
	case d.format == byJSONMode:
		req.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return req
}
