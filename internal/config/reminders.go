package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // an image built from scratch has no zone files

	"github.com/robfig/cron/v3"

	"pitcrew/parsers/dates"
	"pitcrew/parsers/wording"
)

// Reminders is the calendar of the daily digests.
type Reminders struct {
	Schedule Schedule `yaml:"schedule"`
	// TimeZone is that of people for whom Mattermost knows none.
	TimeZone     Zone     `yaml:"time_zone"`
	WorkingHours Hours    `yaml:"working_hours"`
	Holidays     Holidays `yaml:"holidays"`
	// Bots are automated accounts that GitLab takes for people.
	Bots []Username `yaml:"bots"`
}

func defaultReminders() Reminders {
	return Reminders{Schedule: "0 9 * * 1-5", TimeZone: "UTC", WorkingHours: Hours{From: 9 * time.Hour, To: 18 * time.Hour}}
}

// validate has nothing to add: each of the types checks itself as it is read.
func (Reminders) validate() error { return nil }

// ProjectReminders says how a project's merge requests are reviewed.
type ProjectReminders struct {
	// Enabled is for the digests, ReviewRequests for all that is said when something happens.
	Enabled        bool `yaml:"enabled"`
	ReviewRequests bool `yaml:"review_requests"`

	Quorum         int        `yaml:"quorum"`
	CountThumbs    bool       `yaml:"count_thumbs"`
	PushVoidsVotes bool       `yaml:"push_voids_votes"`
	Reviewers      []Username `yaml:"reviewers"`
	// RaiseAfter is how often one person is reminded before the channel hears of it.
	RaiseAfter int `yaml:"raise_after"`
}

func defaultProjectReminders() ProjectReminders {
	return ProjectReminders{Enabled: true, ReviewRequests: true, Quorum: 2, RaiseAfter: 6}
}

// MaxReviewers bounds the quorum, and the people that reviewers are picked from.
const MaxReviewers = 100

func (r ProjectReminders) validate() error {
	switch {
	case r.Quorum < 1 || r.Quorum > MaxReviewers:
		return fmt.Errorf("reminders.quorum must be from 1 to %d", MaxReviewers)
	case r.RaiseAfter < 1:
		return errors.New("reminders.raise_after must be at least 1; for no reminders, set reminders.enabled to false")
	case len(r.Reviewers) > MaxReviewers:
		return fmt.Errorf("reminders.reviewers must hold at most %d names", MaxReviewers)
	}
	return nil
}

// A Schedule is a cron expression of five fields, read in each person's time zone.
type Schedule string

// UnmarshalText accepts an expression that comes to pass.
func (s *Schedule) UnmarshalText(text []byte) error {
	schedule := Schedule(wording.OneLine(string(text)))
	if schedule.Next(time.Now()).IsZero() {
		return errors.New(`must be a cron expression of minute, hour, day, month and weekday (0-6 or sun-sat), such as "30 9 * * mon-fri"`)
	}
	*s = schedule
	return nil
}

// Next returns the first time after t in t's zone, or zero if there is none.
func (s Schedule) Next(t time.Time) time.Time {
	if strings.Contains(string(s), "=") { // a zone of its own, on which the parser can panic
		return time.Time{}
	}
	parsed, err := cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(string(s))
	if err != nil {
		return time.Time{}
	}
	return parsed.Next(t)
}

// A Zone is the name of a time zone.
type Zone string

// UnmarshalText accepts the names of the IANA database.
func (z *Zone) UnmarshalText(text []byte) error {
	if _, err := time.LoadLocation(string(text)); err != nil {
		return errors.New("must be the name of a time zone, spelled like Europe/Berlin, America/New_York or UTC")
	}
	*z = Zone(text)
	return nil
}

// Hours are a part of each day, as the clock shows it.
type Hours struct{ From, To time.Duration }

// UnmarshalText accepts 09:00-18:00, 9-18 and 9am-6pm.
func (h *Hours) UnmarshalText(text []byte) error {
	from, to, _ := strings.Cut(strings.NewReplacer("–", "-", " to ", "-").Replace(string(text)), "-")
	fromHour, fromMinute, errFrom := dates.Clock(from)
	toHour, toMinute, errTo := dates.Clock(to)
	h.From, h.To = time.Duration(60*fromHour+fromMinute)*time.Minute, time.Duration(60*toHour+toMinute)*time.Minute
	if errFrom != nil || errTo != nil || h.From >= h.To {
		return errors.New("must be a start and a later end within one day, such as 09:00-18:00")
	}
	return nil
}

// A Holiday is a date, a day of each year, or a span of either.
type Holiday string

const yearly = "01-02"

// UnmarshalText accepts 2027-04-02, 12-25 and 2027-01-01..2027-01-08.
func (h *Holiday) UnmarshalText(text []byte) error {
	holiday := Holiday(strings.ReplaceAll(string(text), " ", ""))
	first, last, layout := holiday.span()
	_, errFirst := time.Parse(layout, first)
	_, errLast := time.Parse(layout, last)
	if errFirst != nil || errLast != nil || layout != yearly && first > last {
		return errors.New("must be a date such as 2027-04-02, a month and day such as 12-25, or a span such as 12-24..01-01")
	}
	*h = holiday
	return nil
}

func (h Holiday) span() (first, last, layout string) {
	first, last, isSpan := strings.Cut(string(h), "..")
	if !isSpan {
		last = first
	}
	if len(first) == len(yearly) {
		return first, last, yearly
	}
	return first, last, time.DateOnly
}

// Holidays are the days on which nobody is reminded.
type Holidays []Holiday

// Include reports whether the date that t shows is one.
func (hs Holidays) Include(t time.Time) bool {
	return slices.ContainsFunc(hs, func(h Holiday) bool {
		first, last, layout := h.span()
		day := t.Format(layout)
		if first > last { // over the new year
			return day >= first || day <= last
		}
		return day >= first && day <= last
	})
}
