package triage_test

import (
	"testing"

	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/modelsim"
)

func TestASpentBudgetLeavesTheRulesAnswer(t *testing.T) {
	t.Parallel()
	model := modelsim.Start(modelsim.Options{})
	t.Cleanup(model.Close)
	model.Say(wording(compileError, "A function is missing."))
	s := stage.New(t, stage.Options{})
	s.Config.LLM.URL, s.Config.LLM.Model, s.Config.LLM.DailyTokens = config.URL(model.URL), "small", 1
	s.Start()

	web := newProject(s, "shop/web")
	s.Reply(s.Dev.Post(s.Channel, fail(web, "main", stage.Trace("go build", compileError)).URL()), "Worded by")
	s.Reply(s.Dev.Post(s.Channel, fail(web, "main", stage.Trace("make", "main.go:3:1: syntax error: unexpected }")).URL()), "llm.daily_tokens")
	s.Reply(s.Dev.Post(s.Channel, fail(newProject(s, "shop/api"), "main", stage.Trace("go build", compileError)).URL()), "Worded by")
	if asked := len(model.Requests()); asked != 2 {
		t.Errorf("the model was asked %d times", asked)
	}
}
