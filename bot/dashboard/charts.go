package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"pitcrew/internal/store"
)

// palette has the classes that colour series, in the order in which they are handed out.
var palette = []string{"blue", "amber", "teal", "violet", "pink", "green"}

// meanings are the colours of the labels that have one of their own, from the bottom of a bar up.
var meanings = []struct{ label, colour string }{
	{"developer", "blue"}, {"infrastructure", "amber"},
	{"fixed", "green"}, {"draft", "blue"}, {"failed", "red"}, {"cancelled", "grey"},
	{"ship", "green"}, {"hold", "amber"}, {"block", "red"},
	{"break glass", "red"}, {"unknown", "grey"},
}

const rowsListed = 6

type overview struct {
	// Reach is the days that are kept, where the period is longer.
	Reach int

	Owners, Causes, Thumbs, Outcomes, FixRate chart
	Verdicts, Findings, Overrides             chart
	Costs, Tokens, Times, Pings               chart

	Flakiest []flakyJob
	Broken   []override
}

type flakyJob struct {
	Project, Job string
	Failures     float64
	Spark        []bar
}

type override struct {
	Project, Username, Reason string
	IID                       int64
	At                        int64 `db:"created_at"`
}

// history is the tallies of a period.
type history struct {
	bars []tally
	// dates name the bars.
	dates []string
	// text prepares a label, which may be foreign.
	text func(string) string
}

func (d *Dashboard) overview(ctx context.Context, c choice) (overview, error) {
	scopes := c.Period.scopes(c.Project, d.Now())
	bars, err := d.tallies(ctx, scopes)
	if err != nil {
		return overview{}, err
	}
	h := history{bars: bars, text: d.text}
	for _, scope := range scopes {
		h.dates = append(h.dates, scope.From.Format(c.Period.layout))
	}
	o := overview{
		Owners:    h.stack("Failures by owner", owners, "explained"),
		Causes:    h.stack("Failures by cause", causes, "explained"),
		Flakiest:  h.flakiest(),
		Thumbs:    h.thumbs(),
		Outcomes:  h.stack("Fixes by outcome", outcomes, "tried"),
		FixRate:   h.fixRate(),
		Verdicts:  h.stack("Reviews by verdict", verdicts, "in all"),
		Findings:  h.stack("Findings by check", findings, "in all"),
		Overrides: h.stack("Break-glass uses", overrides, "in all"),
		Costs:     h.percentiles("Cost of a review", costs, money),
		Tokens:    h.percentiles("Tokens of a review", tokens, count),
		Times:     h.percentiles("Time of a review", times, span),
		Pings:     h.percentiles("Pings per merge request", pings, count),
	}
	if total := h.totals(costs)[sum]; total > 0 {
		o.Costs.Unit += ", " + money(total) + " in all"
	} else if !o.Costs.Empty() {
		o.Costs = chart{Title: o.Costs.Title, Hint: "Set llm.price to see it."}
	}
	all := store.Scope{Project: c.Project, From: scopes[0].From, To: scopes[len(scopes)-1].To}
	if all.From.Before(d.horizon()) {
		o.Reach, all.From = d.KeepDays, d.horizon()
	}
	return o, d.DB.SelectContext(ctx, &o.Broken, fmt.Sprintf(`
		SELECT project, iid, username, reason, created_at FROM review_actions WHERE action = 'break glass' AND %s
		ORDER BY created_at DESC LIMIT %d`, all.Where("created_at"), rowsListed), all.Args()...)
}

// totals adds measures up over the period, by label.
func (h history) totals(measures ...measure) map[string]float64 {
	totals := map[string]float64{}
	for _, t := range h.bars {
		for _, m := range measures {
			for label, value := range t[m] {
				totals[label] += value
			}
		}
	}
	return totals
}

// each returns a value for each bar.
func (h history) each(value func(tally) float64) []float64 {
	values := make([]float64, len(h.bars))
	for i, t := range h.bars {
		values[i] = value(t)
	}
	return values
}

