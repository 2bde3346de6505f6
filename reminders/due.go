package reminders

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/identity"
	"pitcrew/reminders/rules"
)

// lookEvery is the longest lull. Within it someone may get a turn, change their time
// zone or come back.
const lookEvery = 15 * time.Minute

// A lull is a time in which no digest falls due, unless someone makes a new choice.
type lull struct {
	from, until time.Time
	lastChoice  string
}

// lastChoiceName is where the key of the latest choice is stored, for all replicas to see.
const lastChoiceName = "last reminder choice"

// dueJob asks for the digests that are due to be queued.
type dueJob struct{}

func (dueJob) Kind() string { return "queue_digests" }

// A choice is what someone has said about their reminders.
type choice struct {
	UserID   string `db:"user_id"`
	Schedule string `db:"schedule"`
	Off      bool   `db:"turned_off"`
}

// calendar returns a person's calendar. If they chose only a time, the days are the operator's.
func (r *Reminders) calendar(c choice) rules.Calendar {
	own := strings.Fields(c.Schedule)
	fields := slices.Concat(own, strings.Fields(string(r.Settings.Schedule))[len(own):])
	return rules.Calendar{Schedule: config.Schedule(strings.Join(fields, " ")), Hours: r.Settings.WorkingHours, Holidays: r.Settings.Holidays}
}

func (r *Reminders) queueDigests(ctx context.Context, _ dueJob) error {
	lastChoice, err := r.DB.Value(ctx, lastChoiceName, "")
	if err != nil {
		return err
	}
	now, last := r.Now(), r.lull.Load()
	if last != nil && last.lastChoice == lastChoice && !now.Before(last.from) && now.Before(last.until) {
		return nil
	}
	// One account that cannot be looked up must not hold up everyone's digest.
	accounts, failure := r.waitedFor(ctx)
	users, err := r.Chat.Users(ctx, slices.Collect(maps.Keys(accounts)))
	if err != nil {
		return err
	}
	choices, done, err := r.diary(ctx, now)
	if err != nil {
		return err
	}
	next := lull{from: now, until: now.Truncate(lookEvery).Add(lookEvery), lastChoice: lastChoice}
	var due []chat.User
	jobs := map[string]digestJob{}
	for _, user := range users {
		calendar := r.calendar(choices[user.ID])
		slot := calendar.Slot(now.In(r.People.ZoneOf(user)))
		if slot.After(now) && slot.Before(next.until) {
			next.until = slot
		}
		if until, isDue := calendar.Due(slot, now); isDue && !choices[user.ID].Off && !done[user.ID].cover(slot) {
			due, jobs[user.ID] = append(due, user), digestJob{GitLabID: accounts[user.ID].GitLabID, Slot: slot, Until: until}
		}
	}
	away, err := r.People.Away(ctx, due)
	if err != nil {
		return err
	}
	for userID, job := range jobs {
		if _, isAway := away[userID]; !isAway {
			failure = errors.Join(failure, r.Queue.Ensure(ctx, job))
		}
	}
	if failure == nil {
		r.lull.Store(&next)
	}
	return failure
}

// waitedFor returns the accounts of all who have a turn, by Mattermost id.
func (r *Reminders) waitedFor(ctx context.Context) (map[string]identity.Account, error) {
	var ids []int64
	if err := r.DB.SelectContext(ctx, &ids, `SELECT DISTINCT gitlab_id FROM turns`); err != nil {
		return nil, err
	}
	found := make([]identity.Account, len(ids))
	err := each(len(ids), func(i int) (err error) {
		found[i], err = r.People.Account(ctx, ids[i])
		return err
	})
	accounts := map[string]identity.Account{}
	for _, account := range found {
		if account.UserID != "" {
			accounts[account.UserID] = account
		}
	}
	return accounts, err
}

// An entry is a day on which someone's digest was worked out.
type entry struct {
	UserID string `db:"user_id"`
	Day    string `db:"day"`
	SlotAt int64  `db:"slot_at"`
	Pings  int    `db:"pings"`
}

type entries []entry

// cover reports whether slot has been dealt with. Who got nothing and then chose a
// later time gets another look.
func (es entries) cover(slot time.Time) bool {
	return slices.ContainsFunc(es, func(e entry) bool { return e.Day == rules.Date(slot) && (e.Pings > 0 || e.SlotAt == millis(slot)) })
}

// diary returns everyone's choices and latest entries, by Mattermost id.
func (r *Reminders) diary(ctx context.Context, now time.Time) (map[string]choice, map[string]entries, error) {
	var chosen []choice
	var latest entries
	err := errors.Join(
		r.DB.SelectContext(ctx, &chosen, `SELECT * FROM reminder_choices`),
		r.DB.SelectContext(ctx, &latest, `SELECT user_id, day, slot_at, pings FROM digests WHERE created_at > $1`, millis(now.Add(-72*time.Hour))),
	)
	choices, done := map[string]choice{}, map[string]entries{}
	for _, c := range chosen {
		choices[c.UserID] = c
	}
	for _, e := range latest {
		done[e.UserID] = append(done[e.UserID], e)
	}
	return choices, done, err
}
