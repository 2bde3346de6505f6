package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/llm"
)

const (
	nudgeAt = 0.85
	// maxCalls is how many calls of one answer are run.
	maxCalls = 32
)

var (
	//go:embed prompts/nudge.txt
	nudgePrompt string
	//go:embed prompts/hint.txt
	hintPrompt string
	//go:embed prompts/use_tools.txt
	useToolsPrompt string
)

// A run is the state of one Loop.Run.
type run struct {
	Loop
	started time.Time
	talk    *conversation
	ruts    ruts
	result  Result

	lastSpent        int // by the latest step
	nudged, reminded bool
}

func (r *run) work(ctx context.Context) error {
	for {
		if err := cmp.Or(ctx.Err(), r.checkBudget()); err != nil {
			return err
		}
		answer, err := r.ask(ctx)
		if err != nil {
			return err
		}
		r.result.Steps++
		if len(answer.Calls) > 0 {
			err = r.act(ctx, answer)
		} else {
			err = r.conclude(ctx, answer)
		}
		if errors.Is(err, Done) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func exceeded[N int | time.Duration](kind error, limit N) error {
	return fmt.Errorf("%w (the limit is %v)", kind, limit)
}

// checkBudget looks one step ahead for the nudge, so that there is room to heed it.
func (r *run) checkBudget() error {
	limits, steps, spent := r.Limits, r.result.Steps, r.result.Usage.Spent()
	switch {
	case steps >= limits.Steps:
		return exceeded(ErrSteps, limits.Steps)
	case limits.Tokens > 0 && spent >= limits.Tokens:
		return exceeded(ErrTokens, limits.Tokens)
	}
	used := max(share(steps+1, limits.Steps), share(spent+r.lastSpent, limits.Tokens), share(time.Since(r.started), limits.Time))
	if used > nudgeAt && steps > 0 && !r.nudged {
		r.nudged = true
		r.talk.remark(nudgePrompt)
	}
	return nil
}

func share[N int | time.Duration](used, limit N) float64 {
	if limit <= 0 {
		return 0
	}
	return float64(used) / float64(limit)
}

func (r *run) ask(ctx context.Context) (llm.Answer, error) {
	req := llm.Request{Schema: r.Schema}
	for _, tool := range r.Tools {
		req.Tools = append(req.Tools, tool.Tool)
	}
	for {
		req.Messages = r.talk.window()
		answer, err := r.Model.Ask(ctx, req)
		r.lastSpent = answer.Usage.Spent()
		r.result.Usage.Add(answer.Usage)
		r.result.Cost += answer.Cost
		r.result.Model = cmp.Or(answer.Model, r.result.Model)
		if err == nil {
			return answer, nil
		}
		if !errors.Is(err, llm.ErrOverflow) || !r.talk.shrink() {
			r.result.Text = answer.Text
			return answer, err
		}
	}
}

// conclude deals with an answer that calls nothing.
func (r *run) conclude(ctx context.Context, answer llm.Answer) error {
	r.result.Text = answer.Text
	if r.Accept == nil {
		return Done
	}
	objection, err := r.Accept(ctx, answer)
	if err != nil || objection == "" {
		return cmp.Or(err, Done)
	}
	objection = r.Redact(objection)
	if len(r.Tools) > 0 && !llm.HasCalls(r.talk.whole) {
		if r.reminded {
			return fmt.Errorf("%w: it answers in prose even when told to use one; %s", llm.ErrNoTools, llm.ToolsRemedy)
		}
		r.reminded = true
		objection += "\n\n" + useToolsPrompt
	}
	if r.ruts.failed("", objection) {
		return stuck(objection)
	}
	r.result.Text = ""
	r.talk.add(llm.Message{Role: llm.Assistant, Text: answer.Text}, llm.Message{Role: llm.User, Text: objection})
	return nil
}

func stuck(mistake string) error {
	first, _, _ := strings.Cut(mistake, "\n")
	return fmt.Errorf("%w: %s", ErrStuck, clipLine(first))
}

// act answers every call, even past the one that ends the loop, so that the
// conversation stays one that a server accepts.
func (r *run) act(ctx context.Context, answer llm.Answer) (end error) {
	r.talk.add(llm.Message{Role: llm.Assistant, Text: answer.Text, Calls: answer.Calls})
	for i, call := range answer.Calls {
		text := "Not run."
		switch end = cmp.Or(end, ctx.Err()); {
		case i >= maxCalls:
			text = fmt.Sprintf("Not run: make at most %d calls at a time.", maxCalls)
		case end == nil:
			text, end = r.call(ctx, call)
		}
		r.talk.add(llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: text})
	}
	return end
}

// call returns what the model is told, and an error only if the loop must end.
func (r *run) call(ctx context.Context, call llm.Call) (string, error) {
	output, err := r.dispatch(ctx, call)
	if abort, ok := errors.AsType[abortError](err); ok {
		return "The tool broke down.", abort.cause
	}
	if err != nil && !errors.Is(err, Done) {
		mistake := r.Redact(strings.TrimSpace(err.Error() + "\n" + output))
		text := "The call failed.\n" + llm.Fence("error", clip(mistake, maxOutput))
		if r.ruts.failed(call.Name, mistake) {
			return text, stuck(mistake)
		}
		return text, nil
	}
	text := llm.Fence(call.Name, clip(r.Redact(output), maxOutput))
	if r.ruts.repeated(call, output) {
		text += "\n\n" + hintPrompt
	}
	return text, err
}

func (r *run) dispatch(ctx context.Context, call llm.Call) (string, error) {
	names := make([]string, len(r.Tools))
	for i, tool := range r.Tools {
		names[i] = tool.Name
	}
	at := slices.Index(names, call.Name)
	if at < 0 {
		return "", fmt.Errorf("there is no such tool; the tools are %s", strings.Join(names, ", "))
	}
	r.result.Used[call.Name]++
	if r.OnStep != nil {
		r.OnStep(Step{Number: r.result.Steps, Call: call.Redacted(r.Redact), Usage: r.result.Usage})
	}
	return r.Tools[at].Run(ctx, call.Arguments)
}
