package retention

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/store"
	"pitcrew/internal/store/storetest"
)

// unruled are the tables and collections that need no rule, and why.
var unruled = map[string]string{
	"followed":       "expireRequests",
	"documents":      "expireRequests, by collection",
	"turns":          "emptied when their merge request ends",
	"review_threads": "deleted when their merge request ends",
	"answer_posts":   "deleted with their answer",
	"summons_marks":  "deleted with their summons",

	"named_values":      "a fixed few",
	"account_links":     "a person's own setting",
	"reminder_choices":  "a person's own setting",
	"watches":           "a Maintainer's setting",
	"roster_changes":    "a Maintainer's setting",
	"accounts":          "one for each person",
	"sweeps":            "one for each enrolled path",
	"pipeline_polls":    "one for each project",
	"summons_polls":     "one for each project",
	"reminder_settings": "one for each project",
}

func TestAllThatIsStoredHasItsRetentionDecided(t *testing.T) {
	t.Parallel()
	var stored []string
	succeed(t, storetest.Open(t, storetest.SQLite(t)).SelectContext(t.Context(), &stored, `
		SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%'`))
	collection, source := regexp.MustCompile(`store\.Collection\[.*Name: +"(\w+)"`), os.DirFS("../..")
	succeed(t, fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(source, path)
		for _, match := range collection.FindAllSubmatch(code, -1) {
			stored = append(stored, string(match[1]))
		}
		return err
	}))

	decided := slices.AppendSeq(slices.Clone(requestDocuments), maps.Keys(unruled))
	for _, rule := range rules {
		decided = append(decided, rule.table)
	}
	for _, name := range stored {
		if !slices.Contains(decided, name) {
			t.Errorf("nothing says how long %s is kept: give it a rule in rules.go, or a reason in unruled", name)
		}
	}
	for _, name := range decided {
		if !slices.Contains(stored, name) {
			t.Errorf("there is no %s any more", name)
		}
	}
}

var now = time.Date(2030, 3, 14, 12, 0, 0, 0, time.UTC)

func ago(days int) int64 { return now.AddDate(0, 0, -days).UnixMilli() }

type values = map[string]any

// A fate is whether a row outlasts a keep_days of 10.
type fate bool

const stays, goes fate = true, false

type sample struct {
	fate   fate
	table  string
	values values
}

var rows = []sample{
	{stays, "events", values{"created_at": ago(29)}},
	{goes, "events", values{"created_at": ago(31)}},
	{stays, "effects", values{"created_at": ago(739)}},
	{goes, "effects", values{"created_at": ago(741)}},
	{stays, "requests", values{"created_at": ago(0)}},
	{goes, "requests", values{"created_at": ago(2)}},
	{stays, "link_codes", values{"created_at": ago(0)}},
	{goes, "link_codes", values{"created_at": ago(2)}},
	{stays, "review_locks", values{"expires_at": ago(0)}},
	{goes, "review_locks", values{"expires_at": ago(2)}},
	{stays, "spending", values{"day": "2030-03-04"}},
	{goes, "spending", values{"day": "2030-03-03"}},
	{stays, "code_cache", values{"used_at": ago(9)}},
	{goes, "code_cache", values{"used_at": ago(11)}},

	{stays, "fixes", values{"id": "under way", "created_at": ago(99), "finished_at": 0}},
	{stays, "fixes", values{"created_at": ago(99), "finished_at": ago(9)}},
	{goes, "fixes", values{"finished_at": ago(11)}},
	{stays, "exchanges", values{"created_at": ago(9)}},
	{stays, "exchanges", values{"created_at": ago(99), "run_id": "under way"}},
	{goes, "exchanges", values{"created_at": ago(11)}},

	{stays, "incidents", values{"id": "open", "opened_at": ago(99), "cleared_at": 0}},
	{goes, "incidents", values{"id": "over", "cleared_at": ago(11)}},
	{stays, "infrastructure_failures", values{"job_id": 1001, "finished_at": ago(99), "incident_id": "open"}},
	{goes, "infrastructure_failures", values{"job_id": 1002, "finished_at": ago(11), "incident_id": "over"}},
	{stays, "answers", values{"id": "new", "created_at": ago(9)}},
	{stays, "answers", values{"job_id": 1001, "created_at": ago(99)}},
	{goes, "answers", values{"id": "old", "job_id": 1002, "created_at": ago(11)}},
	{stays, "answer_posts", values{"answer_id": "new"}},
	{goes, "answer_posts", values{"answer_id": "old"}},
	{stays, "thumbs", values{"created_at": ago(9)}},
	{goes, "thumbs", values{"created_at": ago(11)}},

	{stays, "followed", values{"project_id": 7, "project": "shop/web", "iid": 1, "ended_at": 0}},
	{stays, "followed", values{"project_id": 7, "project": "shop/web", "iid": 2, "ended_at": ago(30)}},
	{goes, "followed", values{"project_id": 7, "project": "shop/web", "iid": 3, "ended_at": ago(32)}},
	{stays, "reviews", values{"created_at": ago(9)}},
	{stays, "reviews", values{"project": "shop/web", "iid": 1, "created_at": ago(99)}},
	{goes, "reviews", values{"project": "shop/api", "iid": 1, "created_at": ago(11)}},
	{stays, "review_findings", values{"project": "shop/web", "iid": 1, "created_at": ago(99)}},
	{goes, "review_findings", values{"project": "shop/web", "iid": 2, "created_at": ago(99)}},
	{stays, "review_actions", values{"project": "shop/web", "iid": 1, "created_at": ago(99)}},
	{goes, "review_actions", values{"project": "shop/web", "iid": 2, "created_at": ago(99)}},
	{stays, "review_hints", values{"created_at": ago(179)}},
	{goes, "review_hints", values{"created_at": ago(181)}},
	{stays, "pings", values{"project_id": 7, "iid": 1, "created_at": ago(99)}},
	{goes, "pings", values{"project_id": 7, "iid": 3, "created_at": ago(99)}},

	{stays, "digests", values{"created_at": ago(9)}},
	{goes, "digests", values{"created_at": ago(11)}},
	{stays, "snoozes", values{"ends_at": ago(-400)}},
	{goes, "snoozes", values{"ends_at": ago(11)}},
	{stays, "absences", values{"back_at": ago(-400)}},
	{goes, "absences", values{"back_at": ago(11)}},
	{stays, "summonses", values{"project_id": 7, "created_at": ago(97), "taken_at": 1}},
	{stays, "summonses", values{"project_id": 7, "created_at": ago(98), "taken_at": 0}},
	{goes, "summonses", values{"id": "old", "project_id": 7, "created_at": ago(99), "taken_at": 1}},
	{goes, "summons_marks", values{"summons_id": "old"}},
}

