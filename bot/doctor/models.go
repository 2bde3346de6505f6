package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"pitcrew/internal/llm"
	"pitcrew/internal/services"
)

const (
	// promptOverhead is what an explanation's prompt holds beside the excerpt, and
	// agentPrompt what a review or a fix soon grows to, both in characters.
	promptOverhead = 4_000
	agentPrompt    = 48_000

	windowRemedy = "Give the model a context window of 32,000 tokens or more (Ollama: OLLAMA_CONTEXT_LENGTH, llama.cpp: --ctx-size, vLLM: --max-model-len)"
)

// models has no patience of its own, since llm.timeout bounds each question.
func (e *exam) models(ctx context.Context) {
	if e.services.Models == nil {
		e.report("Model", skipped("llm.url is not set, so rules answer alone"))
	}
	for _, m := range e.services.LoneModels() {
		name := "Model " + m.Model()
		try := func(check string, f Finding) bool { return ctx.Err() == nil && e.report(name+check, f) }
		if m.Disabled {
			try("", skipped("its provider is disabled"))
		} else if try(": JSON", answersInJSON(ctx, m)) {
			try(": tools", callsTools(ctx, m))
			try(": long prompts", readsAll(ctx, m, e.Config.Explain.Budget+promptOverhead))
		}
	}
	if embedder := e.services.Embedder; embedder != nil {
		e.check(ctx, "Embeddings", func(ctx context.Context) Finding {
			vectors, err := embedder.Embed(ctx, []string{"func main() {}"})
			if err != nil {
				return failed("%v", err).mend("llm.embeddings", "Name a model for embeddings that the server has, or remove the section.")
			}
			return ok("%s gives %d dimensions", embedder.Model(), len(vectors[0]))
		})
	}
}

func question(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Text: text}}}
}

func answersInJSON(ctx context.Context, m services.LoneModel) Finding {
	request := question(`A job's log ends with "exit status 3". Answer with a JSON object whose field "status" is that number.`)
	request.Schema = json.RawMessage(`{"type":"object","properties":{"status":{"type":"integer"}},"required":["status"],"additionalProperties":false}`)
	answer, err := m.Ask(ctx, request)
	var said struct{ Status int }
	switch {
	case errors.Is(err, llm.ErrMalformed):
		return failed("%v", err).mend(m.Key+".model", "Choose a model that is tuned for instructions.")
	case err != nil:
		return failed("%v", err).mend(m.Key, "Check the address, the key and the model's name.")
	case json.Unmarshal([]byte(answer.Text), &said) != nil || said.Status != 3:
		return warning("asked for the number 3, it says %s", answer.Text).mend(m.Key+".model", "Choose a stronger model.")
	}
	return ok("answered in %s", answer.Took.Round(10*time.Millisecond))
}

func callsTools(ctx context.Context, m services.LoneModel) Finding {
	request := question("What does the file go.mod say? Read it with the tool.")
	request.Tools = []llm.Tool{{
		Name: "read_file", Description: "Read a file of the repository.",
		Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
	}}
	answer, err := m.Ask(ctx, request)
	if err == nil && (len(answer.Calls) == 0 || !strings.Contains(answer.Calls[0].Arguments, "go.mod")) {
		err = errors.New("it does not call the tool that it is told to")
	}
	if err != nil {
		return warning("%v; explanations work, but no fix by the model and no deep review", err).mend(m.Key+".model", "For those, %s.", llm.ToolsRemedy)
	}
	return ok("it calls them")
}

// readsAll tries the prompt of an explanation, and then an agent's.
func readsAll(ctx context.Context, m services.LoneModel, explanation int) Finding {
	if err := recalls(ctx, m, explanation); err != nil {
		return failed("at %d characters, the size of an explanation's: %v", explanation, err).mend("explain.budget", "%s, or lower the setting. If it has such a window, choose a stronger model.", windowRemedy)
	}
	if explanation < agentPrompt {
		if err := recalls(ctx, m, agentPrompt); err != nil {
			return warning("explanations fit, but reviews and fixes need more; at %d characters: %v", agentPrompt, err).mend(m.Key+".model", "%s. If it has such a window, choose a stronger model.", windowRemedy)
		}
	}
	return ok("it reads all of %d characters", max(explanation, agentPrompt))
}

// recalls hides a word at the start, in the middle and at the end of a prompt. A server
// that cuts prompts without saying so loses one, whichever part it drops.
func recalls(ctx context.Context, m services.LoneModel, size int) error {
	animals := strings.Fields("badger beaver camel dolphin falcon giraffe hedgehog leopard lobster otter panda pelican rabbit salmon turtle walrus")
	rand.Shuffle(len(animals), func(i, j int) { animals[i], animals[j] = animals[j], animals[i] })
	var prompt strings.Builder
	for part, animal := range animals[:3] {
		for prompt.Len() < part*size/2 {
			fmt.Fprintf(&prompt, "The build has finished step %d without any trouble.\n", prompt.Len()%997)
		}
		fmt.Fprintf(&prompt, "Remember this animal: %s.\n", animal)
	}
	answer, err := m.Ask(ctx, question(prompt.String()+"Which three animals were you told to remember? Answer with only their names."))
	if err != nil {
		return err
	}
	for part, place := range []string{"start", "middle", "end"} {
		if !strings.Contains(strings.ToLower(answer.Text), animals[part]) {
			return fmt.Errorf("the model does not know what stood at the %s: the server cuts prompts without saying so, or the model is too weak for their length", place)
		}
	}
	return nil
}
