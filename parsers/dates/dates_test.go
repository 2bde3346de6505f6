package dates

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// A Wednesday evening in Berlin.
var now = time.Date(2027, time.March, 10, 23, 30, 0, 0, zone("Europe/Berlin"))

func zone(name string) *time.Location {
	z, err := time.LoadLocation(name)
	if err != nil {
		panic(err)
	}
	return z
}

func TestDay(t *testing.T) {
	for want, forms := range map[string][]string{
		"2027-03-11": {"tomorrow", "Tomorrow!", "thu", "Thurs.", "this Thursday", "1d", "in a day", "11th"},
		"2027-03-12": {"the day after tomorrow", "friday", "on Friday", "2 days"},
		"2027-03-15": {
			"Monday", "next monday", "next week", "end of the week", "2027-03-15", "2027/3/15", "15.3.", "15.03.2027", "15.03.27", "15/3", "3/15", "3/15/2027",
			"15 March", "15 mar", "15mar", "15. March 2027", "15-Mar-2027", "March 15th", "Mar. 15, 2027", "the 15th of March", "Mon, 15 March", "`15 MARCH`", " 15\u00a0March ",
		},
		"2027-03-17": {"wednesday", "a week", "for 1 week", "1w"},
		"2027-03-19": {"friday next week"},
		"2027-03-24": {"two weeks", "in 2 weeks"},
		"2027-04-01": {"next month", "end of month", "1st", "1.4"},
		"2027-04-04": {"4/4"},
		"2027-09-01": {"Sept 1"},
		"2028-01-05": {"5 January"},
		"2028-02-29": {"29 Feb"},
	} {
		for _, form := range forms {
			if got, err := Day(form, now); err != nil || got.Format(time.DateTime) != want+" 00:00:00" || got.Location() != now.Location() {
				t.Errorf("Day(%q) = %v, %v; want the start of %s in Berlin", form, got, err, want)
			}
		}
	}
}

func TestDaySaysWhyNot(t *testing.T) {
	for form, want := range map[string]string{
		"04/05":                "could be Tuesday 4 May or Monday 5 April",
		"next friday":          "could be Friday 12 March or Friday 19 March",
		"today":                "is today",
		"8 March":              "Monday 8 March has passed",
		"2026-12-01":           "has passed",
		"2072-03-15":           "more than 3 years ahead",
		"31 April":             "no such day",
		"2027-13-01":           "no such day",
		"Tuesday 15 March":     "is a Monday, not a Tuesday",
		"":                     ErrUnreadable.Error(),
		"15":                   ErrUnreadable.Error(),
		"45th":                 ErrUnreadable.Error(),
		"further notice":       ErrUnreadable.Error(),
		"15 March or so, @all": ErrUnreadable.Error(),
	} {
		if got, err := Day(form, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Day(%q) = %v, %v; want %q", form, got, err, want)
		}
	}
}

func TestADayWithoutAMidnightStartsOnThatDay(t *testing.T) {
	got, err := Day("tomorrow", time.Date(2027, time.March, 13, 12, 0, 0, 0, zone("America/Havana")))
	if err != nil || got.Format(time.DateTime) != "2027-03-14 01:00:00" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestClock(t *testing.T) {
	for form, want := range map[string]int{
		"10:30": 1030, "10.30": 1030, "1030": 1030, "930": 930, "10h30": 1030, "9": 900, "09:05": 905, "9h": 900, "9 o'clock": 900,
		"2pm": 1400, "2:15 P.M.": 1415, "12am": 0, "12 pm": 1200, "noon": 1200,
		"24:00": -1, "10:60": -1, "13pm": -1, "10:3": -1, "": -1, "lunch": -1, "10:30 UTC": -1,
	} {
		hour, minute, err := Clock(form)
		if got := 100*hour + minute; (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("Clock(%q) = %d, %v; want %d", form, got, err, want)
		}
	}
}

// Whatever is accepted lies ahead, and is accepted again in the form that we show.
func FuzzDay(f *testing.F) {
	for _, seed := range []string{"next fri", "15.03.27", "Mar 15th, 2028", "3 weeks", "31st", "mon 15/3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		day, err := Day(text, now)
		if err != nil {
			return
		}
		if again, err := Day(Format(day, now), now); !day.After(now) || err != nil || !again.Equal(day) {
			t.Errorf("%q is %v, which is read back as %v, %v", text, day, again, err)
		}
	})
}

func FuzzClock(f *testing.F) {
	for _, seed := range []string{"10:30", "9am", "12.15 p.m.", "noon", "24:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		hour, minute, err := Clock(text)
		if h, m, again := Clock(fmt.Sprintf("%d:%02d", hour, minute)); err == nil && (again != nil || h != hour || m != minute) {
			t.Errorf("%q is %d:%02d, which is read back as %d:%02d, %v", text, hour, minute, h, m, again)
		}
	})
}
