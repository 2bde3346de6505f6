package retention

import (
	"fmt"
	"time"

	"pitcrew/internal/queue"
)

// A rule says which rows of a table have had their time.
type rule struct {
	table string
	// expired is a condition in which $1 is the time before which a row is old.
	expired string
	// days is how long a row is kept, given keep_days.
	days func(keep int) int
	// dated is set where that time is a date, not milliseconds.
	dated bool
}

func history(keep int) int           { return keep }
func always(days int) func(int) int  { return func(int) int { return days } }
func atLeast(days int) func(int) int { return func(keep int) int { return max(keep, days) } }

// keyDays is how long the queue counts on its keys.
const keyDays = int(queue.KeyLifetime / (24 * time.Hour))

const (
	aged             = `created_at < $1`
	ofNoOpenIncident = `incident_id NOT IN (SELECT id FROM incidents WHERE cleared_at = 0)`
)

// ofReviews keeps a table's rows while their merge request is open.
func ofReviews(table string) rule {
	return rule{table: table, days: history, expired: aged + fmt.Sprintf(`
		AND NOT EXISTS (SELECT 1 FROM followed WHERE followed.project = %s.project AND followed.iid = %[1]s.iid AND ended_at = 0)`, table)}
}

var rules = []rule{
	{table: "events", expired: aged, days: always(keyDays)},
	// An effect must outlive all that could ask for it again, or it would happen twice.
	{table: "effects", expired: aged, days: func(keep int) int { return keep + 730 }},
	{table: "requests", expired: aged, days: always(1)},
	{table: "link_codes", expired: aged, days: always(1)},
	{table: "review_locks", expired: `expires_at < $1`, days: always(1)},

	{table: "exchanges", expired: aged + ` AND run_id NOT IN (SELECT id FROM fixes WHERE finished_at = 0)`, days: history},
	{table: "spending", expired: `day < $1`, days: history, dated: true},
	{table: "code_cache", expired: `used_at < $1`, days: history},

	// The threads of an incident's answers are told when it clears.
	{table: "answers", expired: aged + ` AND job_id NOT IN (SELECT job_id FROM infrastructure_failures WHERE NOT ` + ofNoOpenIncident + `)`, days: history},
	{table: "thumbs", expired: aged, days: history},
	{table: "infrastructure_failures", expired: `finished_at < $1 AND ` + ofNoOpenIncident, days: history},
	{table: "incidents", expired: `cleared_at > 0 AND cleared_at < $1`, days: history},
	{table: "fixes", expired: `finished_at > 0 AND finished_at < $1`, days: history},

	ofReviews("reviews"),
	ofReviews("review_findings"),
	ofReviews("review_actions"),
	// Reviews learn from the hints of half a year.
	{table: "review_hints", expired: aged, days: atLeast(180)},

	{table: "pings", expired: aged + ` AND NOT EXISTS (SELECT 1 FROM followed WHERE followed.project_id = pings.project_id AND followed.iid = pings.iid)`, days: history},
	// Whose digest is due is worked out from those of three days.
	{table: "digests", expired: aged, days: atLeast(4)},
	{table: "snoozes", expired: `ends_at < $1`, days: history},
	{table: "absences", expired: `back_at < $1`, days: history},
	// A project's latest summons is where the next one's list of changes begins.
	{table: "summonses", days: history, expired: aged + ` AND (taken_at > 0 OR nudged)
		AND EXISTS (SELECT 1 FROM summonses AS later WHERE later.project_id = summonses.project_id AND later.created_at > summonses.created_at)`},
}

// requestDocuments are the collections that hold a document for each merge request.
var requestDocuments = []string{"reports", "review_states"}
