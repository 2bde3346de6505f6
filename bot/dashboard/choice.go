package dashboard

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/store"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
)

// A period is a row of bars, the last of which holds the present.
type period struct {
	ID, Name string
	// Step names what one bar stands for.
	Step   string
	width  time.Duration
	bars   int
	layout string
}

var periods = []period{
	{"day", "24 hours", "hour", time.Hour, 24, "15:04"},
	{"week", "7 days", "day", day, 7, "2 Jan"},
	{"month", "30 days", "day", day, 30, "2 Jan"},
	{"quarter", "13 weeks", "week", week, 13, "2 Jan"},
	{"year", "52 weeks", "week", week, 52, "2 Jan"},
}

// scopes returns what each bar covers. Days begin at midnight UTC, and weeks on Monday.
func (p period) scopes(project string, now time.Time) []store.Scope {
	scopes := make([]store.Scope, p.bars)
	for i := range scopes {
		from := now.UTC().Truncate(p.width).Add(time.Duration(i+1-p.bars) * p.width)
		scopes[i] = store.Scope{Project: project, From: from, To: from.Add(p.width)}
	}
	return scopes
}

// A choice is what an address asks to see.
type choice struct {
	Period period
	// Project is empty for all of them.
	Project string
	query   url.Values

	// What the form offers.
	Periods  []period
	Projects []string
}

func (d *Dashboard) choose(ctx context.Context, query url.Values) (choice, error) {
	for _, values := range query {
		values[0] = store.Text(values[0])
	}
	c := choice{Project: strings.Trim(query.Get("project"), "/ \t"), Periods: periods, query: query}
	at := slices.IndexFunc(periods, func(p period) bool { return strings.EqualFold(p.ID, cmp.Or(query.Get("period"), "month")) })
	if at < 0 {
		return c, refusal{http.StatusBadRequest, "The period must be day, week, month, quarter or year."}
	}
	c.Period = periods[at]
	// Only those that were active lately are offered, of what may be thousands. Any other can be typed.
	err := d.DB.SelectContext(ctx, &c.Projects, `
		SELECT project FROM (SELECT project FROM answers ORDER BY created_at DESC LIMIT 300) AS explained UNION
		SELECT project FROM (SELECT project FROM reviews ORDER BY created_at DESC LIMIT 300) AS reviewed ORDER BY 1`)
	if at := slices.IndexFunc(c.Projects, func(p string) bool { return strings.EqualFold(p, c.Project) }); at >= 0 {
		c.Project = c.Projects[at]
	}
	return c, err
}

// horizon is where history begins.
func (d *Dashboard) horizon() time.Time { return d.Now().AddDate(0, 0, -d.KeepDays) }
