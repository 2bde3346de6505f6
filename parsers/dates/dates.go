// Package dates reads days and times of day as people type them. It does not guess:
// what could mean two days is refused, with both.
package dates

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pitcrew/parsers/lazy"
)

const (
	maxLength  = 60
	yearsAhead = 3 // a parental leave fits, a mistyped year does not
	// A date without a year that is at most this many days ago is a slip, not next year's.
	recentDays = 31
)

// ErrUnreadable says that a text is no date or time at all. Other errors are sentences
// that say why a date will not do.
var ErrUnreadable = errors.New("not a date or time")

var (
	span     = pattern(`^(?:in |for )?(\d{1,3}|an?|one|two|three|four) ?(d|days?|w|wks?|weeks?|months?)$`)
	yearLed  = pattern(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$`)
	numeric  = pattern(`^(\d\d?)([-/.])(\d\d?)(?:[-/.](\d\d|\d{4}))?$`)
	dayLed   = pattern(`^(\d\d?)(?:st|nd|rd|th|\.)?[ -]?([a-z]{3,})\.?(?:[ -](\d{4}))?$`)
	monthLed = pattern(`^([a-z]{3,})\.? ?(\d\d?)(?:st|nd|rd|th)?(?: (\d{4}))?$`)
	ordinal  = pattern(`^(\d\d?)(?:st|nd|rd|th)$`)
	clock    = pattern(`^(\d\d?)(?:[:.h]?(\d\d)|h)? ?(?:([ap])\.?m|o'clock)?$`)
)

func pattern(expression string) func(string) []string {
	compiled := lazy.Regexp(expression)
	return func(text string) []string { return compiled().FindStringSubmatch(text) }
}

// Day returns the start of the day after today that text names, in now's time zone.
func Day(text string, now time.Time) (time.Time, error) {
	// Days are counted in UTC, where each has a midnight and 24 hours.
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	day, err := read(words(text), today)
	switch {
	case err != nil:
		return time.Time{}, err
	case day.Equal(today):
		return time.Time{}, fmt.Errorf("%s is today", Format(day, now))
	case day.Before(today):
		return time.Time{}, fmt.Errorf("%s has passed", Format(day, now))
	case day.After(today.AddDate(yearsAhead, 0, 0)):
		return time.Time{}, fmt.Errorf("%s is more than %d years ahead", Format(day, now), yearsAhead)
	}
	return Start(day, now.Location()), nil
}

// Start returns the first moment in zone of the date that day shows.
func Start(day time.Time, zone *time.Location) time.Time {
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	if start.Day() != day.Day() { // the clocks went forward at midnight
		_, start = start.ZoneBounds()
	}
	return start
}

// Format names a day so that it cannot be misread. It leaves out the year of now.
func Format(day, now time.Time) string {
	if day.Year() == now.Year() {
		return day.Format("Monday 2 January")
	}
	return day.Format("Monday 2 January 2006")
}

// words returns text in lower case, without the marks and words that say nothing.
func words(text string) string {
	if len(text) > maxLength {
		return ""
	}
	fields := strings.Fields(strings.ReplaceAll(strings.ToLower(strings.Trim(text, " \t\r\n.!`\"'")), ",", " "))
	return strings.Join(slices.DeleteFunc(fields, func(word string) bool {
		return word == "the" || word == "of" || word == "on" || word == "this"
	}), " ")
}

func read(text string, today time.Time) (time.Time, error) {
	switch text {
	case "today":
		return today, nil
	case "yesterday":
		return today.AddDate(0, 0, -1), nil
	case "tomorrow":
		return today.AddDate(0, 0, 1), nil
	case "day after tomorrow":
		return today.AddDate(0, 0, 2), nil
	case "next week", "end week":
		return coming(time.Monday, today), nil
	case "next month", "end month":
		return today.AddDate(0, 1, 1-today.Day()), nil
	}
	if m := span(text); m != nil {
		count := cmp.Or(map[string]int{"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4}[m[1]], number(m[1]))
		switch m[2][0] {
		case 'w':
			return today.AddDate(0, 0, 7*count), nil
		case 'm':
			return today.AddDate(0, count, 0), nil
		}
		return today.AddDate(0, 0, count), nil
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(text, "next "), " ")
	weekday, named := Weekday(first)
	switch {
	case !named:
		return date(text, today)
	case rest == "next week":
		return coming(weekday, coming(time.Monday, today).AddDate(0, 0, -1)), nil
	case rest == "":
		day := coming(weekday, today)
		if strings.HasPrefix(text, "next ") && day.Before(coming(time.Monday, today)) {
			return day, either(day, day.AddDate(0, 0, 7), today)
		}
		return day, nil
	}
	day, err := date(rest, today)
	if err == nil && day.Weekday() != weekday {
		err = fmt.Errorf("%s is a %s, not a %s", day.Format("2 January 2006"), day.Weekday(), weekday)
	}
	return day, err
}

func date(text string, today time.Time) (time.Time, error) {
	if m := yearLed(text); m != nil {
		return on(m[1], number(m[2]), number(m[3]), today)
	}
	if m := dayLed(text); m != nil && month(m[2]) > 0 {
		return on(m[3], month(m[2]), number(m[1]), today)
	}
	if m := monthLed(text); m != nil && month(m[1]) > 0 {
		return on(m[3], month(m[1]), number(m[2]), today)
	}
	if m := ordinal(text); m != nil {
		for ahead := 1; ahead <= 62; ahead++ {
			if day := today.AddDate(0, 0, ahead); day.Day() == number(m[1]) {
				return day, nil
			}
		}
	}
	m := numeric(text)
	if m == nil {
		return time.Time{}, ErrUnreadable
	}
	dayFirst, err := on(m[4], number(m[3]), number(m[1]), today)
	monthFirst, errMonthFirst := on(m[4], number(m[1]), number(m[3]), today)
	switch {
	case m[2] == "." || errMonthFirst != nil || monthFirst.Equal(dayFirst): // nobody writes the month first with dots
		return dayFirst, err
	case dayFirst.IsZero():
		return monthFirst, nil
	}
	return dayFirst, either(dayFirst, monthFirst, today)
}

// on returns a date; with no year, the next one.
func on(year string, month, day int, today time.Time) (time.Time, error) {
	years := []int{today.Year() - 1, today.Year(), today.Year() + 1}
	if year != "" {
		years = []int{number("2000"[:4-len(year)] + year)}
	}
	for _, y := range years {
		found := time.Date(y, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		exists := found.Day() == day && int(found.Month()) == month
		if exists && (year != "" || !found.Before(today.AddDate(0, 0, -recentDays))) {
			return found, nil
		}
	}
	return time.Time{}, errors.New("the calendar has no such day")
}

func either(a, b, today time.Time) error {
	return fmt.Errorf("that could be %s or %s", Format(a, today), Format(b, today))
}

func coming(weekday time.Weekday, today time.Time) time.Time {
	return today.AddDate(0, 0, 1+int(weekday-today.Weekday()+6)%7)
}

// Weekday reads a day's English name, or three or more of its first letters.
func Weekday(word string) (time.Weekday, bool) {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return day, true
		}
	}
	return 0, false
}

func month(word string) int {
	for m := time.January; m <= time.December; m++ {
		if abbreviates(word, m.String()) {
			return int(m)
		}
	}
	return 0
}

func abbreviates(word, name string) bool {
	word = strings.ToLower(strings.TrimSuffix(word, "."))
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}

// number reads digits that a pattern has matched; none are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Clock reads a time of day, such as 10:30, 9, 9.15 or 2pm.
func Clock(text string) (hour, minute int, err error) {
	text = words(text)
	if text == "noon" {
		return 12, 0, nil
	}
	m := clock(text)
	if m == nil {
		return 0, 0, ErrUnreadable
	}
	hour, minute = number(m[1]), number(m[2])
	if hour > 23 || minute > 59 || m[3] != "" && (hour < 1 || hour > 12) {
		return 0, 0, ErrUnreadable
	}
	switch m[3] {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	return hour, minute, nil
}
