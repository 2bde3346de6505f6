package rules

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
)

var (
	dev, first, second, third = Person{ID: 1, Username: "dev"}, Person{ID: 2, Username: "a"}, Person{ID: 3, Username: "b"}, Person{ID: 4, Username: "c"}
	robot                     = Person{ID: 9, Username: "robot", Bot: true}
	monday                    = time.Date(2027, time.March, 8, 8, 0, 0, 0, time.UTC)
)

// An act is something that happens to a merge request, a minute after the one before.
type act func(*Snapshot)

// opened is dev's merge request, with a and b as reviewers.
func opened() Snapshot {
	return Snapshot{
		Facts:    Facts{State: gitlab.Opened, SHA: "first", PushedAt: monday, ChangedAt: monday},
		Settings: config.DefaultProject().Reminders, CreatedAt: monday, Opener: dev, Reviewers: []Seat{{Person: first}, {Person: second}},
	}
}

func (s Snapshot) after(acts ...act) Snapshot {
	s.Reviewers, s.Approvals, s.Thumbs, s.Notes = slices.Clone(s.Reviewers), slices.Clone(s.Approvals), slices.Clone(s.Thumbs), slices.Clone(s.Notes)
	for _, act := range acts {
		s.ChangedAt = s.ChangedAt.Add(time.Minute)
		act(&s)
	}
	return s
}

func (s *Snapshot) record(by, about Person, state, record string) {
	s.Approvals = slices.DeleteFunc(s.Approvals, func(v Vote) bool { return v.ID == about.ID })
	s.Notes = append(s.Notes, Note{Person: by, At: s.ChangedAt, Record: record})
	if at := slices.IndexFunc(s.Reviewers, func(seat Seat) bool { return seat.ID == about.ID }); at >= 0 {
		s.Reviewers[at].State = state
	}
}

// approves leaves the time to the record, as older releases do.
func approves(p Person) act {
	return func(s *Snapshot) {
		s.record(p, p, "approved", recordApproved)
		s.Approvals = append(s.Approvals, Vote{Person: p})
	}
}

func objects(p Person) act {
	return func(s *Snapshot) { s.record(p, p, "requested_changes", recordChanges) }
}

func askedAgain(p Person) act {
	return func(s *Snapshot) { s.record(dev, p, "unreviewed", recordRequested+" @x, @"+p.Username+", and @y") }
}

func comments(p Person) act {
	return func(s *Snapshot) { s.Notes = append(s.Notes, Note{Person: p, At: s.ChangedAt}) }
}

func thumbs(p Person) act {
	return func(s *Snapshot) { s.Thumbs = append(s.Thumbs, Vote{Person: p, At: s.ChangedAt}) }
}

func pushes(s *Snapshot) {
	s.SHA, s.PushedAt, s.Pipeline = s.ChangedAt.String(), s.ChangedAt, Pipeline{}
}
func fails(s *Snapshot)       { s.Pipeline = Pipeline{ID: 1, Status: gitlab.Failed} }
func conflicts(s *Snapshot)   { s.Conflicts = true }
func thumbsCount(s *Snapshot) { s.Settings.CountThumbs = true }
func pushVoids(s *Snapshot)   { s.Settings.PushVoidsVotes = true }
func ownFix(s *Snapshot)      { s.Opener, s.OwnFix, s.Assignees = robot, true, []Person{dev} }

func (r Review) summary() string {
	parts := []string{fmt.Sprint(len(r.Votes), "/", r.Quorum)}
	for _, turn := range r.Turns {
		parts = append(parts, turn.Username+": "+string(turn.Task))
	}
	return strings.Join(parts, ", ")
}

