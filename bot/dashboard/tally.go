package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pitcrew/internal/quantile"
	"pitcrew/internal/store"
)

const (
	// tallyKind changes with what a tally holds, so that stored ones are counted again.
	tallyKind = "dashboard 1"
	// settleTime is how long after its end a bar may still change, as jobs are retried.
	settleTime = 3 * time.Hour
)

// A measure is one thing that is counted.
type measure string

const (
	owners     measure = "owners"
	causes     measure = "causes"
	flakes     measure = "flakes" // by project and job, with a space between
	thumbsUp   measure = "up"
	thumbsDown measure = "down"
	outcomes   measure = "outcomes"
	verdicts   measure = "verdicts"
	findings   measure = "findings"
	overrides  measure = "overrides"
	// These four hold what spread returns.
	costs  measure = "costs"
	tokens measure = "tokens"
	times  measure = "times"
	pings  measure = "pings"
)

// A tally is one bar of every chart: of each measure, the value of each label.
type tally map[measure]map[string]float64

// groupings are the measures that are a number of rows for each label.
var groupings = []struct {
	measure                  measure
	label, count, rows, time string
}{
	{owners, "owner", "*", "answers WHERE", "created_at"},
	{causes, "category", "*", "answers WHERE", "created_at"},
	{flakes, "project || ' ' || job", "DISTINCT job_id", "answers WHERE flaky AND", "created_at"},
	{outcomes, "outcome", "*", "fixes WHERE", "finished_at"},
	{findings, "found_by", "*", "review_findings WHERE", "created_at"},
	{overrides, "action", "*", "review_actions WHERE action = 'break glass' AND", "created_at"},
}

// Prepare counts the bars of all projects ahead of their first reader.
func (d *Dashboard) Prepare(ctx context.Context) error {
	for _, p := range periods {
		if _, err := d.tallies(ctx, p.scopes("", d.Now())); err != nil {
			return err
		}
	}
	return nil
}

// tallies returns the tally of each scope. Counting them one by one keeps each query
// short, so that the bot gets its turn at SQLite's one connection.
func (d *Dashboard) tallies(ctx context.Context, scopes []store.Scope) ([]tally, error) {
	keys := make([]string, len(scopes))
	for i, scope := range scopes {
		keys[i] = fmt.Sprint(scope.From.Unix(), "-", scope.To.Unix())
	}
	cache, stored := d.DB.Cache(scopes[0].Project, tallyKind), map[string][]byte{}
	if err := cache.Get(ctx, keys, func(key string, body []byte) { stored[key] = body }); err != nil {
		return nil, err
	}
	tallies, horizon := make([]tally, len(scopes)), d.horizon()
	for i, scope := range scopes {
		whole := !scope.From.Before(horizon)
		if !whole {
			scope.From = horizon
		} else if json.Unmarshal(stored[keys[i]], &tallies[i]) == nil {
			continue
		}
		if !scope.From.Before(scope.To) {
			continue
		}
		var err error
		if tallies[i], err = d.tally(ctx, scope); err != nil {
			return nil, err
		}
		if whole && len(tallies[i]) > 0 && d.Now().Sub(scope.To) > settleTime {
			body, err := json.Marshal(tallies[i])
			if err := errors.Join(err, cache.Put(ctx, map[string][]byte{keys[i]: body})); err != nil {
				return nil, err
			}
		}
	}
	return tallies, nil
}

func (d *Dashboard) tally(ctx context.Context, scope store.Scope) (tally, error) {
	t := tally{}
	for _, g := range groupings {
		var rows []struct {
			Label string
			Value float64
		}
		query := fmt.Sprintf(`SELECT %s AS label, count(%s) AS value FROM %s %s GROUP BY 1`, g.label, g.count, g.rows, scope.Where(g.time))
		if err := d.DB.SelectContext(ctx, &rows, query, scope.Args()...); err != nil {
			return nil, err
		}
		for _, row := range rows {
			t.add(g.measure, row.Label, row.Value)
		}
	}
	return t, errors.Join(d.tallyThumbs(ctx, scope, t), d.tallyReviews(ctx, scope, t), d.tallyPings(ctx, scope, t))
}

func (d *Dashboard) tallyThumbs(ctx context.Context, scope store.Scope, t tally) error {
	ratings, err := d.Ratings(ctx, scope)
	for _, r := range ratings {
		label := strings.TrimSuffix(cmp.Or(r.Model, "rules")+" · "+r.PromptVersion, " · ")
		t.add(thumbsUp, label, float64(r.Up))
		t.add(thumbsDown, label, float64(r.Down))
	}
	return err
}

func (d *Dashboard) tallyReviews(ctx context.Context, scope store.Scope, t tally) error {
	var reviews []struct {
		Verdict            string
		Cost, Tokens, Took float64
	}
	err := d.DB.SelectContext(ctx, &reviews, `SELECT verdict, cost, tokens, took_ms AS took FROM reviews WHERE `+scope.Where("created_at"), scope.Args()...)
	var paid, used, took []float64
	for _, r := range reviews {
		t.add(verdicts, r.Verdict, 1)
		if took = append(took, r.Took); r.Tokens > 0 {
			paid, used = append(paid, r.Cost), append(used, r.Tokens)
		}
	}
	t.spread(costs, paid)
	t.spread(tokens, used)
	t.spread(times, took)
	return err
}

// tallyPings counts a merge request's pings when it ends, since only then are they all known.
func (d *Dashboard) tallyPings(ctx context.Context, scope store.Scope, t tally) error {
	var each []float64
	err := d.DB.SelectContext(ctx, &each, `
		SELECT (SELECT count(*) FROM pings WHERE pings.project_id = followed.project_id AND pings.iid = followed.iid)
		FROM followed WHERE ready_at > 0 AND `+scope.Where("ended_at"), scope.Args()...)
	t.spread(pings, each)
	return err
}

func (t tally) add(m measure, label string, value float64) {
	if value == 0 {
		return
	}
	if t[m] == nil {
		t[m] = map[string]float64{}
	}
	t[m][label] += value
}

// The labels of a spread. Only the last two can be added up over bars.
const (
	p50, p90, p99 = "median", "90th percentile", "99th percentile"
	sum, cases    = "sum", "cases"
)

func (t tally) spread(m measure, values []float64) {
	for label, q := range map[string]float64{p50: 0.5, p90: 0.9, p99: 0.99} {
		t.add(m, label, quantile.Of(values, q))
	}
	for _, value := range values {
		t.add(m, sum, value)
	}
	t.add(m, cases, float64(len(values)))
}
