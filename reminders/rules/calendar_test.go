package rules

import (
	"testing"
	"time"

	"pitcrew/internal/config"
)

var office = config.Hours{From: 9 * time.Hour, To: 18 * time.Hour}

func local(t *testing.T, zone, clock string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	moment, err := time.ParseInLocation("2006-01-02 15:04", clock, location)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestTheNextSlot(t *testing.T) {
	for name, test := range map[string]struct{ schedule, zone, now, want string }{
		"later today":           {"0 9 * * 1-5", "Asia/Kolkata", "2027-03-10 08:59", "2027-03-10T09:00:00+05:30"},
		"over a weekend":        {"0 9 * * 1-5", "Europe/Berlin", "2027-03-19 09:00", "2027-03-22T09:00:00+01:00"},
		"and a holiday, in DST": {"0 9 * * 1-5", "Europe/Berlin", "2027-03-26 09:00", "2027-03-30T09:00:00+02:00"},
		"Sunday to Thursday":    {"30 10 * * sun-thu", "Asia/Jerusalem", "2027-03-11 11:00", "2027-03-14T10:30:00+02:00"},
		"one a day at most":     {"0 9,15 * * *", "UTC", "2027-03-10 10:00", "2027-03-11T09:00:00Z"},
		"a skipped hour":        {"30 2 * * *", "America/New_York", "2027-03-13 12:00", "2027-03-14T03:00:00-04:00"},
		"a skipped midnight":    {"0 0 * * *", "America/Havana", "2027-03-13 12:00", "2027-03-14T01:00:00-04:00"},
		"Monday there first":    {"0 9 * * 1-5", "Pacific/Kiritimati", "2027-03-13 12:00", "2027-03-15T09:00:00+14:00"},
	} {
		calendar := Calendar{Schedule: config.Schedule(test.schedule), Holidays: config.Holidays{"03-29"}}
		if got := calendar.Next(local(t, test.zone, test.now)).Format(time.RFC3339); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestEachDayOfAYearHasOneSlotWhateverTheClocksDo(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo"} {
		for _, schedule := range []config.Schedule{"0 0 * * *", "30 1 * * *", "15 2 * * *", "45 23 * * *"} {
			slots := map[int64]bool{}
			for now := local(t, zone, "2027-01-01 00:00"); now.Year() == 2027; now = now.Add(5 * time.Hour) {
				slot := Calendar{Schedule: schedule}.Slot(now)
				if slots[slot.Unix()] = true; Date(slot) != Date(now) {
					t.Fatalf("%s, %s: the slot of %v is %v", zone, schedule, now, slot)
				}
			}
			if len(slots) != 365 {
				t.Errorf("%s, %s: %d slots", zone, schedule, len(slots))
			}
		}
	}
}

func TestLateOnlyWithinWorkingHours(t *testing.T) {
	for _, test := range []struct{ schedule, now, until string }{
		{"0 9 * * 1-5", "08:59", ""},
		{"0 9 * * 1-5", "09:00", "18:00"},
		{"0 9 * * 1-5", "17:59", "18:00"},
		{"0 9 * * 1-5", "18:00", ""},
		{"0 7 * * 1-5", "07:01", "07:20"},
		{"0 7 * * 1-5", "08:00", ""},
		{"0 7 * * 1-5", "09:00", "18:00"},
		{"0 20 * * 1-5", "20:00", "20:20"},
		{"0 20 * * 1-5", "22:00", ""},
		{"0 9 * * sat", "10:00", ""},
	} {
		calendar, now := Calendar{Schedule: config.Schedule(test.schedule), Hours: office}, local(t, "Asia/Tokyo", "2027-03-10 "+test.now)
		if until, due := calendar.Due(calendar.Slot(now), now); due != (test.until != "") || due && until.Format("15:04") != test.until {
			t.Errorf("%+v: due %v, until %v", test, due, until)
		}
	}
}