// complete returns the columns of a table and a row of it, in which n stands for all that is not given.
func complete(t *testing.T, db *store.DB, table string, given values, n int) (names []string, row []any) {
	t.Helper()
	none, err := db.QueryContext(t.Context(), `SELECT * FROM `+table+` LIMIT 0`)
	succeed(t, err)
	defer none.Close()
	columns, err := none.ColumnTypes()
	succeed(t, err)
	succeed(t, none.Err())
	for _, column := range columns {
		value, is := given[column.Name()]
		if !is {
			if value, is = (values{"TEXT": fmt.Sprint(n), "BYTEA": []byte{1}, "BOOL": false, "BOOLEAN": false})[column.DatabaseTypeName()]; !is {
				value = n
			}
		}
		names, row = append(names, column.Name()), append(row, value)
	}
	return names, row
}

func TestWhatIsOldGoesUnlessItIsOpen(t *testing.T) {
	t.Parallel()
	for _, rule := range rules {
		if !slices.ContainsFunc(rows, func(row sample) bool { return row.table == rule.table && row.fate == goes }) {
			t.Errorf("no row tries the rule of %s", rule.table)
		}
	}
	storetest.Each(t, func(t *testing.T, address string) { expire(t, address, "") })
	t.Run("mongodb", func(t *testing.T) { expire(t, storetest.SQLite(t), storetest.Mongo(t)) })
}

func expire(t *testing.T, address, mongo string) {
	ctx, db := t.Context(), storetest.Open(t, address)
	documents, err := db.Documents(ctx, mongo)
	succeed(t, err)
	for n, row := range rows {
		names, all := complete(t, db, row.table, row.values, n)
		db.MustExecContext(ctx, db.Rebind(`INSERT INTO `+row.table+` VALUES (`+strings.Repeat(",?", len(names))[1:]+`)`), all...)
	}
	db.MustExecContext(ctx, `
		WITH RECURSIVE batches (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM batches WHERE n < 1200)
		INSERT INTO events SELECT 'more ' || n, 1 FROM batches`)
	keys := map[string]fate{"7!1": stays, "7!2": stays, "7!3": goes, "8!3": stays}
	for key := range keys {
		for _, name := range requestDocuments {
			succeed(t, documents.Put(ctx, name, store.Document{Key: key, Version: "1", Body: `{"project": "shop/web"}`}, ""))
		}
	}

	succeed(t, Retention{DB: db, Documents: documents, KeepDays: 10, Log: slog.New(slog.DiscardHandler)}.Expire(ctx, now))

	for n, row := range rows {
		names, all := complete(t, db, row.table, row.values, n)
		var found bool
		succeed(t, db.GetContext(ctx, &found, db.Rebind(`SELECT count(*) > 0 FROM `+row.table+` WHERE `+strings.Join(names, " = ? AND ")+` = ?`), all...))
		if fate(found) != row.fate {
			t.Errorf("%s %v: kept is %v", row.table, row.values, found)
		}
	}
	var events int
	if succeed(t, db.GetContext(ctx, &events, `SELECT count(*) FROM events`)); events != 1 {
		t.Errorf("%d events are left", events)
	}
	for key, want := range keys {
		for _, name := range requestDocuments {
			if doc, err := documents.Get(ctx, name, key); err != nil || fate(doc.Version != "") != want {
				t.Errorf("%s %s: %+v, %v", name, key, doc, err)
			}
		}
	}
}

func TestOnlyOurAbandonedFoldersAreCleared(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	folders := []struct {
		fate  fate
		path  string
		hours int
	}{
		{goes, "cache/fixes/pitcrew-fix-1", 4}, {stays, "cache/fixes/pitcrew-fix-2", 2},
		{goes, "cache/repositories/new-1", 4}, {goes, "cache/repositories/ab.old", 4}, {stays, "cache/repositories/ab.git", 99},
		{goes, "tmp/pitcrew-review-1", 25}, {stays, "tmp/pitcrew-review-2", 23}, {stays, "tmp/pitcrew-review-notes", 99}, {stays, "tmp/other-1", 99},
	}
	for _, folder := range folders {
		path := filepath.Join(root, folder.path)
		succeed(t, os.MkdirAll(filepath.Join(path, "checkout"), 0o700))
		succeed(t, os.Chtimes(path, now, now.Add(-time.Duration(folder.hours)*time.Hour)))
	}
	ClearFolders(filepath.Join(root, "cache"), filepath.Join(root, "tmp"), now)
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(root, folder.path)); fate(err == nil) != folder.fate {
			t.Errorf("%s: %v", folder.path, err)
		}
	}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
