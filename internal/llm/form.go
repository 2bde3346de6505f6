package llm

import (
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"pitcrew/parsers/lazy"
)

// A form is what an answer must look like: any text, or a JSON object.
type form struct {
	wantsJSON  bool
	properties map[string]json.RawMessage
}

func newForm(schema json.RawMessage) (form, error) {
	if len(schema) == 0 {
		return form{}, nil
	}
	var root struct{ Properties map[string]json.RawMessage }
	if err := json.Unmarshal(schema, &root); err != nil {
		return form{}, fail(nil, "the answer's schema is not valid: %v", err)
	}
	return form{wantsJSON: true, properties: root.Properties}, nil
}

var (
	//go:embed data/object.txt
	objectPrompt string
	//go:embed data/schema.txt
	schemaPrompt string
)

// describe asks for a schema in words. One that names no property is left out: models copy it into their answer.
func describe(schema json.RawMessage) string {
	if f, _ := newForm(schema); len(f.properties) == 0 {
		return objectPrompt
	}
	return objectPrompt + schemaPrompt + string(schema)
}

// read finds the answer in a reply. Beside ErrMalformed it returns what the
// model said instead.
func (f form) read(reply completion) (string, error) {
	text, finished := withoutThinking(reply.text)
	// Held to a grammar, a model may follow a whole object with blanks up to the limit.
	whole := f.wantsJSON && json.Valid([]byte(text))
	switch {
	case !finished, reply.cutOff && !whole:
		return "", ErrCutOff
	case text == "":
		return "", fail(ErrMalformed, "the model's answer is empty; try another llm.model")
	case !f.wantsJSON:
		return text, nil
	}
	if object := f.bestObject(text); object != "" {
		return object, nil
	}
	return text, fail(ErrMalformed, "the model did not answer with the JSON object asked for; try a more capable llm.model")
}

// maxCandidates bounds the work on a model stuck in a loop.
const maxCandidates = 1000

var objectStart = lazy.Regexp(`\{\s*["}]`)

// bestObject picks, from prose and code fences, the object with most of the
// schema's properties. Among equals the last wins, as drafts come first.
func (f form) bestObject(text string) string {
	best, bestScore := "", min(1, len(f.properties))
	for range maxCandidates {
		at := objectStart().FindStringIndex(text)
		if at == nil {
			return best
		}
		text = text[at[0]:]

		var object map[string]json.RawMessage
		decoder := json.NewDecoder(strings.NewReader(text))
		err := decoder.Decode(&object)
		if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
			// Going on from the fault keeps the search linear. The step back
			// finds an object whose first quote closed a stray one in prose.
			text = text[max(1, int(broken.Offset)-len(`{"x`)):]
			continue
		} else if err != nil {
			return best
		}
		end := decoder.InputOffset()
		if score := f.score(object); score >= bestScore {
			best, bestScore = text[:end], score
		}
		text = text[end:]
	}
	return best
}

func (f form) score(object map[string]json.RawMessage) int {
	score := 0
	for name := range object {
		if _, ok := f.properties[name]; ok {
			score++
		}
	}
	return score
}