// largest returns the labels of the n greatest totals, and the rest.
func largest(totals map[string]float64, n int) (top, rest []string) {
	labels := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
	return labels[:min(n, len(labels))], labels[min(n, len(labels)):]
}

func (h history) stack(title string, m measure, unit string) chart {
	totals, total := h.totals(m), 0.0
	c := chart{Title: title, Unit: unit}
	add := func(name, colour string, labels ...string) {
		var ofSeries float64
		values := h.each(func(t tally) (value float64) {
			for _, label := range labels {
				value += t[m][label]
			}
			ofSeries += value
			return value
		})
		if total += ofSeries; ofSeries > 0 {
			c.Series = append(c.Series, series{Label: h.text(name), Colour: colour, Total: count(ofSeries), values: values})
		}
	}
	if m == causes || m == findings { // whose labels are many, and not ours to list
		top, rest := largest(totals, len(palette))
		for i, label := range top {
			add(label, palette[i], label)
		}
		add(fmt.Sprint(len(rest), " more"), "grey", rest...)
	} else {
		for _, meaning := range meanings {
			add(meaning.label, meaning.colour, meaning.label)
		}
	}
	c.Figure = count(total)
	return c.stacked(h.dates)
}

func (h history) percentiles(title string, m measure, format func(float64) string) chart {
	totals := h.totals(m)
	c := chart{Title: title, Unit: "on average"}
	if totals[cases] == 0 {
		return c
	}
	c.Figure = format(totals[sum] / totals[cases])
	for i, label := range []string{p50, p90, p99} {
		c.Series = append(c.Series, series{Label: label, Colour: []string{"blue", "amber", "pink"}[i], values: h.each(func(t tally) float64 {
			if t[m][cases] == 0 {
				return math.NaN()
			}
			return t[m][label]
		})})
	}
	if m == times {
		return c.lines(h.dates, format, timeStep)
	}
	return c.lines(h.dates, format, roundStep)
}

func (h history) thumbs() chart {
	up, given := h.totals(thumbsUp), h.totals(thumbsUp, thumbsDown)
	c := chart{Title: "Thumbs by model and prompt version"}
	top, _ := largest(given, len(palette))
	for i, label := range top {
		c.Series = append(c.Series, series{
			Label: h.text(label), Colour: palette[i], Total: percent(up[label]/given[label]) + " of " + count(given[label]),
			values: h.each(func(t tally) float64 { return t[thumbsUp][label] / (t[thumbsUp][label] + t[thumbsDown][label]) }),
		})
	}
	var allUp, all float64
	for label := range given {
		allUp, all = allUp+up[label], all+given[label]
	}
	c.Figure, c.Unit = percent(allUp/all), "of "+count(all)+" thumbs are up"
	return c.lines(h.dates, percent, shareStep)
}

// fixRate leaves out the fixes that were cancelled. A draft is not proven, so it is no success.
func (h history) fixRate() chart {
	rate := func(n map[string]float64) float64 { return n["fixed"] / (n["fixed"] + n["draft"] + n["failed"]) }
	c := chart{Title: "Fix rate", Unit: "were proven green"}
	if overall := rate(h.totals(outcomes)); !math.IsNaN(overall) {
		c.Figure = percent(overall)
		c.Series = []series{{Label: "fixed, of those not cancelled", Colour: "green", values: h.each(func(t tally) float64 { return rate(t[outcomes]) })}}
	}
	return c.lines(h.dates, percent, shareStep)
}

func (h history) flakiest() (jobs []flakyJob) {
	totals := h.totals(flakes)
	top, _ := largest(totals, rowsListed)
	for _, label := range top {
		project, job, _ := strings.Cut(label, " ")
		jobs = append(jobs, flakyJob{project, job, totals[label], spark(h.each(func(t tally) float64 { return t[flakes][label] }))})
	}
	return jobs
}
