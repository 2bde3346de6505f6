package stage

import "time"

// At moves the clock to t, and waits until the bot has swept and polled GitLab, looked
// at its calendar, and done all that follows.
func (s *Stage) At(t time.Time) {
	s.host.Helper()
	s.SetTime(t)
	before := s.Count(`SELECT coalesce(max(id), 0) FROM river_job`)
	s.Until("a round of the periodic jobs", func() bool {
		return s.Count(`SELECT count(DISTINCT kind) FROM river_job
			WHERE id > $1 AND state = 'completed' AND kind IN ('sweep', 'poll_reviews', 'queue_digests')`, before) == 3
	})
	s.Settle()
}

// Later lets so much time pass that the sweep sees all that was done before, and
// GitLab dates whatever is done next.
func (s *Stage) Later() {
	s.host.Helper()
	s.At(s.Now().Add(2 * time.Minute))
}
