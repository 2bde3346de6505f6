package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pitcrew/internal/journal"
	"pitcrew/internal/llm"
	"pitcrew/internal/store"
	"pitcrew/parsers/evidence"
)

// maxExchanges bounds a run's page.
const maxExchanges = 100

// A run has the details of its kind alone. One that was cut short has only exchanges.
type run struct {
	heading
	Explanation *explanation
	Fix         *fix
	Review      *review

	Exchanges []exchange
	// Cut is set where there are more exchanges.
	Cut          bool
	Tokens, Cost float64
}

// explanation and fix are the parts of the stored bodies that are shown.
type explanation struct {
	Job              struct{ URL, Ref string }
	Summary, Command string
	Evidence         []evidence.Line
	Excerpt          string
	Notes            []string
}

type fix struct {
	JobURL          string `json:"job_url"`
	MergeRequestURL string `json:"merge_request_url"`
	Source, Reason  string
	Files           []string
}

type review struct {
	IID      int64
	Head     string
	Took     float64
	Findings []struct{ Priority, Title, Place, Author string }
}

type exchange struct {
	journal.Entry
	// Reused is set where another run has paid for it.
	Reused                   bool
	Sent, Cached, Back, Took float64
	Turns                    []turn
}

// A turn is a message, or one call of a tool with its result.
type turn struct {
	Role            llm.Role
	Text            string
	Tool, Arguments string
}

func (d *Dashboard) run(ctx context.Context, c choice) (r run, err error) {
	id := c.query.Get("id")
	for _, k := range kinds {
		var found []heading
		if err := d.DB.SelectContext(ctx, &found, k.query("id = $1"), id); err != nil {
			return r, err
		} else if len(found) > 0 {
			r.heading = found[0]
		}
	}
	var entries []journal.Entry
	if err := errors.Join(d.detail(ctx, &r), d.DB.SelectContext(ctx, &entries, `
		SELECT * FROM exchanges WHERE id IN (SELECT id FROM exchanges WHERE run_id = $1 UNION SELECT exchange_id FROM answers WHERE id = $1)
		ORDER BY created_at, id LIMIT $2`, id, maxExchanges+1)); err != nil {
		return r, err
	}
	if r.ID == "" {
		if len(entries) == 0 {
			return r, refusal{http.StatusNotFound, fmt.Sprintf("There is no such run. Runs are kept for %d days (keep_days).", d.KeepDays)}
		}
		r.heading = heading{ID: id, Kind: entries[0].Feature, Project: entries[0].Project, At: entries[0].CreatedAt}
	}
	r.Cut = len(entries) > maxExchanges
	for _, entry := range entries[:min(len(entries), maxExchanges)] {
		e := newExchange(entry)
		if e.Reused = entry.Run != id; !e.Reused {
			r.Tokens, r.Cost = r.Tokens+e.Sent+e.Back, r.Cost+e.Cost
		}
		r.Exchanges = append(r.Exchanges, e)
	}
	return r, nil
}

func (d *Dashboard) detail(ctx context.Context, r *run) error {
	switch r.Kind {
	case "explanation":
		var body store.JSON[explanation]
		r.Explanation = &body.V
		return d.DB.GetContext(ctx, &body, `SELECT body FROM answers WHERE id = $1`, r.ID)
	case "fix":
		var body store.JSON[fix]
		r.Fix = &body.V
		return d.DB.GetContext(ctx, &body, `SELECT body FROM fixes WHERE id = $1`, r.ID)
	case "review":
		r.Review = &review{}
		if err := d.DB.GetContext(ctx, r.Review, `SELECT iid, head, took_ms AS took FROM reviews WHERE id = $1`, r.ID); err != nil {
			return err
		}
		return d.DB.SelectContext(ctx, &r.Review.Findings, `
			SELECT priority, title, place, found_by AS author FROM review_findings
			WHERE project = $1 AND iid = $2 AND review_id = $3 ORDER BY priority, place`, r.Project, r.Review.IID, r.ID)
	}
	return nil
}

func newExchange(entry journal.Entry) exchange {
	e := exchange{
		Entry: entry, Took: float64(entry.TookMillis),
		Sent: float64(entry.PromptTokens), Cached: float64(entry.CachedTokens), Back: float64(entry.CompletionTokens),
	}
	e.Answer = indented(e.Answer)
	waiting := map[string]int{} // the turn of each call
	for _, message := range entry.Prompt.V {
		if at, called := waiting[message.CallID]; called && message.Role == llm.ToolResult {
			e.Turns[at].Text = message.Text
			delete(waiting, message.CallID)
		} else if strings.TrimSpace(message.Text) != "" {
			e.Turns = append(e.Turns, turn{Role: message.Role, Text: message.Text})
		}
		for _, call := range message.Calls {
			waiting[call.ID] = len(e.Turns)
			e.Turns = append(e.Turns, turn{Tool: cmp.Or(call.Name, "?"), Arguments: call.Arguments})
		}
	}
	return e
}

// indented lays JSON out, and leaves other text alone.
func indented(text string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(text), "", "  ") != nil {
		return text
	}
	return out.String()
}
