package agent

import (
	"encoding/json"
	"fmt"
	"maps"

	"pitcrew/internal/llm"
)

// rutDepth is how often the same thing must happen to count as going in circles.
const rutDepth = 5

// ruts notices a model that repeats itself. The zero value is ready.
type ruts struct {
	last     string // the latest call that worked
	calls    map[string]repetition
	mistakes map[mistake]int
}

type repetition struct {
	output string
	times  int
}

type mistake struct{ tool, text string }

// repeated notes a call that worked, and reports whether it deserves a hint. Running
// the tests again after an edit, with another result, is progress and starts the count anew.
func (r *ruts) repeated(call llm.Call, output string) bool {
	maps.DeleteFunc(r.mistakes, func(m mistake, _ int) bool { return m.tool == call.Name })

	var arguments map[string]any // printed in the order of its keys, however they were written
	_ = json.Unmarshal([]byte(call.Arguments), &arguments)
	key := fmt.Sprint(call.Name, arguments)
	before := r.calls[key]
	if key != r.last && output != before.output {
		before.times = 0
	}
	if r.calls == nil {
		r.calls = map[string]repetition{}
	}
	r.last, r.calls[key] = key, repetition{output, before.times + 1}
	return before.times+1 >= rutDepth
}

// failed notes an error, and reports whether the tool has given it too often since it last worked.
func (r *ruts) failed(tool, text string) bool {
	if r.mistakes == nil {
		r.mistakes = map[mistake]int{}
	}
	r.mistakes[mistake{tool, text}]++
	return r.mistakes[mistake{tool, text}] >= rutDepth
}
