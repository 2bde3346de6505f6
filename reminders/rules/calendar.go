package rules

import (
	"time"

	"pitcrew/internal/config"
)

// The back-off: a turn is named on each of its first working days, then every few days.
const (
	dailyPings = 3
	pauseDays  = 3
)

// A Step is what a day's digest does about a turn.
type Step int

// The steps.
const (
	Skip Step = iota
	Ping
	Raise // in the project's channel, in place of one more ping
)

// Step returns what to do about a person's turn in their digest that is set for slot.
// Asked again on the same day it says the same, so a digest can be retried.
func (r Review) Step(person int64, slot time.Time, raiseAfter int) Step {
	turn := r.TurnOf(person)
	pause := 1
	if turn != nil && turn.Pings >= dailyPings {
		pause = pauseDays
	}
	switch {
	case turn == nil || !turn.Since.Before(slot) || !r.RaisedAt.IsZero():
		return Skip
	case turn.LastPing == Date(slot):
		return Ping
	case turn.LastPing > Date(wall(slot).AddDate(0, 0, -pause)):
		return Skip
	case turn.Pings >= raiseAfter:
		return Raise
	}
	return Ping
}

// Pinged counts a day's ping once, and reports whether it was new.
func (r Review) Pinged(person int64, slot time.Time) bool {
	turn := r.TurnOf(person)
	if turn == nil || turn.LastPing == Date(slot) {
		return false
	}
	turn.Pings++
	turn.LastPing = Date(slot)
	return true
}

// Date returns the date that t shows, in a form that sorts.
func Date(t time.Time) string { return t.Format(time.DateOnly) }

// onTime is how long after its slot a digest does not count as late.
const onTime = 20 * time.Minute

// A Calendar says when one person gets their digest. Its times are in that person's zone.
type Calendar struct {
	Schedule config.Schedule
	Hours    config.Hours
	Holidays config.Holidays
}

// Slot returns the time of the digest on the day that t shows, or zero on a day off.
func (c Calendar) Slot(t time.Time) time.Time {
	// The schedule runs on the face of the clock, where no hour is skipped or repeated.
	midnight := wall(t).Truncate(24 * time.Hour)
	next := c.Schedule.Next(midnight.Add(-time.Second))
	if Date(next) != Date(t) || c.Holidays.Include(t) {
		return time.Time{}
	}
	return at(t, next.Sub(midnight))
}

// Next returns the first slot after now within a year, or zero.
func (c Calendar) Next(now time.Time) time.Time {
	for days := range 367 {
		noon := time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, now.Location())
		if slot := c.Slot(noon); slot.After(now) {
			return slot
		}
	}
	return time.Time{}
}

// Due reports whether the digest of slot may go out now, and until when: on time at
// any hour, late only within the working hours of its day.
func (c Calendar) Due(slot, now time.Time) (until time.Time, due bool) {
	start, end := at(slot, c.Hours.From), at(slot, c.Hours.To)
	switch {
	case slot.IsZero() || now.Before(slot):
		return time.Time{}, false
	case !now.Before(start) && now.Before(end):
		return end, true
	}
	return slot.Add(onTime), now.Before(slot.Add(onTime))
}

// wall returns what the clock shows at t, as a time in UTC.
func wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// at returns when the clock shows a time on the day of t. If the clocks jump over
// that time, it is the moment of the jump or soon after.
func at(t time.Time, clock time.Duration) time.Time {
	moment := time.Date(t.Year(), t.Month(), t.Day(), 0, int(clock.Minutes()), 0, 0, t.Location())
	if wanted := wall(t).Truncate(24 * time.Hour).Add(clock); wall(moment).Before(wanted) {
		_, moment = moment.ZoneBounds()
	}
	return moment
}
