package reminders

import (
	"testing"
	"time"

	"pitcrew/internal/config"
)

// Whatever is accepted makes, with the operator's days, a schedule that comes to pass.
func FuzzReadSchedule(f *testing.F) {
	for _, seed := range []string{"10:30", "9pm", "`30 10 * * sun-thu`", "TZ=x", "0 0 31 2 *"} {
		f.Add(seed)
	}
	r := &Reminders{Settings: config.Default().Reminders}
	f.Fuzz(func(t *testing.T, typed string) {
		schedule, valid := readSchedule(typed)
		if valid && r.calendar(choice{Schedule: schedule}).Schedule.Next(time.Now()).IsZero() {
			t.Errorf("%q is accepted as %q, which never comes", typed, schedule)
		}
	})
}
