package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func loadReminders(t *testing.T, section string, environ ...string) (Reminders, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "pitcrew.yml")
	if err := os.WriteFile(file, []byte("reminders:\n  "+section), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := Load(file, environ)
	return cfg.Reminders, err
}

func TestTheCalendarIsRead(t *testing.T) {
	got, err := loadReminders(t, "schedule: 30  10 * * SUN-THU\n  working_hours: 8am – 4:30pm\n  holidays: [2027-04-02, 05-01, 12-30..01-02, 2027-08-02 .. 2027-08-04]",
		"PITCREW_REMINDERS_TIME_ZONE=Asia/Jerusalem")
	if err != nil || got.Schedule != "30 10 * * SUN-THU" || got.TimeZone != "Asia/Jerusalem" || got.WorkingHours != (Hours{8 * time.Hour, 16*time.Hour + 30*time.Minute}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for date, want := range map[string]bool{
		"2027-04-02": true, "2028-04-02": false, "2031-05-01": true, "2027-12-29": false, "2027-12-31": true,
		"2028-01-02": true, "2028-01-03": false, "2027-08-04": true, "2027-08-05": false,
	} {
		if day, _ := time.Parse(time.DateOnly, date); got.Holidays.Include(day) != want {
			t.Errorf("%s is a holiday: %v", date, !want)
		}
	}
	got, err = loadReminders(t, "", "PITCREW_REMINDERS_WORKING_HOURS=10:00-19:00", "PITCREW_REMINDERS_HOLIDAYS=12-25, 2027-04-02", "PITCREW_REMINDERS_SCHEDULE=0 10 * * 1-5")
	if err != nil || got.WorkingHours.From != 10*time.Hour || len(got.Holidays) != 2 || got.Schedule != "0 10 * * 1-5" {
		t.Errorf("from the environment: %+v, %v", got, err)
	}
}

func TestAWrongCalendarShowsAValidForm(t *testing.T) {
	for line, want := range map[string]string{
		"schedule: 10:30":                    "cron expression",
		"schedule: 0 9 30 2 *":               "cron expression",
		"schedule: TZ=UTC":                   "cron expression",
		"schedule: '@every 1m'":              "cron expression",
		"time_zone: Berlin":                  "Europe/Berlin",
		"working_hours: 9-5":                 "09:00-18:00",
		"holidays: 01/02/2027":               "2027-04-02",
		"holidays: 25-12":                    "12-25",
		"holidays: 2027-01-08..2027-01-01":   "span",
		"holidays: [2027-12-24..01-01, 1-1]": "span",
	} {
		if _, err := loadReminders(t, line); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%s: got %v, want its line and %q", line, err, want)
		}
	}
	for line, want := range map[string]string{"quorum: 0": "reminders.quorum", "raise_after: 0": "reminders.enabled", "reviewers: [Some One]": "username"} {
		if _, err := ParseProject(ProjectFile, []byte("reminders:\n  "+line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