func TestVotesAndTurns(t *testing.T) {
	for name, test := range map[string]struct {
		acts []act
		want string
	}{
		"new":                       {nil, "0/2, a: review, b: review"},
		"one approval is no quorum": {[]act{approves(first)}, "1/2, b: review"},
		"quorum":                    {[]act{approves(first), approves(second)}, "2/2, dev: merge"},
		"quorum from others":        {[]act{approves(first), approves(third)}, "2/2, dev: merge"},
		"the author and bots":       {[]act{approves(dev), approves(robot), thumbsCount, thumbs(dev), thumbs(robot)}, "0/2, a: review, b: review"},
		"a quorum of one":           {[]act{func(s *Snapshot) { s.Settings.Quorum = 1 }, approves(second)}, "1/1, dev: merge"},
		"thumbs, by default":        {[]act{thumbs(first), thumbs(second)}, "0/2, a: review, b: review"},
		"thumbs that count":         {[]act{thumbsCount, thumbs(first), approves(second)}, "2/2, dev: merge"},
		"a thumb and an approval":   {[]act{thumbsCount, thumbs(first), approves(first)}, "1/2, b: review"},
		"a thumb, then objection":   {[]act{thumbsCount, thumbs(first), objects(first)}, "0/2, dev: make the requested changes"},
		"objection, then a thumb":   {[]act{thumbsCount, objects(first), thumbs(first)}, "1/2, b: review"},
		"a push, by default":        {[]act{approves(first), approves(second), pushes}, "2/2, dev: merge"},
		"a push that voids":         {[]act{pushVoids, approves(first), approves(third), pushes}, "0/2, a: approve again, b: review, c: approve again"},
		"approved after the push":   {[]act{pushVoids, approves(first), pushes, approves(second), approves(first)}, "2/2, dev: merge"},

		"a draft":               {[]act{fails, func(s *Snapshot) { s.Draft = true }}, "0/2"},
		"merged":                {[]act{approves(first), func(s *Snapshot) { s.State = gitlab.Merged }}, "1/2"},
		"red":                   {[]act{fails}, "0/2, dev: fix the pipeline"},
		"red, then a push":      {[]act{fails, pushes}, "0/2, a: review, b: review"},
		"approved but red":      {[]act{approves(first), approves(second), fails}, "2/2, dev: fix the pipeline"},
		"conflicts":             {[]act{fails, conflicts}, "0/2, dev: resolve the conflicts"},
		"set to merge":          {[]act{approves(first), approves(second), func(s *Snapshot) { s.AutoMerge = true }}, "2/2"},
		"changes requested":     {[]act{objects(first), comments(dev)}, "0/2, dev: make the requested changes"},
		"changes made":          {[]act{objects(first), approves(second), pushes}, "1/2, a: review again"},
		"changes not enough":    {[]act{objects(first), pushes, comments(first)}, "0/2, dev: make the requested changes"},
		"asked again":           {[]act{objects(first), askedAgain(first)}, "0/2, a: review again, b: review"},
		"outvoted, not settled": {[]act{objects(first), pushes, approves(second), approves(third)}, "2/2, a: review again"},
		"a comment answers":     {[]act{comments(first)}, "0/2, b: review"},
		"all have commented":    {[]act{comments(first), approves(second), comments(robot)}, "1/2, dev: answer the comments"},
		"the author replies":    {[]act{comments(first), approves(second), comments(dev)}, "1/2, a: review again"},
		"no reviewers":          {[]act{func(s *Snapshot) { s.Reviewers = []Seat{{Person: robot}, {Person: dev}} }}, "0/2, dev: find a reviewer"},
		"too few reviewers":     {[]act{func(s *Snapshot) { s.Reviewers = s.Reviewers[:1] }, approves(first)}, "1/2, dev: find a reviewer"},

		"our fix":                 {[]act{ownFix, approves(dev), approves(first)}, "1/2, b: review"},
		"our fix, approved":       {[]act{ownFix, approves(second), approves(first)}, "2/2, dev: merge"},
		"another bot's, assigned": {[]act{ownFix, func(s *Snapshot) { s.OwnFix = false }, approves(dev), approves(first)}, "2/2, dev: merge"},
		"a bot's, unassigned":     {[]act{func(s *Snapshot) { s.Opener = robot }, fails}, "0/2"},
	} {
		if got := Advance(Review{}, opened().after(test.acts...), monday.Add(time.Hour)).summary(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestItDoesNotMatterWhichReadingsWereMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	acts := []act{pushes, fails, thumbsCount, pushVoids}
	for _, p := range []Person{dev, first, second, third, robot} {
		acts = append(acts, approves(p), objects(p), comments(p), thumbs(p), askedAgain(p))
	}
	for range 1000 {
		s, followed := opened(), Review{}
		for range 12 {
			s = s.after(acts[random.IntN(len(acts))])
			followed = Advance(followed, s, s.ChangedAt.Add(time.Second))
		}
		if fresh := Advance(Review{}, s, s.ChangedAt.Add(time.Hour)); fresh.summary() != followed.summary() {
			t.Fatalf("followed: %s; read once: %s\n%+v", followed.summary(), fresh.summary(), s)
		}
		authors := slices.ContainsFunc(followed.Turns, func(turn Turn) bool { return !turn.Task.Reviewing() })
		if len(followed.Turns) == 0 || authors && len(followed.Turns) > 1 || followed.Voted(dev.ID) || followed.Voted(robot.ID) {
			t.Fatalf("want the author's turn or reviewers', and only their votes: %s\n%+v", followed.summary(), s)
		}
	}
}

func TestTimeToFirstReview(t *testing.T) {
	ready := func(s *Snapshot) { s.Draft = false; s.record(dev, dev, "", recordReady) }
	s := opened().after(func(s *Snapshot) { s.Draft = true }, comments(first), ready, comments(dev), comments(robot), comments(third), approves(first))
	if r := Advance(Review{}, s, monday.Add(time.Hour)); r.ReadyAt.Sub(monday) != 3*time.Minute || r.FirstReviewAt.Sub(r.ReadyAt) != 3*time.Minute {
		t.Errorf("ready at %v, first reviewed at %v", r.ReadyAt, r.FirstReviewAt)
	}
}

func TestPingsThinOutAndEndUntilSomethingChanges(t *testing.T) {
	calendar := Calendar{Schedule: "0 9 * * 1-5"}
	s := opened()
	r := Advance(Review{}, s, monday)
	var days strings.Builder
	for day := range 35 {
		now := monday.AddDate(0, 0, day)
		switch day {
		case 4:
			s = s.after(pushes) // which does not start the count again
		case 21:
			s = s.after(comments(robot))
		case 23:
			s = s.after(comments(dev))
		}
		r = Advance(r, s, now)
		slot, mark := calendar.Slot(now), "_"
		if !slot.IsZero() {
			mark = map[Step]string{Skip: ".", Ping: "p", Raise: "R"}[r.Step(first.ID, slot, 6)]
		}
		switch mark {
		case "p":
			if !r.Pinged(first.ID, slot) || r.Step(first.ID, slot, 6) != Ping || r.Pinged(first.ID, slot) {
				t.Errorf("day %d: a retry should name it again, and count nothing", day)
			}
		case "R":
			r.RaisedAt = now
		}
		days.WriteString(mark)
	}
	if want := "ppp..__p..p.__p..R.__..ppp__p..p.__"; days.String() != want {
		t.Errorf("got  %s\nwant %s", &days, want)
	}
}

func TestATurnFromAfterTheSlotWaitsForTheNext(t *testing.T) {
	r := Advance(Review{}, opened(), monday.Add(time.Second))
	if r.Step(first.ID, monday.Add(-time.Minute), 6) != Skip || r.Step(first.ID, monday.Add(time.Minute), 6) != Ping || r.Step(dev.ID, monday.Add(time.Minute), 6) != Skip {
		t.Errorf("%+v", r.Turns)
	}
}
