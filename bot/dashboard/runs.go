package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"pitcrew/internal/store"
)

const runsPerPage = 50

// A heading is what an explanation, a fix and a review have in common.
type heading struct {
	ID, Kind, Project       string
	Subject, Result, Remark string
	At                      int64 `db:"created_at"`
}

// A kind of run has a table, and the SQL for the rest of its heading.
type kind struct{ Name, Plural, table, columns string }

var kinds = []kind{
	{"explanation", "Explanations", "answers", `job AS subject, owner AS result, category || CASE WHEN flaky THEN ', flaky' ELSE '' END AS remark`},
	{"fix", "Fixes", "fixes", `job AS subject, coalesce(nullif(outcome, ''), 'running') AS result,
		category || CASE WHEN method = '' THEN '' ELSE ', by ' || method END AS remark`},
	{"review", "Reviews", "reviews", `'!' || iid AS subject, verdict AS result,
		depth || ', ' || findings || ' open' || CASE WHEN complete THEN '' ELSE ', incomplete' END AS remark`},
}

func (k kind) query(rest string) string {
	return fmt.Sprintf(`SELECT id, '%s' AS kind, project, created_at, %s FROM %s WHERE %s`, k.Name, k.columns, k.table, rest)
}

type runList struct {
	Kind  string
	Kinds []kind
	Runs  []heading
	// Older is where the next page begins, or 0.
	Older int64
}

func (d *Dashboard) runs(ctx context.Context, c choice) (runList, error) {
	list := runList{Kind: c.query.Get("kind"), Kinds: kinds}
	if list.Kind != "" && !slices.ContainsFunc(kinds, func(k kind) bool { return k.Name == list.Kind }) {
		return list, refusal{http.StatusBadRequest, "The kind must be explanation, fix or review."}
	}
	scopes := c.Period.scopes(c.Project, d.Now())
	scope := store.Scope{Project: c.Project, From: scopes[0].From, To: scopes[len(scopes)-1].To}
	if before := c.query.Get("before"); before != "" {
		millis, err := strconv.ParseInt(before, 10, 64)
		if err != nil {
			return list, refusal{http.StatusBadRequest, "before must be a time in Unix milliseconds."}
		}
		scope.To = time.UnixMilli(millis)
	}
	for _, k := range kinds {
		if list.Kind != "" && list.Kind != k.Name {
			continue
		}
		var newest []heading
		query := k.query(fmt.Sprint(scope.Where("created_at"), " ORDER BY created_at DESC LIMIT ", runsPerPage+1))
		if err := d.DB.SelectContext(ctx, &newest, query, scope.Args()...); err != nil {
			return list, err
		}
		list.Runs = append(list.Runs, newest...)
	}
	slices.SortStableFunc(list.Runs, func(a, b heading) int { return cmp.Compare(b.At, a.At) })
	if len(list.Runs) > runsPerPage {
		// Runs of one millisecond stay together on the next page, unless they fill this one.
		next := list.Runs[runsPerPage].At
		list.Older = min(next+1, list.Runs[0].At)
		list.Runs = slices.DeleteFunc(list.Runs, func(run heading) bool { return run.At < list.Older })
	}
	return list, nil
}
