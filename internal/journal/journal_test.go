package journal_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/store/storetest"
	"pitcrew/parsers/redact"
)

func TestExchangeIsStoredOnceAndRedacted(t *testing.T) {
	password := "Zq8" + "vLm2" + "Xw9pTr4"
	leak := "DB_PASSWORD=" + password
	exchange := llm.Exchange{
		Prompt: []llm.Message{
			{Role: llm.Assistant, Calls: []llm.Call{
				{ID: "a", Name: "shell", Arguments: `{"command":"cd app\n` + leak + `"}`},
				{ID: "b", Name: "login", Arguments: `{"password":"` + password + `"}`},
			}},
			{Role: llm.ToolResult, CallID: "a", Text: leak + "\x00"}, {Role: llm.ToolResult, CallID: "b"},
		},
		Answer: llm.Answer{
			Text: leak, Calls: []llm.Call{{ID: "c", Name: "shell", Arguments: `{"broken ` + leak}},
			Usage: llm.Usage{Prompt: 9, Cached: 3, Completion: 2}, Cost: 0.5, Took: time.Second,
		},
		Err: errors.New("stuck at " + leak),
	}
	storetest.Each(t, func(t *testing.T, address string) {
		j := journal.Journal{DB: storetest.Open(t, address), Redact: redact.New(redact.Options{}).Text, Now: time.Now}
		asked := 0
		var again llm.Exchange
		for range 2 {
			var err error
			if again, err = j.Once(t.Context(), journal.Subject{ID: "one"}, func() llm.Exchange { asked++; return exchange }); err != nil {
				t.Fatal(err)
			}
		}
		if asked != 1 || len(again.Prompt) != 3 || len(again.Prompt[0].Calls) != 2 || len(again.Calls) != 1 || again.Err == nil ||
			again.Usage != exchange.Usage || again.Cost != exchange.Cost || again.Took != exchange.Took {
			t.Errorf("asked %d times, and then got %+v", asked, again)
		}
		var stored string
		if err := j.DB.GetContext(t.Context(), &stored, `SELECT prompt || answer || error FROM exchanges`); err != nil || strings.Contains(stored, password) {
			t.Errorf("stored %s, %v", stored, err)
		}
	})
}
